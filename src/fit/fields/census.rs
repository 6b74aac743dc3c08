//! Counts what the walk meets in each field, in bounded memory.
//!
//! The usual limits take effect between records, so that the order of a record's keys changes nothing. The hard limits
//! beside them are reached only by records far larger than fitting keeps.

use hashbrown::HashMap;

use super::counters::{Counts, Presence, Series, Values};
use crate::encoder::drift::field_name;
use crate::record::{Parser, Value};
use crate::space::{Field, Kind};
use crate::terms::{Observer, PathId, Paths, Reading, Seen, Step, Symbols};
use crate::{Encoder, Error, Result};

/// The census ends after the record in which it passes `MANY_FIELDS`.
const MANY_FIELDS: usize = 1 << 16;
const MAX_FIELDS: usize = 1 << 17;
/// A field's values are examined until the record in which it passes `ENOUGH_VALUES`, and after that only counted.
const ENOUGH_VALUES: usize = 2000;
const MAX_EXAMINED: usize = 1 << 22;
const EXAMPLE_CHARS: usize = 80;

/// The fields of some records. A field comes after the one that holds it, and the first is the whole record.
pub(crate) struct Census {
    pub records: usize,
    pub fields: Vec<FieldCensus>,
    /// The place of each in `fields`, by the hash of its path.
    places: HashMap<u64, usize>,
    rules: Vec<Field>,
    examined: usize,
}

/// All the values under one path, in which `[]` stands for any position.
#[derive(Default)]
pub(crate) struct FieldCensus {
    pub hash: u64,
    /// Its spelling, unless that is too long.
    pub path: Option<String>,
    /// The last key on the way here.
    pub key: String,
    /// Places in the census: of the field that holds this one, of this one's members, and of its elements.
    pub parent: Option<usize>,
    pub members: Vec<usize>,
    pub elements: Option<usize>,
    /// Its objects' keys are read as data.
    pub is_map: bool,
    pub ruled: Ruled,
    /// The records that have a leaf here, and those that have an array or object with something in it.
    pub leaf_records: Presence,
    pub container_records: Presence,
    /// How many leaves there are, and how many objects and arrays with something in them.
    pub leaves: usize,
    pub objects: usize,
    pub arrays: usize,
    /// The leaves of each JSON type, and those that are read in each way.
    pub types: Counts,
    pub readings: Counts,
    pub example: serde_json::Value,
    pub values: Values,
    pub series: Series,
    is_examined: bool,
}

/// Which choices about a field the settings have already made.
#[derive(Default, Clone, Copy)]
pub(crate) struct Ruled {
    pub values: bool,
    pub arrays: bool,
    pub objects: bool,
}

impl Census {
    /// Walks records, given as JSON text, as `encoder` would. It may stop early if they have very many fields.
    pub fn take(encoder: &Encoder, records: &[impl AsRef<[u8]>]) -> Result<Self> {
        let rules = encoder.settings().fields.clone();
        let mut census = Self { records: 0, fields: Vec::new(), places: HashMap::new(), rules, examined: 0 };
        let mut parser = Parser::default();
        let mut walker = encoder.session().walker;
        for (index, json) in records.iter().enumerate() {
            if census.fields.len() > MANY_FIELDS {
                break;
            }
            census.records += 1;
            walker.start_row();
            let walked = parser.parse(json.as_ref()).and_then(|record| walker.add(record, &mut census));
            walked.map_err(Error::in_batch(index))?;
        }
        Ok(census)
    }

    /// The place in [`Self::fields`] of the field whose path has this hash.
    pub fn place_of(&self, hash: u64) -> Option<usize> {
        self.places.get(&hash).copied()
    }

    /// The fields that are members of the objects at `field`.
    pub fn members_of<'a>(&'a self, field: &'a FieldCensus) -> impl Iterator<Item = &'a FieldCensus> + Clone {
        field.members.iter().map(|&place| &self.fields[place])
    }

    /// The field that holds `field`, the one that holds that, and so on.
    pub fn above<'a>(&'a self, field: &FieldCensus) -> impl Iterator<Item = &'a FieldCensus> + use<'a> {
        let parent = |field: &FieldCensus| field.parent.map(|place| &self.fields[place]);
        std::iter::successors(parent(field), move |field| parent(field))
    }

    /// The place of a field, which is added if there is room.
    fn enter(&mut self, paths: &Paths, field: PathId) -> Option<usize> {
        let node = &paths[field];
        let known = self.place_of(node.hash);
        if known.is_some() || self.fields.len() >= MAX_FIELDS {
            return known;
        }
        let parent = if field == Paths::ROOT { None } else { Some(self.enter(paths, node.parent)?) };
        let place = self.fields.len();
        let path = field_name(paths, field);
        let mut key = String::new();
        if let Some(parent) = parent.map(|parent| &mut self.fields[parent]) {
            match &node.step {
                Step::Key(own) => {
                    parent.members.push(place);
                    key.extend(path.is_some().then_some(&**own));
                }
                Step::AnyElement => {
                    parent.elements = Some(place);
                    key.clone_from(&parent.key);
                }
                _ => {
                    parent.is_map = true;
                    key.clone_from(&parent.key);
                }
            }
        }
        let ruled = Ruled::of(&self.rules, paths, field);
        self.fields.push(FieldCensus { hash: node.hash, path, key, parent, ruled, ..FieldCensus::default() });
        self.places.insert(node.hash, place);
        Some(place)
    }
}

impl Observer for Census {
    fn container(&mut self, seen: Seen<'_>) {
        let Some(place) = self.enter(seen.paths, seen.site.field) else { return };
        let field = &mut self.fields[place];
        field.container_records.note(self.records);
        if matches!(seen.value(), Value::Object { .. }) {
            field.objects += 1;
        } else {
            field.arrays += 1;
            field.series.add(seen);
        }
    }

    fn leaf(&mut self, seen: Seen<'_>, symbols: Symbols<'_>) {
        let Some(place) = self.enter(seen.paths, seen.site.field) else { return };
        // A member of an element lies two steps under its array.
        let array_number = self.above(&self.fields[place]).nth(1).map_or(0, |array| array.arrays);
        let field = &mut self.fields[place];
        let value = seen.value();
        let reading = symbols.reading;
        if field.leaf_records.note(self.records) {
            field.is_examined = field.values.count < ENOUGH_VALUES;
        }
        field.leaves += 1;
        field.types.add(type_name(value));
        field.readings.add(reading_name(reading, value));

        let is_literal = matches!(reading, Reading::Literal | Reading::Blank) || value == Value::String("");
        if field.values.count == 0 && value != Value::Null {
            field.example = match value {
                Value::String(text) => text.chars().take(EXAMPLE_CHARS).collect::<String>().into(),
                value => value.to_json(),
            };
        }
        if !is_literal && field.is_examined && self.examined < MAX_EXAMINED {
            self.examined += 1;
            field.values.add(value, symbols, array_number);
        }
    }
}

impl FieldCensus {
    /// How many values of any type there are.
    pub fn occurrences(&self) -> usize {
        self.leaves + self.objects + self.arrays
    }
}

impl Ruled {
    /// A rule for the field itself, or `plain` above it, decides everything. Any other rule decides only what it passes down.
    fn of(rules: &[Field], paths: &Paths, field: PathId) -> Self {
        let mut ruled = Self::default();
        for rule in rules.iter().filter(|rule| paths.is_under(field, &rule.path)) {
            let is_own = field == Paths::ROOT || !paths.is_under(paths[field].parent, &rule.path);
            let decides_all = is_own || rule.kind == Kind::Plain;
            ruled.values |= decides_all || matches!(rule.kind, Kind::Leaf(_));
            ruled.arrays |= decides_all || matches!(rule.kind, Kind::Array(_));
            ruled.objects |= decides_all;
        }
        ruled
    }
}

fn type_name(value: Value<'_>) -> &'static str {
    match value {
        Value::String(_) => "string",
        Value::Number(_) => "number",
        Value::Bool(_) => "boolean",
        Value::Null => "null",
        Value::Array { .. } => "[]",
        Value::Object { .. } => "{}",
    }
}

fn reading_name(reading: Reading, value: Value<'_>) -> &'static str {
    match reading {
        Reading::Literal | Reading::NumberSymbol => "symbol",
        Reading::Blank => "blank",
        Reading::Words | Reading::AmbiguousDate => "words",
        // A string with no words in it is always read whole, which is no news about its field.
        Reading::Category if matches!(value, Value::String(text) if !text.contains(char::is_alphanumeric)) => "words",
        Reading::Category => "category",
        Reading::OrderedText => "ordered-text",
        Reading::Ngrams => "ngrams",
        Reading::Letters => "letters",
        Reading::Number(..) => "number",
        Reading::Thermometer => "thermometer",
        Reading::Time(..) => "time",
    }
}
