//! Chooses a few of some vectors, and the weights with which they come nearest to a row.
//!
//! This is orthogonal least squares: each step takes the vector that explains most of what those so far cannot. It is
//! done as a pivoted Cholesky factorisation `G = L·Lᵀ` of their Gram matrix, so it needs only their dot products.

use ndarray::{Array1, Array2, Axis};

/// A vector that has less squared length than this outside the span of those taken adds nothing to them.
const DEPENDENT: f64 = 1e-6;

/// A vector in a fit.
#[derive(Debug, Clone, Copy)]
pub(super) struct Member {
    pub index: usize,
    pub weight: f64,
    /// The length of the part of the row that no other member can explain.
    pub strength: f64,
}

/// Some vectors, and a row to fit with them.
pub(super) struct Problem {
    /// The dot product of each two vectors.
    gram: Array2<f64>,
    /// The dot product of each vector with the row.
    dots: Array1<f64>,
    /// How likely each vector is, from 0 to 1. It sways the choice, and not the weights.
    priors: Vec<f64>,
}

/// One step of the factorisation.
struct Pivot {
    /// The place, among the allowed vectors, of the one that was taken.
    at: usize,
    /// Each allowed vector's component in the new direction: a column of `L`.
    column: Array1<f64>,
    /// The row's component in that direction.
    along: f64,
}

impl Problem {
    /// The vectors are the rows of `vectors`.
    pub fn new(vectors: &Array2<f64>, row: &Array1<f64>, priors: Vec<f64>) -> Self {
        Self { gram: vectors.dot(&vectors.t()), dots: vectors.dot(row), priors }
    }

    /// Takes up to `most` of the `allowed` vectors, while one that points toward the row gains more than `least_gain`
    /// of squared length. Later choices can still turn a weight negative.
    pub fn solve(&self, allowed: &[usize], most: usize, least_gain: f64) -> Vec<Member> {
        let pivots = self.factorise(allowed, most, least_gain);
        // The weights are `L⁻ᵀ · along`, and the rows of `L⁻ᵀ` have the diagonal of `G⁻¹` as their squared lengths.
        let along: Array1<f64> = pivots.iter().map(|pivot| pivot.along).collect();
        let inverse = inverse_transpose(&pivots);
        let members = pivots.iter().zip(inverse.outer_iter()).map(|(pivot, row)| {
            let weight = row.dot(&along);
            Member { index: allowed[pivot.at], weight, strength: weight / row.dot(&row).sqrt() }
        });
        members.collect()
    }

    fn factorise(&self, allowed: &[usize], most: usize, least_gain: f64) -> Vec<Pivot> {
        // Each vector's squared length, and its dot product with the row, outside the span of those taken.
        let mut lengths: Array1<f64> = allowed.iter().map(|&index| self.gram[[index, index]]).collect();
        let mut dots: Array1<f64> = allowed.iter().map(|&index| self.dots[index]).collect();
        let mut pivots: Vec<Pivot> = Vec::new();
        while pivots.len() < most {
            let gain = |at: usize| self.priors[allowed[at]].powi(2) * dots[at] * dots[at].abs() / lengths[at];
            let gains = (0..allowed.len()).filter(|&at| lengths[at] > DEPENDENT).map(|at| (at, gain(at)));
            let best = gains.filter(|&(_, gain)| gain > least_gain).max_by(|a, b| a.1.total_cmp(&b.1));
            let Some((at, _)) = best else { break };

            let mut column: Array1<f64> = allowed.iter().map(|&index| self.gram[[allowed[at], index]]).collect();
            for earlier in pivots.iter().filter(|earlier| earlier.column[at] != 0.0) {
                column.scaled_add(-earlier.column[at], &earlier.column);
            }
            column /= lengths[at].sqrt();
            let along = dots[at] / column[at];
            dots.scaled_add(-along, &column);
            lengths.zip_mut_with(&column, |length, x| *length -= x * x);
            pivots.push(Pivot { at, column, along });
        }
        pivots
    }
}

/// `L⁻ᵀ`, by back substitution. Sparse vectors leave most of `L` zero, and those entries are passed over.
fn inverse_transpose(pivots: &[Pivot]) -> Array2<f64> {
    let mut inverse = Array2::<f64>::eye(pivots.len());
    for (step, pivot) in pivots.iter().enumerate().rev() {
        let (mut unfinished, finished) = inverse.view_mut().split_at(Axis(0), step + 1);
        let mut row = unfinished.row_mut(step);
        for (later, later_row) in pivots[step + 1..].iter().zip(finished.outer_iter()) {
            if pivot.column[later.at] != 0.0 {
                row.scaled_add(-pivot.column[later.at], &later_row);
            }
        }
        row /= pivot.column[pivot.at];
    }
    inverse
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};
    use ndarray::array;

    use super::*;
    use crate::hash::nth;

    /// Entries from -1 to 1.
    fn random(seed: u64, rows: usize, columns: usize) -> Array2<f64> {
        let entry = |(row, column)| (nth(seed, (row * columns + column) as u64) % 2001) as f64 / 1000.0 - 1.0;
        Array2::from_shape_fn((rows, columns), entry)
    }

    fn solve(vectors: &Array2<f64>, row: &Array1<f64>, most: usize) -> Vec<Member> {
        let all: Vec<usize> = (0..vectors.nrows()).collect();
        Problem::new(vectors, row, vec![1.0; all.len()]).solve(&all, most, 1e-12)
    }

    /// The weights and the squared residual of the best fit by the `chosen` vectors, from a singular value decomposition.
    fn reference(vectors: &Array2<f64>, chosen: &[usize], row: &Array1<f64>) -> (DVector<f64>, f64) {
        let matrix = DMatrix::from_fn(row.len(), chosen.len(), |at, member| vectors[[chosen[member], at]]);
        let row = DVector::from_vec(row.to_vec());
        let weights = matrix.clone().svd(true, true).solve(&row, 1e-12).unwrap();
        let residual = (row - matrix * &weights).norm_squared();
        (weights, residual)
    }

    #[test]
    fn finds_the_few_vectors_that_make_a_row() {
        let vectors = random(1, 80, 40);
        let row = &vectors.row(7) * 2.0 + &vectors.row(31) * 0.5 + &vectors.row(79) * 0.01;
        let members = solve(&vectors, &row, 20);
        assert_eq!(members.iter().map(|member| member.index).collect::<Vec<_>>(), [7, 31, 79]);
        for (member, weight) in members.iter().zip([2.0, 0.5, 0.01]) {
            assert!((member.weight - weight).abs() < 1e-9, "{member:?}");
        }
    }

    #[test]
    fn weights_and_strengths_agree_with_a_singular_value_decomposition() {
        for seed in 0..10 {
            let vectors = random(seed, 30, 20);
            let row = random(seed + 100, 1, 20).remove_axis(Axis(0));
            let members = solve(&vectors, &row, 6);
            let chosen: Vec<usize> = members.iter().map(|member| member.index).collect();
            assert_eq!(chosen.len(), 6);
            let (weights, residual) = reference(&vectors, &chosen, &row);
            for (member, weight) in members.iter().zip(&weights) {
                let others: Vec<usize> = chosen.iter().copied().filter(|&index| index != member.index).collect();
                let (_, residual_without) = reference(&vectors, &others, &row);
                assert!((member.weight - weight).abs() < 1e-9);
                assert!((member.strength.powi(2) - (residual_without - residual)).abs() < 1e-9);
            }
        }
    }

    #[test]
    fn takes_the_likelier_of_equal_vectors_and_none_that_points_away() {
        let vectors = array![[1.0, 0.0], [1.0, 0.0], [1.0, 0.0], [0.0, 1.0]];
        let problem = Problem::new(&vectors, &array![3.0, -1.0], vec![0.5, 1.0, 0.3, 1.0]);
        let taken =
            |allowed: &[usize]| Vec::from_iter(problem.solve(allowed, 4, 0.0).iter().map(|m| (m.index, m.weight)));
        assert_eq!(taken(&[0, 1, 2, 3]), [(1, 3.0)]);
        assert_eq!(taken(&[0, 2, 3]), [(0, 3.0)]);
        assert_eq!(taken(&[]), []);
    }
}
