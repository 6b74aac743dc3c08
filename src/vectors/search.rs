//! Exact nearest neighbours by cosine, for many queries in one parallel pass over memory-mapped matrices.
//!
//! Results do not depend on the CPU, the number of threads or the other queries.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use fearless_simd::Level;
use ndarray::ArrayView2;

use super::kernel::{Kernel, Scratch};
use crate::store::read::matrix::Matrix;

/// A row and its cosine with another vector. Hits sort best first: by falling score, then by rising row.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    /// The row, counted from 0 through all the matrices in order.
    pub row: usize,
    /// The cosine: exactly 1 for equal vectors, and 0 if either is all zeros or holds a NaN or an infinity.
    pub score: f32,
}

impl Ord for Hit {
    fn cmp(&self, other: &Self) -> Ordering {
        other.score.total_cmp(&self.score).then(self.row.cmp(&other.row))
    }
}

impl PartialOrd for Hit {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Hit {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Hit {}

/// What to return for each query.
#[derive(Clone, Copy, Debug)]
pub struct SearchOptions {
    /// The most hits to return; `usize::MAX` for no limit. Memory follows the hits found, not `k`.
    pub k: usize,
    /// The lowest score to return.
    pub threshold: Option<f32>,
    /// The instruction set, which decides only the speed.
    pub level: Level,
}

impl Default for SearchOptions {
    fn default() -> Self {
        Self { k: 10, threshold: None, level: Level::new() }
    }
}

/// The result of a [`search`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Neighbours {
    /// For each query, its hits, best first.
    pub hits: Vec<Vec<Hit>>,
    /// For each matrix, its [`Matrix::checksum`], taken in the same pass.
    pub checksums: Vec<u32>,
}

/// A search that cannot be run.
#[derive(Debug, thiserror::Error)]
pub enum SearchError {
    /// A matrix and the queries differ in width.
    #[error("{}: its vectors have {found} dimensions, but the queries have {expected}", path.display())]
    Dimension {
        /// The matrix.
        path: PathBuf,
        /// The width of the queries.
        expected: usize,
        /// The width of the matrix.
        found: usize,
    },
    /// The threshold is NaN.
    #[error("the threshold is not a number")]
    Threshold,
}

/// Finds the nearest rows to each row of `queries`, on the current rayon pool.
///
/// `progress` is called from any thread with a number of rows just scanned; the calls add up to all the rows.
pub fn search(
    matrices: &[Matrix],
    queries: ArrayView2<f32>,
    options: &SearchOptions,
    progress: impl Fn(usize) + Sync,
) -> Result<Neighbours, SearchError> {
    let (count, dim) = queries.dim();
    if let Some(matrix) = matrices.iter().find(|matrix| matrix.dim() != dim) {
        return Err(SearchError::Dimension { path: matrix.path().to_owned(), expected: dim, found: matrix.dim() });
    }
    let floor = checked_threshold(options.threshold.unwrap_or(-1.0))?;
    let queries = queries.as_standard_layout();
    let kernel = Kernel::new(options.level, queries.as_slice().unwrap_or_default(), dim.max(1), floor);
    // The threads share one heap per query, worst hit on top, so that each prunes with the best floor found by any.
    let best: Vec<Mutex<BinaryHeap<Hit>>> = (0..count).map(|_| Mutex::default()).collect();
    let offer = |query: usize, hit: Hit| {
        let mut heap = best[query].lock().unwrap_or_else(PoisonError::into_inner);
        if heap.len() < options.k {
            heap.push(hit);
        } else if let Some(mut worst) = heap.peek_mut().filter(|worst| hit < **worst) {
            *worst = hit;
        } else {
            return;
        }
        if let Some(worst) = heap.peek().filter(|_| heap.len() == options.k) {
            kernel.raise_floor(query, worst.score);
        }
    };

    let (mut checksums, mut first_row) = (Vec::new(), 0);
    for matrix in matrices {
        let scratch = || (Scratch::default(), Vec::new());
        checksums.push(matrix.visit_blocks(kernel.block_rows(), scratch, &progress, |(scratch, buffer), rows| {
            let start = first_row + rows.start;
            let mut found = |query, row, score| offer(query, Hit { row: start + row, score });
            kernel.scan(matrix.block(rows, buffer), scratch, &mut found);
        }));
        first_row += matrix.rows();
    }
    let hits = best.into_iter().map(|heap| heap.into_inner().unwrap_or_else(PoisonError::into_inner).into_sorted_vec());
    Ok(Neighbours { hits: hits.collect(), checksums })
}

/// Refuses NaN, which no score would reach.
pub(super) fn checked_threshold(threshold: f32) -> Result<f32, SearchError> {
    if threshold.is_nan() { Err(SearchError::Threshold) } else { Ok(threshold) }
}
