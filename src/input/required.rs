//! Checks that each path the user typed matches some record, and suggests the nearest real path if not.

use std::collections::{BTreeSet, VecDeque};

use super::record::Node;
use super::{Chunk, Parser, Record, Value};
use crate::settings::Path;
use crate::settings::path::{rooted, write_key};
use crate::{Error, Result};

/// Chunks are held back until every path has matched, for up to this many records and bytes.
const PATIENCE: u64 = 10_000;
const HELD_BYTES: usize = 16 << 20;
const HELD_STREAM_BYTES: usize = 512 << 20;
const MAX_KNOWN_PATHS: usize = 10_000;

/// Passes chunks through, and ends with an error if a path has not matched.
pub(super) struct Required<I> {
    chunks: I,
    unmatched: Vec<(&'static str, Path)>,
    skip_invalid: bool,
    /// Rows on a stream cannot be taken back, so there a path must match within the records that are held.
    stream: bool,
    held: VecDeque<Chunk>,
    held_bytes: usize,
    records: u64,
    known: BTreeSet<String>,
    parser: Parser,
}

impl<I: Iterator<Item = Result<Chunk>>> Required<I> {
    pub fn new(chunks: I, paths: &[(&'static str, Path)], skip_invalid: bool, stream: bool) -> Self {
        let unmatched = paths.iter().filter(|(_, path)| !path.is_optional()).cloned().collect();
        let (held, known, parser) = Default::default();
        Self { chunks, unmatched, skip_invalid, stream, held, held_bytes: 0, records: 0, known, parser }
    }

    pub fn is_satisfied(&self) -> bool {
        self.unmatched.is_empty()
    }

    fn pull(&mut self) -> Result<Option<Chunk>> {
        let mut waiting = false;
        // Between calls, chunks are held only if the wait for them is over.
        while !self.is_satisfied() && (self.held.is_empty() || waiting) {
            waiting = true;
            let Some(chunk) = self.chunks.next().transpose()? else {
                return if self.records == 0 { Ok(self.held.pop_front()) } else { Err(self.error(false)) };
            };
            self.check(&chunk)?;
            self.held_bytes += chunk.len();
            self.held.push_back(chunk);
            if self.records >= PATIENCE || self.held_bytes > if self.stream { HELD_STREAM_BYTES } else { HELD_BYTES } {
                return if self.stream && !self.is_satisfied() {
                    Err(self.error(true))
                } else {
                    Ok(self.held.pop_front())
                };
            }
        }
        self.held.pop_front().map(Ok).or_else(|| self.chunks.next()).transpose()
    }

    fn check(&mut self, chunk: &Chunk) -> Result<()> {
        let mut found = Vec::new();
        let checked = chunk.each(&mut self.parser, self.skip_invalid, |record, _| {
            if self.unmatched.is_empty() || (self.stream && self.records >= PATIENCE) {
                return Err(Error::Interrupted);
            }
            self.records += 1;
            self.unmatched.retain(|(_, path)| {
                record.select(path, &mut found);
                found.is_empty()
            });
            if !self.unmatched.is_empty() && self.records <= PATIENCE {
                collect(record, Record::ROOT, &mut String::new(), &mut self.known);
            }
            Ok(())
        });
        match checked {
            Err(error) if !self.unmatched.is_empty() && !matches!(error, Error::Interrupted) => Err(error),
            _ => Ok(()),
        }
    }

    fn error(&mut self, early: bool) -> Error {
        let scope = if early { format!("none of the first {} records", self.records) } else { "no record".to_owned() };
        let describe = |(flag, path): (&str, Path)| {
            let hint = nearest(&path.to_string(), &self.known).map(|real| format!(" did you mean {real}?"));
            format!("{flag} {path} matches {scope};{} If it may be absent, write '{path}?'", hint.unwrap_or_default())
        };
        self.held.clear();
        Error::Unmatched(std::mem::take(&mut self.unmatched).into_iter().map(describe).collect::<Vec<_>>().join("\n"))
    }
}

impl<I: Iterator<Item = Result<Chunk>>> Iterator for Required<I> {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Self::Item> {
        self.pull().transpose()
    }
}

fn collect(record: Record<'_>, node: Node, path: &mut String, known: &mut BTreeSet<String>) {
    let (object, len) = (matches!(record.value(node), Value::Object { .. }), path.len());
    for child in record.children(node) {
        match object {
            true => write_key(path, record.key(child)),
            false => path.push_str("[]"),
        }
        if known.len() < MAX_KNOWN_PATHS && path.len() < 256 {
            if !known.contains(path) {
                known.insert(path.clone());
            }
            collect(record, child, path, known);
        }
        path.truncate(len);
    }
}

/// The known path most like `typed`, whole or in its last key, ignoring case, quotes and brackets.
fn nearest(typed: &str, known: &BTreeSet<String>) -> Option<String> {
    let plain = |path: &str| path.replace(['"', '[', ']'], "").to_lowercase();
    let last = |path: &str| path.rsplit('.').next().unwrap_or("").to_owned();
    let typed = plain(typed);
    let likeness = |real: &str| {
        let (real, like) = (plain(real), strsim::normalized_damerau_levenshtein);
        like(&typed, &real).max(0.9 * like(&last(&typed), &last(&real)))
    };
    let scored = known.iter().rev().map(|real| (likeness(real), real));
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, real)| rooted(real.clone()))
}
