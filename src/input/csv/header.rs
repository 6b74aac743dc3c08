//! Finds a table's delimiter, header and decimal marks in its first lines, or says what is ambiguous about them.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::cells::{Cells, unpadded};
use super::number::{DecimalMark, Evidence, evidence, json_number};
use super::quotes::whole_rows;
use super::table::{Column, Table};
use crate::input::format::InputFormat;
use crate::message::{Message, Setting, message};
use crate::record::syntax::diagnose::NOT_UTF8;

/// The head of a file is this many lines, or the first to reach this many bytes.
pub(super) const HEAD_LINES: usize = 1000;
pub(super) const HEAD_BYTES: usize = 1 << 20;
/// The delimiter and the header are chosen by this many rows.
const SAMPLED_ROWS: usize = 50;
/// Of those that fit equally well, the last wins.
const DELIMITERS: [u8; 4] = *b"|,;\t";
const MAX_COLUMNS: usize = 1 << 20;

pub(super) struct Header {
    pub table: Table,
    /// Where the rows start.
    pub end: usize,
}

pub(super) struct HeaderFault {
    pub offset: usize,
    pub cause: Message,
}

/// One of the first rows that is not blank.
struct Row {
    start: usize,
    end: usize,
    follows_blank: bool,
    /// The number of cells, of those that are not empty, and of those up to the last that is not.
    width: usize,
    filled: usize,
    reach: usize,
    /// The positions of the cells that are numbers.
    numbers: Vec<usize>,
}

pub(super) fn find(head: &[u8], format: InputFormat) -> Result<Header, HeaderFault> {
    let (delimiter, start) = match (head, format) {
        // Excel's way to state the delimiter.
        ([b's', b'e', b'p', b'=', stated, b'\r' | b'\n', ..], _) => (*stated, "sep=;".len()),
        (_, InputFormat::Tsv) => (b'\t', 0),
        (_, InputFormat::Csv2) => (b';', 0),
        _ => (likeliest_delimiter(head), 0),
    };
    let mut table = Table { delimiter, has_quoting: true, is_padded: false, columns: Vec::new() };
    let rows = sample(head, start, delimiter);
    if rows.is_empty() {
        return Ok(Header { table, end: head.len() });
    }
    let header = choose_header(&rows).map_err(|cause| HeaderFault { offset: rows[0].start, cause: cause.into() })?;
    name_columns(&head[header.start..header.end], header, &mut table)
        .map_err(|cause| HeaderFault { offset: header.start, cause })?;
    if let Some(stray) = whole_rows(&head[..header.end], delimiter, true, |_| true).stray
        && stray.passes_line_end
    {
        return Err(HeaderFault { offset: stray.at, cause: "the quote that opens this cell is not closed".into() });
    }
    choose_decimal_marks(&head[header.end..], format, &mut table);
    Ok(Header { table, end: header.end })
}

fn sample(head: &[u8], start: usize, delimiter: u8) -> Vec<Row> {
    let mut cells = Cells::new(head, delimiter, true);
    cells.end = start;
    let mut rows: Vec<Row> = Vec::new();
    while rows.len() < SAMPLED_ROWS && cells.advance() {
        let mut row = Row {
            start: cells.start,
            end: cells.end,
            follows_blank: rows.last().is_some_and(|last| {
                // The reader leaves the LF of a CR LF to the next row.
                memchr::memchr_iter(b'\n', &head[last.end - 1..cells.start]).count() > 1
            }),
            width: cells.count(),
            filled: 0,
            reach: 0,
            numbers: Vec::new(),
        };
        for (at, cell) in cells.iter().map(unpadded).enumerate().filter(|(_, cell)| !cell.is_empty()) {
            row.filled += 1;
            row.reach = at + 1;
            if json_number(cell).is_some() || evidence(cell) == Evidence::Comma {
                row.numbers.push(at);
            }
        }
        rows.extend((row.filled > 0).then_some(row));
    }
    rows
}

/// The commonest width of rows that have several cells. The earliest wins a tie.
fn usual_width(rows: &[Row]) -> Option<usize> {
    let widths = rows.iter().map(|row| row.width).filter(|&width| width > 1);
    widths.min_by_key(|&width| Reverse(rows_of_width(rows, width)))
}

fn rows_of_width(rows: &[Row], width: usize) -> usize {
    rows.iter().filter(|row| row.width == width).count()
}

/// The delimiter that gives the most rows one width.
fn likeliest_delimiter(head: &[u8]) -> u8 {
    let fits =
        DELIMITERS.into_iter().filter(|&delimiter| memchr::memchr(delimiter, head).is_some()).filter_map(|delimiter| {
            let rows = sample(head, 0, delimiter);
            let width = usual_width(&rows)?;
            let agreeing = rows_of_width(&rows, width);
            (2 * agreeing > rows.len() || rows[0].width > 1).then_some(((agreeing, width), delimiter))
        });
    fits.max_by_key(|(fit, _)| *fit).map_or(b',', |(_, delimiter)| delimiter)
}

/// The first row that fills the table's width. Rows above it are a title, if something shows that it is a header.
fn choose_header(rows: &[Row]) -> Result<&Row, &'static str> {
    let Some(width) = usual_width(rows).filter(|&width| 2 * rows_of_width(rows, width) > rows.len()) else {
        return Ok(&rows[0]);
    };
    let usual = || rows.iter().filter(|row| row.width == width);
    let most_filled = usual().map(|row| row.filled).max().unwrap_or(0);
    let reach = usual().map(|row| row.reach).max().unwrap_or(0);
    // An index column has no name, so a first row that reaches the last column is the header however empty it is.
    let at =
        rows.iter().position(|row| row.reach >= reach && (row.start == rows[0].start || 2 * row.filled > most_filled));
    let (titles, [header, below @ ..]) = rows.split_at(at.unwrap_or(0)) else { return Ok(&rows[0]) };
    let heads_numbers = header.numbers.is_empty() && below.first().is_some_and(|row| !row.numbers.is_empty());
    let is_under_plain_title =
        header.numbers.is_empty() && header.filled > 2 && titles.iter().all(|row| row.filled == 1);
    let is_set_apart = header.follows_blank && header.numbers.len() < header.filled;
    if titles.is_empty() || heads_numbers || is_under_plain_title || is_set_apart {
        Ok(header)
    } else {
        Err("this line has fewer cells than the rows, so it may be a title or a header that lacks names; \
             remove a title, name every column, and quote any cell that holds the delimiter")
    }
}

/// `line` is the text of `header`.
fn name_columns(line: &[u8], header: &Row, table: &mut Table) -> Result<(), Message> {
    if line.contains(&0) {
        return Err("there are NUL bytes, as in a binary file or UTF-16 without a byte order mark".into());
    }
    if line.starts_with(b"{\"") || line.starts_with(b"[{") {
        return Err(message![
            "this looks like JSON, not CSV; to read it as that, pass ",
            Setting::InputFormat.with("json")
        ]);
    }
    if header.width > MAX_COLUMNS {
        return Err(format!("the header has more than the limit of {MAX_COLUMNS} columns").into());
    }
    let mut cells = Cells::new(line, table.delimiter, true);
    cells.advance();
    let named = || cells.iter().take(header.reach);
    // pandas numbers the columns that it has no names for.
    let is_numbered =
        named().filter(|cell| !cell.is_empty()).zip(0u32..).all(|(cell, at)| cell == at.to_string().as_bytes());
    if header.numbers.len() == header.filled && !is_numbered {
        return Err(
            "the first row is all numbers, so the file seems to have no header; add a line of column names".into()
        );
    }
    table.is_padded = 2 * named().filter(|cell| unpadded(cell).len() < cell.len()).count() >= header.reach;
    let mut names = HashSet::new();
    for cell in named() {
        let name = str::from_utf8(unpadded(cell)).or(Err(NOT_UTF8))?;
        let is_new = names.insert(name);
        if !is_new && !name.is_empty() {
            return Err(format!("the header has two columns named {name:?}; give each its own name").into());
        }
        let json_key = is_new.then(|| format!(",{}:", serde_json::Value::from(name.replace("\r\n", "\n"))));
        table.columns.push(Column { name: name.to_owned(), json_key, decimal_mark: DecimalMark::Point });
    }
    Ok(())
}

/// What the cells of a column have shown.
#[derive(Clone, Copy, Default)]
struct Marks {
    point: bool,
    comma: bool,
    list: bool,
}

/// A column's own cells decide. Where they show nothing, the other columns do, unless commas are the delimiter.
fn choose_decimal_marks(rows: &[u8], format: InputFormat, table: &mut Table) {
    let mut shown = vec![Marks::default(); table.columns.len()];
    // Between commas, a decimal comma needs quotes.
    let may_have_commas = table.delimiter != b',' || rows.contains(&b'"');
    let mut cells = Cells::new(rows, table.delimiter, true);
    while may_have_commas && cells.advance() {
        for (marks, cell) in shown.iter_mut().zip(cells.iter()) {
            match evidence(unpadded(cell)) {
                Evidence::Point => marks.point = true,
                Evidence::Comma => marks.comma = true,
                Evidence::List => marks.list = true,
                Evidence::Either | Evidence::Nothing => {}
            }
        }
    }
    let has_points = shown.iter().any(|marks| marks.point);
    let has_commas = shown.iter().any(|marks| marks.comma && !marks.list);
    let usual = match (table.delimiter, has_commas, has_points) {
        (b',', _, _) => DecimalMark::Point,
        (_, true, false) => DecimalMark::Comma,
        (_, true, true) | (b';', false, false) => DecimalMark::Unknown,
        (_, false, _) => DecimalMark::Point,
    };
    for (column, marks) in table.columns.iter_mut().zip(shown) {
        column.decimal_mark = match (marks.comma, marks.point) {
            _ if format == InputFormat::Csv2 => DecimalMark::Comma,
            _ if marks.list => DecimalMark::Point,
            (true, false) => DecimalMark::Comma,
            (false, true) => DecimalMark::Point,
            _ => usual,
        };
    }
}
