//! Weighs terms by their rarity, and scales records to unit length.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::corpus::Gathered;
use super::math::signed_square;
use super::table::{ONE, RecordMut, Table, Tables, UNSHARED, set_cell_weights};
use super::work::PerThread;

/// The power of the inverse document frequency. Above 1, a rare term counts for more than several common ones.
const RARITY_POWER: f64 = 1.3;
/// Records that are taken to exist beside the real ones, so that in a tiny table a shared term is still a rare one.
const UNSEEN_RECORDS: f64 = 20.0;

/// Weighs the terms, and numbers them from the commonest. A `lone` left table is to be linked with itself.
pub(super) fn weigh(Gathered { left, right, symbols }: Gathered, lone: bool) -> Tables {
    let (in_left, in_right) =
        rayon::join(|| count_records(&left, symbols.len()), || count_records(&right, symbols.len()));
    let records = |term: usize| in_left[term] + in_right[term];
    let can_be_shared = |&term: &usize| if lone { in_left[term] > 1 } else { in_left[term].min(in_right[term]) > 0 };
    let mut shared: Vec<usize> = (0..symbols.len()).filter(can_be_shared).collect();
    shared.par_sort_unstable_by_key(|&term| (Reverse(records(term)), symbols[term]));

    let total = (left.len() + right.len()) as f64 + UNSEEN_RECORDS;
    let unshared = |term| Renamed { term: UNSHARED, rarity: rarity(records(term), total) };
    let mut renamed: Vec<Renamed> = (0..symbols.len()).into_par_iter().map(unshared).collect();
    (UNSHARED + 1..).zip(&shared).for_each(|(new, &old)| renamed[old].term = new);

    let mut tables = Tables { left, right: (!lone).then_some(right), terms: shared.len() + 1 };
    for table in tables.iter_mut() {
        let apply = |weights: &mut Vec<f32>, record| apply_rarities(record, &renamed, weights);
        table.records_mut().into_par_iter().for_each_init(Vec::new, apply);
        table.sort();
    }
    scale_records(&mut tables);
    tables
}

#[derive(Clone, Copy)]
struct Renamed {
    term: u32,
    rarity: f32,
}

/// The number of distinct records that have each term.
fn count_records(table: &Table, terms: usize) -> Vec<u32> {
    #[derive(Clone, Copy)]
    struct Count {
        records: u32,
        last_record: u32,
    }
    let mut counts = vec![Count { records: 0, last_record: u32::MAX }; terms];
    for record in 0..table.len() as u32 {
        for entry in table.entries(record) {
            let count = &mut counts[entry.term as usize];
            count.records += u32::from(count.last_record != record);
            count.last_record = record;
        }
    }
    counts.iter().map(|count| count.records).collect()
}

/// A term of one record counts as one of two: otherwise a term would weigh less just because a match shares it.
fn rarity(records: u32, total: f64) -> f32 {
    libm::pow(libm::log(total / f64::from(records.max(2) + 1)) / 2.0 + 0.1, RARITY_POWER) as f32
}

fn apply_rarities(mut record: RecordMut<'_>, renamed: &[Renamed], weights: &mut Vec<f32>) {
    for (cell, entries) in record.cells() {
        weights.clear();
        weights.extend(entries.iter_mut().map(|entry| {
            let Renamed { term, rarity } = renamed[entry.term as usize];
            entry.term = term;
            f32::from(entry.in_cell) * rarity
        }));
        cell.length *= set_cell_weights(entries, weights) / ONE;
    }
}

/// Sets every entry's `in_record`, from the lengths of the cells and the weights of their fields.
pub(super) fn scale_records(tables: &mut Tables) {
    let terms = tables.terms;
    let masses = PerThread::new(|| vec![0.0; terms]);
    for table in tables.iter_mut() {
        let field_weights: Vec<f32> = table.fields.iter().map(|field| field.weight).collect();
        table.records_mut().par_chunks_mut(256).for_each(|records| {
            masses.with(|masses| records.iter_mut().for_each(|record| scale_record(record, &field_weights, masses)));
        });
    }
}

/// A term's weights in several cells add in quadrature, to `W = sqrt(Σ w²)`. Each entry gets the part `w² / W`, so
/// that a plain sum over the entries gives `W`. `masses` is all zeros, before and after.
fn scale_record(record: &mut RecordMut<'_>, field_weights: &[f32], masses: &mut [f32]) {
    let length_of = |field: u32, length: f32| f64::from(length) * f64::from(field_weights[field as usize]);
    let total: f64 = record.cells().map(|(cell, _)| signed_square(length_of(cell.field, cell.length))).sum();
    let scale_of = |field, length| (length_of(field, length) / total.sqrt()) as f32;
    for (cell, entries) in record.cells() {
        let scale = scale_of(cell.field, cell.length);
        for entry in entries {
            let weight = f32::from(entry.in_cell) * scale;
            masses[entry.term as usize] += weight * weight;
        }
    }
    for (cell, entries) in record.cells() {
        let scale = scale_of(cell.field, cell.length);
        for entry in entries {
            let weight = f32::from(entry.in_cell) * scale;
            entry.in_record = (weight * weight.abs() / masses[entry.term as usize].sqrt()) as i16;
        }
    }
    for (_, entries) in record.cells() {
        entries.iter().for_each(|entry| masses[entry.term as usize] = 0.0);
    }
}
