//! A quick upper bound on the scores of a sparse row, so that for a few queries most rows need no exact score.

use super::scorer::Floors;
use crate::SparseRow;

/// With more queries than this, the sum of their bounds rules out too few rows to pay for itself.
const FEW_QUERIES: usize = 4;
/// Columns that agree in their low bits share a place, so that the table fits the first-level cache.
const PLACES: usize = 1 << 12;
/// Sums that run side by side, since each addition must wait for the one before it.
const LANES: usize = 4;

/// For each column, the most that it can add to the score of any query.
pub(super) struct Ceiling {
    table: Box<[f32; PLACES]>,
    queries: usize,
}

impl Ceiling {
    /// A ceiling of zeros, unless the queries are too many.
    pub fn for_queries(queries: usize) -> Option<Self> {
        (queries <= FEW_QUERIES).then(|| Self { table: Box::new([0.0; PLACES]), queries })
    }

    /// `amount` is not negative.
    pub fn raise(&mut self, column: u32, amount: f32) {
        self.table[column as usize % PLACES] += amount;
    }

    /// The least score that any of the queries still wants.
    pub fn lowest_floor(&self, floors: &Floors) -> f32 {
        (0..self.queries).map(|query| floors.get(query)).fold(f32::INFINITY, f32::min)
    }

    /// At least the sum, over the row's columns, of each column's amount times `factor` of the row's value there.
    #[inline(always)]
    pub fn bound(&self, row: SparseRow<'_>, factor: impl Fn(f32) -> f32) -> f32 {
        let part = |index: u32, value: f32| self.table[index as usize % PLACES] * factor(value);
        let (indices, last_indices) = row.indices.as_chunks::<LANES>();
        let (values, last_values) = row.values.as_chunks::<LANES>();
        let mut sums = [0.0; LANES];
        for (indices, values) in indices.iter().zip(values) {
            for lane in 0..LANES {
                sums[lane] += part(indices[lane], values[lane]);
            }
        }
        let last: f32 = last_indices.iter().zip(last_values).map(|(&index, &value)| part(index, value)).sum();
        // The margin covers the rounding of the table and of these sums.
        (sums.iter().sum::<f32>() + last) * (1.001 + row.indices.len() as f32 * f32::EPSILON)
    }
}
