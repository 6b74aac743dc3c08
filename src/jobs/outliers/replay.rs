//! The records of a pipe, kept in a temporary file to be read a second time.
//!
//! Each record is two lines: its provenance, and its JSON. They are written and read in blocks of whole records.

use std::ops::Range;

use crate::Result;
use crate::input::ProvenanceBatch;
use crate::parallel::Jobs;
use crate::record::{Record, write_compact};
use crate::store::Spool;

/// A slow pipe gives a few records at a time. They are read back in blocks of at least this size.
const BLOCK_BYTES: u64 = 256 << 10;

pub(super) struct Replay {
    spool: Spool,
    blocks: Vec<Range<u64>>,
}

/// Adds a record to a block. `provenance` has its row alone.
pub(super) fn write_entry(provenance: &ProvenanceBatch, record: Record<'_>, block: &mut Vec<u8>) {
    provenance.write_json(0, block);
    write_compact(record.json(), block);
    block.push(b'\n');
}

/// One record of a block.
pub(super) struct Entry<'a> {
    pub provenance: &'a [u8],
    pub json: &'a [u8],
}

pub(super) fn entries(mut block: &[u8]) -> impl Iterator<Item = Entry<'_>> {
    let mut line = move || block.split_off(..=memchr::memchr(b'\n', block)?);
    std::iter::from_fn(move || Some(Entry { provenance: line()?, json: line()? }))
}

impl Replay {
    pub fn new() -> Result<Self> {
        Ok(Self { spool: Spool::new(None)?, blocks: Vec::new() })
    }

    pub fn append(&mut self, block: &[u8]) -> Result<()> {
        let start = self.spool.len();
        self.spool.append(block)?;
        match self.blocks.last_mut() {
            Some(last) if last.end - last.start < BLOCK_BYTES => last.end = self.spool.len(),
            _ => self.blocks.push(start..self.spool.len()),
        }
        Ok(())
    }

    /// Ends the appending.
    pub fn finish(mut self) -> Result<Self> {
        self.spool.flush().map(|()| self)
    }

    /// The blocks, in order.
    pub fn jobs(&self) -> Jobs<'_, Vec<u8>> {
        let mut blocks = self.blocks.iter().map(|range| {
            let mut block = vec![0; (range.end - range.start) as usize];
            self.spool.read_at(range.start, &mut block).map(|()| block)
        });
        Box::new(move |_| blocks.next())
    }
}
