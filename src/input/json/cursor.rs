//! Parses values at any offset of bytes that may not all be UTF-8, checking each byte about once.

use crate::record::Parser;
use crate::record::syntax::diagnose::{self, Fault};
use crate::record::syntax::is_space;

pub(in crate::input) struct Cursor<'a> {
    bytes: &'a [u8],
    /// The valid text that starts at `valid_start`. It runs to the next invalid byte.
    valid: &'a str,
    valid_start: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, valid: "", valid_start: bytes.len() }
    }

    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// As much as is valid UTF-8 from `at` on.
    #[inline]
    fn text(&mut self, at: usize) -> &'a str {
        at.checked_sub(self.valid_start).and_then(|skipped| self.valid.get(skipped..)).unwrap_or_else(|| {
            self.valid = valid_prefix(&self.bytes[at..]);
            self.valid_start = at;
            self.valid
        })
    }

    /// The offset of the first thing from `at` on that may not lie between records.
    #[inline]
    pub fn skip_space(&mut self, at: usize) -> usize {
        let text = self.text(at);
        at + text.len() - text.trim_start_matches(is_space).len()
    }

    /// Parses the value at `at`, whatever follows it, and returns its text.
    #[inline]
    pub fn value(&mut self, parser: &mut Parser, at: usize) -> Result<&'a str, Fault> {
        let text = self.text(at);
        match parser.parse_prefix(text) {
            Ok(len) => Ok(&text[..len]),
            Err(fault) if fault.cut_off && fault.offset == text.len() && at + text.len() < self.bytes.len() => {
                Err(not_utf8(text))
            }
            Err(fault) => Err(fault),
        }
    }

    /// Parses the record at `at`, and returns its text.
    #[inline]
    pub fn record(&mut self, parser: &mut Parser, at: usize) -> Result<&'a str, Fault> {
        let json = self.value(parser, at)?;
        let text = self.text(at);
        // Only another object or array may share the line. Otherwise `200 OK` and `1,2,3` would each give a row.
        let rest = text[json.len()..].trim_start_matches(|c| c != '\n' && c != '\r' && is_space(c));
        match rest.as_bytes().first() {
            Some(b'\n' | b'\r') => Ok(json),
            Some(b'{' | b'[') if json.starts_with(['{', '[']) => Ok(json),
            None if at + text.len() == self.bytes.len() => Ok(json),
            None => Err(not_utf8(text)),
            Some(_) => {
                Err(Fault { offset: text.len() - rest.len(), cause: diagnose::trailing(text, rest), cut_off: false })
            }
        }
    }
}

fn valid_prefix(bytes: &[u8]) -> &str {
    simdutf8::compat::from_utf8(bytes).unwrap_or_else(|error| valid_prefix(&bytes[..error.valid_up_to()]))
}

/// The fault of the byte that follows `valid`.
fn not_utf8(valid: &str) -> Fault {
    Fault { offset: valid.len(), cause: diagnose::NOT_UTF8.into(), cut_off: false }
}
