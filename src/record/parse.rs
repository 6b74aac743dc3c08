//! Text to a [`Record`], through serde_json.

use std::ops::Range;

use super::builder::{Builder, Candidate, may_hold_json};
use super::limits::MAX_RECORD_BYTES;
use super::syntax::diagnose::{self, Fault};
use super::syntax::is_space;
use super::syntax::position::Position;
use super::syntax::repair::Repair;
use super::tape::{Document, END, Node, Record, Span, Tape, Token, TokenType};
use super::written::push_value_starts;
use crate::Result;

/// A member of an object whose text is known to be valid. Ranges are of that text, and leave out the quotes.
pub(crate) struct FlatMember {
    pub key: Range<usize>,
    pub value: FlatValue,
}

pub(crate) enum FlatValue {
    Null,
    Bool(bool),
    Integer(i64),
    /// Finite, and the double nearest to the text.
    Float(f64),
    String(Range<usize>),
}

/// Parses records one at a time, reusing its buffers.
#[derive(Default)]
pub(crate) struct Parser {
    tape: Tape,
    repair: Repair,
    /// Whether the tape describes the repair's text, and not the record's own.
    repaired: bool,
    candidates: Vec<Candidate>,
    /// A copy of the string that is being parsed, since the tape's own strings grow meanwhile.
    string: String,
}

impl Parser {
    /// Parses text that holds exactly one record.
    pub fn parse<'a>(&'a mut self, bytes: &'a [u8]) -> Result<Record<'a>> {
        let fail = |offset: usize, cause| Position::START.after(&bytes[..offset]).error(None, cause);
        let whole = simdutf8::compat::from_utf8(bytes).map_err(|e| fail(e.valid_up_to(), diagnose::NOT_UTF8.into()))?;
        let text = whole.trim_start_matches(is_space);
        let start = whole.len() - text.len();
        let len = self.parse_prefix(text).map_err(|fault| fail(start + fault.offset, fault.cause))?;
        match text[len..].trim_start_matches(is_space) {
            "" => Ok(self.record(&text[..len])),
            rest => Err(fail(whole.len() - rest.len(), diagnose::trailing(text, rest))),
        }
    }

    /// Parses the value that `text` starts with, and returns its length.
    #[inline]
    pub fn parse_prefix(&mut self, text: &str) -> Result<usize, Fault> {
        // Spans hold 31 bits, and nothing past the limit is worth parsing.
        let text = &text[..text.floor_char_boundary(MAX_RECORD_BYTES)];
        self.repaired = false;
        let len = match fill(&mut self.tape, &mut self.candidates, text) {
            Ok(len) => len,
            Err(error) => self.recover(text, &error)?,
        };
        if !self.candidates.is_empty() {
            self.parse_strings(&text[..len]);
        }
        Ok(len)
    }

    /// Takes one object without parsing it. `text` must be that object as valid JSON, with no escapes.
    pub fn flat_object<'a>(&'a mut self, text: &'a str, members: impl Iterator<Item = FlatMember>) -> Record<'a> {
        self.tape.clear();
        self.candidates.clear();
        self.repaired = false;
        let tokens = &mut self.tape.tokens;
        tokens.push(Token { of: TokenType::Object, bits: 0, key: Span::default(), sibling: END });
        for FlatMember { key, value } in members {
            let (of, bits) = match value {
                FlatValue::Null => (TokenType::Null, 0),
                FlatValue::Bool(value) => (TokenType::Bool, value.into()),
                FlatValue::Integer(n) => (if n < 0 { TokenType::Signed } else { TokenType::Unsigned }, n as u64),
                FlatValue::Float(x) => (TokenType::Float, x.to_bits()),
                FlatValue::String(range) => {
                    if may_hold_json(&text.as_bytes()[range.clone()]) {
                        self.candidates.push(Candidate { string: Node(tokens.len() as u32), depth: 1 });
                    }
                    (TokenType::String, Span::new(range.start, range.len()).0)
                }
            };
            // Each member links to the one before it, and the first to token 0, which ends a list.
            tokens.push(Token { of, bits, key: Span::new(key.start, key.len()), sibling: tokens.len() as u32 - 1 });
        }
        tokens[0].bits = tokens.len() as u64 - 1;
        if !self.candidates.is_empty() {
            self.parse_strings(text);
        }
        self.record(text)
    }

    /// The record last parsed, given its text.
    #[inline]
    pub fn record<'a>(&'a self, text: &'a str) -> Record<'a> {
        let record = Record { tape: &self.tape, tokens: &self.tape.tokens, text, written: text };
        if self.repaired {
            Record { text: &self.repair.parseable, written: &self.repair.valid, ..record }
        } else {
            record
        }
    }

    /// Tries again, if the fault is one that a repair can mend.
    #[cold]
    fn recover(&mut self, text: &str, error: &serde_json::Error) -> Result<usize, Fault> {
        let fault = diagnose::fault(text, error);
        let Some(len) = self.repair.mend(text, fault.offset) else { return Err(fault) };
        self.repaired = true;
        match fill(&mut self.tape, &mut self.candidates, &self.repair.parseable) {
            Ok(parsed) => {
                self.mark_overflows(parsed);
                Ok(self.repair.original_offset(parsed).min(len))
            }
            Err(error) => {
                let fault = diagnose::fault(&self.repair.parseable, &error);
                Err(Fault { offset: self.repair.original_offset(fault.offset), ..fault })
            }
        }
    }

    /// Finds the nulls that the repair put in place of numbers, in the first `len` bytes.
    fn mark_overflows(&mut self, len: usize) {
        let written = &self.repair.valid[..len];
        if written == &self.repair.parseable[..len] {
            return;
        }
        let mut starts = Vec::new();
        push_value_starts(written, &mut starts);
        for (token, start) in self.tape.tokens.iter_mut().zip(starts) {
            if token.of == TokenType::Null && written.as_bytes()[start as usize] != b'n' {
                token.of = TokenType::Overflow;
            }
        }
    }

    /// Parses each string that may hold JSON, and then those in them. Most turn out to, and the rest stay strings.
    #[inline(never)]
    fn parse_strings(&mut self, record_text: &str) {
        let mut room = MAX_RECORD_BYTES;
        let mut next = 0;
        while let Some(&candidate) = self.candidates.get(next) {
            next += 1;
            let span = Span(self.tape.tokens[candidate.string.0 as usize].bits);
            let Some(left) = room.checked_sub(span.len()) else {
                self.add_document(candidate, span, self.tape.tokens.len(), true);
                continue;
            };
            room = left;
            let mut string = std::mem::take(&mut self.string);
            string.clear();
            string.push_str(self.record(record_text).text_of(span));
            if let Err(error) = self.parse_string(candidate, &string, span) {
                self.parse_mended_string(candidate, &string, &error);
            }
            self.string = string;
        }
    }

    /// Adds a document if all of `text`, which lies at `span`, is JSON. Otherwise the tape is left as it was.
    fn parse_string(&mut self, candidate: Candidate, text: &str, span: Span) -> serde_json::Result<()> {
        let root = self.tape.tokens.len();
        let candidates_before = self.candidates.len();
        let mut builder = Builder::new(&mut self.tape, &mut self.candidates, text, span.start(), candidate.depth);
        let built = builder.build();
        let too_deep = built.as_ref().is_err_and(|error| error.to_string().starts_with("recursion limit"));
        let is_over_limit = builder.is_over_limit || too_deep;
        let is_whole = built.as_ref().is_ok_and(|&len| len == text.trim_ascii_end().len());
        if !is_whole {
            self.tape.tokens.truncate(root);
            self.candidates.truncate(candidates_before);
        }
        if is_whole || is_over_limit {
            self.add_document(candidate, span, root, is_over_limit);
            return Ok(());
        }
        built.map(|_| ())
    }

    /// JSON in a string may hold NaN and the like, just as a record may.
    fn parse_mended_string(&mut self, candidate: Candidate, text: &str, error: &serde_json::Error) {
        let text = text.trim_ascii_end();
        let mut repair = Repair::default();
        let offset = diagnose::fault(text, error).offset;
        let value = text.trim_ascii_start();
        if repair.mend(value, offset.saturating_sub(text.len() - value.len())) == Some(value.len()) {
            let span = Span::new(self.tape.decoded.len() | Span::DECODED, repair.parseable.len());
            self.tape.decoded.push_str(&repair.parseable);
            // If this fails too, the string is only a string.
            let _ = self.parse_string(candidate, &repair.parseable, span);
        }
    }

    fn add_document(&mut self, candidate: Candidate, text: Span, root: usize, is_over_limit: bool) {
        self.tape.documents.push(Document { holder: candidate.string, text, root: Node(root as u32), is_over_limit });
    }
}

/// Makes the tape that of the value that `text` starts with, and returns that value's length.
fn fill(tape: &mut Tape, candidates: &mut Vec<Candidate>, text: &str) -> serde_json::Result<usize> {
    tape.clear();
    candidates.clear();
    Builder::new(tape, candidates, text, 0, 0).build()
}
