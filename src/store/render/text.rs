//! The text formats, in which each row is a line.

use core::fmt::NumBuffer;
use std::io;

use super::digits::Digits;
use crate::input::ProvenanceBatch;
use crate::message::message;
use crate::store::format::{Format, Layout};
use crate::store::sink::Batch;
use crate::store::spreadsheet::spreadsheet_text;
use crate::{Column, Error, Result, Setting, SparseRow};

/// The line of column names that starts a table's CSV.
pub(in crate::store) fn csv_header(columns: &[Column]) -> io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(columns.iter().map(|column| spreadsheet_text(&column.name).into_owned()))?;
    writer.into_inner().map_err(|error| error.into_error())
}

pub(super) struct TextWriter {
    layout: Layout,
    digits: Digits,
}

impl TextWriter {
    pub fn new(layout: Layout) -> Self {
        let absent = match layout.format {
            // A lone empty cell would be a blank line, which readers skip.
            Format::Csv if layout.dim == 1 => "\"\"",
            Format::Csv => "",
            // An entry that svmlight leaves out is a zero.
            Format::Svmlight => "nan",
            _ => "null",
        };
        Self { layout, digits: Digits::new(absent) }
    }

    pub fn write(&mut self, batch: &mut Batch) -> Result<()> {
        let out = &mut batch.rendered.bytes;
        for (number, row) in batch.room[..batch.dense_len].chunks_exact(self.layout.dim).enumerate() {
            if self.layout.format == Format::Jsonl {
                open_object(&batch.provenance, number, out);
                out.extend_from_slice(b",\"vector\":[");
                out.extend_from_slice(self.digits.join(row));
                out.extend_from_slice(b"]}");
            } else {
                out.extend_from_slice(self.digits.join(row));
            }
            out.push(b'\n');
        }
        for (number, row) in batch.sparse.iter().enumerate() {
            if self.layout.format == Format::Jsonl {
                open_object(&batch.provenance, number, out);
                self.sparse_members(row, out);
            } else {
                let label = self.layout.label.map_or(Ok("0"), |field| label(&batch.provenance, number, field))?;
                out.extend_from_slice(label.as_bytes());
                self.svmlight_pairs(row, out);
            }
            out.push(b'\n');
        }
        Ok(())
    }

    fn sparse_members(&mut self, row: SparseRow<'_>, out: &mut Vec<u8>) {
        out.extend_from_slice(b",\"indices\":[");
        for &index in row.indices {
            out.extend_from_slice(index.format_into(&mut NumBuffer::new()).as_bytes());
            out.push(b',');
        }
        out.pop_if(|last| *last == b',');
        out.extend_from_slice(b"],\"values\":[");
        out.extend_from_slice(self.digits.join(row.values));
        out.extend_from_slice(b"]}");
    }

    /// The format counts columns from 1.
    fn svmlight_pairs(&mut self, row: SparseRow<'_>, out: &mut Vec<u8>) {
        for (&index, &value) in row.indices.iter().zip(row.values) {
            out.push(b' ');
            out.extend_from_slice((index + 1).format_into(&mut NumBuffer::new()).as_bytes());
            out.push(b':');
            self.digits.push(value, out);
        }
    }
}

/// Writes a row's provenance as a JSON object, and leaves it open for more members.
fn open_object(provenance: &ProvenanceBatch, row: usize, out: &mut Vec<u8>) {
    provenance.write_json(row, out);
    out.truncate(out.len() - "}\n".len());
}

/// A row's label as svmlight needs it. Names of classes are refused, because numbering them as they come would give
/// them other numbers in the next file.
fn label(provenance: &ProvenanceBatch, row: usize, field: usize) -> Result<&str> {
    let json = provenance.field(row, field);
    match json.map(|json| json.trim_matches('"')) {
        Some("true") => Ok("1"),
        Some("false") => Ok("0"),
        Some(number) if number.parse::<f64>().is_ok_and(f64::is_finite) => Ok(number),
        _ => {
            let site = provenance.site(row);
            let file = site.file.as_ref().map(|file| format!("{file}: ")).unwrap_or_default();
            let found = format!(" is {:.60}", json.unwrap_or("absent"));
            Err(Error::unmatched(message![
                format!("{file}line {}: the ", site.line),
                Setting::Label,
                found,
                ", and svmlight holds only numbers and booleans; to carry other values beside the rows, use ",
                Setting::Keep
            ]))
        }
    }
}
