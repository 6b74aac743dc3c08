//! What real files hold and serde_json refuses: NaN and Infinity, numbers too large for a float, and lone surrogates.
//!
//! A record that fails on one of these is rewritten and parsed again, so clean records pay nothing.

use super::outline::last_mark;
use super::scan::Scanner;
use crate::record::limits::MAX_DEPTH;

/// A rewritten record, in two forms with the same offsets.
#[derive(Default)]
pub(crate) struct Repair {
    /// Valid JSON, for kept fields: only NaN and Infinity are replaced.
    pub valid: String,
    /// Also has huge numbers as `null` and lone surrogates as U+FFFD.
    pub parseable: String,
    /// Offsets just after each `null` that is one byte longer than the `NaN` it replaced.
    grown: Vec<usize>,
}

impl Repair {
    /// Rewrites the record that `text` starts with, if that can help with a fault at `offset`. Returns its length.
    pub fn mend(&mut self, text: &str, offset: usize) -> Option<usize> {
        // Looking only as far as the fault keeps a run of cut-off records linear.
        let near = text.ceil_char_boundary(offset + "-Infinity".len());
        if !self.rewrite(&text[..near]) {
            return None;
        }
        let len = reach(text.as_bytes());
        self.rewrite(&text[..len]).then_some(len)
    }

    pub fn original_offset(&self, offset: usize) -> usize {
        offset - self.grown.partition_point(|&end| end <= offset)
    }

    /// Returns whether anything changed.
    fn rewrite(&mut self, text: &str) -> bool {
        self.valid.clear();
        self.parseable.clear();
        self.grown.clear();
        let mut rest = text;
        let mut in_string = false;
        while let Some(first) = rest.chars().next() {
            let len = match first {
                '\\' if in_string => escape_len(rest),
                '"' => 1,
                _ if in_string => memchr::memchr2(b'"', b'\\', rest.as_bytes()).unwrap_or(rest.len()),
                _ => rest.bytes().take_while(|&b| b.is_ascii_alphanumeric() || b"+-.".contains(&b)).count(),
            };
            let token = &rest[..len.max(first.len_utf8())];
            rest = &rest[token.len()..];
            in_string ^= first == '"';
            if in_string {
                self.valid.push_str(token);
                self.parseable.push_str(if token.len() == 6 && surrogate(token).is_some() { "\\ufffd" } else { token });
            } else {
                self.push_bare(token);
            }
        }
        self.parseable != text
    }

    fn push_bare(&mut self, token: &str) {
        if matches!(token, "NaN" | "Infinity" | "-Infinity") {
            push_null(&mut self.valid, token.len());
            push_null(&mut self.parseable, token.len());
            self.grown.extend((token == "NaN").then_some(self.valid.len()));
        } else {
            self.valid.push_str(token);
            let huge = (token.len() > 300 || token.len() > 4 && token.contains(['e', 'E']))
                && token.parse().is_ok_and(f64::is_infinite)
                && serde_json::from_str::<serde::de::IgnoredAny>(token).is_ok();
            if huge {
                push_null(&mut self.parseable, token.len());
            } else {
                self.parseable.push_str(token);
            }
        }
    }
}

/// Stands for a word of `len` bytes. The padding goes first, so that the value ends where the word did.
fn push_null(text: &mut String, len: usize) {
    text.extend(std::iter::repeat_n(' ', len.saturating_sub("null".len())));
    text.push_str("null");
}

/// How far a parser could get into `text`: to the end of its first value, or just past a bracket that cannot be part
/// of it. Stopping there keeps the work linear when records are cut off, and so never close.
fn reach(text: &[u8]) -> usize {
    if !text.first().is_some_and(|byte| b"[{".contains(byte)) {
        return Scanner::default().value_end(text, 0).unwrap_or(text.len());
    }
    let mut depth = 0;
    let mut at = 0;
    while let Some(&byte) = text.get(at) {
        match byte {
            b'"' => at = Scanner::default().value_end(text, at).unwrap_or(text.len()) - 1,
            b'[' | b'{' if depth > MAX_DEPTH || last_mark(&text[..at]).is_some_and(|mark| !b":,[".contains(&mark)) => {
                return at + 1;
            }
            b'[' | b'{' => depth += 1,
            b']' | b'}' if depth == 1 => return at + 1,
            b']' | b'}' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    text.len()
}

/// The length of the escape that `text` starts with. A surrogate pair is one escape.
fn escape_len(text: &str) -> usize {
    match surrogate(text) {
        Some(..0xdc00) if matches!(surrogate(&text[6..]), Some(0xdc00..)) => 12,
        Some(_) => 6,
        None => text.ceil_char_boundary(2),
    }
}

fn surrogate(text: &str) -> Option<u16> {
    u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok().filter(|unit| (0xd800..0xe000).contains(unit))
}
