//! The first two principal components, by subspace iteration.
//!
//! With X the centred rows, the coordinates are the leading eigenvectors of X·Xᵀ, each times the root of its
//! eigenvalue. That matrix is applied but never formed, and neither is the covariance matrix: a full decomposition of
//! either would find thousands of components in order to use two.

use hashbrown::HashMap;
use nalgebra::DMatrix;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::vectors::rows::{Rows, View};
use crate::{Result, SparseRows};

/// Directions refined together. The error of the second falls by λ₁₇/λ₂ in each round.
const DIRECTIONS: usize = 16;
const ROUNDS: usize = 30;
/// A share of the variance below this is rounding noise.
const NOISE: f64 = 1e-9;

/// Rows projected on their first two principal components.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Projection {
    /// Each row's coordinates. On each axis, the one of greatest magnitude is positive.
    pub coordinates: Vec<[f64; 2]>,
    /// Each component's share of the total variance, from 0 to 1.
    pub explained: [f64; 2],
}

/// Projects the `chosen` rows. A row with a NaN or an infinity counts as all zeros.
///
/// ```
/// let rows = ndarray::array![[0.0, 1.0], [2.0, 1.0], [7.0, 1.0]];
/// let projection = jsonvec::analysis::plot::project(&rows, &[0, 1, 2])?;
/// assert!((projection.coordinates[2][0] - 4.0).abs() < 1e-5 && projection.explained[0] > 0.999);
/// # Ok::<(), jsonvec::Error>(())
/// ```
pub fn project(rows: &dyn Rows, chosen: &[usize]) -> Result<Projection> {
    let centred = Centred::new(rows.gather(chosen)?.view());
    let mut projection = Projection { coordinates: vec![[0.0; 2]; chosen.len()], explained: [0.0; 2] };
    if centred.variance <= 0.0 {
        return Ok(projection);
    }

    let mut random = ChaCha8Rng::from_seed([0; 32]);
    let noise = |_, _| f64::from(random.next_u32()) / f64::from(u32::MAX) - 0.5;
    let mut basis = DMatrix::from_fn(chosen.len(), DIRECTIONS.min(chosen.len()), noise);
    for _ in 0..ROUNDS {
        basis = centred.gram_times(&basis).qr().q();
    }

    // Within the basis the eigenproblem is tiny.
    let eigen = basis.tr_mul(&centred.gram_times(&basis)).symmetric_eigen();
    let mut components: Vec<usize> = (0..basis.ncols()).collect();
    components.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    components.retain(|&component| eigen.eigenvalues[component] >= NOISE * centred.variance);
    for (axis, &component) in components.iter().take(2).enumerate() {
        let variance = eigen.eigenvalues[component];
        let scores = &basis * eigen.eigenvectors.column(component);
        let factor = scores[scores.iamax()].signum() * variance.sqrt() * centred.scale;
        for (point, score) in projection.coordinates.iter_mut().zip(&scores) {
            point[axis] = score * factor;
        }
        projection.explained[axis] = (variance / centred.variance).min(1.0);
    }
    Ok(projection)
}

/// X: the rows less their mean, and divided by their largest value so that no product can overflow.
struct Centred {
    values: Values,
    /// What the values were divided by.
    scale: f64,
    /// The sum of the squares of X.
    variance: f64,
}

enum Values {
    /// Xᵀ, with a column for each row.
    Dense(DMatrix<f32>),
    /// Subtracting the mean would fill the rows, so that is left to each product. Only the columns in use are numbered.
    Sparse { rows: SparseRows, columns: usize },
}

impl Centred {
    fn new(view: View<'_>) -> Self {
        let usable = || view.iter().filter(|row| row.has_direction());
        let largest = usable().flat_map(|row| row.values()).fold(f32::MIN_POSITIVE, |most, x| most.max(x.abs()));
        if view.is_sparse() { Self::sparse(view, largest.into()) } else { Self::dense(view, largest.into()) }
    }

    fn dense(view: View<'_>, scale: f64) -> Self {
        let mut transposed = DMatrix::zeros(view.width(), view.len());
        let mut sums = vec![0.0; view.width()];
        for (mut column, row) in transposed.column_iter_mut().zip(view.iter()).filter(|(_, row)| row.has_direction()) {
            column.copy_from_slice(row.values());
            sums.iter_mut().zip(row.values()).for_each(|(sum, &x)| *sum += f64::from(x));
        }
        let count = view.len() as f64;
        for mut column in transposed.column_iter_mut() {
            column.iter_mut().zip(&sums).for_each(|(x, sum)| *x = ((f64::from(*x) - sum / count) / scale) as f32);
        }
        let variance = transposed.iter().map(|&x| f64::from(x).powi(2)).sum();
        Self { values: Values::Dense(transposed), scale, variance }
    }

    fn sparse(view: View<'_>, scale: f64) -> Self {
        let mut rows = view.to_sparse();
        let mut start = 0;
        for (&end, row) in rows.ends.iter().zip(view.iter()) {
            let usable = row.has_direction();
            rows.values[start..end]
                .iter_mut()
                .for_each(|x| *x = if usable { (f64::from(*x) / scale) as f32 } else { 0.0 });
            start = end;
        }
        let mut numbers = HashMap::new();
        for index in &mut rows.indices {
            let next = numbers.len() as u32;
            *index = *numbers.entry(*index).or_insert(next);
        }
        let mut sums = vec![0.0; numbers.len()];
        rows.indices.iter().zip(&rows.values).for_each(|(&index, &x)| sums[index as usize] += f64::from(x));
        let squares: f64 = rows.values.iter().map(|&x| f64::from(x).powi(2)).sum();
        let variance = squares - sums.iter().map(|sum| sum * sum).sum::<f64>() / rows.len().max(1) as f64;
        // Equal rows leave only the rounding of that subtraction.
        let variance = if variance > NOISE * squares { variance } else { 0.0 };
        Self { values: Values::Sparse { rows, columns: numbers.len() }, scale, variance }
    }

    /// X·Xᵀ·`basis`.
    fn gram_times(&self, basis: &DMatrix<f64>) -> DMatrix<f64> {
        match &self.values {
            Values::Dense(transposed) => {
                let loadings = transposed * basis.map(|x| x as f32);
                (loadings.transpose() * transposed).transpose().map(f64::from)
            }
            Values::Sparse { rows, columns } => {
                let mut product = basis.clone();
                for mut direction in product.column_iter_mut() {
                    // With A the rows and C the matrix that subtracts a mean, X = C·A, so X·Xᵀ = C·A·Aᵀ·C.
                    direction.add_scalar_mut(-direction.mean());
                    let mut loadings = vec![0.0; *columns];
                    for (row, score) in rows.iter().zip(&direction) {
                        let entries = row.indices.iter().zip(row.values);
                        entries.for_each(|(&index, &x)| loadings[index as usize] += f64::from(x) * score);
                    }
                    for (row, score) in rows.iter().zip(&mut direction) {
                        let entries = row.indices.iter().zip(row.values);
                        *score = entries.map(|(&index, &x)| f64::from(x) * loadings[index as usize]).sum();
                    }
                    direction.add_scalar_mut(-direction.mean());
                }
                product
            }
        }
    }
}
