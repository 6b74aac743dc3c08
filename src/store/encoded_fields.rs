//! Which fields went into an output's rows. A search checks its query against them.
//!
//! The list is bounded, and is the same for any thread count: fields are taken in the order of the rows, and within a
//! row the shortest paths come first.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use crate::encoder::Session;
use crate::message::message;
use crate::record::{Parser, Path, Record};
use crate::terms::{NewField, Observer, PathId, Paths, Seen, Step, Symbols, Walker};
use crate::{Encoder, Error, Result, Setting};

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

impl EncodedFields {
    /// Refuses to keep a field out of new rows that went into the rows of `file`, which would then not match them.
    pub fn refuse_kept(&self, kept: &[Path], file: &std::path::Path) -> Result<()> {
        let encoded: Vec<Path> = self.paths.iter().filter_map(|field| field.path.parse().ok()).collect();
        let refused = kept.iter().find(|path| encoded.iter().any(|field| path.covers(field)));
        refused.map_or(Ok(()), |path| Err(kept_but_encoded(path, file)))
    }
}

/// The error for keeping `path` out of new rows, when the rows that `file` describes have it in.
pub(super) fn kept_but_encoded(path: &Path, file: &std::path::Path) -> Error {
    Error::invalid(message![
        Setting::Keep.with(path),
        format!(" leaves out a field that {} encoded, so equal records would get different rows; ", file.display()),
        "to carry it and still encode it, use ",
        Setting::Show.with(path)
    ])
}

/// What a worker tells a [`FieldCollector`].
pub(crate) enum Sighting {
    /// The JSON of a record that may be among the first.
    Record(Vec<u8>),
    /// The fields of a row that its worker had not met before.
    Fields(Vec<NewField>),
}

impl Sighting {
    pub fn of_record(record: Record<'_>) -> Option<Self> {
        let json = record.json().as_bytes();
        (json.len() <= COUNTED_BYTES).then(|| Self::Record(json.to_vec()))
    }

    #[inline]
    pub fn of_new_fields(walker: &mut Walker) -> Option<Self> {
        let fields: Vec<NewField> = walker.take_new_fields().collect();
        (!fields.is_empty()).then_some(Self::Fields(fields))
    }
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

    /// Whether fields that workers meet for the first time are still of use.
    pub fn is_listing(&self) -> bool {
        self.complete || self.fields.len() < MAX_FIELDS
    }

    /// Sightings must come in the order of the rows.
    pub fn add(&mut self, sighting: Sighting) {
        match sighting {
            Sighting::Record(json) if self.is_counting() => self.count(&json),
            Sighting::Fields(fields) if self.is_listing() => self.note_all(fields, 0),
            // Workers learn late that these are not wanted, and how late must make no difference.
            Sighting::Record(_) | Sighting::Fields(_) => {}
        }
    }

    /// Takes the next record, where there is no worker to send sightings.
    pub fn read(&mut self, json: &[u8]) {
        if self.is_counting() {
            return self.count(json);
        }
        let walker = &mut self.session.walker;
        walker.watch_fields();
        walker.start_row();
        // What a bad record gave before its fault is listed, since the walker will not report those fields again.
        let _ = self.parser.parse(json).and_then(|record| walker.add(record, &mut ()));
        if let Some(sighting) = Sighting::of_new_fields(walker) {
            self.add(sighting);
        }
    }

    /// Notes and counts the fields of one of the first records. A bad record has no fields.
    fn count(&mut self, json: &[u8]) {
        let mut leaves = Leaves::default();
        let walker = &mut self.session.walker;
        walker.start_row();
        if self.parser.parse(json).and_then(|record| walker.add(record, &mut leaves)).is_err() {
            return;
        }
        let field = |(path, holds_text)| NewField { path: spell_if_short(&walker.paths, path), holds_text };
        let fields = leaves.0.into_iter().map(field).collect();
        self.note_all(fields, 1);
        self.counted_records += 1;
        self.counted_bytes += json.len();
    }

    /// Lists as many of one row's fields as there is room for, and adds `records` to the count of each.
    fn note_all(&mut self, mut fields: Vec<NewField>, records: u64) {
        fields.sort_unstable_by(|a, b| (a.path.len(), &a.path).cmp(&(b.path.len(), &b.path)));
        for NewField { path, holds_text: text } in fields {
            if let Some(field) = self.fields.get_mut(&path) {
                field.text |= text;
                field.records += records;
            } else if self.fields.len() < MAX_FIELDS && (1..=MAX_PATH_BYTES).contains(&path.len()) {
                self.fields.insert(path.clone(), EncodedField { path, text, records });
            } else {
                self.complete = false;
            }
        }
    }

    pub fn finish(&self) -> EncodedFields {
        let paths = self.fields.values().cloned().collect();
        EncodedFields { complete: self.complete, counted_records: self.counted_records, paths }
    }
}

/// A path's spelling, or nothing if it is too long to list. A long key would otherwise be copied for each field under it.
fn spell_if_short(paths: &Paths, path: PathId) -> String {
    let key_bytes =
        paths.steps(path).into_iter().map(|node| if let Step::Key(key) = &node.step { key.len() } else { 0 });
    if key_bytes.sum::<usize>() > MAX_PATH_BYTES { String::new() } else { paths.spell(path, false) }
}

/// The fields of one record, and whether each holds text.
#[derive(Default)]
struct Leaves(HashMap<PathId, bool>);

impl Observer for Leaves {
    fn leaf(&mut self, seen: Seen<'_>, symbols: Symbols<'_>) {
        *self.0.entry(seen.site.field).or_default() |= symbols.reading.is_text();
    }
}
