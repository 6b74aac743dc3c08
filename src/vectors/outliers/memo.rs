//! Remembers the outcomes of recent tests, since most values of a log come again and again.

use super::facts::Fact;
use super::profile::{Outcome, Problem};
use super::tally::Standing;
use crate::hash::nth;

/// Few enough to stay in a core's cache.
const SLOTS: usize = 1 << 12;

#[derive(Clone, Copy)]
struct Slot {
    /// A hash of all that decides the outcome.
    test: u64,
    outcome: Outcome,
}

/// Each test has one slot, which it takes over from whatever was there. A memo serves one model.
pub(super) struct Memo(Vec<Slot>);

impl Default for Memo {
    fn default() -> Self {
        let outcome = Outcome { problem: Problem::Value, surprise: 0.0, is_new: false };
        Self(vec![Slot { test: 0, outcome }; SLOTS])
    }
}

impl Memo {
    /// The outcome of testing `fact` against its field's profile in `kind`, which `run` works out if need be.
    #[inline]
    pub fn outcome(&mut self, fact: &Fact, kind: usize, standing: Standing, run: impl FnOnce() -> Outcome) -> Outcome {
        let value = fact.key.wrapping_add(fact.number.to_bits());
        let test = nth(fact.field ^ value, 2 * kind as u64 + standing as u64);
        let slot = &mut self.0[test as usize % SLOTS];
        if slot.test != test {
            *slot = Slot { test, outcome: run() };
        }
        slot.outcome
    }
}
