//! Groups of identical or nearly identical rows.
//!
//! Rows are taken in order. A row joins the earliest *original* that it matches, and otherwise becomes an original.
//! So every duplicate matches its original, groups never grow by chains of resemblance, and no two originals match.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use hashbrown::HashMap;
use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use super::rows::{Buffer, Row, Rows, View, Visitor, split};
use super::score::{Cosine, Floors, Scorer};
use super::search::{Hit, checked_threshold};
use crate::Result;

/// Rows that are hashed at a time.
const BLOCK_ROWS: usize = 96;
/// Rows that are settled at a time against a threshold. Memory for the matches within a batch grows as its square.
const BATCH_ROWS: usize = 768;

/// A row and its later duplicates.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    /// The group's first row.
    pub original: usize,
    /// The other rows in order, each with its cosine with the original. Never empty.
    pub duplicates: Vec<Hit>,
}

/// Groups identical rows, in linear time, on the current rayon pool. With a `threshold`, it groups the rows whose cosine
/// with an original is at least that, in time proportional to the rows times the originals.
///
/// Groups come in row order. A row that is all zeros, or holds a NaN or an infinity, is in no group.
/// `progress` is called from any thread with the number of rows settled so far. An error from it stops the work.
///
/// ```
/// use jsonvec::analysis::dedup::dedup;
///
/// let rows = ndarray::array![[1.0, 0.0], [1.0, 0.01], [0.0, 1.0], [1.0, 0.0]];
/// assert_eq!(dedup(&rows, None, |_| Ok(()))?[0].duplicates.len(), 1);
/// assert_eq!(dedup(&rows, Some(0.99), |_| Ok(()))?[0].duplicates.len(), 2);
/// # Ok::<(), jsonvec::Error>(())
/// ```
pub fn dedup(
    rows: &dyn Rows,
    threshold: Option<f32>,
    progress: impl Fn(usize) -> Result<()> + Sync,
) -> Result<Vec<Group>> {
    let mut duplicates = match threshold {
        None => identical(rows, &progress)?,
        Some(threshold) => near(rows, checked_threshold(threshold)?, &progress)?,
    };
    // The sort is stable, so each group's rows keep their order.
    duplicates.sort_by_key(|duplicate| duplicate.original);
    let group = |members: &[Duplicate]| Group {
        original: members[0].original,
        duplicates: members.iter().map(|member| Hit { row: member.row, score: member.score }).collect(),
    };
    Ok(duplicates.chunk_by(|a, b| a.original == b.original).map(group).collect())
}

struct Duplicate {
    row: usize,
    original: usize,
    score: f32,
}

type Progress<'a> = &'a (dyn Fn(usize) -> Result<()> + Sync);

/// The duplicates in row order, found by a 128-bit hash, which is too long for two different rows ever to share.
fn identical(rows: &dyn Rows, progress: Progress<'_>) -> Result<Vec<Duplicate>> {
    let hashes = Mutex::new(vec![None; rows.count()]);
    let settled = AtomicUsize::new(0);
    rows.scan(BLOCK_ROWS, &|| -> Visitor<'_> {
        Box::new(|first_row, block| {
            let block_hashes: Vec<_> = block.iter().map(|row| row.has_direction().then(|| hash(row))).collect();
            hashes.lock().unwrap_or_else(PoisonError::into_inner)[first_row..][..block.len()]
                .copy_from_slice(&block_hashes);
            progress(settled.fetch_add(block.len(), Relaxed) + block.len())
        })
    })?;
    let mut originals = HashMap::new();
    let mut duplicates = Vec::new();
    for (row, hash) in hashes.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().enumerate() {
        let original = hash.map_or(row, |hash| *originals.entry(hash).or_insert(row));
        if original != row {
            duplicates.push(Duplicate { row, original, score: 1.0 });
        }
    }
    Ok(duplicates)
}

fn hash(row: Row<'_>) -> [u8; 16] {
    let seed = match row {
        Row::Dense(_) => 0,
        Row::Sparse(row) => xxh3_64(bytemuck::cast_slice(row.indices)),
    };
    xxh3_128_with_seed(bytemuck::cast_slice(row.values()), seed).to_le_bytes()
}

/// The duplicates in row order. Rows are compared only with originals, so the more duplicates, the less work.
fn near(rows: &dyn Rows, threshold: f32, progress: Progress<'_>) -> Result<Vec<Duplicate>> {
    rows.verify()?;
    let mut originals = Vec::new();
    let mut duplicates = Vec::new();
    let mut buffer = Buffer::default();
    for batch in split(0..rows.count(), BATCH_ROWS) {
        let block = rows.read(batch.clone(), &mut buffer)?;
        let earlier = matches(block, rows, &originals, threshold)?;
        let mut unmatched = Vec::new();
        for (at, row) in batch.clone().enumerate().filter(|&(at, _)| block.row(at).has_direction()) {
            match earlier[at].first() {
                Some(original) => duplicates.push(Duplicate { row, original: original.row, score: original.score }),
                None => unmatched.push(row),
            }
        }

        // What is left can only match an original from this batch.
        let within = matches(rows.gather(&unmatched)?.view(), rows, &unmatched, threshold)?;
        let settled = originals.len();
        for (&row, hits) in unmatched.iter().zip(within) {
            match hits.iter().find(|hit| originals[settled..].binary_search(&hit.row).is_ok()) {
                Some(original) => duplicates.push(Duplicate { row, original: original.row, score: original.score }),
                None => originals.push(row),
            }
        }
        progress(batch.end)?;
    }
    Ok(duplicates)
}

/// For each query, the `candidates` among `rows` that it matches, in the order given.
fn matches(queries: View<'_>, rows: &dyn Rows, candidates: &[usize], threshold: f32) -> Result<Vec<Vec<Hit>>> {
    let cosine = Cosine::new(queries);
    let floors = Floors::new(queries.len(), threshold);
    let blocks = candidates.par_chunks(cosine.block_rows()).map_init(Default::default, |scratch, candidates| {
        let mut found = Vec::new();
        let mut collect = |query, at: usize, score| found.push((query, Hit { row: candidates[at], score }));
        cosine.scan(rows.gather(candidates)?.view(), &floors, scratch, &mut collect);
        Ok(found)
    });
    let mut hits = vec![Vec::new(); queries.len()];
    for (query, hit) in blocks.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        hits[query].push(hit);
    }
    Ok(hits)
}
