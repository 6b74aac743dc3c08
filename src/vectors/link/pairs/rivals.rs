//! The candidate pairs of two tables, as rivals for their records.
//!
//! A record has one match at most. So a pair that looks good is still unlikely beside a better one for either of its
//! records, and a poor one gains when its rivals are taken by others. Belief propagation works this out.

use rayon::prelude::*;

use crate::vectors::link::nearest::Candidate;

const PASSES: usize = 4;
/// Log odds are held within these bounds, so that a rival is not lost in rounding beside a certain match.
const LEAST_LOG_ODDS: f32 = -30.0;
const MOST_LOG_ODDS: f32 = 25.0;

pub(super) struct Rivals {
    pub pairs: Vec<Candidate>,
    /// For each record, whether its pairs exclude each other. They do not if it has copies, or may be shared.
    pub left_is_single: Vec<bool>,
    pub right_is_single: Vec<bool>,
}

impl Rivals {
    /// The log odds of each pair, given the log odds that it and its rivals would each have alone.
    pub fn compete(&self, alone: impl Fn(usize) -> f32 + Sync) -> Vec<f32> {
        let odds_of = |pair| libm::expf(alone(pair).clamp(LEAST_LOG_ODDS, MOST_LOG_ODDS));
        let odds: Vec<f32> = (0..self.pairs.len()).into_par_iter().map(odds_of).collect();
        // For each pair, the chance that no rival takes its left record, and the same for its right one.
        let mut left_is_free = vec![1.0; odds.len()];
        let mut right_is_free = vec![1.0; odds.len()];
        for _ in 0..PASSES {
            self.update(&mut left_is_free, &self.left_is_single, |pair| pair.left, |at| odds[at] * right_is_free[at]);
            self.update(&mut right_is_free, &self.right_is_single, |pair| pair.right, |at| odds[at] * left_is_free[at]);
        }
        let beside_rivals = |at: usize| alone(at).min(MOST_LOG_ODDS) + libm::logf(left_is_free[at] * right_is_free[at]);
        (0..odds.len()).into_par_iter().map(beside_rivals).collect()
    }

    /// A record is free for a pair with the chance `1 / (1 + the claims of its other pairs)`.
    fn update(
        &self,
        is_free: &mut [f32],
        is_single: &[bool],
        record_of: impl Fn(&Candidate) -> u32 + Sync,
        claim: impl Fn(usize) -> f32 + Sync,
    ) {
        let others = self.sum_of_rivals(is_single, record_of, claim);
        is_free.par_iter_mut().enumerate().for_each(|(at, is_free)| *is_free = 1.0 / (1.0 + others(at)));
    }

    /// Gives, for a pair, the sum of `value` over the other pairs of its record on one side.
    fn sum_of_rivals(
        &self,
        is_single: &[bool],
        record_of: impl Fn(&Candidate) -> u32 + Sync,
        value: impl Fn(usize) -> f32 + Sync,
    ) -> impl Fn(usize) -> f32 + Sync {
        let mut totals = vec![0.0; is_single.len()];
        self.pairs.iter().enumerate().for_each(|(at, pair)| totals[record_of(pair) as usize] += f64::from(value(at)));
        // Taking a pair's own value from a total of 0 leaves no rivals.
        totals.iter_mut().zip(is_single).filter(|(_, is_single)| !**is_single).for_each(|(total, _)| *total = 0.0);
        move |at| (totals[record_of(&self.pairs[at]) as usize] - f64::from(value(at))).max(0.0) as f32
    }

    /// For each pair, the share of its records that a rival has taken, given the chance that each pair is a match.
    pub fn beaten(&self, chances: &[f32]) -> Vec<f32> {
        let on_left = self.sum_of_rivals(&self.left_is_single, |pair| pair.left, |at| chances[at]);
        let on_right = self.sum_of_rivals(&self.right_is_single, |pair| pair.right, |at| chances[at]);
        (0..chances.len()).into_par_iter().map(|at| (on_left(at) + on_right(at)) / 2.0).collect()
    }

    /// The share of the smaller table that this many matches take. A table whose records may all be shared sets no limit.
    pub fn matched_share(&self, matches: f64) -> f64 {
        let limits = [&self.left_is_single, &self.right_is_single].into_iter().filter(|table| table.contains(&true));
        limits.map(Vec::len).min().map_or(1.0, |records| matches / records as f64)
    }

    /// What a pair's log odds gain from there being this many matches. The more records of a table have one, the less
    /// likely it is that a record which has no better pair has none at all.
    pub fn log_odds_of_a_match(&self, matches: f64) -> f32 {
        let gain = |is_single: &[bool]| {
            let share = (matches / (is_single.len() + 1) as f64).min(0.999);
            if is_single.contains(&true) { -libm::log(1.0 - share) } else { 0.0 }
        };
        (gain(&self.left_is_single) + gain(&self.right_is_single)) as f32
    }
}
