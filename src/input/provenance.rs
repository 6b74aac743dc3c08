//! What says which record a row is: `{"line":7,"fields":{"id":"a"}}`, one line of a rows file.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::input::Origin;
use crate::record::{Node, Record};
use crate::record::{Path, write_compact};

/// Where a row came from, and its kept fields.
#[derive(Debug, Clone, Deserialize)]
pub struct Provenance {
    /// The input, if there were several.
    pub file: Option<String>,
    /// The line on which the record starts.
    pub line: u64,
    /// Its position from 0, if it is an element of an array of records.
    pub index: Option<u64>,
    /// A JSON object of the kept fields, exactly as they were written.
    pub fields: Box<RawValue>,
}

impl Provenance {
    /// The JSON text of one kept field.
    pub fn field(&self, name: &str) -> Option<&str> {
        let fields: std::collections::HashMap<String, &RawValue> = serde_json::from_str(self.fields.get()).ok()?;
        fields.get(name).map(|value| value.get())
    }
}

/// Writes labels.
pub(crate) struct ProvenanceWriter {
    /// Each kept path, with its name as a JSON key.
    kept: Vec<(Path, String)>,
    name_files: bool,
}

fn json_key(path: &Path) -> String {
    format!("{}:", serde_json::Value::from(path.name()))
}

impl ProvenanceWriter {
    pub fn new<'a>(kept: impl IntoIterator<Item = &'a Path>, name_files: bool) -> Self {
        let kept = kept.into_iter().map(|path| (path.clone(), json_key(path))).collect();
        Self { kept, name_files }
    }

    /// Appends a record's label. `group` is the field that names the row's group, and its value. `found` is scratch.
    pub fn write(
        &self,
        record: Record<'_>,
        origin: &Origin<'_>,
        group: Option<(&Path, &str)>,
        found: &mut Vec<Node>,
        out: &mut Vec<u8>,
    ) {
        out.push(b'{');
        if self.name_files {
            out.extend_from_slice(format!("\"file\":{},", serde_json::Value::from(origin.file())).as_bytes());
        }
        out.extend_from_slice(b"\"line\":");
        out.extend_from_slice(itoa::Buffer::new().format(origin.line()).as_bytes());
        out.extend_from_slice(b",\"fields\":{");
        if let Some((path, value)) = group {
            out.extend_from_slice(json_key(path).as_bytes());
            write_compact(value, out);
        }
        for (path, key) in &self.kept {
            record.select(path, found);
            if found.is_empty() {
                continue;
            }
            separate(b'{', out);
            out.extend_from_slice(key.as_bytes());
            // A path that can match several values always gives an array, so that a column has one shape.
            let single = path.is_single();
            out.extend((!single).then_some(b'['));
            record.each_written(found, |value| {
                separate(if single { b':' } else { b'[' }, out);
                write_compact(value, out);
            });
            out.extend((!single).then_some(b']'));
        }
        out.extend_from_slice(b"}}\n");
    }
}

/// Adds a comma, unless `opening` has just been written.
fn separate(opening: u8, out: &mut Vec<u8>) {
    if out.last() != Some(&opening) {
        out.push(b',');
    }
}
