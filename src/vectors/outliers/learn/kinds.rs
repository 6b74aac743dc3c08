//! Divides records into kinds, and learns each.
//!
//! Records are of different kinds above all when they have different keys, so a group is split by the column that best
//! says which keys a record has. Where the keys are the same, it is split by a field with a few fixed names, such as
//! `"event"`, if that says much about a quantity.

use std::collections::VecDeque;

use rayon::prelude::*;

use super::columns::{self, Coded, Codes, dependence};
use super::table::{Group, Table, ValueCount};
use super::{pairings, profiles};
use crate::vectors::outliers::facts::Type;
use crate::vectors::outliers::model::{Branch, Kind, MAX_KINDS, Split};
use crate::vectors::outliers::pairing::{Column, Holding};
use crate::vectors::outliers::profile::FieldId;
use crate::vectors::outliers::tally::Spectrum;

/// Fewer records than this say too little to be judged against. They stay with the larger kind, in which they are rare.
const LEAST_RECORDS: u32 = 10;
/// The most splits that lead to a kind.
const MAX_DEPTH: usize = 3;
/// A split must save this many times the nats that it takes to say each record's kind: in saying which keys the
/// records have, or else in saying how large one quantity is.
const KEYS_COST: f64 = 1.2;
const NAME_COST: f64 = 0.3;
/// A split by keys must put this share of the records into kinds.
const KEYED_SHARE: f64 = 0.8;
/// A field that names kinds with the same keys has at most this many names, which cover this share of the records.
const MAX_NAMES: usize = 16;
const NAMED_SHARE: f64 = 0.98;
/// The most numeric fields that are asked whether they depend on such a name.
const MAX_QUANTITIES: usize = 64;

/// A kind that is still to be learned.
struct Pending {
    group: Group,
    conditions: Vec<String>,
    /// Whether a split on the way here was by a value, and not by the presence of a key.
    is_named: bool,
}

/// The tree of kinds, the first of which is `everything`.
pub(super) fn learn(table: &Table<'_>, everything: Group) -> Vec<Kind> {
    let mut kinds = Vec::new();
    let mut queue = VecDeque::from([Pending { group: everything, conditions: Vec::new(), is_named: false }]);
    while let Some(pending) = queue.pop_front() {
        let group = &pending.group;
        let fields = (0..table.fields.len()).into_par_iter();
        let counts: Vec<_> = fields.map(|field| group.count(table, field as FieldId)).collect();
        let columns = columns::learn(table, group, &counts);

        let first_child = kinds.len() + 1 + queue.len();
        let has_room = |column: &usize| first_child + large_states(&columns[*column]) <= MAX_KINDS;
        let may_split = pending.conditions.len() < MAX_DEPTH;
        let by_keys = may_split.then(|| by_keys(table, group, &columns)).flatten();
        let splitter = by_keys.or_else(|| may_split.then(|| by_name(table, &pending, &columns, &counts))?);
        let split = splitter.filter(has_room).map(|column| {
            queue.extend(divide(table, &pending, &columns[column]));
            Split {
                column,
                is_by_keys: by_keys.is_some(),
                branches: branches(&columns[column], group.records, first_child),
            }
        });
        kinds.push(Kind {
            records: group.records,
            condition: pending.conditions.join(" and "),
            profiles: profiles::learn(table, group, &counts),
            // The few records that stay with a kind that is split are already unusual for that.
            pairings: if split.is_none() { pairings::learn(&columns) } else { Vec::new() },
            columns: columns.into_iter().map(|coded| coded.column).collect(),
            split,
            profile_positions: Vec::new(),
        });
    }
    kinds
}

/// How many of a column's first states are large enough to be kinds.
fn large_states(coded: &Coded) -> usize {
    coded.column.states.partition_point(|state| state.count >= LEAST_RECORDS)
}

fn branches(coded: &Coded, records: u32, first_kind: usize) -> Vec<Branch> {
    let spectrum = Spectrum::new(coded.column.states.iter().map(|state| state.count), records);
    let branch = |state: usize| Branch {
        state: state as u8,
        kind: first_kind + state,
        rarity: spectrum.rarity(coded.column.states[state].count),
    };
    (0..large_states(coded)).map(branch).collect()
}

fn divide(table: &Table<'_>, whole: &Pending, coded: &Coded) -> Vec<Pending> {
    let parts = large_states(coded);
    let part_of = |record: u32| Some(usize::from(coded.codes.of_record[record as usize])).filter(|&part| part < parts);
    let path = &table.field(coded.column.field).field.path;
    let groups = whole.group.divide(parts, part_of).into_iter().zip(&coded.column.states);
    let part = groups.map(|(group, state)| Pending {
        group,
        conditions: [&whole.conditions[..], &[format!("{path} is {}", state.text)]].concat(),
        is_named: whole.is_named || matches!(state.holding, Holding::Value(_)),
    });
    part.collect()
}

/// The share of a group's records that a split by this column would put into kinds.
fn coverage(coded: &Coded, group: &Group) -> f64 {
    let large = &coded.column.states[..large_states(coded)];
    if large.len() < 2 {
        return 0.0;
    }
    f64::from(large.iter().map(|state| state.count).sum::<u32>()) / f64::from(group.records)
}

/// What a column says about each of `others`. A field's own codes are passed over.
fn gains(coded: &Coded, others: &[(FieldId, Codes)]) -> impl Iterator<Item = f64> {
    let others = others.iter().filter(|(field, _)| *field != coded.column.field);
    others.map(|(_, codes)| dependence(&coded.thinned.cross(codes)).max(0.0))
}

fn is_presence(column: &Column) -> bool {
    column.states.iter().any(|state| state.holding == Holding::Anything)
}

/// The column with the greatest merit, if any has some. Of columns that are about as good, the shortest path wins.
fn best(table: &Table<'_>, columns: &[Coded], merit: impl Fn(&Coded) -> f64 + Sync + Send) -> Option<usize> {
    let merits: Vec<f64> = columns.par_iter().map(merit).collect();
    let greatest = merits.iter().copied().fold(0.0, f64::max);
    let good = (0..columns.len()).filter(|&column| merits[column] > 0.95 * greatest);
    good.min_by_key(|&column| {
        let column = &columns[column].column;
        (is_presence(column), table.field(column.field).field.path.len())
    })
}

/// The column that says most about which keys a record has, if that is more than it takes to say the column itself.
fn by_keys(table: &Table<'_>, group: &Group, columns: &[Coded]) -> Option<usize> {
    let presence = |coded: &Coded| {
        let absent = coded.column.states.iter().position(|state| state.holding == Holding::Nothing)? as u8;
        let code = |&code: &u8| if code == Codes::NONE { code } else { u8::from(code == absent) };
        Some((coded.column.field, Codes { of_record: coded.thinned.of_record.iter().map(code).collect(), states: 2 }))
    };
    let keys: Vec<(FieldId, Codes)> = columns.iter().filter_map(presence).collect();
    best(table, columns, |coded| match coverage(coded, group) >= KEYED_SHARE {
        true => gains(coded, &keys).sum::<f64>() - KEYS_COST * coded.thinned.entropy(),
        false => 0.0,
    })
}

/// The field of a few names that says most about a quantity, if that is a good part of what it takes to say it.
fn by_name(
    table: &Table<'_>,
    pending: &Pending,
    columns: &[Coded],
    counts: &[Vec<ValueCount<'_, '_>>],
) -> Option<usize> {
    let group = &pending.group;
    let is_name = |coded: &Coded| {
        coded.column.states.len() <= MAX_NAMES
            && coverage(coded, group) >= NAMED_SHARE
            && coded.column.states.iter().all(|state| matches!(state.holding, Holding::Value(_)))
            && counts[usize::from(coded.column.field)][0].value.fact.of_type == Type::String
    };
    if pending.is_named || !columns.iter().any(is_name) {
        return None;
    }
    // What a name says about another column, a pairing can notice. What it says about a quantity, only a kind can.
    let quantity = |field: FieldId| {
        let counts = Some(&counts[usize::from(field)]).filter(|counts| counts.len() >= 10)?;
        Some((field, columns::octiles(table, group, field, counts)?.thinned()))
    };
    let others: Vec<(FieldId, Codes)> =
        (0..table.fields.len() as FieldId).filter_map(quantity).take(MAX_QUANTITIES).collect();
    best(table, columns, |coded| match is_name(coded) {
        true => gains(coded, &others).fold(0.0, f64::max) - NAME_COST * coded.thinned.entropy(),
        false => 0.0,
    })
}
