//! Which terms are worth a column of ones and zeros.
//!
//! The label has no say. Choosing, among thousands of terms, those that agree with it would put some of each record's
//! own label in its row.

use std::cmp::Reverse;

use hashbrown::HashSet;

use super::vocabulary::Vocabulary;
use crate::bind::SparseRows;
use crate::hash::nth;

/// The terms that split the rows most evenly, best first. Of terms that are in just the same rows, one stands for all.
pub(super) fn candidates(vocabulary: &Vocabulary, rows: &SparseRows, least_records: u32, most: usize) -> Vec<u32> {
    let mut row_sets = vec![0u64; vocabulary.terms.len()];
    for (row, number) in rows.iter().zip(1..) {
        let hash = nth(0, number);
        for &term in row.indices {
            row_sets[term as usize] ^= hash;
        }
    }
    let smaller_side = |term: u32| {
        let records = vocabulary.terms[term as usize].records;
        records.min((rows.len() as u32).saturating_sub(records))
    };
    // A lone number's own column says all that a flag could, but a list of numbers may be a list of codes.
    let fields =
        vocabulary.fields.iter().filter(|field| !field.contents.is_numeric() || field.contents.repeats_numbers);
    let mut terms: Vec<u32> = fields.flat_map(|field| field.terms.clone()).collect();
    terms.retain(|&term| smaller_side(term) >= least_records);
    terms.sort_unstable_by_key(|&term| (Reverse(smaller_side(term)), term));
    let mut seen = HashSet::new();
    terms.into_iter().filter(|&term| seen.insert(row_sets[term as usize])).take(most).collect()
}
