//! How many records of each class have each term. The totals do not depend on who counted what.

use rayon::slice::ParallelSliceMut;

use super::classes::Classes;
use super::example::{Example, filling, par_visit_noticing};
use crate::encoder::Notices;
use crate::space::fitted::weights::{ID_MASK, term_id};
use crate::terms::{PathId, Terms};
use crate::{Encoder, Result};

/// Counting goes a wave of examples at a time, and stops after the wave in which it passes `MOST_COUNTED` terms.
const MOST_COUNTED: usize = 22_000_000;
const MOST_TERMS_IN_A_WAVE: usize = 8_000_000;
const CACHE_SLOTS: usize = 1 << 15;
/// The steps in which squared weights are added.
const ENERGY_STEPS: f32 = 1024.0;

/// A term in one class.
#[derive(Clone, Copy, Default)]
pub(super) struct Count {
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
    fn absorb(&mut self, other: Self) {
        self.records += other.records;
        self.energy = self.energy.saturating_add(other.energy);
    }
}

pub(super) struct Counts {
    /// In order of key, so that the classes of a term are together.
    pub terms: Vec<Count>,
    /// The number of records that were counted in each class.
    pub class_sizes: Vec<u64>,
}

/// Counts the terms of the examples that have a class. `poll` is called between waves, and may stop the work.
pub(super) fn count(
    encoder: &Encoder,
    examples: &[Example],
    classes: &Classes,
    notices: &mut Notices,
    poll: &dyn Fn() -> Result<()>,
) -> Result<Counts> {
    let mut counts = Counts { terms: Vec::new(), class_sizes: vec![0; classes.count] };
    let mut start = 0;
    let mut counted = 0;
    while start < examples.len() && counted < MOST_COUNTED {
        let wave = start..start + filling(&examples[start..], MOST_TERMS_IN_A_WAVE, Example::most_terms);
        let wave_classes = &classes.of_example[wave.clone()];
        let counters = par_visit_noticing(
            encoder,
            &examples[wave.clone()],
            notices,
            |_| Counter::default(),
            |counter, session, at, record| {
                if let Some(class) = wave_classes[at] {
                    session.walk(record)?;
                    counter.add(session.walker.terms(), |_| class);
                }
                Ok(())
            },
        )?;
        for counter in counters {
            counted += counter.counted;
            counts.terms.extend(counter.finish());
        }
        for &class in wave_classes.iter().flatten() {
            counts.class_sizes[class as usize] += 1;
        }
        poll()?;
        start = wave.end;
    }
    Ok(Counts { terms: merged(counts.terms), ..counts })
}

/// Adds up the counts that have one key, and puts them in order of key.
pub(super) fn merged(mut counts: Vec<Count>) -> Vec<Count> {
    counts.par_sort_unstable_by_key(|count| count.key);
    counts.dedup_by(|later, first| {
        let is_same = later.key == first.key;
        if is_same {
            first.absorb(*later);
        }
        is_same
    });
    counts
}

/// One thread's counts. Frequent terms add up in a small cache, and what it evicts is merged at the end by sorting.
pub(super) struct Counter {
    cache: Vec<Count>,
    evicted: Vec<Count>,
    counted: usize,
}

impl Default for Counter {
    fn default() -> Self {
        Self { cache: vec![Count::default(); CACHE_SLOTS], evicted: Vec::new(), counted: 0 }
    }
}

impl Counter {
    /// Counts a record's terms, each in the class that `class_of` gives its path. A class has at most 24 bits.
    pub fn add(&mut self, terms: Terms<'_>, class_of: impl Fn(PathId) -> u32) {
        self.counted += terms.len();
        for run in terms.runs.iter().filter(|run| !run.linear) {
            let path_hash = terms.path_hash(run.path);
            let class = class_of(run.path);
            for (&symbol, &weight) in terms.symbols[run.range()].iter().zip(&terms.weights[run.range()]) {
                self.add_one(term_id(path_hash, symbol), class, weight);
            }
        }
    }

    #[inline(always)]
    pub fn add_one(&mut self, id: u64, class: u32, weight: f32) {
        let key = id | u64::from(class);
        let count = Count { key, records: 1, energy: (weight * weight * ENERGY_STEPS + 0.5) as u32 };
        let slot = &mut self.cache[((key >> 24) ^ key) as usize % CACHE_SLOTS];
        if slot.key == key {
            return slot.absorb(count);
        }
        if slot.records > 0 {
            self.evicted.push(*slot);
        }
        *slot = count;
    }

    pub fn finish(self) -> impl Iterator<Item = Count> {
        self.cache.into_iter().filter(|count| count.records > 0).chain(self.evicted)
    }
}
