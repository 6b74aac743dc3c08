//! Finds where rows end, and where a quote is out of place, by looking at quotes and line breaks alone.
//!
//! csv-core reads any text as some rows. A quote that never closes would make one cell of all the rows after it, so
//! only text that has passed here is split into cells.

use super::cells::BYTE_ORDER_MARK;

/// How far some bytes are whole, well-quoted rows.
pub(super) struct WholeRows {
    pub len: usize,
    /// What is wrong with the row that follows them, if that is already known.
    pub stray: Option<StrayQuote>,
}

/// A quote that opens a cell, and has no partner that ends it.
pub(super) struct StrayQuote {
    pub at: usize,
    /// A line break comes before the next quote, or there is none.
    pub passes_line_end: bool,
}

/// `bytes` start at the start of a row. `check_lines` is shown each cell that holds a line break, and may reject it.
pub(super) fn whole_rows(
    bytes: &[u8],
    delimiter: u8,
    is_complete: bool,
    check_lines: impl Fn(&[u8]) -> bool,
) -> WholeRows {
    let ends_cell = |byte: u8| byte == delimiter || byte == b'\n' || byte == b'\r';
    let mut len = 0;
    let mut at = 0;
    loop {
        let quote = memchr::memchr(b'"', &bytes[at..]).map(|skipped| at + skipped);
        let unquoted = &bytes[at..quote.unwrap_or(bytes.len())];
        len = memchr::memrchr(b'\n', unquoted).map_or(len, |last| at + last + 1);
        let Some(open) = quote else {
            return WholeRows { len: if is_complete { bytes.len() } else { len }, stray: None };
        };
        at = open + 1;
        if open > 0 && !ends_cell(bytes[open - 1]) && &bytes[len..open] != BYTE_ORDER_MARK {
            continue;
        }
        let close = closing_quote(bytes, open);
        let next = close.end.and_then(|end| bytes[end..].iter().copied().find(|&byte| byte != b' '));
        if next.is_none() && !is_complete {
            return WholeRows { len, stray: None };
        }
        match close.end {
            Some(end) if next.is_none_or(ends_cell) && (!close.has_line_break || check_lines(&bytes[open..end])) => {
                at = end
            }
            end => {
                let stray = StrayQuote { at: open, passes_line_end: close.has_line_break || end.is_none() };
                return WholeRows { len, stray: Some(stray) };
            }
        }
    }
}

struct Close {
    /// Just past the quote.
    end: Option<usize>,
    has_line_break: bool,
}

fn closing_quote(bytes: &[u8], open: usize) -> Close {
    let mut has_line_break = false;
    let mut at = open + 1;
    while let Some(skipped) = memchr::memchr2(b'"', b'\n', &bytes[at..]) {
        at += skipped + 1;
        match (bytes[at - 1], bytes.get(at)) {
            (b'\n', _) => has_line_break = true,
            (_, Some(b'"')) => at += 1,
            _ => return Close { end: Some(at), has_line_break },
        }
    }
    Close { end: None, has_line_break }
}
