//! Cuts a table into texts of whole rows.

use std::sync::Arc;

use super::header::{self, HEAD_BYTES, HEAD_LINES};
use super::quotes::{StrayQuote, whole_rows};
use super::table::Table;
use crate::input::format::InputFormat;
use crate::input::sorter::Sorter;
use crate::input::text::{Content, Part};
use crate::input::window::Window;
use crate::record::MAX_RECORD_BYTES;
use crate::{Error, Result};

const STRAY_QUOTE: &str = "the cell goes on after its closing quote; a quote inside a quoted cell must be doubled";
const OPEN_QUOTE: &str =
    "the quote that opens this cell is not closed on its line, so it is uncertain which of the next lines are rows";

pub(in crate::input) struct Rows {
    table: Arc<Table>,
    /// The same, for rows of a TSV file that has quotes and no quoting.
    unquoted_table: Arc<Table>,
    /// An error that waits until the rows before it have been handed on.
    error: Option<Error>,
}

impl Sorter for Rows {
    /// Sorts the window's whole rows into parts, and returns their length.
    fn sort(&mut self, window: &Window, parts: &mut Vec<Part>) -> usize {
        let bytes = window.bytes();
        let is_tsv = self.table.delimiter == b'\t';
        let mut at = 0;
        loop {
            let rows = whole_rows(&bytes[at..], self.table.delimiter, window.ended, |cell| !self.reads_as_rows(cell));
            if rows.len > 0 {
                parts.push(Part { range: at..at + rows.len, content: Content::Rows(self.table.clone()) });
            }
            let row_start = at + rows.len;
            let Some(StrayQuote { at: quote, passes_line_end }) = rows.stray else { return row_start };
            let quote = at + quote;
            let line_end = memchr::memchr(b'\n', &bytes[quote..]).map(|skipped| quote + skipped + 1);
            let Some(line_end) = line_end.or(window.ended.then_some(bytes.len())) else { return row_start };
            // Quotes that do not pair up on the line may have opened a cell, whose other lines would pass for rows.
            let may_go_on = passes_line_end || memchr::memchr_iter(b'"', &bytes[quote..line_end]).count() % 2 == 1;
            if may_go_on && line_end == bytes.len() && !window.ended {
                return row_start;
            } else if is_tsv {
                parts.push(Part { range: row_start..line_end, content: Content::Rows(self.unquoted_table.clone()) });
            } else if may_go_on && line_end < bytes.len() {
                self.error = Some(window.error(quote, OPEN_QUOTE));
                return row_start;
            } else {
                parts.push(Part::bad(
                    quote,
                    if may_go_on { "the row is cut off inside a quoted cell" } else { STRAY_QUOTE }.into(),
                ));
            }
            at = line_end;
        }
    }

    fn waiting_error(&mut self) -> &mut Option<Error> {
        &mut self.error
    }

    fn check_size(window: &Window) -> Result<()> {
        if !window.is_past_limit() {
            return Ok(());
        }
        let limit = MAX_RECORD_BYTES >> 20;
        Err(window.error(0, format!("the row is larger than the limit of {limit} MiB, or has an open quote")))
    }
}

impl Rows {
    /// Reads the header, and takes it from the window.
    pub fn open(window: &mut Window, format: InputFormat) -> Result<Self> {
        let head_len = read_head(window)?;
        let header = header::find(&window.bytes()[..head_len], format);
        let header = header.map_err(|fault| window.error(fault.offset, fault.cause))?;
        window.skip(header.end);
        let unquoted_table = Table { has_quoting: false, ..header.table.clone() }.into();
        Ok(Self { table: header.table.into(), unquoted_table, error: None })
    }

    /// Most writers of TSV do not quote. So text between two quotes is no cell if it has the tabs of whole rows.
    fn reads_as_rows(&self, cell: &[u8]) -> bool {
        let count = |byte| memchr::memchr_iter(byte, cell).count();
        self.table.delimiter == b'\t'
            && count(b'\t') > 0
            && count(b'\t') >= count(b'\n') * (self.table.columns.len() - 1)
    }
}

/// Reads the lines that decide how the table is read, and returns their length, which does not depend on where reads stop.
fn read_head(window: &mut Window) -> Result<usize> {
    let mut lines = 0;
    let mut at = 0;
    loop {
        while let Some(skipped) = memchr::memchr(b'\n', &window.bytes()[at..]) {
            at += skipped + 1;
            lines += 1;
            if lines == HEAD_LINES || (at >= HEAD_BYTES && lines > 1) {
                return Ok(at);
            }
        }
        at = window.bytes().len();
        if window.ended || window.is_past_limit() {
            return Ok(at);
        }
        window.read()?;
    }
}
