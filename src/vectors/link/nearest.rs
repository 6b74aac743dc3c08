//! Each record's nearest few in another table, or in its own, without comparing all pairs.
//!
//! The index and the shelves propose a few dozen records, and the exact cosine chooses among those.

use rayon::slice::ParallelSliceMut;

use super::index::{Index, Searcher};
use super::math::Mean;
use super::shelves::Shelves;
use super::table::{Cosines, Table};
use super::work::Stage;
use crate::Result;

/// The index proposes this many records for each one that is kept.
const PROPOSED_PER_KEPT: usize = 2;

#[derive(Clone, Copy, Default)]
pub(super) struct Neighbour {
    pub record: u32,
    /// 0 in a place that no record fills.
    pub cosine: f32,
}

/// A pair of records that may be one entity.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub left: u32,
    pub right: u32,
    pub cosine: f32,
}

/// The neighbours of some records, nearest first.
pub(super) struct Nearest {
    neighbours: Vec<Neighbour>,
    width: usize,
}

/// What to search for.
pub(super) struct Search<'a> {
    pub queries: &'a Table,
    /// It may be the table of the queries, and then no record is its own neighbour.
    pub targets: &'a Table,
    pub terms: usize,
    /// The most neighbours of each query.
    pub width: usize,
}

impl Search<'_> {
    /// The neighbours of the first `count` queries, by the index alone.
    pub fn sample(&self, count: usize, stage: Stage<'_>) -> Result<Nearest> {
        self.run(count, stage, |_, _| {})
    }

    /// The neighbours of every query, given the shelves of both tables.
    pub fn all(&self, queries: &Shelves, targets: &Shelves, stage: Stage<'_>) -> Result<Nearest> {
        let beside = targets.beside(queries);
        self.run(self.queries.len(), stage, |query, proposed| {
            let needs_any = proposed.len() < self.width;
            proposed.extend(beside[query].iter().filter(|other| other.is_close || needs_any).map(|other| other.record));
        })
    }

    fn run(
        &self,
        count: usize,
        stage: Stage<'_>,
        propose_more: impl Fn(usize, &mut Vec<u32>) + Sync,
    ) -> Result<Nearest> {
        let Self { queries, targets, terms, width } = *self;
        let mut nearest = Nearest { neighbours: vec![Neighbour::default(); count * width], width };
        if targets.len() == 0 {
            return Ok(nearest);
        }
        let index = Index::new(targets, terms);
        let is_itself = std::ptr::eq(queries, targets);
        let buffers = || (Searcher::new(&index), Cosines::new(terms), Vec::new());
        stage.fill(&mut nearest.neighbours, width, buffers, |(searcher, cosines, proposed), query, kept| {
            let entries = queries.entries(query as u32);
            proposed.clear();
            searcher.search(entries, PROPOSED_PER_KEPT * width, proposed);
            propose_more(query, proposed);
            proposed.sort_unstable();
            proposed.dedup();
            targets.fetch(proposed);
            cosines.load(entries);
            for &record in proposed.iter().filter(|&&record| !is_itself || record as usize != query) {
                keep_if_near(kept, Neighbour { record, cosine: cosines.with(targets.entries(record)) });
            }
        })?;
        Ok(nearest)
    }
}

fn keep_if_near(kept: &mut [Neighbour], new: Neighbour) {
    if let Some(place) = kept.iter().position(|old| new.cosine > old.cosine) {
        kept[place..].rotate_right(1);
        kept[place] = new;
    }
}

impl Nearest {
    /// The pair of each query, on the left, with each of its `most` nearest.
    pub fn candidates(&self, most: usize) -> impl Iterator<Item = Candidate> {
        (0..).zip(self.neighbours.chunks(self.width)).flat_map(move |(left, neighbours)| {
            let filled = neighbours.iter().take(most).filter(|neighbour| neighbour.cosine > 0.0);
            filled.map(move |neighbour| Candidate { left, right: neighbour.record, cosine: neighbour.cosine })
        })
    }

    /// For each query, how alike the records around it are: the mean cosine of its neighbours after the first two,
    /// which may be its match and that one's rival. In a family of similar products, a high cosine means little.
    pub fn crowding(&self) -> Vec<f32> {
        let mean =
            |neighbours: &[Neighbour]| neighbours[2..].iter().map(|other| other.cosine).collect::<Mean>().value();
        self.neighbours.chunks(self.width).map(mean).collect()
    }
}

impl Candidate {
    pub fn flipped(self) -> Self {
        Self { left: self.right, right: self.left, ..self }
    }
}

/// Each pair once, in the order of their left records.
pub(super) fn distinct(candidates: impl Iterator<Item = Candidate>) -> Vec<Candidate> {
    let mut candidates: Vec<Candidate> = candidates.collect();
    candidates.par_sort_unstable_by_key(|pair| u64::from(pair.left) << 32 | u64::from(pair.right));
    candidates.dedup_by_key(|pair| (pair.left, pair.right));
    candidates.shrink_to_fit();
    candidates
}
