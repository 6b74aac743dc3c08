//! A record's known terms: those in a table's vocabulary, by index, with their TF-IDF weights.
//!
//! They are put in order of index, so that no sum over them depends on the order of the record's keys.

use std::ops::Range;

use crate::bind::SparseRow;
use crate::hash::mix;
use crate::terms::Terms;

/// One slot for each index, counted from 1. Slot 0 takes every unknown term, which saves a branch.
const SLOTS: usize = 1 << 16;

pub(super) struct KnownTerms {
    indices: Vec<u32>,
    values: Vec<f32>,
    slots: Vec<f32>,
    /// A bit for each slot that is in use, and a bit for each word of those that is not zero.
    used: [u64; SLOTS / 64],
    used_words: [u64; SLOTS / 64 / 64],
}

impl KnownTerms {
    pub fn new() -> Self {
        Self { indices: Vec::new(), values: Vec::new(), slots: vec![0.0; SLOTS], used: [0; _], used_words: [0; _] }
    }

    /// Sorts terms that have been weighed by the vocabulary.
    #[inline(always)]
    pub fn set(&mut self, terms: Terms<'_>) {
        for (&slot, &weight) in terms.own.iter().zip(terms.weights) {
            let slot = usize::from(slot);
            self.slots[slot] = weight;
            self.used[slot / 64] |= 1 << (slot % 64);
            self.used_words[slot / 64 / 64] |= 1 << (slot / 64 % 64);
        }
        self.used[0] &= !1;
        self.indices.clear();
        self.values.clear();
        for (group, words) in self.used_words.iter_mut().enumerate() {
            for word in take_bits(words).map(|bit| 64 * group + bit) {
                for slot in take_bits(&mut self.used[word]).map(|bit| 64 * word + bit) {
                    self.indices.push(slot as u32 - 1);
                    self.values.push(self.slots[slot]);
                }
            }
        }
    }

    #[inline(always)]
    pub fn row(&self) -> SparseRow<'_> {
        SparseRow { indices: &self.indices, values: &self.values }
    }
}

/// Clears a word, and gives the places of the bits that were set, from the lowest.
#[inline(always)]
fn take_bits(word: &mut u64) -> impl Iterator<Item = usize> + use<> {
    let mut bits = std::mem::take(word);
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lowest)
    })
}

/// The part of a row whose indices are among `terms`.
#[inline(always)]
pub(crate) fn within<'a>(row: SparseRow<'a>, terms: &Range<u32>) -> SparseRow<'a> {
    let start = row.indices.partition_point(|&index| index < terms.start);
    let end = row.indices.partition_point(|&index| index < terms.end);
    SparseRow { indices: &row.indices[start..end], values: &row.values[start..end] }
}

/// What to divide a row by to give it unit length. It is 1 for a row of nothing.
#[inline(always)]
pub(crate) fn length(row: SparseRow<'_>) -> f32 {
    let squares: f32 = row.values.iter().map(|value| value * value).sum();
    if squares > 0.0 { squares.sqrt() } else { 1.0 }
}

/// A hash of a row. Records that a score cannot tell apart have one key, and so one fold.
#[inline(always)]
pub(crate) fn key_of(row: SparseRow<'_>) -> u64 {
    let terms = row.indices.iter().zip(row.values);
    terms.fold(0, |key, (&index, value)| key.wrapping_add(mix(u64::from(index) << 32 | u64::from(value.to_bits()))))
}
