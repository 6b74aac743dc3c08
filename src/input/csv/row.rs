//! Turns each row into a record: the JSON object that has its cells under the header's names.

use super::cells::{Cells, count_escapes, unpadded};
use super::number::{DecimalMark, Evidence, JsonNumber, evidence, json_number, with_decimal_point};
use super::table::{Column, Table};
use crate::message::{Message, Setting, message};
use crate::record::syntax::diagnose::{Fault, NOT_UTF8};
use crate::record::{FlatMember, FlatValue, MAX_RECORD_BYTES, Parser, Record};

pub(in crate::input) struct RowReader<'a> {
    table: &'a Table,
    cells: Cells<'a>,
    /// Some key has an escape.
    has_escaped_key: bool,
    object: Object,
}

/// A row as JSON.
#[derive(Default)]
struct Object {
    json: Vec<u8>,
    /// What the text holds, so that it need not be parsed.
    members: Vec<FlatMember>,
    /// Some value is not among the members, since only the parser can read it.
    needs_parsing: bool,
    /// Scratch for a number whose marks are changed.
    number: Vec<u8>,
}

impl<'a> RowReader<'a> {
    pub fn new(table: &'a Table, bytes: &'a [u8]) -> Self {
        let has_escaped_key = table.columns.iter().any(|column| count_escapes(column.name.as_bytes()) > 0);
        Self {
            table,
            cells: Cells::new(bytes, table.delimiter, table.has_quoting),
            has_escaped_key,
            object: Object::default(),
        }
    }

    /// Moves to the next row that holds a record, and returns its offset.
    #[inline]
    pub fn advance(&mut self) -> Option<usize> {
        while self.cells.advance() {
            if self.cells.iter().any(|cell| !cell.trim_ascii_start().is_empty()) && !self.repeats_header() {
                return Some(self.cells.start);
            }
        }
        None
    }

    /// Joined files and paged reports have the header again. In a table of one column, that may well be a value.
    #[inline]
    fn repeats_header(&self) -> bool {
        let columns = &self.table.columns;
        columns.len() > 1
            && self.cells.count() >= columns.len()
            && self.cells.iter().zip(columns).all(|(cell, column)| unpadded(cell) == column.name.as_bytes())
    }

    pub fn record<'r>(&'r mut self, parser: &'r mut Parser) -> Result<Record<'r>, Message> {
        self.check_width()?;
        let object = &mut self.object;
        object.json.clear();
        object.members.clear();
        object.needs_parsing = self.has_escaped_key;

        let may_need_escapes = self.cells.may_need_escapes();
        for (column, cell) in self.table.columns.iter().zip(self.cells.iter()) {
            let cell = if self.table.is_padded { unpadded(cell) } else { cell };
            if !cell.is_empty() {
                object.push(column, cell, may_need_escapes)?;
            }
        }
        // Each member came with a comma before it, and the first one's place is the brace's.
        match object.json.first_mut() {
            Some(comma) => *comma = b'{',
            None => object.json.push(b'{'),
        }
        object.json.push(b'}');
        let json = simdutf8::basic::from_utf8(&object.json).or(Err(NOT_UTF8))?;
        if object.needs_parsing || json.len() > MAX_RECORD_BYTES {
            parser.parse_prefix(json).map_err(Fault::message)?;
            return Ok(parser.record(json));
        }
        Ok(parser.flat_object(json, object.members.drain(..)))
    }

    /// With too few or too many cells, there is no telling which column each is in. Empty ones at the end are harmless.
    #[inline]
    fn check_width(&self) -> Result<(), Message> {
        let wanted = self.table.columns.len();
        let found = self.cells.count();
        if found == wanted || (found > wanted && self.cells.iter().skip(wanted).all(|cell| unpadded(cell).is_empty())) {
            return Ok(());
        }
        let cause = if found < wanted {
            "it may be cut off, or be a note and not a row"
        } else {
            "a cell that holds the delimiter must be in quotes"
        };
        let cells = if found == 1 { "cell" } else { "cells" };
        Err(format!("the row has {found} {cells} and the header has {wanted}: {cause}").into())
    }
}

impl Object {
    #[inline]
    fn push(&mut self, column: &Column, cell: &[u8], may_need_escapes: bool) -> Result<(), Message> {
        let Some(json_key) = &column.json_key else {
            return Err("the row has a value in a column that the header does not name".into());
        };

        // After the comma, inside the quotes, and before the colon.
        let key = self.json.len() + 2..self.json.len() + json_key.len() - 2;
        self.json.extend_from_slice(json_key.as_bytes());
        let value = match cell[0] {
            b'0'..=b'9' | b'-' => self.push_number(column, cell)?,
            b't' | b'T' | b'f' | b'F' => self.push_boolean(cell),
            _ => None,
        };
        let value = match value {
            Some(value) => value,
            None => self.push_string(cell, may_need_escapes)?,
        };
        self.members.push(FlatMember { key, value });
        Ok(())
    }

    #[inline]
    fn push_number(&mut self, column: &Column, cell: &[u8]) -> Result<Option<FlatValue>, Message> {
        let has_comma = match column.decimal_mark {
            DecimalMark::Point => false,
            DecimalMark::Comma => cell.iter().any(|byte| b".,".contains(byte)),
            DecimalMark::Unknown => match evidence(cell) {
                Evidence::Either => return Err(ambiguous_number(column, cell)),
                evidence => evidence == Evidence::Comma,
            },
        };
        let text = if has_comma && with_decimal_point(cell, &mut self.number) { &self.number } else { cell };
        let Some(number) = json_number(text) else { return Ok(None) };
        self.json.extend_from_slice(text);
        Ok(Some(match number {
            JsonNumber::Integer(value) => FlatValue::Integer(value),
            JsonNumber::Float(value) => FlatValue::Float(value),
            JsonNumber::Other => self.leave_to_parser(),
        }))
    }

    /// As JSON, Python and spreadsheets write them.
    #[inline]
    fn push_boolean(&mut self, cell: &[u8]) -> Option<FlatValue> {
        let value = match cell {
            b"true" | b"True" | b"TRUE" => true,
            b"false" | b"False" | b"FALSE" => false,
            _ => return None,
        };
        self.json.extend_from_slice(if value { b"true" } else { b"false" });
        Some(FlatValue::Bool(value))
    }

    #[inline]
    fn push_string(&mut self, cell: &[u8], may_need_escapes: bool) -> Result<FlatValue, Message> {
        if may_need_escapes && count_escapes(cell) > 0 {
            self.push_escaped(str::from_utf8(cell).or(Err(NOT_UTF8))?)?;
            return Ok(self.leave_to_parser());
        }
        self.json.push(b'"');
        let start = self.json.len();
        self.json.extend_from_slice(cell);
        self.json.push(b'"');
        Ok(FlatValue::String(start..start + cell.len()))
    }

    /// A line break in a cell is the same whatever the file's line endings.
    fn push_escaped(&mut self, text: &str) -> Result<(), String> {
        let written = if text.contains('\r') {
            serde_json::to_writer(&mut self.json, &text.replace("\r\n", "\n"))
        } else {
            serde_json::to_writer(&mut self.json, text)
        };
        written.map_err(|error| error.to_string())
    }

    fn leave_to_parser(&mut self) -> FlatValue {
        self.needs_parsing = true;
        FlatValue::Null
    }
}

#[cold]
fn ambiguous_number(column: &Column, cell: &[u8]) -> Message {
    let cell = String::from_utf8_lossy(cell);
    message![
        format!(
            "{cell} in the column {:?} may have decimals or thousands, and the first rows do not show which; ",
            column.name
        ),
        "for semicolons and decimal commas pass ",
        Setting::InputFormat.with("csv2"),
        ", and otherwise save the file with commas between cells and decimal points"
    ]
}
