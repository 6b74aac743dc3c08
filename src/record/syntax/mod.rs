//! JSON as text: where a value ends, what real files hold that JSON forbids, and why some text is not a record.

pub(crate) mod diagnose;
pub(crate) mod outline;
pub(crate) mod position;
pub(crate) mod repair;
pub(crate) mod scan;

/// What starts each record of a JSON text sequence (RFC 7464).
pub(crate) const RECORD_SEPARATOR: u8 = 0x1e;

/// What may lie between records. A byte order mark is there when files that had one were joined.
pub(crate) fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\n' | '\r' | '\t' | '\u{feff}' | '\u{a0}') || c == RECORD_SEPARATOR as char
}
