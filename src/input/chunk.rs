//! A run of whole records, and how to go through it, past bad ones if asked.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use crate::record::syntax::diagnose::{self, Fault};
use crate::record::syntax::is_space;
use crate::record::syntax::position::Position;
use crate::record::{Parser, Record};
use crate::{Error, Message, Result};

/// The unit of parallel work.
pub(crate) struct Chunk {
    pub(super) name: Arc<str>,
    pub(super) start: Position,
    pub(super) bytes: Vec<u8>,
    /// Where the values are, if other text lies between them.
    pub(super) parts: Option<Vec<Part>>,
}

/// A value inside a larger document. One that is not a record is only checked.
pub(super) struct Part {
    pub range: Range<usize>,
    pub is_record: bool,
    pub index: Option<u64>,
}

/// Where a record starts. Lines are counted only when asked for.
pub(crate) struct Origin<'a> {
    chunk: &'a Chunk,
    offset: usize,
    index: Option<u64>,
    /// The last offset that was turned into a position.
    known: Cell<(usize, Position)>,
}

impl Origin<'_> {
    pub fn file(&self) -> &Arc<str> {
        &self.chunk.name
    }

    pub fn line(&self) -> u64 {
        self.position().line
    }

    pub fn index(&self) -> Option<u64> {
        self.index
    }

    fn position(&self) -> Position {
        let (from, position) = self.known.get();
        self.known.set((self.offset, position.after(&self.chunk.bytes[from..self.offset])));
        self.known.get().1
    }

    /// An error about this record as a whole.
    pub fn error(&self, cause: impl Into<Message>) -> Error {
        self.error_at(0, cause)
    }

    /// Says which record went past a limit.
    #[cold]
    pub fn locate(&self, error: Error) -> Error {
        match error {
            Error::Limit(cause) => Error::limit(self.error(cause).message()),
            error => error,
        }
    }

    fn error_at(&self, offset: usize, cause: impl Into<Message>) -> Error {
        self.position().after(&self.chunk.bytes[self.offset..][..offset]).error(Some(self.file()), cause)
    }
}

/// The bad records that were passed over.
#[derive(Debug, Default)]
pub struct Skipped {
    /// How many there were.
    pub count: u64,
    /// The first of them.
    pub first: Option<Error>,
}

impl Skipped {
    pub(crate) fn absorb(&mut self, later: Self) {
        self.count += later.count;
        self.first = self.first.take().or(later.first);
    }
}

impl Chunk {
    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Calls `visit` on each record. With `skip_invalid`, an [`Error::Record`] from parsing or from `visit` is counted
    /// and passed over.
    pub fn each(
        &self,
        parser: &mut Parser,
        skip_invalid: bool,
        mut visit: impl FnMut(Record<'_>, &Origin<'_>) -> Result<()>,
    ) -> Result<Skipped> {
        let mut skipped = Skipped::default();
        let mut settle = |result: Result<()>| match result {
            Err(error @ Error::Record { .. }) if skip_invalid => {
                skipped.absorb(Skipped { count: 1, first: Some(error) });
                Ok(())
            }
            result => result,
        };
        let mut origin = Origin { chunk: self, offset: 0, index: None, known: Cell::new((0, self.start)) };
        if let Some(parts) = &self.parts {
            for Part { range, is_record, index } in parts {
                origin.index = *index;
                origin.offset = range.start;
                let bytes = &self.bytes[range.clone()];
                let text = valid_prefix(bytes);
                settle(match parse_one(parser, text, bytes) {
                    Ok(len) if *is_record => visit(parser.record(&text[..len]), &origin),
                    Ok(_) => Ok(()),
                    Err(fault) => Err(origin.error_at(fault.offset, fault.cause)),
                })?;
            }
            return Ok(skipped);
        }
        let mut text = valid_prefix(&self.bytes);
        loop {
            let trimmed = text.trim_start_matches(is_space);
            origin.offset += text.len() - trimmed.len();
            let bytes = &self.bytes[origin.offset..];
            if bytes.is_empty() {
                return Ok(skipped);
            }
            let len = match parse_one(parser, trimmed, bytes) {
                Ok(len) => settle(visit(parser.record(&trimmed[..len]), &origin)).map(|()| len)?,
                Err(fault) => {
                    let (fault, len) = isolate(bytes, fault, origin.position().column);
                    settle(Err(origin.error_at(fault.offset, fault.cause))).map(|()| len)?
                }
            };
            origin.offset += len;
            text = trimmed.get(len..).unwrap_or_else(|| valid_prefix(&bytes[len..]));
        }
    }
}

fn valid_prefix(bytes: &[u8]) -> &str {
    simdutf8::compat::from_utf8(bytes).unwrap_or_else(|error| valid_prefix(&bytes[..error.valid_up_to()]))
}

/// Parses the record that `bytes` start with. `text` is as much of them as is valid UTF-8.
#[inline]
fn parse_one(parser: &mut Parser, text: &str, bytes: &[u8]) -> Result<usize, Fault> {
    let not_utf8 = || Fault { offset: text.len(), cause: diagnose::NOT_UTF8.into(), cut_off: false };
    let len = match parser.parse_prefix(text) {
        Err(fault) if fault.cut_off && fault.offset == text.len() && text.len() < bytes.len() => Err(not_utf8()),
        result => result,
    }?;
    // Only another object or array may share the line. Otherwise `200 OK` and `1,2,3` would each give a row.
    let rest = text[len..].trim_start_matches(|c| c != '\n' && c != '\r' && is_space(c));
    match rest.as_bytes().first() {
        Some(b'\n' | b'\r') => Ok(len),
        Some(b'{' | b'[') if text.starts_with(['{', '[']) => Ok(len),
        None if text.len() == bytes.len() => Ok(len),
        None => Err(not_utf8()),
        Some(_) => {
            Err(Fault { offset: text.len() - rest.len(), cause: diagnose::trailing(text, rest), cut_off: false })
        }
    }
}

/// Finds how many bytes belong to a bad record, and keeps its fault out of the next record.
fn isolate(bytes: &[u8], fault: Fault, column: u64) -> (Fault, usize) {
    let mut lines = bytes.split_inclusive(|&byte| byte == b'\n');
    let first = lines.next().unwrap_or(bytes);
    let mut len = first.len();
    // A record that opens with a line of brackets, or with a key and a bracket, is pretty-printed. Its indented lines
    // and closing brackets must not be taken for records.
    let indent = |line: &[u8]| (line.len() - line.trim_ascii_start().len()) as u64;
    let only_brackets = first.trim_ascii().iter().all(|byte| b"{[".contains(byte));
    let key_follows = lines.clone().next().is_some_and(|next| {
        indent(next) >= column && next.trim_ascii_start().starts_with(b"\"") && fault.offset >= first.len()
    });
    if only_brackets || key_follows {
        let continues = |line: &&[u8]| {
            indent(line) >= column || line.trim_ascii_start().first().is_none_or(|byte| b"}],".contains(byte))
        };
        len += lines.take_while(continues).map(<[u8]>::len).sum::<usize>();
    }
    let next_is_record = bytes[len..].trim_ascii_start().first().is_none_or(|byte| b"{[".contains(byte));
    let end = bytes[..len].trim_ascii_end().len();
    if fault.offset >= len && next_is_record && (len < bytes.len() || fault.cause == diagnose::CUT_OFF) {
        return (Fault { offset: end, cause: diagnose::CUT_OFF.into(), cut_off: true }, len);
    }
    (fault, len)
}
