//! The part of one source that has been read and not yet handed on as a chunk.

use std::io::{ErrorKind, Read};
use std::sync::Arc;

use super::chunk::{Chunk, Part};
use super::source::Reader;
use crate::record::syntax::position::Position;
use crate::record::syntax::{diagnose, is_space};
use crate::record::{MAX_RECORD_BYTES, Parser};
use crate::{Error, Result};

const MIN_READ: usize = 2 << 10;
const MAX_READ: usize = 4 << 20;

pub(super) struct Window {
    reader: Reader,
    pub name: Arc<str>,
    /// Only the first `filled` bytes are input.
    buffer: Vec<u8>,
    filled: usize,
    start: Position,
    pub ended: bool,
    /// The number of records that a chunk should hold, and the bytes that are expected to hold them.
    pub chunk_records: usize,
    read_size: usize,
}

impl Window {
    pub fn new(reader: Reader, name: Arc<str>, chunk_records: usize) -> Self {
        let (start, read_size) = (Position::START, 8 * MIN_READ);
        Self { reader, name, buffer: Vec::new(), filled: 0, start, ended: false, chunk_records, read_size }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.filled]
    }

    /// Reads once, so that on a slow pipe the caller sees each record as it arrives.
    pub fn read(&mut self) -> Result<()> {
        let wanted = self.filled + self.read_size.max(self.filled / 4).min(MAX_READ);
        if self.buffer.len() < wanted {
            self.buffer.resize(wanted, 0);
        }
        let count = loop {
            match self.reader.read(&mut self.buffer[self.filled..wanted]) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                result => break result.map_err(Error::io(&*self.name))?,
            }
        };
        self.filled += count;
        self.ended = count == 0;
        Ok(())
    }

    /// Refuses to go on if the unfinished value at `start` is past the size limit.
    pub fn check_size(&self, start: usize) -> Result<()> {
        if self.filled - start <= MAX_RECORD_BYTES {
            return Ok(());
        }
        // A fault near the start is the likelier cause, and the more useful message.
        let head = String::from_utf8_lossy(&self.bytes()[start..start + MAX_READ]);
        let text = head.trim_start_matches(is_space);
        Err(match Parser::default().parse_prefix(text) {
            Err(fault) if !fault.cut_off => self.error(start + head.len() - text.len() + fault.offset, fault.cause),
            _ => self.error(start, diagnose::too_large()),
        })
    }

    pub fn error(&self, offset: usize, cause: String) -> Error {
        self.start.after(&self.buffer[..offset.min(self.filled)]).error(Some(&self.name), cause)
    }

    /// Hands on the first `len` bytes. Without `parts`, they are a sequence of whole records.
    pub fn take(&mut self, len: usize, parts: Option<Vec<Part>>) -> Chunk {
        let (bytes, start) = (&self.buffer[..len], self.start);
        self.start = start.after(bytes);
        let lines = (self.start.line - start.line) as usize;
        let records = match &parts {
            Some(parts) => parts.len(),
            None => estimate_records(bytes, lines),
        };
        self.read_size = (len / records.max(1) * self.chunk_records).clamp(MIN_READ, MAX_READ);
        let mut rest = Vec::with_capacity(self.filled - len + self.read_size);
        rest.extend_from_slice(&self.buffer[len..self.filled]);
        self.filled = rest.len();
        let mut bytes = std::mem::replace(&mut self.buffer, rest);
        bytes.truncate(len);
        Chunk { name: self.name.clone(), start, bytes, parts }
    }
}

/// A guess, which only sizes the next read.
fn estimate_records(bytes: &[u8], lines: usize) -> usize {
    let count = |needle: &[u8]| memchr::memmem::find_iter(bytes, needle).count();
    match lines {
        0 => count(b"}{"),
        _ if bytes.trim_ascii_end().ends_with(b"\n}") => count(b"\n}"),
        _ => lines,
    }
}
