//! What says which record a row is: its file, line and index, and the fields that are carried beside it.
//!
//! A line of a rows file is one [`Provenance`] as JSON: `{"line":7,"fields":{"id":"a"}}`.

use core::fmt::NumBuffer;
use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::origin::Origin;
use crate::record::{Node, Path, Record, write_compact};
use crate::{Error, Result};

/// The name of the field that holds the whole record.
const WHOLE_RECORD: &str = ".";

/// Where a row came from, and its kept and shown fields.
///
/// ```
/// use jsonvec::input::Provenance;
///
/// let row: Provenance = serde_json::from_str(r#"{"line":1,"index":7,"fields":{"id":"a"}}"#)?;
/// assert_eq!((row.index, row.field("id")), (Some(7), Some(r#""a""#)));
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Provenance {
    /// The input, if there were several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line on which the record starts.
    pub line: u64,
    /// Its position from 0, if it is an element of an array of records.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<u64>,
    /// A JSON object of the fields, exactly as they were written.
    pub fields: Box<RawValue>,
}

impl Provenance {
    /// The name of the field that `path` carries: the path without its leading dot, or `.` for the whole record.
    pub fn field_name(path: &Path) -> &str {
        if path.is_root() { WHOLE_RECORD } else { path.name() }
    }

    /// The JSON text of one field.
    pub fn field(&self, name: &str) -> Option<&str> {
        let fields: HashMap<String, &RawValue> = serde_json::from_str(self.fields.get()).ok()?;
        fields.get(name).map(|value| value.get())
    }
}

/// Where a record is.
#[derive(Debug, Clone)]
pub(crate) struct Site {
    /// The input, if rows name theirs.
    pub file: Option<Arc<str>>,
    pub line: u64,
    pub index: Option<u64>,
}

/// A field that is carried beside each row.
struct Carried {
    path: Path,
    /// Its name in quotes, and a colon.
    json_key: String,
}

impl Carried {
    fn new(path: &Path) -> Self {
        Self { path: path.clone(), json_key: format!("{}:", serde_json::Value::from(Provenance::field_name(path))) }
    }

    /// Appends the values that the path has `found`. A path that can match several always gives an array, so that a
    /// column has one shape.
    fn write_value(&self, record: Record<'_>, found: &[Node], out: &mut Vec<u8>) {
        if found.is_empty() || self.path.is_single() {
            return record.each_written(found, |json| write_compact(json, out));
        }
        out.push(b'[');
        record.each_written(found, |json| {
            separate(b'[', out);
            write_compact(json, out);
        });
        out.push(b']');
    }
}

/// The provenance of consecutive rows, field by field, in buffers that are used again.
#[derive(Default)]
pub(crate) struct ProvenanceBatch {
    carried: Arc<[Carried]>,
    sites: Vec<Site>,
    /// The JSON text of every field of every row, in order. An absent field has none.
    texts: Vec<u8>,
    /// Where each of those ends.
    ends: Vec<usize>,
}

impl ProvenanceBatch {
    pub fn len(&self) -> usize {
        self.sites.len()
    }

    pub fn clear(&mut self) {
        self.sites.clear();
        self.texts.clear();
        self.ends.clear();
    }

    pub fn site(&self, row: usize) -> &Site {
        &self.sites[row]
    }

    /// The one-line JSON text of a field, numbered as in [`ProvenanceWriter::names`], unless the record lacks it.
    pub fn field(&self, row: usize, field: usize) -> Option<&str> {
        let at = row * self.carried.len() + field;
        let start = if at == 0 { 0 } else { self.ends[at - 1] };
        str::from_utf8(&self.texts[start..self.ends[at]]).ok().filter(|json| !json.is_empty())
    }

    /// Appends a row's line of a rows file.
    pub fn write_json(&self, row: usize, out: &mut Vec<u8>) {
        let site = &self.sites[row];
        out.push(b'{');
        if let Some(file) = &site.file {
            out.extend_from_slice(format!("\"file\":{},", serde_json::Value::from(&**file)).as_bytes());
        }
        out.extend_from_slice(b"\"line\":");
        out.extend_from_slice(site.line.format_into(&mut NumBuffer::new()).as_bytes());
        if let Some(index) = site.index {
            out.extend_from_slice(b",\"index\":");
            out.extend_from_slice(index.format_into(&mut NumBuffer::new()).as_bytes());
        }
        out.extend_from_slice(b",\"fields\":");
        self.write_fields(row, out);
        out.extend_from_slice(b"}\n");
    }

    /// A row's provenance as a value.
    pub fn get(&self, row: usize) -> Result<Provenance> {
        let mut json = Vec::new();
        self.write_fields(row, &mut json);
        let fields = RawValue::from_string(String::from_utf8_lossy(&json).into_owned())
            .map_err(|error| Error::invalid(error.to_string()))?;
        let site = &self.sites[row];
        Ok(Provenance { file: site.file.as_deref().map(str::to_owned), line: site.line, index: site.index, fields })
    }

    fn write_fields(&self, row: usize, out: &mut Vec<u8>) {
        out.push(b'{');
        for (number, field) in self.carried.iter().enumerate() {
            if let Some(json) = self.field(row, number) {
                separate(b'{', out);
                out.extend_from_slice(field.json_key.as_bytes());
                out.extend_from_slice(json.as_bytes());
            }
        }
        out.push(b'}');
    }
}

/// Takes each record's provenance. In every method, `found` is scratch.
pub(crate) struct ProvenanceWriter {
    carried: Arc<[Carried]>,
    name_files: bool,
}

impl ProvenanceWriter {
    /// Carries each of `paths` once, however often it is given.
    pub fn new<'a>(paths: impl IntoIterator<Item = &'a Path>, name_files: bool) -> Self {
        let mut carried: Vec<Carried> = Vec::new();
        for path in paths {
            if carried.iter().all(|field| field.path.name() != path.name()) {
                carried.push(Carried::new(path));
            }
        }
        Self { carried: carried.into(), name_files }
    }

    /// The names of the fields, in the order in which [`ProvenanceBatch::field`] numbers them.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.carried.iter().map(|field| Provenance::field_name(&field.path))
    }

    pub fn site(&self, origin: &Origin<'_>) -> Site {
        Site { file: self.name_files.then(|| origin.file().clone()), line: origin.line(), index: origin.index() }
    }

    /// Adds a row to `batch`. `first` is JSON text that stands for the first field, such as the value of a group.
    pub fn push(
        &self,
        record: Record<'_>,
        site: Site,
        first: Option<&str>,
        found: &mut Vec<Node>,
        batch: &mut ProvenanceBatch,
    ) {
        if batch.sites.is_empty() {
            batch.carried = self.carried.clone();
        }
        batch.sites.push(site);
        for (number, field) in self.carried.iter().enumerate() {
            if let (0, Some(json)) = (number, first) {
                write_compact(json, &mut batch.texts);
            } else {
                record.select(&field.path, found);
                field.write_value(record, found, &mut batch.texts);
            }
            batch.ends.push(batch.texts.len());
        }
    }

    /// One record's provenance as a value.
    pub fn provenance(&self, record: Record<'_>, origin: &Origin<'_>, found: &mut Vec<Node>) -> Result<Provenance> {
        let mut batch = ProvenanceBatch::default();
        self.push(record, self.site(origin), None, found, &mut batch);
        batch.get(0)
    }
}

/// Adds a comma, unless `opening` has just been written.
fn separate(opening: u8, out: &mut Vec<u8>) {
    if out.last() != Some(&opening) {
        out.push(b',');
    }
}
