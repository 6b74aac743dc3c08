//! The cosine of sparse rows, in time proportional to their values and to the columns that they share with queries.

use fearless_simd::{Level, Simd, dispatch};

use super::ceiling::Ceiling;
use super::columns::ColumnIndex;
use super::dense::{Vector, cosine_of};
use super::scorer::{Floors, Found, Scorer};
use crate::vectors::rows::{Row, Rows, View};

/// About 200 KB of rows of ordinary records, which stay in the second-level cache.
pub(super) const BLOCK_ROWS: usize = 256;

pub(crate) struct SparseCosine {
    level: Level,
    index: ColumnIndex,
    /// The squared length of each query, or 0 if it has no direction.
    squares: Vec<f64>,
    /// The magnitudes of the queries at unit length.
    ceiling: Option<Ceiling>,
}

#[derive(Default)]
pub(crate) struct SparseScratch {
    /// One row's dot product with each query.
    dots: Vec<f64>,
    passed: Vec<u32>,
}

impl SparseCosine {
    pub fn new(queries: View<'_>) -> Self {
        let level = Level::new();
        let squares = queries.iter().map(|query| dispatch!(level, simd => Vector::new(simd, query.values()).square));
        let squares: Vec<f64> = squares.collect();
        let vectors = queries.to_sparse();
        let mut ceiling = Ceiling::for_queries(squares.len());
        if let Some(ceiling) = &mut ceiling {
            for (query, square) in vectors.iter().zip(&squares).filter(|&(_, &square)| square > 0.0) {
                for (&column, &value) in query.indices.iter().zip(query.values) {
                    ceiling.raise(column, (f64::from(value.abs()) / square.sqrt()) as f32);
                }
            }
        }
        Self { level, squares, ceiling, index: ColumnIndex::new(&vectors, queries.width()) }
    }

    #[inline(always)]
    fn scan_with<S: Simd>(
        &self,
        simd: S,
        block: View<'_>,
        floors: &Floors,
        scratch: &mut SparseScratch,
        found: Found<'_>,
    ) {
        let SparseScratch { dots, passed } = scratch;
        dots.resize(self.squares.len(), 0.0);
        let lowest_floor = self.ceiling.as_ref().map_or(0.0, |ceiling| ceiling.lowest_floor(floors));
        for number in 0..block.len() {
            let row = block.row(number);
            let row_square = Vector::new(simd, row.values()).square;
            // The bound is taken in `f32`, which extreme values would overflow or underflow.
            if let (Some(ceiling), Row::Sparse(row)) = (&self.ceiling, row)
                && lowest_floor > 1e-6
                && (1e-18..1e18).contains(&row_square)
                && ceiling.bound(row, f32::abs) < lowest_floor * row_square.sqrt() as f32
            {
                continue;
            }
            self.index.for_each_shared(row, passed, |value, entries| {
                for entry in entries {
                    dots[entry.vector as usize] += f64::from(value) * f64::from(entry.value);
                }
            });
            for (query, dot) in dots.iter_mut().enumerate() {
                let dot = std::mem::take(dot);
                let floor = floors.get(query);
                if dot <= 0.0 && floor > 0.0 {
                    continue;
                }
                let squares = row_square * self.squares[query];
                // Most pairs are well under the floor, and squaring both sides shows that without a root or a division.
                if floor > 0.0 && dot * dot < 0.999 * f64::from(floor) * f64::from(floor) * squares {
                    continue;
                }
                let score = cosine_of(dot, squares);
                if score >= floor {
                    found(query, number, score);
                }
            }
        }
    }
}

impl Scorer for SparseCosine {
    type Scratch = SparseScratch;

    fn queries(&self) -> usize {
        self.squares.len()
    }

    fn block_rows(&self) -> usize {
        BLOCK_ROWS
    }

    fn scan(&self, block: View<'_>, floors: &Floors, scratch: &mut SparseScratch, found: Found<'_>) {
        dispatch!(self.level, simd => self.scan_with(simd, block, floors, scratch, found));
    }
}
