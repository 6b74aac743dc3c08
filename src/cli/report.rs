//! Messages on standard error, and reports on standard output: aligned tables on a terminal, JSON Lines elsewhere.

use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};

use serde::Serialize;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::args::JsonArg;

const CELL_WIDTH: usize = 72;

/// Whether a terminal would obey the character rather than show it.
fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Writes control characters as JSON escapes, so JSON stays JSON and text stays text.
pub(super) fn printable(text: &str) -> String {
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
    out: BufWriter<StdoutLock<'static>>,
    /// The header and rows so far, unless the report is JSON. A header that starts with `>` aligns to the right.
    table: Option<Vec<Vec<String>>>,
}

impl Report {
    pub fn new(json: &JsonArg, header: &[&str]) -> Self {
        let table = (!json.json && io::stdout().is_terminal())
            .then(|| vec![header.iter().map(|&name| name.to_owned()).collect()]);
        Self { out: BufWriter::new(io::stdout().lock()), table }
    }

    pub fn is_table(&self) -> bool {
        self.table.is_some()
    }

    /// Adds one result, which is shown either as `value` or as `cells`.
    pub fn row(&mut self, value: &impl Serialize, cells: impl FnOnce() -> Vec<String>) -> io::Result<()> {
        match &mut self.table {
            Some(table) => table.push(cells().iter().map(|cell| shorten(printable(cell), CELL_WIDTH)).collect()),
            None => writeln!(self.out, "{}", printable(&serde_json::to_string(value)?))?,
        }
        Ok(())
    }

    /// Ends the report. `notes` follow a table.
    pub fn finish(mut self, notes: &[String]) -> io::Result<()> {
        if let Some(mut table) = self.table {
            let right: Vec<bool> = table[0].iter().map(|name| name.starts_with('>')).collect();
            table[0].iter_mut().for_each(|name| *name = name.trim_start_matches('>').to_owned());
            let width = |column: usize| table[1..].iter().filter_map(|row| Some(row.get(column)?.width())).max();
            // A column with nothing in it is left out.
            let columns = (0..right.len()).filter_map(|at| Some((at, width(at).filter(|&width| width > 0)?)));
            let columns: Vec<_> = columns.map(|(at, width)| (at, width.max(table[0][at].width()))).collect();
            for row in table.iter().filter(|_| !columns.is_empty()) {
                let pad = |&(at, width): &(usize, usize)| {
                    let cell = row.get(at).map_or("", String::as_str);
                    let gap = " ".repeat(width - cell.width());
                    if right[at] { gap + cell } else { cell.to_owned() + &gap }
                };
                writeln!(self.out, "{}", columns.iter().map(pad).collect::<Vec<_>>().join("  ").trim_end())?;
            }
            notes.iter().try_for_each(|note| writeln!(self.out, "{}", printable(note)))?;
        }
        self.out.flush()
    }
}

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
