//! Messages on standard error, and reports on standard output: aligned tables on a terminal, JSON Lines elsewhere.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};

use serde::Serialize;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::args::JsonArg;

const CELL_WIDTH: usize = 72;
/// A long table is written this many rows at a time, so that it is never all in memory.
const PAGE_ROWS: usize = 10_000;

/// Whether a terminal would obey the character rather than show it.
fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Writes control characters as JSON escapes, so JSON stays JSON and text stays text.
pub(super) fn printable(text: &str) -> String {
    // Nearly all text is plain ASCII, and a loop with no early exit checks that many bytes at a time.
    if text.bytes().fold(true, |plain, byte| plain & (b' '..=b'~').contains(&byte)) {
        return text.to_owned();
    }
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if is_control(c) { out.push_str(&format!("\\u{:04x}", c as u32)) } else { out.push(c) }
    }
    out
}

/// Prints a message. There is nowhere to report a failure to do so.
pub(super) fn say(message: &str) {
    for line in message.lines() {
        let _ = writeln!(io::stderr(), "jsonvec: {}", printable(line));
    }
}

/// `1,234 records`.
pub(super) fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(number), if number == 1 { "" } else { "s" })
}

pub(super) struct Report {
    out: BufWriter<Stdout>,
    /// Absent if the report is JSON.
    table: Option<Table>,
}

impl Report {
    /// A name in `header` that starts with `>` aligns its column to the right.
    pub fn new(json: &JsonArg, header: &[&str]) -> Self {
        let table = (!json.json && io::stdout().is_terminal()).then(|| Table::new(header));
        Self { out: BufWriter::with_capacity(1 << 16, io::stdout()), table }
    }

    pub fn is_table(&self) -> bool {
        self.table.is_some()
    }

    /// Adds one result, which is shown either as `value` or as `cells`.
    pub fn row(&mut self, value: &impl Serialize, cells: impl FnOnce() -> Vec<String>) -> io::Result<()> {
        let Some(table) = &mut self.table else {
            return writeln!(self.out, "{}", printable(&serde_json::to_string(value)?));
        };
        table.rows.push(cells().iter().map(|cell| shorten(printable(cell), CELL_WIDTH)).collect());
        if table.rows.len() < PAGE_ROWS { Ok(()) } else { table.write(&mut self.out) }
    }

    /// Shows the results so far at once, for a reader who is following a live stream.
    pub fn flush(&mut self) -> io::Result<()> {
        self.table.iter_mut().try_for_each(|table| table.write(&mut self.out))?;
        self.out.flush()
    }

    /// Ends the report. `notes` follow a table.
    pub fn finish(mut self, notes: &[String]) -> io::Result<()> {
        if let Some(table) = &mut self.table {
            table.write(&mut self.out)?;
            notes.iter().try_for_each(|note| writeln!(self.out, "{}", printable(note)))?;
        }
        self.out.flush()
    }
}

struct Column {
    name: String,
    aligns_right: bool,
    /// It only grows, so that later rows line up with earlier ones. A column with nothing in it has 0, and is left out.
    width: usize,
}

struct Table {
    columns: Vec<Column>,
    /// Those that have not been written yet.
    rows: Vec<Vec<String>>,
}

impl Table {
    fn new(header: &[&str]) -> Self {
        let column = |name: &&str| Column {
            name: name.trim_start_matches('>').to_owned(),
            aligns_right: name.starts_with('>'),
            width: 0,
        };
        Self { columns: header.iter().map(column).collect(), rows: Vec::new() }
    }

    /// Writes the waiting rows, under a header if they are the first to use some column.
    fn write(&mut self, out: &mut impl Write) -> io::Result<()> {
        let mut has_new_column = false;
        for (at, column) in self.columns.iter_mut().enumerate() {
            let widest = self.rows.iter().filter_map(|row| row.get(at)).map(|cell| cell.width()).max().unwrap_or(0);
            if widest > 0 {
                has_new_column |= column.width == 0;
                column.width = column.width.max(widest).max(column.name.width());
            }
        }
        let header = has_new_column.then(|| self.columns.iter().map(|column| column.name.clone()).collect());
        for row in header.into_iter().chain(self.rows.drain(..)) {
            let pad = |(at, column): (usize, &Column)| {
                let cell = row.get(at).map_or("", String::as_str);
                let gap = " ".repeat(column.width - cell.width());
                if column.aligns_right { gap + cell } else { cell.to_owned() + &gap }
            };
            let used = self.columns.iter().enumerate().filter(|(_, column)| column.width > 0);
            writeln!(out, "{}", used.map(pad).collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}

/// Cuts a cell that is wider than `most` columns of a terminal, and ends it with an ellipsis.
pub(super) fn shorten(cell: String, most: usize) -> String {
    if cell.width() <= most {
        return cell;
    }
    let mut width = 0;
    let fits = |c: &char| {
        width += c.width().unwrap_or(0);
        width < most
    };
    cell.chars().take_while(fits).chain(['…']).collect()
}
