//! Holds chunks back until each required path has matched some record.

use std::collections::VecDeque;

use super::chunk::Chunk;
use super::origin::Origin;
use super::visit::Visitor;
use crate::record::{Parser, PathCheck, Record, RequiredPath};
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
        let check = PathCheck::new(paths);
        Self { chunks, check, skip_invalid, stream, held: VecDeque::new(), held_bytes: 0, parser: Parser::default() }
    }

    /// Holds chunks until the paths have matched, the input has ended or patience has run out. After that last, it
    /// holds one chunk at each call.
    fn hold(&mut self) -> Result<()> {
        let room = if self.stream { HELD_STREAM_BYTES } else { HELD_BYTES };
        while !self.check.is_satisfied() {
            let Some(chunk) = self.chunks.next().transpose()? else { return self.check.finish() };
            self.observe(&chunk)?;
            self.held_bytes += chunk.len();
            self.held.push_back(chunk);
            if self.check.records() >= PATIENCE || self.held_bytes > room {
                return if self.stream && !self.check.is_satisfied() { Err(self.check.give_up()) } else { Ok(()) };
            }
        }
        Ok(())
    }

    fn observe(&mut self, chunk: &Chunk) -> Result<()> {
        let observe = |record: Record<'_>, _: &Origin<'_>| {
            self.check.observe(record);
            let has_seen_enough = self.check.is_satisfied() || (self.stream && self.check.records() >= PATIENCE);
            if has_seen_enough { Err(Error::Interrupted) } else { Ok(()) }
        };
        let mut visitor = Visitor::new(observe, self.skip_invalid);
        match chunk.each_text(|text| visitor.text(text, &mut self.parser)) {
            Err(Error::Interrupted) => Ok(()),
            result => result,
        }
    }
}

impl<I: Iterator<Item = Result<Chunk>>> Iterator for Required<I> {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.held.is_empty()
            && let Err(error) = self.hold()
        {
            return Some(Err(error));
        }
        self.held.pop_front().map(Ok).or_else(|| self.chunks.next())
    }
}
