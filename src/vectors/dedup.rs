//! Groups of near-duplicate rows, found with the search kernel.
//!
//! Rows are taken in order. A row joins the earliest *original* that it matches, and otherwise becomes an original.
//! So every duplicate is within the threshold of its original, groups never grow by chains of resemblance, and no two
//! originals match. Rows are compared only with originals, so the more duplicates there are, the less work there is.

use fearless_simd::Level;
use rayon::prelude::*;

use super::kernel::{Kernel, Scratch};
use super::search::{Hit, SearchError, checked_threshold};
use crate::store::read::matrix::{Matrix, split};

/// The default threshold. Distinct records often reach 0.95.
pub const DEFAULT_THRESHOLD: f32 = 0.999;
/// Rows settled at a time. Memory for matches within a batch grows as its square.
const BATCH_ROWS: usize = 768;

/// A row and its later near-duplicates.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    /// The group's first row.
    pub original: usize,
    /// The other rows in order, each with its cosine with the original. Never empty.
    pub duplicates: Vec<Hit>,
}

/// Groups the rows whose cosine with an original is at least `threshold`, on the current rayon pool.
///
/// Groups come in row order. A row that is all zeros, or holds a NaN or an infinity, is in no group.
/// `progress` is called with a number of rows just settled; the calls add up to all the rows.
pub fn dedup(matrix: &Matrix, threshold: f32, mut progress: impl FnMut(usize)) -> Result<Vec<Group>, SearchError> {
    let threshold = checked_threshold(threshold)?;
    let (mut originals, mut duplicates, mut buffer) = (Vec::new(), Vec::new(), Vec::new());
    for batch in split(0..matrix.rows(), BATCH_ROWS) {
        let kernel = Kernel::new(Level::new(), matrix.block(batch.clone(), &mut buffer), matrix.dim(), threshold);
        let earlier = matches(&kernel, matrix, &originals, batch.len());
        let mut unmatched = Vec::new();
        for (query, row) in batch.clone().enumerate().filter(|&(query, _)| kernel.has_direction(query)) {
            match earlier[query].first() {
                Some(original) => duplicates.push((original.row, Hit { row, score: original.score })),
                None => unmatched.push(row),
            }
        }

        // What is left can only match an original from this batch.
        let values = matrix.gather(&unmatched);
        let kernel = Kernel::new(Level::new(), &values, matrix.dim(), threshold);
        let settled = originals.len();
        for (&row, hits) in unmatched.iter().zip(matches(&kernel, matrix, &unmatched, unmatched.len())) {
            match hits.iter().find(|hit| originals[settled..].binary_search(&hit.row).is_ok()) {
                Some(original) => duplicates.push((original.row, Hit { row, score: original.score })),
                None => originals.push(row),
            }
        }
        progress(batch.len());
    }
    duplicates.sort_unstable_by_key(|&(original, hit)| (original, hit.row));
    let groups = duplicates.chunk_by(|a, b| a.0 == b.0);
    Ok(groups.map(|group| Group { original: group[0].0, duplicates: group.iter().map(|d| d.1).collect() }).collect())
}

/// For each of the kernel's queries, those of `rows` that it matches, in the order given.
fn matches(kernel: &Kernel, matrix: &Matrix, rows: &[usize], queries: usize) -> Vec<Vec<Hit>> {
    let blocks = rows.par_chunks(kernel.block_rows()).map_init(Scratch::default, |scratch, rows| {
        let mut found = Vec::new();
        kernel.scan(&matrix.gather(rows), scratch, &mut |query, row, score| {
            found.push((query, Hit { row: rows[row], score }));
        });
        found
    });
    let mut hits = vec![Vec::new(); queries];
    for (query, hit) in blocks.collect::<Vec<_>>().into_iter().flatten() {
        hits[query].push(hit);
    }
    hits
}
