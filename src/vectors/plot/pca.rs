//! The first two principal components, by subspace iteration.
//!
//! With X the centred rows, the coordinates are the leading eigenvectors of X·Xᵀ, each times the root of its
//! eigenvalue. That matrix is applied but never formed, and neither is the covariance matrix.

use ndarray::{Array1, Array2, Axis};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::store::read::matrix::Matrix;

/// Directions refined together. The error of the second falls by λ₁₇/λ₂ in each round.
const DIRECTIONS: usize = 16;
const ROUNDS: usize = 30;
/// A share of the variance below this is rounding noise.
const NOISE: f64 = 1e-9;

/// Rows projected on their first two principal components.
#[derive(Clone, Debug, PartialEq)]
pub struct Projection {
    /// Each row's coordinates. On each axis, the one of greatest magnitude is positive.
    pub coordinates: Vec<[f64; 2]>,
    /// Each component's share of the total variance, from 0 to 1.
    pub explained: [f64; 2],
}

/// Projects the given rows, leaving out any past the end. A row with a NaN or an infinity counts as all zeros.
pub fn project(matrix: &Matrix, rows: &[usize]) -> Projection {
    let mut values = matrix.gather(rows);
    let scale = centre(&mut values, matrix.dim());
    let shape = (values.len() / matrix.dim(), matrix.dim());
    let mut projection = Projection { coordinates: vec![[0.0; 2]; shape.0], explained: [0.0; 2] };
    let total: f64 = values.iter().map(|&x| f64::from(x).powi(2)).sum();
    let Some(x) = Array2::from_shape_vec(shape, values).ok().filter(|_| total > 0.0) else { return projection };

    let mut random = ChaCha8Rng::from_seed([0; 32]);
    let mut noise = || f64::from(random.next_u32()) / f64::from(u32::MAX) - 0.5;
    let apply = |basis: &Array2<f64>| basis.mapv(|value| value as f32).dot(&x).dot(&x.t()).mapv(f64::from);
    let mut basis = Array2::from_shape_simple_fn((DIRECTIONS.min(shape.0), shape.0), &mut noise);
    for _ in 0..ROUNDS {
        basis = apply(&basis);
        orthonormalise(&mut basis);
    }

    // Rayleigh–Ritz: within the basis the eigenproblem is tiny, and plain power iteration with deflation solves it.
    let mut small = apply(&basis).dot(&basis.t());
    for axis in 0..2 {
        let mut vector = Array1::from_shape_simple_fn(small.nrows(), &mut noise);
        let mut variance = 0.0;
        for _ in 0..2000 {
            vector = small.dot(&vector);
            variance = vector.dot(&vector).sqrt();
            vector /= variance.max(f64::MIN_POSITIVE);
        }
        if variance < NOISE * total {
            break;
        }
        small.indexed_iter_mut().for_each(|((i, j), entry)| *entry -= variance * vector[i] * vector[j]);
        let scores = vector.dot(&basis);
        let extreme = scores.iter().fold(0.0, |a: f64, &b| if b.abs() > a.abs() { b } else { a });
        for (point, score) in projection.coordinates.iter_mut().zip(scores) {
            point[axis] = score * extreme.signum() * variance.sqrt() * scale;
        }
        projection.explained[axis] = (variance / total).min(1.0);
    }
    projection
}

/// Subtracts the mean row and divides by the largest value, which it returns, so that no product can overflow.
fn centre(values: &mut [f32], dim: usize) -> f64 {
    let (mut sums, mut largest) = (vec![0.0; dim], f32::MIN_POSITIVE);
    for row in values.chunks_exact_mut(dim) {
        if !row.iter().all(|x| x.is_finite()) {
            row.fill(0.0);
        }
        for (sum, &x) in sums.iter_mut().zip(&*row) {
            *sum += f64::from(x);
            largest = largest.max(x.abs());
        }
    }
    let (count, scale) = ((values.len() / dim) as f64, f64::from(largest));
    for row in values.chunks_exact_mut(dim) {
        row.iter_mut().zip(&sums).for_each(|(x, sum)| *x = ((f64::from(*x) - sum / count) / scale) as f32);
    }
    scale
}

/// Gram–Schmidt on the rows. One that depends on those before it becomes zero.
fn orthonormalise(basis: &mut Array2<f64>) {
    for index in 0..basis.nrows() {
        let (done, mut rest) = basis.view_mut().split_at(Axis(0), index);
        let mut row = rest.row_mut(0);
        let before = row.dot(&row).sqrt();
        for other in done.rows() {
            let overlap = row.dot(&other);
            row.scaled_add(-overlap, &other);
        }
        let after = row.dot(&row).sqrt();
        row *= if after > 1e-7 * before { 1.0 / after } else { 0.0 };
    }
}
