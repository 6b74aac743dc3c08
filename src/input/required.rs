//! Holds chunks back until each required path has matched some record.

use std::collections::VecDeque;

use super::chunk::Chunk;
use crate::record::{Parser, PathCheck, RequiredPath};
use crate::{Error, Result};

/// Chunks are held back until every path has matched, for up to this many records and bytes.
const PATIENCE: u64 = 10_000;
const HELD_BYTES: usize = 16 << 20;
const HELD_STREAM_BYTES: usize = 512 << 20;

/// Passes chunks through, and ends with an error if a path has not matched.
pub(super) struct Required<I> {
    chunks: I,
    check: PathCheck,
    skip_invalid: bool,
    /// Rows on a stream cannot be taken back, so there a path must match within the records that are held.
    stream: bool,
    held: VecDeque<Chunk>,
    held_bytes: usize,
    parser: Parser,
}

impl<I: Iterator<Item = Result<Chunk>>> Required<I> {
    pub fn new(chunks: I, paths: &[RequiredPath], skip_invalid: bool, stream: bool) -> Self {
        let (held, parser) = Default::default();
        Self { chunks, check: PathCheck::new(paths), skip_invalid, stream, held, held_bytes: 0, parser }
    }

    fn pull(&mut self) -> Result<Option<Chunk>> {
        let mut waiting = false;
        // Between calls, chunks are held only if the wait for them is over.
        while !self.check.is_satisfied() && (self.held.is_empty() || waiting) {
            waiting = true;
            let Some(chunk) = self.chunks.next().transpose()? else {
                return self.check.finish().map(|()| self.held.pop_front());
            };
            self.observe(&chunk)?;
            self.held_bytes += chunk.len();
            self.held.push_back(chunk);
            let room = if self.stream { HELD_STREAM_BYTES } else { HELD_BYTES };
            if self.check.records() >= PATIENCE || self.held_bytes > room {
                let gives_up = self.stream && !self.check.is_satisfied();
                return if gives_up { Err(self.check.give_up()) } else { Ok(self.held.pop_front()) };
            }
        }
        self.held.pop_front().map(Ok).or_else(|| self.chunks.next()).transpose()
    }

    fn observe(&mut self, chunk: &Chunk) -> Result<()> {
        let observed = chunk.each(&mut self.parser, self.skip_invalid, |record, _| {
            if self.check.is_satisfied() || (self.stream && self.check.records() >= PATIENCE) {
                return Err(Error::Interrupted);
            }
            self.check.observe(record);
            Ok(())
        });
        match observed {
            Err(error) if !self.check.is_satisfied() && !matches!(error, Error::Interrupted) => Err(error),
            _ => Ok(()),
        }
    }
}

impl<I: Iterator<Item = Result<Chunk>>> Iterator for Required<I> {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Self::Item> {
        self.pull().transpose()
    }
}
