//! The part of one source that has been read and not yet handed on as a text.

use std::io::{ErrorKind, Read};
use std::sync::Arc;

use super::compression::Reader;
use super::text::{Content, Part, Text};
use crate::record::syntax::diagnose::{self, Fault};
use crate::record::syntax::is_space;
use crate::record::syntax::position::Position;
use crate::record::{MAX_RECORD_BYTES, Parser};
use crate::{Error, Message, Result};

const MIN_READ: usize = 2 << 10;
const FIRST_READ: usize = 8 << 10;
const MAX_READ: usize = 4 << 20;
/// Up to this many bytes, going through them again after each read costs little.
const CHEAP_TO_RESCAN: usize = 64 << 10;

/// What ends a line. A source's first line says which.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LineEnd {
    Unknown,
    /// LF, perhaps after CR.
    Feed,
    /// CR alone. The window turns each into LF, so that nothing else need know.
    Return,
}

pub(super) struct Window {
    reader: Reader,
    pub name: Arc<str>,
    /// Only the first `filled` bytes are input.
    buffer: Vec<u8>,
    filled: usize,
    start: Position,
    line_end: LineEnd,
    pub ended: bool,
    /// The number of records that a text should hold, and the bytes that are expected to hold them.
    pub chunk_records: usize,
    read_size: usize,
}

impl Window {
    pub fn new(reader: Reader, name: Arc<str>, chunk_records: usize) -> Self {
        Self {
            reader,
            name,
            buffer: Vec::new(),
            filled: 0,
            start: Position::START,
            line_end: LineEnd::Unknown,
            ended: false,
            chunk_records,
            read_size: FIRST_READ,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.filled]
    }

    /// Takes what the source has ready, so that on a slow pipe the caller sees each record as it arrives.
    pub fn read(&mut self) -> Result<()> {
        let mut fresh = self.filled;
        self.read_once()?;
        while self.line_end == LineEnd::Unknown
            && let Some(skipped) = memchr::memchr2(b'\n', b'\r', &self.bytes()[fresh..])
        {
            fresh += skipped;
            // Text that has twice had LF turned into CR LF ends its lines with CR CR LF.
            match self.bytes()[fresh..] {
                [b'\n', ..] | [b'\r', b'\n', ..] | [b'\r', b'\r', b'\n', ..] => self.line_end = LineEnd::Feed,
                [b'\r'] | [b'\r', b'\r'] if !self.ended => self.read_once()?,
                _ => self.line_end = LineEnd::Return,
            }
        }
        if self.line_end == LineEnd::Return {
            for byte in &mut self.buffer[fresh..self.filled] {
                *byte = if *byte == b'\r' { b'\n' } else { *byte };
            }
        }
        Ok(())
    }

    /// Reads for a caller that will go through all the bytes again. A long window grows by a quarter, or to the likely
    /// end of a record, so that the total work stays linear.
    pub fn grow(&mut self) -> Result<()> {
        let enough =
            if self.filled < CHEAP_TO_RESCAN { 0 } else { (self.filled + self.filled / 4).min(MAX_RECORD_BYTES) };
        loop {
            self.read()?;
            if self.ended || self.filled > enough || self.bytes().ends_with(b"}\n") {
                return Ok(());
            }
        }
    }

    fn read_once(&mut self) -> Result<()> {
        // A read that came up short has left room, which is used before any more is zeroed.
        if self.buffer.len() < self.filled + MIN_READ {
            self.buffer.resize(self.filled + self.read_size.max(self.filled / 4).min(MAX_READ), 0);
        }
        let count = loop {
            match self.reader.read(&mut self.buffer[self.filled..]) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                result => break result.map_err(Error::io(&*self.name))?,
            }
        };
        self.filled += count;
        self.ended = count == 0;
        Ok(())
    }

    pub fn is_past_limit(&self) -> bool {
        self.filled > MAX_RECORD_BYTES
    }

    /// Refuses to go on if the unfinished JSON value that fills the window is past the size limit.
    pub fn check_size(&self) -> Result<()> {
        if !self.is_past_limit() {
            return Ok(());
        }
        // A fault near the start is the likelier cause, and the more useful message.
        let head = String::from_utf8_lossy(&self.bytes()[..MAX_READ.min(self.filled)]);
        let text = head.trim_start_matches(is_space);
        let fault = Parser::default().parse_prefix(text).err().filter(|fault| !fault.cut_off);
        let fault = fault.unwrap_or(Fault { offset: 0, cause: diagnose::too_large(), cut_off: true });
        Err(self.error(head.len() - text.len() + fault.offset, fault.message()))
    }

    pub fn error(&self, offset: usize, cause: impl Into<Message>) -> Error {
        self.start.after(&self.buffer[..offset.min(self.filled)]).error(Some(&self.name), cause)
    }

    /// Drops the first `len` bytes.
    pub fn skip(&mut self, len: usize) {
        self.start = self.start.after(&self.buffer[..len]);
        self.buffer.drain(..len);
        self.filled -= len;
    }

    /// Hands on the first `len` bytes.
    pub fn take(&mut self, len: usize, parts: Vec<Part>) -> Text {
        let start = self.start;
        self.start = start.after(&self.buffer[..len]);
        let records = estimate_records(&self.buffer[..len], &parts, (self.start.line - start.line) as usize);
        self.read_size = (len / records.max(1) * self.chunk_records).clamp(MIN_READ, MAX_READ);
        let mut rest = Vec::with_capacity(self.filled - len + if self.ended { 0 } else { self.read_size });
        rest.extend_from_slice(&self.buffer[len..self.filled]);
        self.filled = rest.len();
        let mut bytes = std::mem::replace(&mut self.buffer, rest);
        bytes.truncate(len);
        Text { name: self.name.clone(), start, bytes, parts }
    }
}

/// A guess, which only sizes the next read.
fn estimate_records(bytes: &[u8], parts: &[Part], lines: usize) -> usize {
    let count = |needle: &[u8]| memchr::memmem::find_iter(bytes, needle).count();
    match parts.first().map(|part| &part.content) {
        Some(Content::Record { .. } | Content::Other) => parts.len(),
        _ if lines == 0 => count(b"}{"),
        _ if bytes.trim_ascii_end().ends_with(b"\n}") => count(b"\n}"),
        _ => lines,
    }
}
