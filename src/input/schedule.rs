//! Turns the sources, in order, into chunks: a large source gives many, and small files share one.

use std::iter::Peekable;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::vec;

use super::chunk::{Body, Chunk};
use super::framer::{Framer, Reading};
use super::source::Source;
use super::tally::Tally;
use crate::Result;

/// Opening a file up to this size is a large share of the work of reading it.
const SMALL_FILE_BYTES: u64 = 64 << 10;
/// A chunk takes no more small files once it has this many bytes.
const BATCH_BYTES: u64 = 128 << 10;

pub(super) struct Schedule {
    sources: Peekable<vec::IntoIter<Source>>,
    /// A lone file is never left to one thread, since it may unpack to any size.
    has_several: bool,
    reading: Arc<Reading>,
    bytes_read: Arc<AtomicU64>,
    open: Option<Framer>,
    tally: Arc<Tally>,
}

impl Schedule {
    pub fn new(sources: Vec<Source>, reading: Reading, bytes_read: Arc<AtomicU64>) -> Self {
        Self {
            has_several: sources.len() > 1,
            sources: sources.into_iter().peekable(),
            reading: reading.into(),
            bytes_read,
            open: None,
            tally: Arc::default(),
        }
    }

    fn next_body(&mut self) -> Result<Option<Body>> {
        loop {
            if let Some(framer) = &mut self.open
                && let Some(text) = framer.next()?
            {
                return Ok(Some(Body::Text(text)));
            }
            self.open = None;
            if let Some(files) = self.small_files() {
                return Ok(Some(files));
            }
            match self.sources.next() {
                Some(source) => self.open = Some(Framer::open(&source, &self.reading, self.bytes_read.clone())?),
                None => return self.tally.end().map(|()| None),
            }
        }
    }

    /// The next sources, for as long as they are small files.
    fn small_files(&mut self) -> Option<Body> {
        let mut sources = Vec::new();
        let mut bytes = 0;
        while self.has_several
            && bytes < BATCH_BYTES
            && sources.len() < self.reading.chunk_records
            && let Some(size) = self.sources.peek().and_then(Source::size).filter(|&size| size <= SMALL_FILE_BYTES)
        {
            bytes += size;
            sources.extend(self.sources.next());
        }
        self.bytes_read.fetch_add(bytes, Ordering::Relaxed);
        (!sources.is_empty()).then(|| Body::SmallFiles {
            sources,
            bytes: bytes as usize,
            reading: self.reading.clone(),
        })
    }
}

impl Iterator for Schedule {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Self::Item> {
        let body = self.next_body().transpose()?;
        Some(body.map(|body| Chunk { body, ticket: self.tally.ticket() }))
    }
}
