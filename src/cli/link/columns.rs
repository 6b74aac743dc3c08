//! The cells of a result, for CSV and for a terminal.

use crate::input::ProvenanceBatch;
use crate::jobs::TableRows;
use crate::vectors::link::{Explanation, FieldPair};

/// The columns that say which record of one table a row is. One that would be empty for the whole table is left out.
pub(super) struct ProvenanceColumns<'a> {
    rows: &'a TableRows,
    columns: Vec<Column>,
}

#[derive(Clone, Copy)]
enum Column {
    File,
    Line,
    Index,
    Field(usize),
}

impl Column {
    fn cell(self, batch: &ProvenanceBatch, at: usize) -> Option<String> {
        match self {
            Self::File => batch.site(at).file.as_deref().map(str::to_owned),
            Self::Line => Some(batch.site(at).line.to_string()),
            Self::Index => batch.site(at).index.map(|index| index.to_string()),
            // A string is shown without its quotes, and anything else as it was written.
            Self::Field(field) => {
                batch.field(at, field).map(|json| match serde_json::from_str::<Option<String>>(json) {
                    Ok(text) => text.unwrap_or_default(),
                    Err(_) => json.to_owned(),
                })
            }
        }
    }
}

impl<'a> ProvenanceColumns<'a> {
    pub fn new(rows: &'a TableRows) -> Self {
        let all =
            [Column::File, Column::Line, Column::Index].into_iter().chain((0..rows.names().len()).map(Column::Field));
        let is_used = |column: &Column| rows.all().any(|(batch, at)| column.cell(batch, at).is_some());
        Self { rows, columns: all.filter(is_used).collect() }
    }

    /// The names are those of the JSON form: `left_line`, `left_fields.sku`.
    pub fn header(&self, prefix: &str) -> impl Iterator<Item = String> {
        self.columns.iter().map(move |column| match column {
            Column::File => format!("{prefix}file"),
            Column::Line => format!("{prefix}line"),
            Column::Index => format!("{prefix}index"),
            Column::Field(field) => format!("{prefix}fields.{}", self.rows.names()[*field]),
        })
    }

    /// Without a row, the cells are empty.
    pub fn cells(&self, row: Option<usize>) -> impl Iterator<Item = String> {
        let place = row.map(|row| self.rows.locate(row));
        self.columns.iter().map(move |column| place.and_then(|(batch, at)| column.cell(batch, at)).unwrap_or_default())
    }
}

pub(super) const EXPLANATION_HEADER: [&str; 2] = ["agreed", "differed"];

/// Each is like `.name~.title 0.93; .year 1`.
pub(super) fn explanation_cells(explanation: Option<&Explanation>) -> [String; 2] {
    let describe = |FieldPair { left, right, similarity }: &FieldPair| match left == right {
        true => format!("{left} {similarity}"),
        false => format!("{left}~{right} {similarity}"),
    };
    let list = |fields: &[FieldPair]| fields.iter().map(describe).collect::<Vec<_>>().join("; ");
    explanation.map(|explanation| [list(&explanation.agreed), list(&explanation.differed)]).unwrap_or_default()
}

/// Empty if there is no value.
pub(super) fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}
