//! Finds where a value ends when it may be damaged, or says that the damage leaves that open.
//!
//! Counting brackets is not enough. One stray quote turns text inside out, so that the brackets of the next records
//! count as letters, and one lost bracket makes those records members of this one. So every bracket here must stand
//! where a bracket can, and every string that holds one must stand where a string can.

use crate::record::limits::MAX_DEPTH;

/// Where a value ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    /// After this many bytes.
    Ends(usize),
    /// Only more text can tell.
    Unfinished,
    /// Any answer might take in another record, or leave out a piece of this one.
    Uncertain,
}

/// What lies between a value and the next record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Between {
    Commas,
    Blanks,
}

/// The extent of the value that `bytes` start with. For valid JSON it is exact.
pub(crate) fn outline(bytes: &[u8], between: Between, is_complete: bool) -> Extent {
    let follow = |string_end| match follow_brackets(bytes, between, string_end) {
        Extent::Unfinished if is_complete => Extent::Uncertain,
        extent => extent,
    };
    match follow(unescaped_string_end) {
        Extent::Uncertain => follow(one_line_string_end),
        extent => extent,
    }
}

/// Gives the offset just past the string that opens at an offset.
type StringEnd = fn(&[u8], usize) -> Extent;

fn follow_brackets(bytes: &[u8], between: Between, string_end: StringEnd) -> Extent {
    if !bytes.first().is_some_and(|byte| b"\"[{".contains(byte)) {
        return bare_word_end(bytes);
    }
    // One bit for each open container, the innermost lowest: set for an object, clear for an array.
    let mut objects = 0u128;
    let mut depth = 0;
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' => match string_end(bytes, at) {
                Extent::Ends(end) => at = end - 1,
                extent => return extent,
            },
            b'{' | b'[' => {
                if depth == MAX_DEPTH || (depth > 0 && !may_open(&bytes[..at], objects & 1 == 1, between)) {
                    return Extent::Uncertain;
                }
                objects = objects << 1 | u128::from(byte == b'{');
                depth += 1;
            }
            b'}' | b']' => {
                if (objects & 1 == 1) != (byte == b'}') {
                    return Extent::Uncertain;
                }
                objects >>= 1;
                depth -= 1;
            }
            _ => {}
        }
        at += 1;
        if depth == 0 {
            return Extent::Ends(at);
        }
    }
    Extent::Unfinished
}

/// A word with a quote or a bracket in it is a piece of something longer.
fn bare_word_end(bytes: &[u8]) -> Extent {
    match bytes.iter().position(|byte| byte.is_ascii_whitespace() || b",]}\"[{".contains(byte)) {
        Some(end) if b"\"[{".contains(&bytes[end]) => Extent::Uncertain,
        Some(end) => Extent::Ends(end),
        None => Extent::Unfinished,
    }
}

/// Whether a bracket after `before` opens a member, and cannot be the start of the next record.
fn may_open(before: &[u8], in_object: bool, between: Between) -> bool {
    let previous = last_mark(before);
    match between {
        Between::Commas => !in_object || matches!(previous, Some(b':' | b'"')),
        Between::Blanks if before.ends_with(b"\n") => false,
        Between::Blanks if in_object => previous == Some(b':'),
        Between::Blanks => matches!(previous, Some(b'[' | b',')),
    }
}

/// Reads a string whose writer escaped nothing: it runs over line breaks, and over quotes that are followed by more text.
fn unescaped_string_end(bytes: &[u8], start: usize) -> Extent {
    if !may_start_string(&bytes[..start]) {
        return Extent::Uncertain;
    }
    let mut has_inner_quote = false;
    let mut at = start + 1;
    loop {
        let Some(skipped) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) else {
            return Extent::Unfinished;
        };
        at += skipped + 1;
        if bytes[at - 1] == b'\\' {
            at += 1;
            continue;
        }
        match first_mark(&bytes[at..]) {
            None => return Extent::Unfinished,
            Some(b',' | b':' | b']' | b'}') => return checked(bytes, start, at, !has_inner_quote),
            Some(_) if may_start_string(&bytes[..at - 1]) || bytes[at - 2] == b'\n' => return Extent::Uncertain,
            Some(_) => has_inner_quote = true,
        }
    }
}

/// Reads a string as JSON does, except that the end of the line closes it.
fn one_line_string_end(bytes: &[u8], start: usize) -> Extent {
    let mut at = start + 1;
    loop {
        let Some(skipped) = bytes.get(at..).and_then(|rest| memchr::memchr3(b'"', b'\\', b'\n', rest)) else {
            return Extent::Unfinished;
        };
        at += skipped + 1;
        match (bytes[at - 1], first_mark(&bytes[at..])) {
            (_, None) => return Extent::Unfinished,
            (b'\\', _) => at += usize::from(bytes[at] != b'\n'),
            (b'"', Some(next)) => return checked(bytes, start, at, b",:]}".contains(&next)),
            _ => return checked(bytes, start, at, false),
        }
    }
}

/// A string that is out of place may be the text between two strings. That matters only if it would hide a bracket.
fn checked(bytes: &[u8], start: usize, end: usize, closes_well: bool) -> Extent {
    let is_in_place = closes_well && may_start_string(&bytes[..start]);
    if is_in_place || !bytes[start..end].iter().any(|byte| b"{}[]".contains(byte)) {
        Extent::Ends(end)
    } else {
        Extent::Uncertain
    }
}

fn may_start_string(before: &[u8]) -> bool {
    last_mark(before).is_none_or(|byte| b"{[,:".contains(&byte))
}

/// The first byte that is not white space.
pub(crate) fn first_mark(bytes: &[u8]) -> Option<u8> {
    bytes.trim_ascii_start().first().copied()
}

/// The last byte that is not white space.
pub(crate) fn last_mark(bytes: &[u8]) -> Option<u8> {
    bytes.trim_ascii_end().last().copied()
}
