//! Counts which fields records have, and of what types. Fitting and encoding count in the same way, so that the two
//! counts can be compared.

use hashbrown::HashMap;

use crate::record::Value;
use crate::space::fitted::fields::ValueType;
use crate::terms::{Observer, PathId, Paths, Reading, Seen, Step, Symbols};

/// A record with more distinct fields than this is not counted.
const MAX_RECORD_FIELDS: usize = 1 << 16;
/// A field whose keys are longer than this in all has no name in reports.
const MAX_NAME_BYTES: usize = 512;
/// Masses are added as whole numbers of these steps, so that a sum does not depend on its order.
const MASS_STEPS: f32 = 256.0;

/// A field's spelling, unless it is too long. Spelling every field under one huge key would take quadratic space.
pub(crate) fn field_name(paths: &Paths, field: PathId) -> Option<String> {
    let key_bytes = paths.steps(field).into_iter().map(|node| match &node.step {
        Step::Key(key) => key.len(),
        _ => 0,
    });
    (key_bytes.sum::<usize>() <= MAX_NAME_BYTES).then(|| paths.spell(field, false))
}

/// What one record has in one field.
pub(crate) struct Sighting {
    field: PathId,
    /// One bit for each [`ValueType`].
    types: u8,
    /// How much of the record's vector the field's leaves make, before any weights.
    pub mass: u64,
}

/// The fields of one record, by the hashes of their paths. A blank value is no sighting.
#[derive(Default)]
pub(crate) struct Sightings(HashMap<u64, Sighting>);

impl Sightings {
    pub fn clear(&mut self) {
        self.0.clear();
        // Clearing takes time in proportion to the capacity, which one wide record must not raise for good.
        self.0.shrink_to(4096);
    }

    pub fn iter(&self) -> impl Iterator<Item = (u64, &Sighting)> {
        self.0.iter().map(|(&id, sighting)| (id, sighting))
    }

    fn is_full(&self) -> bool {
        self.0.len() > MAX_RECORD_FIELDS
    }

    fn add(&mut self, seen: Seen<'_>, value_type: ValueType, mass: f32) {
        if self.is_full() {
            return;
        }
        let field = seen.site.field;
        let sighting = self.0.entry(seen.paths[field].hash).or_insert(Sighting { field, types: 0, mass: 0 });
        sighting.types |= 1 << value_type as u8;
        sighting.mass += u64::from((mass * MASS_STEPS) as u32);
    }
}

impl Observer for Sightings {
    fn container(&mut self, seen: Seen<'_>) {
        let is_object = matches!(seen.value(), Value::Object { .. });
        self.add(seen, if is_object { ValueType::Object } else { ValueType::Array }, 0.0);
    }

    fn leaf(&mut self, seen: Seen<'_>, symbols: Symbols<'_>) {
        let value_type = match (seen.value(), symbols.reading) {
            (Value::Array { .. }, _) => ValueType::Array,
            (Value::Object { .. }, _) => ValueType::Object,
            (Value::Null, _) | (_, Reading::Blank) => return,
            (_, Reading::Literal) => ValueType::Boolean,
            (_, Reading::Time(..)) => ValueType::Time,
            (_, Reading::Number(..) | Reading::NumberSymbol | Reading::Thermometer) => ValueType::Number,
            _ => ValueType::Text,
        };
        self.add(seen, value_type, symbols.masses.iter().sum());
    }
}

/// One field, over many records.
#[derive(Default)]
pub(crate) struct FieldTally {
    /// From [`field_name`].
    pub path: Option<String>,
    /// The records that have the field.
    pub records: u64,
    types: [u64; ValueType::ALL.len()],
    pub mass: u64,
}

impl FieldTally {
    /// The records that have a value of one type in the field.
    pub fn records_with(&self, value_type: ValueType) -> u64 {
        self.types[value_type as usize]
    }
}

/// The fields of many records, by the hashes of their paths.
#[derive(Default)]
pub(crate) struct Tally {
    pub records: u64,
    pub fields: HashMap<u64, FieldTally>,
}

impl Tally {
    /// Counts one record `times` over. `admits` says whether a new field is counted, given how many already are.
    pub fn add(&mut self, record: &Sightings, paths: &Paths, times: u64, admits: impl Fn(u64, usize) -> bool) {
        if record.is_full() {
            return;
        }
        self.records += times;
        for (id, sighting) in record.iter() {
            if !self.fields.contains_key(&id) && !admits(id, self.fields.len()) {
                continue;
            }
            let named = || FieldTally { path: field_name(paths, sighting.field), ..FieldTally::default() };
            let field = self.fields.entry(id).or_insert_with(named);
            field.records += times;
            field.mass += times * sighting.mass;
            for (bit, records) in field.types.iter_mut().enumerate() {
                *records += times * u64::from(sighting.types >> bit & 1);
            }
        }
    }

    /// The tally of both sets of records.
    pub fn merged(mut self, other: Self) -> Self {
        self.records += other.records;
        for (id, theirs) in other.fields {
            let ours = self.fields.entry(id).or_default();
            ours.path = theirs.path;
            ours.records += theirs.records;
            ours.mass += theirs.mass;
            ours.types.iter_mut().zip(theirs.types).for_each(|(ours, theirs)| *ours += theirs);
        }
        self
    }
}
