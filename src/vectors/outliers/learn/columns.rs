//! Reduces fields to a few common states each, and measures what one such column says about another.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::profiles;
use super::table::{Group, LEAST_QUOTED_COUNT, Table, ValueCount};
use crate::vectors::outliers::facts::Type;
use crate::vectors::outliers::pairing::{Cell, Column, Holding, MAX_STATES, State};
use crate::vectors::outliers::profile::FieldId;

/// Comparing columns takes time in the square of their number, so only those of the commonest fields are made.
const MAX_COLUMNS: usize = 96;
/// Columns are compared on about this many records.
const COMPARED_RECORDS: usize = 2048;
/// A field's values are told apart if its common ones make up this share of them. Otherwise only its presence counts.
const LEAST_COVERAGE: f64 = 0.6;

/// The state of each record of a group, or [`Codes::NONE`].
pub(super) struct Codes {
    pub of_record: Vec<u8>,
    pub states: usize,
}

impl Codes {
    pub const NONE: u8 = u8::MAX;

    /// The same for a few of the records, spread over the group.
    pub fn thinned(&self) -> Self {
        let records = self.of_record.len();
        let of_record = match records > COMPARED_RECORDS {
            // At random, because a fixed stride could fall in step with a log that repeats itself.
            true => (0..COMPARED_RECORDS as u64)
                .map(|n| self.of_record[(crate::hash::nth(1, n) % records as u64) as usize])
                .collect(),
            false => self.of_record.clone(),
        };
        Self { of_record, states: self.states }
    }

    /// The pairs of states that records are in.
    pub fn cross(&self, other: &Self) -> Vec<Cell> {
        // One more row and column take the records that have no state, which saves a branch.
        let width = other.states + 1;
        let mut counts = vec![0; (self.states + 1) * width];
        for (&first, &second) in self.of_record.iter().zip(&other.of_record) {
            counts[usize::from(first).min(self.states) * width + usize::from(second).min(other.states)] += 1;
        }
        let mut cells = Vec::new();
        for (row, first) in counts.chunks(width).zip(0..self.states as u8) {
            let seen = row.iter().zip(0..other.states as u8).filter(|(count, _)| **count > 0);
            cells.extend(seen.map(|(&count, second)| Cell { states: [first, second], count }));
        }
        cells
    }

    /// The nats that it takes to say every record's state.
    pub fn entropy(&self) -> f64 {
        information(&self.cross(self))
    }
}

/// The nats that knowing one column saves in saying the other, over all records.
fn information(cells: &[Cell]) -> f64 {
    let [rows, columns] = margins(cells);
    let total: f64 = rows.iter().sum();
    let saved = |cell: &Cell| {
        let count = f64::from(cell.count);
        count * libm::log(count * total / (rows[usize::from(cell.states[0])] * columns[usize::from(cell.states[1])]))
    };
    cells.iter().map(saved).sum()
}

/// The same, less about twice what chance alone would save. It is negative for columns that have nothing in common.
pub(super) fn dependence(cells: &[Cell]) -> f64 {
    let [rows, columns] = margins(cells).map(|counts| counts.iter().filter(|&&count| count > 0.0).count() as f64);
    let freedom = ((rows - 1.0) * (columns - 1.0)).min(cells.len() as f64);
    information(cells) - freedom - 5.0
}

/// The count of each state of each column.
pub(super) fn margins(cells: &[Cell]) -> [[f64; MAX_STATES]; 2] {
    [0, 1].map(|side| {
        let mut counts = [0.0; MAX_STATES];
        cells.iter().for_each(|cell| counts[usize::from(cell.states[side])] += f64::from(cell.count));
        counts
    })
}

/// A column, with the state of each record.
pub(super) struct Coded {
    pub column: Column,
    pub codes: Codes,
    pub thinned: Codes,
}

/// The columns of a group that have two states or more. `counts` has the group's values in each field.
pub(super) fn learn(table: &Table<'_>, group: &Group, counts: &[Vec<ValueCount<'_, '_>>]) -> Vec<Coded> {
    let mut fields: Vec<FieldId> = (1..table.fields.len() as FieldId).collect();
    fields.retain(|&field| {
        group.values(field).len() >= LEAST_QUOTED_COUNT as usize && table.field(field).field.weight > 0.0
    });
    fields.sort_by_key(|&field| Reverse(group.values(field).len().min(group.records as usize)));
    fields.truncate(4 * MAX_COLUMNS);
    let columns = fields.par_iter().filter_map(|&field| column(table, group, field, &counts[usize::from(field)]));
    let mut columns: Vec<Coded> = columns.collect();
    columns.truncate(MAX_COLUMNS);
    columns
}

/// The values that get a state of their own. There are none if most values would be left out.
fn common_values<'t, 'a>(table: &Table<'_>, field: FieldId, counts: &[ValueCount<'t, 'a>]) -> Vec<ValueCount<'t, 'a>> {
    let is_category = |counted: &&ValueCount<'_, '_>| {
        counted.count >= LEAST_QUOTED_COUNT
            && !matches!(counted.value.fact.of_type, Type::Time | Type::Array | Type::Object)
    };
    let mut common: Vec<_> = counts.iter().filter(is_category).take(MAX_STATES - 1).copied().collect();
    let total = |counts: &[ValueCount<'_, '_>]| f64::from(counts.iter().map(|counted| counted.count).sum::<u32>());
    let advances =
        || profiles::numbers(counts).is_some_and(|numbers| profiles::slack(table.field(field), &numbers).is_some());
    if total(&common) < LEAST_COVERAGE * total(counts) || advances() {
        common.clear();
    }
    common
}

fn column(table: &Table<'_>, group: &Group, field: FieldId, counts: &[ValueCount<'_, '_>]) -> Option<Coded> {
    let own = table.field(field);
    let common = common_values(table, field, counts);
    let state = |holding, text: &str| State { holding, text: text.to_owned(), count: 0 };
    let mut states = vec![state(Holding::Nothing, "absent")];
    let mut state_of_value = vec![Codes::NONE; own.values.len()];
    for counted in &common {
        state_of_value[counted.position as usize] = states.len() as u8;
        states.push(state(Holding::Value(counted.value.fact.key), &counted.value.quoted()));
    }
    if common.is_empty() {
        states.push(state(Holding::Anything, "present"));
    }

    let mut of_record = vec![Codes::NONE; group.records as usize];
    group.values(own.field.parent).iter().for_each(|parent| of_record[parent.record as usize] = 0);
    for in_record in group.values(field).chunk_by(|a, b| a.record == b.record) {
        of_record[in_record[0].record as usize] = match in_record {
            _ if common.is_empty() => 1,
            [only] => state_of_value[only.value as usize],
            _ => Codes::NONE,
        };
    }
    for &code in of_record.iter().filter(|&&code| code != Codes::NONE) {
        states[usize::from(code)].count += 1;
    }

    // Drop the states that turned out to be rare, and put the commonest first.
    let mut order: Vec<usize> = (0..states.len()).filter(|&old| states[old].count >= LEAST_QUOTED_COUNT).collect();
    order.sort_by_key(|&old| Reverse(states[old].count));
    if order.len() < 2 {
        return None;
    }
    let mut new_codes = [Codes::NONE; 256];
    order.iter().zip(0..).for_each(|(&old, new)| new_codes[old] = new);
    of_record.iter_mut().for_each(|code| *code = new_codes[usize::from(*code)]);
    let codes = Codes { of_record, states: order.len() };
    let column = Column { field, states: order.iter().map(|&old| states[old].clone()).collect() };
    Some(Coded { column, thinned: codes.thinned(), codes })
}

/// Which eighth of a field's numbers each record's is in, if it has many.
pub(super) fn octiles(
    table: &Table<'_>,
    group: &Group,
    field: FieldId,
    counts: &[ValueCount<'_, '_>],
) -> Option<Codes> {
    let own = table.field(field);
    let numbers = profiles::numbers(counts).filter(|numbers| profiles::slack(own, numbers).is_none())?;
    let edges: Vec<f64> = (1..8).map(|eighth| numbers.quantile(f64::from(eighth) / 8.0)).collect();
    let mut of_record = vec![Codes::NONE; group.records as usize];
    for in_record in group.values(field).chunk_by(|a, b| a.record == b.record) {
        if let [only] = in_record {
            let number = own.values[only.value as usize].fact.number;
            of_record[only.record as usize] = edges.partition_point(|&edge| edge < number) as u8;
        }
    }
    Some(Codes { of_record, states: 8 })
}
