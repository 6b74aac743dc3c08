//! Takes pairs best first, each row once, and chooses the threshold.

use rayon::slice::ParallelSliceMut;

use crate::vectors::link::math::{probability, rounded};
use crate::vectors::link::nearest::Candidate;
use crate::vectors::link::table::Tables;

/// Where there seem to be no matches at all, the best of the rest must still be this likely.
const LEAST_THRESHOLD: f32 = 0.3;

/// Two rows, and the records that they are copies of.
pub(super) struct Assigned {
    pub left_row: usize,
    pub right_row: usize,
    pub records: Candidate,
    pub score: f32,
}

/// The pairs of rows, best first. Identical rows are taken in their order. With `many`, a right row is never used up.
pub(super) fn assign(tables: &Tables, pairs: &[Candidate], log_odds: &[f32], many: bool) -> Vec<Assigned> {
    let mut order: Vec<u32> = (0..pairs.len() as u32).collect();
    order.par_sort_unstable_by(|&a, &b| log_odds[b as usize].total_cmp(&log_odds[a as usize]).then(a.cmp(&b)));
    let mut left_used = vec![0_u32; tables.left.len()];
    let mut right_used = vec![0_u32; tables.right().len()];
    let mut assigned = Vec::new();
    for at in order {
        let records = pairs[at as usize];
        let left_used = &mut left_used[records.left as usize];
        let right_used = &mut right_used[records.right as usize];
        while let Some(left) = tables.left.copies(records.left).get(*left_used as usize)
            && let Some(right) = tables.right().copies(records.right).get(*right_used as usize)
        {
            let score = rounded(probability(log_odds[at as usize]));
            assigned.push(Assigned {
                left_row: left.number as usize,
                right_row: right.number as usize,
                records,
                score,
            });
            *left_used += 1;
            *right_used += u32::from(!many);
        }
    }
    assigned
}

/// The threshold with the best expected F1. A pair raises the F1 just when its probability is above half of it.
pub(super) fn best_threshold(assigned: &[Assigned]) -> f32 {
    let matches = assigned.iter().map(|pair| f64::from(pair.score)).sum::<f64>().max(1.0);
    let mut found = 0.0;
    let mut best_f1: f64 = 0.0;
    for (taken, pair) in (1_u32..).zip(assigned) {
        found += f64::from(pair.score);
        best_f1 = best_f1.max(2.0 * found / (f64::from(taken) + matches));
    }
    ((best_f1 * 50.0).floor() as f32 / 100.0).max(LEAST_THRESHOLD)
}
