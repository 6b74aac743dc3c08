//! Finds where a bad top-level record ends, so that no piece of it becomes a row and no good record goes with it.
//!
//! The evidence is tried from the surest to the weakest: a record separator, the record's own brackets, a good record
//! that starts right at the fault, and last the lines and their indentation. Where none settles it, the end is uncertain.

use super::cursor::Cursor;
use crate::message::{Message, Setting, message};
use crate::record::Parser;
use crate::record::syntax::RECORD_SEPARATOR;
use crate::record::syntax::diagnose::{self, Fault};
use crate::record::syntax::outline::{Between, Extent, first_mark, last_mark, outline};
use crate::record::syntax::scan::children;

/// How an object or an array is laid out.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::input) enum Shape {
    #[default]
    Unknown,
    OneLine,
    ManyLines,
}

/// What the source has been like so far.
#[derive(Clone, Copy, Default)]
pub(in crate::input) struct Habits {
    /// The shape and the indentation of the last good object or array.
    pub shape: Shape,
    pub indent: usize,
    /// Some good record was neither an object nor an array.
    pub has_scalars: bool,
    /// Records start with [`RECORD_SEPARATOR`].
    pub has_separators: bool,
    /// Since the last good record, a bad one has opened a bracket.
    pub has_open_bracket: bool,
}

impl Habits {
    pub const JSON_LINES: Self =
        Self { shape: Shape::OneLine, indent: 0, has_scalars: false, has_separators: false, has_open_bracket: false };
}

/// The line on which a record starts.
#[derive(Clone, Copy, Default)]
pub(in crate::input) struct Line {
    pub indent: usize,
    /// Another record comes before it on the line.
    pub is_shared: bool,
}

impl Line {
    /// The line of whatever follows `bytes`.
    pub fn before(bytes: &[u8]) -> Self {
        let indent = bytes.iter().rev().take_while(|byte| b" \t".contains(byte)).count();
        let is_shared = bytes[..bytes.len() - indent].last().is_some_and(|byte| b"}]".contains(byte));
        Self { indent: if is_shared { 0 } else { indent }, is_shared }
    }
}

/// A bad record. Offsets are into the cursor's bytes.
pub(in crate::input) struct Damage {
    pub start: usize,
    pub fault_at: usize,
    pub line: Line,
    pub habits: Habits,
    /// The source has no more bytes than the cursor.
    pub is_complete: bool,
}

impl Damage {
    /// How many bytes belong to the record.
    pub fn extent(&self, cursor: &mut Cursor<'_>, parser: &mut Parser) -> Extent {
        if self.habits.has_separators {
            let bytes = &cursor.bytes()[self.start..];
            return memchr::memchr(RECORD_SEPARATOR, bytes).map_or(self.at_end(bytes.len()), Extent::Ends);
        }
        if is_opener(cursor.bytes()[self.start])
            && let Some(extent) = self.by_brackets(cursor.bytes()).or_else(|| self.by_interruption(cursor, parser))
        {
            return extent;
        }
        match self.by_lines(cursor, parser) {
            Extent::Ends(len) if self.hides_record(len, cursor, parser) => Extent::Uncertain,
            extent => extent,
        }
    }

    /// The extent of a record that runs to the last byte that there is so far.
    fn at_end(&self, len: usize) -> Extent {
        if self.is_complete { Extent::Ends(len) } else { Extent::Unfinished }
    }

    /// The record's brackets close, in a place where a record can end.
    fn by_brackets(&self, bytes: &[u8]) -> Option<Extent> {
        let bytes = &bytes[self.start..];
        let len = match outline(bytes, Between::Blanks, self.is_complete) {
            Extent::Ends(len) => len,
            Extent::Unfinished => return Some(Extent::Unfinished),
            Extent::Uncertain => return None,
        };
        if closer_indent(&bytes[..len]).is_some_and(|indent| indent != self.line.indent) {
            return None;
        }
        match bytes[len..].iter().find(|byte| !b" \t".contains(byte)) {
            None => Some(self.at_end(len)),
            Some(&next) => (next == bytes[0] || b"\r\n".contains(&next)).then_some(Extent::Ends(len)),
        }
    }

    /// The writer was stopped in the middle of an object, and went on with a new one: `{"a":"te{"a":"text"}`.
    fn by_interruption(&self, cursor: &mut Cursor<'_>, parser: &mut Parser) -> Option<Extent> {
        let bytes = cursor.bytes();
        let up_to_fault = &bytes[self.start + 1..bytes.len().min(self.fault_at + 1)];
        let next = self.start + 1 + memchr::memrchr(b'{', up_to_fault)?;
        // After a closing brace, the object that it closes may as well be the new record. After a line break, lines tell.
        let before = &bytes[self.start..next];
        if before[0] != b'{'
            || last_mark(before) == Some(b'}')
            || before[before.trim_ascii_end().len()..].contains(&b'\n')
        {
            return None;
        }
        let end = match cursor.value(parser, next) {
            Ok(json) if next + json.len() > self.fault_at && starts_alike(before, json.as_bytes()) => next + json.len(),
            Err(fault) if fault.cut_off && !self.is_complete => return Some(Extent::Unfinished),
            _ => return None,
        };
        if self.habits.shape == Shape::OneLine && matches!(bytes[end..], [b'\n' | b'\r', ..]) {
            return Some(Extent::Ends(before.len()));
        }
        match first_mark(&bytes[end..]) {
            None => Some(self.at_end(before.len())),
            Some(mark) => (mark == b'{').then_some(Extent::Ends(before.len())),
        }
    }

    /// The indentation at which records start.
    fn margin(&self, bytes: &[u8]) -> usize {
        if is_opener(bytes[self.start]) { self.line.indent } else { self.habits.indent }
    }

    /// The record runs up to the next line that is not a piece of it.
    fn by_lines(&self, cursor: &mut Cursor<'_>, parser: &mut Parser) -> Extent {
        let bytes = cursor.bytes();
        let margin = self.margin(bytes);
        let first = first_line(&bytes[self.start..]);
        let mut pieces = Pieces { is_flat: is_member(first) && self.line.indent <= margin, ..Pieces::default() };
        let mut has_many_lines = None;
        let mut line_start = self.start + first.len();
        while line_start < bytes.len() {
            let line = first_line(&bytes[line_start..]);
            let content = line.trim_ascii_start();
            let at = line_start + line.len() - content.len();
            let is_deeper = at - line_start > margin;
            line_start += line.len();
            let Some(&mark) = content.first() else { continue };
            if is_opener(mark) && !is_deeper {
                // Without indentation, the objects of an inner array start their lines as records do.
                let may_be_member = last_mark(&bytes[..at]).is_some_and(|mark| b"{[,:".contains(&mark));
                let is_in_doubt = pieces.is_flat && may_be_member && has_many_lines == Some(true);
                return if is_in_doubt { Extent::Uncertain } else { pieces.end(at - self.start) };
            }
            if !is_deeper && matches!(content, [b'}' | b']', b'{' | b'[', ..]) && pieces.has_own_line {
                return pieces.end(at + 1 - self.start);
            }
            if !line.ends_with(b"\n") && !self.is_complete {
                return Extent::Unfinished;
            }
            let is_value = Cursor::new(content).record(parser, 0).is_ok();
            if !*has_many_lines.get_or_insert_with(|| is_deeper || self.goes_on(first, content)) {
                let may_be_piece = self.habits.has_open_bracket || is_opener(first[0]);
                let is_in_doubt = is_value && may_be_piece && !self.habits.has_scalars;
                return if is_in_doubt { Extent::Uncertain } else { Extent::Ends(at - self.start) };
            }
            if is_value && !is_deeper {
                return Extent::Uncertain;
            }
            pieces.has_value |= is_value;
            pieces.has_own_line |= !is_value && !content.starts_with(b"{\"");
            pieces.is_flat |= !is_deeper && is_member(content);
        }
        if self.is_complete { pieces.end(bytes.len() - self.start) } else { Extent::Unfinished }
    }

    /// Whether the record goes on from its `first` line to the `second`, which is indented no further.
    fn goes_on(&self, first: &[u8], second: &[u8]) -> bool {
        let only_opens = first.trim_ascii().iter().all(|&byte| is_opener(byte));
        match self.habits.shape {
            Shape::OneLine => only_opens && is_member(second),
            Shape::ManyLines => true,
            Shape::Unknown => only_opens || is_member(first) || is_member(second),
        }
    }

    /// Whether the `len` bytes that the lines give to the record may hold a good record as well.
    fn hides_record(&self, len: usize, cursor: &mut Cursor<'_>, parser: &mut Parser) -> bool {
        let bytes = cursor.bytes();
        let span = bytes[self.start..][..len].trim_ascii_end();
        let opens = is_opener(span[0]);
        let starts_whole = opens && cursor.value(parser, self.start).is_ok();
        if starts_whole && self.line.is_shared {
            return true;
        }
        let opener = if opens { span[0] } else { b'{' };
        let is_one_line = !span.contains(&b'\n');
        memchr::memchr_iter(opener, span).filter(|&at| at > 0).any(|at| {
            let Ok(json) = cursor.value(parser, self.start + at) else { return false };
            let next = span.get(at + json.len()..).and_then(first_mark);
            let previous = last_mark(&span[..at]).unwrap_or(0);
            let may_be_member = !starts_whole && b":,[".contains(&previous);
            if next.is_some_and(|next| !is_opener(next)) {
                return self.line.is_shared && is_one_line && !may_be_member && json.contains('"');
            }
            // A record that was cut off where a value was due makes the next record look like that value.
            let is_like_record = if self.fault_at < self.start + at { starts_alike } else { repeats_keys };
            if may_be_member && span[0] == b'{' && is_like_record(&span[..at], json.as_bytes()) {
                return true;
            }
            if !is_one_line && may_be_member {
                return closer_indent(json.as_bytes()).is_some_and(|indent| indent <= self.margin(bytes));
            }
            // On a line of its own, a record that is cut off may end with a member, and a log line ends with JSON.
            let was_parsed_as_member = self.fault_at >= self.start + at + json.len();
            let is_after_prefix = !opens && !b"}]".contains(&previous) && is_one_line;
            (self.line.is_shared && is_one_line) || !(may_be_member || was_parsed_as_member || is_after_prefix)
        })
    }
}

/// What the lines after a bad record's first have been like.
#[derive(Default)]
struct Pieces {
    /// Some line is a whole value.
    has_value: bool,
    /// Some line can only be a piece of a record.
    has_own_line: bool,
    /// Members are not indented.
    is_flat: bool,
}

impl Pieces {
    /// Whole values are pieces only among other pieces. Alone, they may be records that happen to be indented.
    fn end(&self, len: usize) -> Extent {
        if self.has_value && !self.has_own_line { Extent::Uncertain } else { Extent::Ends(len) }
    }
}

pub(super) fn is_opener(byte: u8) -> bool {
    matches!(byte, b'{' | b'[')
}

/// Whether `object` starts with the first key of `cut_off`, or with as much as there is of that.
fn starts_alike(cut_off: &[u8], object: &[u8]) -> bool {
    children(cut_off).next().zip(children(object).next()).is_some_and(|(cut_key, key)| key.starts_with(cut_key))
}

/// Whether `object` starts with all the keys of `cut_off`, as the next record would and a member seldom does.
fn repeats_keys(cut_off: &[u8], object: &[u8]) -> bool {
    let mut keys = children(object).step_by(2);
    children(cut_off).step_by(2).all(|key| keys.next() == Some(key))
}

/// With its line break.
fn first_line(bytes: &[u8]) -> &[u8] {
    memchr::memchr(b'\n', bytes).map_or(bytes, |end| &bytes[..=end])
}

/// Whether a line starts with a key.
fn is_member(line: &[u8]) -> bool {
    let Some(rest) = line.strip_prefix(b"\"") else { return false };
    memchr::memchr(b'"', rest).is_some_and(|end| first_mark(&rest[end + 1..]) == Some(b':'))
}

/// The indentation of a value's last line, if it has several and the last starts with a closing bracket.
pub(super) fn closer_indent(value: &[u8]) -> Option<usize> {
    let last = &value[memchr::memrchr(b'\n', value)? + 1..];
    let content = last.trim_ascii_start();
    matches!(content, [b'}' | b']', ..]).then_some(last.len() - content.len())
}

/// Keeps the fault of a record, which is the first `len` of `bytes`, out of the next record.
pub(in crate::input) fn confined(fault: Fault, bytes: &[u8], len: usize) -> Fault {
    let is_in_next = match first_mark(&bytes[len..]) {
        Some(mark) => fault.offset >= len && is_opener(mark),
        None => fault.cause == diagnose::CUT_OFF,
    };
    if !is_in_next {
        return fault;
    }
    Fault { offset: bytes[..len].trim_ascii_end().len(), cause: diagnose::CUT_OFF.into(), cut_off: true }
}

/// Adds why a bad record cannot be passed over.
pub(in crate::input) fn uncertain(cause: Message) -> Message {
    message![cause, "; it is uncertain where this record ends, so ", Setting::SkipInvalid, " cannot go on past it"]
}
