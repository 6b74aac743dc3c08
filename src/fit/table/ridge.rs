//! Ridge regression on sparse rows of unit length, for every fold at once.
//!
//! It minimises `Σ (y - w·x)² + PENALTY · w·w` by dual coordinate descent. The weights are `Σ α x`, and each step sets
//! one row's `α` to its best value. The folds' models sit side by side in lanes, so one pass over a row serves them all.

use fearless_simd::{Level, dispatch};

use crate::bind::SparseRow;
use crate::hash::nth;

/// Model `f` never sees the rows of fold `f`. One more, in the last lane, sees every row.
pub(super) const FOLDS: usize = 7;
type Lanes = [f32; FOLDS + 1];

const PENALTY: f32 = 1.5;
const EPOCHS: u64 = 6;

/// A row to learn from.
#[derive(Clone, Copy)]
pub(super) struct Lesson<'a> {
    pub row: SparseRow<'a>,
    pub fold: usize,
}

pub(super) struct Ridge {
    pub offset: f32,
    /// Of the model that saw every row.
    pub weights: Vec<f32>,
    /// The prediction for each row by the model that never saw its fold.
    pub held_out: Vec<f32>,
}

/// An order of `rows` rows for each epoch. Descent in one fixed order takes far longer.
pub(super) fn orders(rows: usize) -> Vec<Vec<u32>> {
    let shuffled = |epoch| {
        let mut order: Vec<u32> = (0..rows as u32).collect();
        for last in 1..rows {
            order.swap(last, (nth(epoch, last as u64) % (last as u64 + 1)) as usize);
        }
        order
    };
    (0..EPOCHS).map(shuffled).collect()
}

pub(super) fn fit(lessons: &[Lesson<'_>], terms: usize, targets: &[f32], orders: &[Vec<u32>]) -> Ridge {
    let offset = (targets.iter().map(|&y| f64::from(y)).sum::<f64>() / targets.len() as f64) as f32;
    let mut weights = vec![Lanes::default(); terms];
    let mut alphas = vec![Lanes::default(); lessons.len()];
    dispatch!(Level::new(), _ => {
        for &at in orders.iter().flatten() {
            let Lesson { row, fold } = lessons[at as usize];
            let alpha = &mut alphas[at as usize];
            let target = targets[at as usize] - offset;
            let predicted = predict(&weights, row);
            let mut step: Lanes =
                std::array::from_fn(|lane| (target - predicted[lane] - PENALTY * alpha[lane]) / (1.0 + PENALTY));
            step[fold] = 0.0;
            add_scaled(alpha, &step, 1.0);
            for (&term, &value) in row.indices.iter().zip(row.values) {
                add_scaled(&mut weights[term as usize], &step, value);
            }
        }
        let held_out = lessons.iter().map(|lesson| offset + predict(&weights, lesson.row)[lesson.fold]).collect();
        Ridge { offset, weights: weights.iter().map(|lanes| lanes[FOLDS]).collect(), held_out }
    })
}

#[inline(always)]
fn predict(weights: &[Lanes], row: SparseRow<'_>) -> Lanes {
    let mut sums = Lanes::default();
    for (&term, &value) in row.indices.iter().zip(row.values) {
        add_scaled(&mut sums, &weights[term as usize], value);
    }
    sums
}

#[inline(always)]
fn add_scaled(sums: &mut Lanes, values: &Lanes, factor: f32) {
    *sums = std::array::from_fn(|lane| sums[lane] + factor * values[lane]);
}
