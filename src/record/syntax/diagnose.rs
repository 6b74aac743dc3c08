//! Names the cause when text is not JSON, in the terms of whoever saved the file.

use crate::record::{MAX_DEPTH, MAX_RECORD_BYTES, MAX_VALUES};

pub(crate) const NOT_UTF8: &str =
    "the text is not valid UTF-8; if it is Latin-1 or Windows-1252, convert it with `iconv -f cp1252 -t utf-8`";
pub(crate) const CUT_OFF: &str = "the record is cut off: it ends before its closing quote or bracket";

pub(crate) const TOO_MANY_VALUES: &str = "too many values";

pub(crate) fn too_large() -> String {
    format!(
        "the record is larger than the limit of {} MiB; if it holds many records, name them with --records PATH",
        MAX_RECORD_BYTES >> 20
    )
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
        format!("the record has more than the limit of {MAX_VALUES} values; name the records in it with --records PATH")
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
    } else if !head.starts_with(['{', '['])
        && head.contains([',', ';', '\t'])
        && !head.contains("\":")
        && !message.contains("escape")
    {
        "this looks like CSV, not JSON; convert it to one JSON object per line"
    } else {
        return format!("invalid JSON: {message}");
    };
    format!("invalid JSON: {message}: {hint}")
}

/// Why some text is not a record.
pub(crate) struct Fault {
    /// Bytes from the start of the text.
    pub offset: usize,
    pub cause: String,
    /// The text ended before the record did.
    pub cut_off: bool,
}
