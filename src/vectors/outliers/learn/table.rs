//! The sample turned on its side: for each field, its distinct values and the records that have them.
//!
//! Each value is hashed and described once here. After that, counting any group of records is only adding to arrays.

use std::cmp::Reverse;

use hashbrown::HashMap;
use rayon::prelude::*;

use super::sample::Sampled;
use crate::vectors::outliers::facts::{Fact, Facts, Type};
use crate::vectors::outliers::model::{Field, MAX_FIELDS};
use crate::vectors::outliers::profile::FieldId;
use crate::vectors::outliers::shape::Shape;

/// A value is quoted as usual only if this many records have it, so that a saved baseline quotes no one record.
pub(super) const LEAST_QUOTED_COUNT: u32 = 5;
/// A value that is quoted in a reason is cut to this many characters.
const QUOTED_CHARS: usize = 60;

/// One of a field's distinct values.
pub(super) struct Distinct<'a> {
    pub facts: &'a Facts,
    pub fact: &'a Fact,
    pub shape: Shape,
}

impl Distinct<'_> {
    /// The value as JSON, shortened.
    pub fn quoted(&self) -> String {
        let json = self.facts.value(self.fact).to_string();
        match json.char_indices().nth(QUOTED_CHARS) {
            Some((end, _)) => format!("{}…", &json[..end]),
            None => json,
        }
    }
}

pub(super) struct TableField<'a> {
    pub field: Field,
    pub children: Vec<FieldId>,
    pub values: Vec<Distinct<'a>>,
    /// Whether the field's numbers rise or fall through the input, as a counter's do.
    pub is_counter: bool,
}

/// One value in one record.
#[derive(Clone, Copy)]
pub(super) struct Occurrence {
    /// The record's position in its group.
    pub record: u32,
    /// The value's position among the field's distinct values.
    pub value: u32,
}

/// What some records have in one field, in the order of the records.
#[derive(Clone, Default)]
pub(super) struct Occurrences {
    pub values: Vec<Occurrence>,
    /// The record of each key under this field that is too rare to be a field of the table.
    pub stray_keys: Vec<u32>,
}

/// Some of the sampled records.
pub(super) struct Group {
    pub records: u32,
    /// For each field of the table.
    pub fields: Vec<Occurrences>,
}

pub(super) struct Table<'a> {
    pub fields: Vec<TableField<'a>>,
}

/// Where a field's values are, before they are told apart.
#[derive(Default)]
struct Found {
    parent: u64,
    depth: u32,
    records: u32,
    /// The position of each value's record, and of the value among that record's facts.
    places: Vec<[u32; 2]>,
}

impl<'a> Table<'a> {
    /// The table, and the group of all its records.
    pub fn new(sample: &'a Sampled) -> (Self, Group) {
        let mut found = HashMap::new();
        for (facts, record) in sample.records.iter().zip(0..) {
            find(facts, record, 0, 0, 0, &mut found);
        }
        // A field is in no more records than the one that holds it, so it comes later.
        let mut found: Vec<(u64, Found)> = found.into_iter().collect();
        found.sort_unstable_by_key(|(hash, field)| (Reverse(field.records), field.depth, *hash));
        let strays = found.split_off(found.len().min(MAX_FIELDS));
        let ids: HashMap<u64, FieldId> = found.iter().map(|(hash, _)| *hash).zip(0..).collect();

        let gathered = found.par_iter().map(|(hash, found)| {
            let name = &sample.names[hash];
            let field = Field {
                hash: *hash,
                path: name.path.clone(),
                is_key: name.is_key,
                parent: ids.get(&found.parent).copied().unwrap_or(0),
                weight: name.weight,
                is_hidden: false,
            };
            gather(sample, field, found)
        });
        let (mut fields, mut occurrences): (Vec<TableField<'a>>, Vec<Occurrences>) = gathered.unzip();
        for own in 1..fields.len() {
            let parent = usize::from(fields[own].field.parent);
            fields[parent].children.push(own as FieldId);
        }
        for (_, stray) in &strays {
            if let Some(&parent) = ids.get(&stray.parent) {
                occurrences[usize::from(parent)].stray_keys.extend(stray.places.iter().map(|[record, _]| record));
            }
        }
        (Self { fields }, Group { records: sample.records.len() as u32, fields: occurrences })
    }

    pub fn into_fields(self) -> Vec<Field> {
        self.fields.into_iter().map(|field| field.field).collect()
    }

    pub fn field(&self, id: FieldId) -> &TableField<'a> {
        &self.fields[usize::from(id)]
    }
}

/// Notes the fact at `at`, and all inside it.
fn find(facts: &Facts, record: u32, at: usize, parent: u64, depth: u32, found: &mut HashMap<u64, Found>) {
    let hash = facts.list[at].field;
    let field = found.entry(hash).or_insert_with(|| Found { parent, depth, ..Found::default() });
    field.records += u32::from(field.places.last().is_none_or(|[last, _]| *last != record));
    field.places.push([record, at as u32]);
    facts.children(at).for_each(|child| find(facts, record, child, hash, depth + 1, found));
}

fn gather<'a>(sample: &'a Sampled, field: Field, found: &Found) -> (TableField<'a>, Occurrences) {
    let mut positions = HashMap::new();
    let mut values = Vec::new();
    let mut occurrences = Occurrences::default();
    for &[record, at] in &found.places {
        let facts = &sample.records[record as usize];
        let fact = &facts.list[at as usize];
        let value = *positions.entry(fact.key).or_insert_with(|| {
            let shape = if fact.of_type == Type::String { Shape::of(facts.text(fact)) } else { Shape::default() };
            values.push(Distinct { facts, fact, shape });
            values.len() as u32 - 1
        });
        occurrences.values.push(Occurrence { record, value });
    }
    let in_order = occurrences.values.chunk_by(|a, b| a.record == b.record);
    let numbers =
        in_order.map(|same| same.iter().map(|one| values[one.value as usize].fact.number).fold(f64::NAN, f64::max));
    let is_counter = values.len() >= 10 && advances(&numbers.filter(|number| !number.is_nan()).collect::<Vec<_>>());
    (TableField { field, children: Vec::new(), values, is_counter }, occurrences)
}

/// Whether numbers nearly always move one way. Each is compared with one some way on, since logs are seldom in exact order.
fn advances(numbers: &[f64]) -> bool {
    let steps = numbers.iter().zip(numbers.iter().skip(1 + numbers.len() / 32));
    let rises = steps.clone().filter(|(before, after)| after > before).count();
    let falls = steps.clone().filter(|(before, after)| after < before).count();
    4 * (rises + falls) >= steps.len() && rises.max(falls) >= 9 * rises.min(falls).max(1)
}

/// How many records have one value.
#[derive(Clone, Copy)]
pub(super) struct ValueCount<'t, 'a> {
    pub position: u32,
    pub value: &'t Distinct<'a>,
    pub count: u32,
}

impl Group {
    pub fn values(&self, field: FieldId) -> &[Occurrence] {
        &self.fields[usize::from(field)].values
    }

    /// The values that the group has in a field, commonest first. A value counts once for each record that has it.
    pub fn count<'t, 'a>(&self, table: &'t Table<'a>, field: FieldId) -> Vec<ValueCount<'t, 'a>> {
        if self.values(field).is_empty() {
            return Vec::new();
        }
        let values = &table.field(field).values;
        let mut counts = vec![0; values.len()];
        let mut last_records = vec![u32::MAX; values.len()];
        for &Occurrence { record, value } in self.values(field) {
            counts[value as usize] += u32::from(last_records[value as usize] != record);
            last_records[value as usize] = record;
        }
        let counted = values.iter().zip(counts).zip(0..).filter(|((_, count), _)| *count > 0);
        let mut counted: Vec<_> =
            counted.map(|((value, count), position)| ValueCount { position, value, count }).collect();
        // Equally common values are ordered by key, so that the order of a record's members cannot show. The order of
        // the rare ones is never seen.
        counted.sort_by_key(|counted| {
            (Reverse(counted.count), if counted.count < LEAST_QUOTED_COUNT { 0 } else { counted.value.fact.key })
        });
        counted
    }

    /// Deals the records out to `parts` groups. `part_of` gives each record's part, if it goes to any.
    pub fn divide(&self, parts: usize, part_of: impl Fn(u32) -> Option<usize>) -> Vec<Self> {
        let empty = || Self { records: 0, fields: vec![Occurrences::default(); self.fields.len()] };
        let mut groups: Vec<Self> = std::iter::repeat_with(empty).take(parts).collect();
        let mut destination = |record| {
            let part = part_of(record)?;
            groups[part].records += 1;
            Some((part, groups[part].records - 1))
        };
        let destinations: Vec<Option<(usize, u32)>> = (0..self.records).map(&mut destination).collect();
        for (field, occurrences) in self.fields.iter().enumerate() {
            for occurrence in &occurrences.values {
                if let Some((part, record)) = destinations[occurrence.record as usize] {
                    groups[part].fields[field].values.push(Occurrence { record, ..*occurrence });
                }
            }
            for (part, record) in occurrences.stray_keys.iter().filter_map(|&record| destinations[record as usize]) {
                groups[part].fields[field].stray_keys.push(record);
            }
        }
        groups
    }
}
