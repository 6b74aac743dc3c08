//! Which fields went into an output's rows. A search checks its query against them.
//!
//! The list is bounded, and is the same for any thread count: fields are taken in the order of the rows, and within a
//! row the shortest paths come first.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use crate::Encoder;
use crate::encoder::Session;
use crate::record::Parser;
use crate::terms::{Observer, PathId, Seen, Symbols};

const MAX_FIELDS: usize = 4096;
const MAX_PATH_BYTES: usize = 512;
/// How often each field is present is counted in this many of the first records, or in as many as fill these bytes.
const COUNTED_RECORDS: u64 = 1000;
const COUNTED_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct EncodedFields {
    /// Whether the list holds every field, and did not reach its bound.
    pub complete: bool,
    /// The number of records, from the start, in which fields were counted.
    pub counted_records: u64,
    /// Sorted by path.
    pub paths: Vec<EncodedField>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct EncodedField {
    /// The path of a leaf, with `[]` for every position.
    pub path: String,
    /// Whether any of its values was read as text.
    pub text: bool,
    /// How many of the counted records have it.
    pub records: u64,
}

/// Builds an [`EncodedFields`].
pub(crate) struct FieldCollector {
    fields: BTreeMap<String, EncodedField>,
    complete: bool,
    counted_records: u64,
    counted_bytes: usize,
    parser: Parser,
    session: Session,
}

impl FieldCollector {
    pub fn new(encoder: &Encoder) -> Self {
        Self {
            fields: BTreeMap::new(),
            complete: true,
            counted_records: 0,
            counted_bytes: 0,
            parser: Parser::default(),
            session: encoder.session(),
        }
    }

    /// Whether [`Self::count`] has any use for another record.
    pub fn is_counting(&self) -> bool {
        self.counted_records < COUNTED_RECORDS && self.counted_bytes < COUNTED_BYTES
    }

    /// Notes the fields of one record, and counts it if it is among the first. A bad record has no fields.
    pub fn count(&mut self, json: &[u8]) {
        let mut leaves = Leaves::default();
        let walker = &mut self.session.walker;
        walker.start_row();
        if self.parser.parse(json).and_then(|record| walker.add(record, &mut leaves)).is_err() {
            return;
        }
        let mut found: Vec<_> =
            leaves.0.into_iter().map(|(path, text)| (walker.paths.spell(path, false), text)).collect();
        found.sort_unstable_by(|a, b| (a.0.len(), a).cmp(&(b.0.len(), b)));
        let counts = u64::from(self.is_counting());
        for (path, text) in found {
            if let Some(field) = self.note(path, text) {
                field.records += counts;
            }
        }
        self.counted_records += counts;
        self.counted_bytes += json.len();
    }

    /// Notes that a field was encoded, unless the list is full.
    fn note(&mut self, path: String, text: bool) -> Option<&mut EncodedField> {
        let has_room = self.fields.len() < MAX_FIELDS && path.len() <= MAX_PATH_BYTES;
        if !has_room && !self.fields.contains_key(&path) {
            self.complete = false;
            return None;
        }
        let field = self.fields.entry(path.clone()).or_insert(EncodedField { path, text, records: 0 });
        field.text |= text;
        Some(field)
    }

    pub fn finish(self) -> EncodedFields {
        let paths = self.fields.into_values().collect();
        EncodedFields { complete: self.complete, counted_records: self.counted_records, paths }
    }
}

/// The fields of one record, and whether each holds text.
#[derive(Default)]
struct Leaves(HashMap<PathId, bool>);

impl Observer for Leaves {
    fn leaf(&mut self, seen: Seen<'_>, symbols: Symbols<'_>) {
        *self.0.entry(seen.site.field).or_default() |= symbols.reading.is_text();
    }
}
