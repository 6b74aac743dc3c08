//! How many records of each class have each term. The totals do not depend on who counted what.

use crate::space::fitted::weights::{ID_MASK, term_id};
use crate::terms::Terms;

const CACHE_SLOTS: usize = 1 << 16;
/// The steps in which squared weights are added.
const ENERGY_STEPS: f32 = 1024.0;

/// A term in one class.
#[derive(Clone, Copy, Default)]
pub(crate) struct Count {
    /// The term's id, with the class in its low bits.
    pub key: u64,
    pub records: u32,
    /// The sum of its squared weights.
    pub energy: u32,
}

impl Count {
    pub fn id(&self) -> u64 {
        self.key & ID_MASK
    }

    pub fn class(&self) -> usize {
        (self.key & !ID_MASK) as usize
    }

    #[inline(always)]
    pub fn absorb(&mut self, other: Self) {
        self.records += other.records;
        self.energy = self.energy.saturating_add(other.energy);
    }
}

/// One thread's counts. Frequent terms add up in a small cache, and what it evicts is merged at the end by sorting.
pub(crate) struct Counter {
    cache: Vec<Count>,
    pub evicted: Vec<Count>,
}

impl Default for Counter {
    fn default() -> Self {
        Self { cache: vec![Count::default(); CACHE_SLOTS], evicted: Vec::new() }
    }
}

impl Counter {
    pub fn add(&mut self, terms: Terms<'_>, class: u32) {
        for run in terms.runs.iter().filter(|run| !run.linear) {
            let path_hash = terms.path_hash(run.path);
            for (&symbol, weight) in terms.symbols[run.range()].iter().zip(&terms.weights[run.range()]) {
                let key = term_id(path_hash, symbol) | u64::from(class);
                let count = Count { key, records: 1, energy: (weight * weight * ENERGY_STEPS + 0.5) as u32 };
                let slot = &mut self.cache[((key >> 24) ^ key) as usize % CACHE_SLOTS];
                if slot.key == key {
                    slot.absorb(count);
                } else {
                    self.evicted.extend(Some(std::mem::replace(slot, count)).filter(|old| old.records > 0));
                }
            }
        }
    }

    pub fn finish(self) -> impl Iterator<Item = Count> {
        self.cache.into_iter().filter(|count| count.records > 0).chain(self.evicted)
    }
}
