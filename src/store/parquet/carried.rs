//! The columns that cannot be written until every row is known: `index`, and the carried fields.

use core::fmt::NumBuffer;
use std::collections::HashSet;
use std::io::Write;
use std::path::Path;

use arrow_schema::Field;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::writer::TrackedWrite;

use super::column::{Storage, failure, write_column};
use super::kind::Kind;
use crate::Result;
use crate::input::ProvenanceBatch;
use crate::store::file::Spool;

/// Names that no carried field has, even in a file that lacks these columns.
const RESERVED: [&str; 3] = ["file", "line", "vector"];

/// A column's values, as they wait.
struct Waiting {
    name: String,
    /// The kinds that hold all of its values so far, best first.
    kinds: Vec<Kind>,
    has_values: bool,
    /// A line of JSON for each row of the open group. An empty line is null.
    lines: String,
    /// Where the lines of each closed group are in the spool.
    spooled: Vec<std::ops::Range<u64>>,
}

impl Waiting {
    fn new(name: &str) -> Self {
        // Some readers cannot select a column whose name is a dot.
        let name = if name == "." { "record" } else { name }.to_owned();
        Self { name, kinds: Kind::ALL.into(), has_values: false, lines: String::new(), spooled: Vec::new() }
    }

    fn push(&mut self, json: Option<&str>) {
        if let Some(json) = json.filter(|&json| json != "null") {
            self.kinds.retain(|kind| kind.holds(json));
            self.has_values = true;
            self.lines.push_str(json);
        }
        self.lines.push('\n');
    }
}

/// A column that has been written.
pub(super) struct LateColumn {
    pub field: Field,
    pub is_json: bool,
    /// One for each row group.
    pub chunks: Vec<ColumnChunkMetaData>,
}

pub(super) struct Carried {
    index: Waiting,
    fields: Vec<Waiting>,
    spool: Spool,
}

impl Carried {
    pub fn new(names: &[String], spool: Spool) -> Self {
        Self { index: Waiting::new("index"), fields: names.iter().map(|name| Waiting::new(name)).collect(), spool }
    }

    pub fn push(&mut self, provenance: &ProvenanceBatch) {
        let mut digits = NumBuffer::new();
        for row in 0..provenance.len() {
            self.index.push(provenance.site(row).index.map(|index| index.format_into(&mut digits)));
            for (number, column) in self.fields.iter_mut().enumerate() {
                column.push(provenance.field(row, number));
            }
        }
    }

    /// The size of the open group's values.
    pub fn bytes(&self) -> usize {
        self.fields.iter().map(|column| column.lines.len()).sum()
    }

    pub fn close_group(&mut self) -> Result<()> {
        for column in self.fields.iter_mut().chain([&mut self.index]) {
            let start = self.spool.len();
            self.spool.append(column.lines.as_bytes())?;
            column.spooled.push(start..self.spool.len());
            column.lines.clear();
        }
        Ok(())
    }

    /// Writes every group's values to the output called `name`, whose other columns are `others`.
    pub fn write<'a>(
        mut self,
        out: &mut TrackedWrite<impl Write + Send>,
        name: &Path,
        others: impl Iterator<Item = &'a Field>,
    ) -> Result<Vec<LateColumn>> {
        self.spool.flush()?;
        let mut columns = self.fields;
        if self.index.has_values {
            columns.insert(0, self.index);
        }
        rename_clashes(&mut columns, others.map(|field| field.name().as_str()).chain(RESERVED));
        let mut written = Vec::new();
        for column in columns {
            let kind = column.kinds.first().copied().unwrap_or(Kind::Text);
            let field = Field::new(column.name, kind.data_type(), true);
            let mut chunks = Vec::new();
            for range in column.spooled {
                let mut lines = vec![0; (range.end - range.start) as usize];
                self.spool.read_at(range.start, &mut lines)?;
                let lines = String::from_utf8_lossy(&lines);
                let values = kind.array(lines.lines().map(|json| Some(json).filter(|json| !json.is_empty())));
                chunks.push(write_column(out, &field, values, Storage::Searchable).map_err(failure(name))?);
            }
            written.push(LateColumn { field, is_json: kind == Kind::Json, chunks });
        }
        Ok(written)
    }
}

/// Puts `kept_` before each name that is `taken` or that an earlier column has. Spark and DuckDB ignore case, and so
/// does this.
fn rename_clashes<'a>(columns: &mut [Waiting], taken: impl Iterator<Item = &'a str>) {
    let wanted: HashSet<String> = columns.iter().map(|column| column.name.to_lowercase()).collect();
    let mut taken: HashSet<String> = taken.map(str::to_lowercase).collect();
    for Waiting { name, .. } in columns {
        if taken.contains(&name.to_lowercase()) {
            while taken.contains(&name.to_lowercase()) || wanted.contains(&name.to_lowercase()) {
                name.insert_str(0, "kept_");
            }
        }
        taken.insert(name.to_lowercase());
    }
}
