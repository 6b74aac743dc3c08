//! Exact nearest neighbours by cosine, for many queries in one parallel pass over the rows.
//!
//! Results do not depend on the CPU, the number of threads or the other queries.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::rows::{Buffer, Rows, View, Visitor};
use super::score::{Cosine, Floors, Scorer};
use crate::error::require;
use crate::message::message;
use crate::space::{Preset, Settings};
use crate::{Error, Result, Setting};

/// A row and its score. Hits sort best first: by falling score, then by rising row.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    /// The row, counted from 0.
    pub row: usize,
    /// A cosine is exactly 1 for equal vectors, and 0 if either is all zeros or holds a NaN or an infinity.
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

/// Which hits are wanted for each query.
#[derive(Clone, Copy, Debug)]
pub struct SearchOptions<'a> {
    /// The most hits; `usize::MAX` for no limit. Memory follows the hits found, not `k`.
    pub k: usize,
    /// The lowest score.
    pub threshold: Option<f32>,
    /// For each row, whether it may be a hit. The best `k` are taken from those that may.
    pub among: Option<&'a [bool]>,
}

impl Default for SearchOptions<'_> {
    fn default() -> Self {
        Self { k: 10, threshold: None, among: None }
    }
}

/// For each of `queries`, the nearest of `rows`, best first. It runs on the current rayon pool.
///
/// `progress` is called from any thread with the number of rows scanned so far. An error from it stops the search.
///
/// ```
/// use jsonvec::analysis::search::{SearchOptions, search};
/// use ndarray::array;
///
/// let rows = array![[1.0, 0.0], [3.0, 4.0], [0.0, 1.0]];
/// let hits = search(&rows, &array![[0.0, 2.0]], &SearchOptions { k: 2, ..Default::default() }, |_| Ok(()))?;
/// assert_eq!(hits[0].iter().map(|hit| (hit.row, hit.score)).collect::<Vec<_>>(), [(2, 1.0), (1, 0.8)]);
/// # Ok::<(), jsonvec::Error>(())
/// ```
pub fn search(
    rows: &dyn Rows,
    queries: &dyn Rows,
    options: &SearchOptions<'_>,
    progress: impl Fn(usize) -> Result<()> + Sync,
) -> Result<Vec<Vec<Hit>>> {
    let pass = Pass { rows, options, progress: &progress, most_hits: usize::MAX };
    Ok(pass.by_cosine(queries)?.unwrap_or_default())
}

/// One pass over the rows.
pub(crate) struct Pass<'a> {
    pub rows: &'a dyn Rows,
    pub options: &'a SearchOptions<'a>,
    pub progress: &'a (dyn Fn(usize) -> Result<()> + Sync),
    /// A pass that comes to hold more hits than this gives up, so that it can be made again with fewer queries.
    pub most_hits: usize,
}

impl Pass<'_> {
    /// The same as [`Self::by`] the cosine with each of `queries`.
    pub fn by_cosine(&self, queries: &dyn Rows) -> Result<Option<Vec<Vec<Hit>>>> {
        let width = self.rows.width();
        require!(queries.width() == width, "the rows have {width} columns, but the queries have {}", queries.width());
        let mut buffer = Buffer::default();
        let mut converted = Buffer::default();
        let mut queries = queries.read(0..queries.count(), &mut buffer)?;
        if queries.is_sparse() != self.rows.is_sparse() {
            converted.reset(width, self.rows.is_sparse());
            queries.iter().for_each(|query| converted.push(query));
            queries = converted.view();
        }
        self.by(&Cosine::new(queries))
    }

    /// The hits of each query, best first, or `None` if they are too many.
    pub fn by<S: Scorer>(&self, scorer: &S) -> Result<Option<Vec<Vec<Hit>>>> {
        let count = self.rows.count();
        let filtered = self.options.among.map_or(count, <[bool]>::len);
        require!(filtered == count, "there are {count} rows, but the filter is for {filtered}");
        let best = &Best::new(scorer.queries(), self.options)?;
        let scanned = &AtomicUsize::new(0);
        let is_full = || best.held.load(Relaxed) > self.most_hits;
        let visitor = || -> Visitor<'_> {
            let mut scratch = S::Scratch::default();
            let mut chosen = Chosen::default();
            Box::new(move |first_row, block| {
                let (block_rows, numbers) = chosen.take(first_row, block, self.options.among);
                let mut found = |query, row: usize, score| best.offer(query, Hit { row: numbers[row], score });
                scorer.scan(block_rows, &best.floors, &mut scratch, &mut found);
                if is_full() {
                    return Err(Error::Interrupted);
                }
                (self.progress)(scanned.fetch_add(block.len(), Relaxed) + block.len())
            })
        };
        match self.rows.scan(scorer.block_rows(), &visitor) {
            Err(Error::Interrupted) if is_full() => Ok(None),
            result => result.map(|()| Some(best.take_sorted())),
        }
    }
}

/// The rows of a block that may be hits.
#[derive(Default)]
struct Chosen {
    rows: Buffer,
    numbers: Vec<usize>,
}

impl Chosen {
    /// Those rows, and the number of each. The others are never scored, so a narrow filter makes a search quicker.
    fn take<'a>(&'a mut self, first_row: usize, block: View<'a>, among: Option<&[bool]>) -> (View<'a>, &'a [usize]) {
        self.numbers.clear();
        self.numbers.extend((first_row..first_row + block.len()).filter(|&row| among.is_none_or(|among| among[row])));
        if self.numbers.len() == block.len() {
            return (block, &self.numbers);
        }
        self.rows.reset(block.width(), block.is_sparse());
        self.numbers.iter().for_each(|&row| self.rows.push(block.row(row - first_row)));
        (self.rows.view(), &self.numbers)
    }
}

/// The best hits so far. The threads share them, so that each prunes with the best floor that any has found.
struct Best {
    k: usize,
    /// For each query, with the worst hit on top.
    heaps: Vec<Mutex<BinaryHeap<Hit>>>,
    floors: Floors,
    /// The number of hits in all heaps.
    held: AtomicUsize,
}

impl Best {
    fn new(queries: usize, options: &SearchOptions<'_>) -> Result<Self> {
        let floors = Floors::new(queries, checked_threshold(options.threshold.unwrap_or(-1.0))?);
        Ok(Self { k: options.k, heaps: (0..queries).map(|_| Mutex::default()).collect(), floors, held: 0.into() })
    }

    fn offer(&self, query: usize, hit: Hit) {
        let mut heap = self.heaps[query].lock().unwrap_or_else(PoisonError::into_inner);
        if heap.len() < self.k {
            heap.push(hit);
            self.held.fetch_add(1, Relaxed);
        } else if let Some(mut worst) = heap.peek_mut().filter(|worst| hit < **worst) {
            *worst = hit;
        } else {
            return;
        }
        if let Some(worst) = heap.peek().filter(|_| heap.len() == self.k) {
            self.floors.raise(query, worst.score);
        }
    }

    fn take_sorted(&self) -> Vec<Vec<Hit>> {
        let take = |heap: &Mutex<BinaryHeap<Hit>>| {
            let mut hits = std::mem::take(&mut *heap.lock().unwrap_or_else(PoisonError::into_inner)).into_vec();
            hits.sort_unstable();
            hits
        };
        self.heaps.par_iter().map(take).collect()
    }
}

/// Refuses NaN, which no score would reach.
pub(super) fn checked_threshold(threshold: f32) -> Result<f32> {
    require!(!threshold.is_nan(), message![Setting::Threshold, " is not a number"]);
    Ok(threshold)
}

/// Refuses the rows of a table, whose columns are in different units.
pub(crate) fn refuse_table(settings: &Settings) -> Result<()> {
    require!(
        !settings.is_table(),
        message![
            "rows of ",
            Setting::Preset.with(Preset::Table),
            " are features for a model, and have no meaningful cosine; encode with ",
            Setting::Preset.with(Preset::Default),
            " or ",
            Setting::Preset.with(Preset::Sparse),
        ]
    );
    Ok(())
}
