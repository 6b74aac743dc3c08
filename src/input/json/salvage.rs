//! Cuts a sequence of top-level values into texts when bad records are to be passed over.
//!
//! Where a bad record ends depends on the text around it, so that is settled here, in order, and not in the workers:
//! the result is then the same wherever reads happen to stop. That means parsing each record twice, except in JSON
//! Lines. There, a line `{…}` before a line that starts with `{` stands alone, and is left to its worker.

use super::cursor::Cursor;
use super::damage::{self, Damage, Habits, Line, Shape, closer_indent, is_opener};
use crate::input::sorter::Sorter;
use crate::input::text::{Content, Part};
use crate::input::window::Window;
use crate::record::Parser;
use crate::record::syntax::RECORD_SEPARATOR;
use crate::record::syntax::diagnose::Fault;
use crate::record::syntax::outline::{Extent, first_mark};
use crate::{Error, Result};

#[derive(Default)]
pub(in crate::input) struct Salvage {
    parser: Parser,
    habits: Habits,
    /// The line of the next record.
    line: Line,
    follows_bad_record: bool,
    /// A whole object or array has been found with a comma after it.
    has_seen_comma: bool,
    /// An error that waits until the records before it have been handed on.
    error: Option<Error>,
}

/// What a record turned out to be.
enum Finding {
    Good { len: usize },
    Bad { len: usize, fault: Fault },
    Unfinished,
    Uncertain(Fault),
}

impl Sorter for Salvage {
    /// Sorts as much of the window as can be settled into runs of values and bad records, and returns its length.
    fn sort(&mut self, window: &Window, parts: &mut Vec<Part>) -> usize {
        // No word or character is cut short by the end of these bytes.
        let whole_words = memchr::memrchr3(b'\n', b'}', b']', window.bytes()).map_or(0, |last| last + 1);
        let bytes = if window.ended { window.bytes() } else { &window.bytes()[..whole_words] };
        let mut cursor = Cursor::new(bytes);
        let mut run_start = 0;
        let mut at = 0;
        loop {
            at = self.skip_lone_lines(bytes, at);
            at = self.skip_space(&mut cursor, at);
            if at == bytes.len() {
                break;
            }
            if self.lone_line(&bytes[at..]).is_some() {
                continue;
            }
            match self.examine(&mut cursor, at, window.ended) {
                Finding::Good { len } => {
                    self.learn(&bytes[at..at + len]);
                    at += len;
                }
                Finding::Bad { len, fault } => {
                    parts.push(Part { range: run_start..at, content: Content::Values });
                    // The part must not start past the bytes that are handed on.
                    parts.push(Part::bad(at + fault.offset.min(len), fault.message()));
                    self.follows_bad_record = true;
                    self.habits.has_open_bracket |= is_opener(bytes[at]);
                    at += len;
                    run_start = at;
                    self.line = Line::before(&bytes[..at]);
                }
                Finding::Unfinished => break,
                Finding::Uncertain(fault) => {
                    self.error = Some(window.error(at + fault.offset, damage::uncertain(fault.message())));
                    break;
                }
            }
        }
        parts.push(Part { range: run_start..at, content: Content::Values });
        at
    }

    fn waiting_error(&mut self) -> &mut Option<Error> {
        &mut self.error
    }

    fn check_size(window: &Window) -> Result<()> {
        window.check_size()
    }
}

impl Salvage {
    /// The length of the line that `bytes` start with, if it stands alone.
    #[inline]
    fn lone_line(&self, bytes: &[u8]) -> Option<usize> {
        let is_usual = self.habits.shape == Shape::OneLine && self.habits.indent == 0 && !self.habits.has_separators;
        if !is_usual || self.follows_bad_record || self.line.is_shared || self.line.indent > 0 {
            return None;
        }
        let len = memchr::memchr(b'\n', bytes)? + 1;
        let is_object = matches!(bytes[..len], [b'{', .., b'}', b'\n'] | [b'{', .., b'}', b'\r', b'\n']);
        (is_object && bytes.get(len) == Some(&b'{')).then_some(len)
    }

    fn skip_lone_lines(&self, bytes: &[u8], mut at: usize) -> usize {
        while let Some(len) = self.lone_line(&bytes[at..]) {
            at += len;
        }
        at
    }

    fn skip_space(&mut self, cursor: &mut Cursor<'_>, at: usize) -> usize {
        let end = cursor.skip_space(at);
        for &byte in &cursor.bytes()[at..end] {
            match byte {
                b'\n' => self.line = Line::default(),
                b' ' | b'\t' if !self.line.is_shared => self.line.indent += 1,
                RECORD_SEPARATOR => self.habits.has_separators = true,
                _ => {}
            }
        }
        end
    }

    fn learn(&mut self, record: &[u8]) {
        if is_opener(record[0]) {
            self.habits.shape = if record.contains(&b'\n') { Shape::ManyLines } else { Shape::OneLine };
            self.habits.indent = self.line.indent;
        } else {
            self.habits.has_scalars = true;
        }
        self.habits.has_open_bracket = false;
        self.follows_bad_record = false;
        self.line.is_shared = true;
    }

    fn examine(&mut self, cursor: &mut Cursor<'_>, start: usize, is_complete: bool) -> Finding {
        let bytes = &cursor.bytes()[start..];
        let fault = match cursor.record(&mut self.parser, start) {
            Ok(json) if json.len() == bytes.len() && !is_complete => return Finding::Unfinished,
            Ok(json) => return self.confirm(bytes, json.len(), is_complete),
            Err(fault) if fault.cut_off && !is_complete => return Finding::Unfinished,
            Err(fault) => fault,
        };
        let damage =
            Damage { start, fault_at: start + fault.offset, line: self.line, habits: self.habits, is_complete };
        match damage.extent(cursor, &mut self.parser) {
            Extent::Ends(_) if self.is_second_element(cursor, start) => Finding::Uncertain(fault),
            Extent::Ends(len) => Finding::Bad { len, fault: damage::confined(fault, bytes, len) },
            Extent::Unfinished => Finding::Unfinished,
            Extent::Uncertain => Finding::Uncertain(fault),
        }
    }

    /// A source that starts with values and commas is an array that has lost its bracket, and they are not bad records.
    fn is_second_element(&mut self, cursor: &mut Cursor<'_>, start: usize) -> bool {
        let bytes = &cursor.bytes()[start..];
        let has_comma = self.habits.shape == Shape::Unknown
            && is_opener(bytes[0])
            && cursor.value(&mut self.parser, start).is_ok_and(|json| first_mark(&bytes[json.len()..]) == Some(b','));
        std::mem::replace(&mut self.has_seen_comma, has_comma) && has_comma
    }

    /// The first `len` of `bytes` parse. If they are not laid out as records have been, they may be a piece of a
    /// damaged one, and what follows them must say.
    fn confirm(&self, bytes: &[u8], len: usize, is_complete: bool) -> Finding {
        let has_many_lines = bytes[..len].contains(&b'\n');
        let is_unusual = self.line.indent != self.habits.indent
            || (has_many_lines && closer_indent(&bytes[..len]) != Some(self.line.indent))
            || (self.follows_bad_record && self.habits.shape != Shape::OneLine);
        if !is_unusual || self.habits.has_separators {
            return Finding::Good { len };
        }
        let rest = bytes[len..].trim_ascii_start();
        let next = bytes.len() - rest.len();
        let is_deeper = Line::before(&bytes[..next]).indent > self.line.indent;
        // In a pretty-printed record, a stray bracket just before the last one looks like an empty record.
        let is_stray =
            self.habits.has_open_bracket && self.habits.shape == Shape::ManyLines && is_opener(bytes[0]) && len == 2;
        match rest.first() {
            None if !is_complete => Finding::Unfinished,
            mark if is_stray || mark.is_some_and(|mark| b",]}".contains(mark)) || (is_deeper && has_many_lines) => {
                let cause = "invalid JSON: the value before this seems to be a piece of a larger one";
                Finding::Uncertain(Fault { offset: next, cause: cause.into(), cut_off: false })
            }
            _ => Finding::Good { len },
        }
    }
}
