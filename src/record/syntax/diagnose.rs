//! Names the cause when text is not JSON, in the terms of whoever saved the file.

use crate::message::{Message, Setting, message};
use crate::record::limits::{MAX_DEPTH, MAX_RECORD_BYTES, MAX_VALUES};

pub(crate) const NOT_UTF8: &str =
    "the text is not valid UTF-8; if it is Latin-1 or Windows-1252, convert it with `iconv -f cp1252 -t utf-8`";
pub(crate) const CUT_OFF: &str = "the record is cut off: it ends before its closing quote or bracket";
const LOOKS_LIKE_CSV: &str = "this looks like CSV, not JSON";

/// What the parser says through serde_json when it stops at [`MAX_VALUES`].
pub(crate) const TOO_MANY_VALUES: &str = "too many values";

/// Why some text is not a record.
pub(crate) struct Fault {
    /// Bytes from the start of the text.
    pub offset: usize,
    pub cause: String,
    /// The text ended before the record did.
    pub cut_off: bool,
}

impl Fault {
    /// The cause, with the advice that fits a record of a file.
    pub fn message(self) -> Message {
        if self.cause == too_large() || self.cause == too_many_values() {
            return message![self.cause, "; if it holds many records, name them with ", Setting::Records.with("PATH")];
        }
        if self.cause.ends_with(LOOKS_LIKE_CSV) {
            return message![self.cause, "; to read it as that, pass ", Setting::InputFormat.with("csv")];
        }
        self.cause.into()
    }
}

pub(crate) fn too_large() -> String {
    format!("the record is larger than the limit of {} MiB", MAX_RECORD_BYTES >> 20)
}

fn too_many_values() -> String {
    format!("the record has more than the limit of {MAX_VALUES} values")
}

/// Explains serde_json's `error` about `text`.
pub(crate) fn fault(text: &str, error: &serde_json::Error) -> Fault {
    if error.is_eof() {
        let cause = if text.len() + 4 > MAX_RECORD_BYTES {
            too_large()
        } else if text.is_empty() {
            "there is no record, only blank text".into()
        } else {
            CUT_OFF.into()
        };
        return Fault { offset: text.len(), cause, cut_off: true };
    }
    let line_start = error.line().checked_sub(2).and_then(|n| memchr::memchr_iter(b'\n', text.as_bytes()).nth(n));
    let offset = text.floor_char_boundary((line_start.map_or(0, |at| at + 1) + error.column()).saturating_sub(1));
    let message = error.to_string();
    let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
    let cause = if message.starts_with("recursion limit") {
        format!("the record nests deeper than the limit of {MAX_DEPTH} levels")
    } else if message == TOO_MANY_VALUES {
        too_many_values()
    } else if message.starts_with("control character") && text[offset..].starts_with(['\n', '\r']) {
        format!("{CUT_OFF} (a line break inside a string must be written \\n)")
    } else {
        explained(message, text, &text[offset..])
    };
    Fault { offset, cause, cut_off: false }
}

/// Explains `rest`, which follows the value that `record` starts with on its line.
pub(crate) fn trailing(record: &str, rest: &str) -> String {
    if rest.starts_with(',') && record.starts_with(['{', '[']) {
        return "trailing comma after the record: JSON Lines has no commas between records".into();
    }
    explained("unexpected text after the record", record, rest)
}

/// Adds to `message` what the text looks like. The fault is at `rest`, which is the end of `record`.
pub(crate) fn explained(message: &str, record: &str, rest: &str) -> String {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| rest.starts_with(prefix));
    let head = record[..record.floor_char_boundary(4096)].lines().next().unwrap_or("");
    let hint = if starts(&["```", "~~~"]) {
        "this is a Markdown code fence; remove the fence lines"
    } else if starts(&["//", "/*", "#"]) {
        "this is a comment, and JSON has none"
    } else if starts(&["'", "u'", "b'", "True", "False", "None"]) || head.contains(": nan") {
        "this looks like a Python repr; write it with json.dumps"
    } else if starts(&["“", "”", "‘"]) {
        "these are curly quotes, and JSON needs straight ones"
    } else if starts(&["\u{a0}"]) {
        "this is a no-break space"
    } else if head.contains('\0') {
        "there are NUL bytes, as in a binary file or UTF-16 without a byte order mark"
    } else if has_prefix(head, record.len().saturating_sub(rest.len())) {
        "there is text before the JSON, as in a log line; cut it off with `sed 's/^[^{]*//'`"
    } else if !head.starts_with(['{', '['])
        && head.contains([',', ';', '\t'])
        && !head.contains("\":")
        && !message.contains("escape")
    {
        LOOKS_LIKE_CSV
    } else {
        return format!("invalid JSON: {message}");
    };
    format!("invalid JSON: {message}: {hint}")
}

/// Whether an object starts on the line, but only at the fault or after it.
fn has_prefix(line: &str, fault_offset: usize) -> bool {
    line.find('{').is_some_and(|start| {
        let members = line[start + 1..].trim_start();
        start >= fault_offset && members.starts_with('"') && !members.starts_with("\"\"") && members.contains("\":")
    })
}
