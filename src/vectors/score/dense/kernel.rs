//! Takes a block of dense rows through the screen that suits the number of queries, and scores what passes.

use std::sync::OnceLock;

use fearless_simd::{Level, Simd, dispatch};

use super::exact::Vector;
use super::screen::{self, Panels, Precision, TILE_ROWS};
use crate::vectors::rows::View;
use crate::vectors::score::scorer::{Floors, Found, Scorer};

/// Up to this many queries, screening pair by pair costs less than rounding the rows.
const FEW_QUERIES: usize = 8;
/// Bytes lose to shorts once they pass more than one pair in this many for nothing, as when rows are very alike.
const PAIRS_PER_MISS: usize = 32;
/// Blocks screened with shorts before bytes get another try.
const SHORT_BLOCKS: usize = 16;

#[derive(Default)]
pub(crate) struct DenseScratch {
    rows: Panels,
    short_blocks_left: usize,
}

pub(crate) struct DenseCosine<'a> {
    level: Level,
    dim: usize,
    queries: Vec<Vector<'a>>,
    /// The queries at each precision, packed on first use.
    panels: [OnceLock<Panels>; 2],
}

impl<'a> DenseCosine<'a> {
    /// `queries` holds vectors of `dim` values, one after another; `dim` is not zero.
    pub fn new(level: Level, queries: &'a [f32], dim: usize) -> Self {
        let queries = dispatch!(level, simd => measure(simd, queries, dim));
        Self { level, dim, queries, panels: Default::default() }
    }

    /// The exact score, if it reaches the query's floor.
    #[inline(always)]
    fn score<S: Simd>(&self, simd: S, query: usize, row: Vector, floors: &Floors) -> Option<f32> {
        let score = self.queries.get(query)?.cosine(simd, row);
        (score >= floors.get(query)).then_some(score)
    }

    #[inline(always)]
    fn scan_singly<S: Simd>(&self, simd: S, block: &[f32], floors: &Floors, found: Found<'_>) {
        for (row, values) in block.chunks_exact(self.dim).enumerate() {
            for (query, &vector) in self.queries.iter().enumerate() {
                if screen::bound(simd, vector, values) >= floors.get(query)
                    && let Some(score) = self.score(simd, query, Vector::new(simd, values), floors)
                {
                    found(query, row, score);
                }
            }
        }
    }

    #[inline(always)]
    fn scan_in_tiles<S: Simd>(
        &self,
        simd: S,
        block: &[f32],
        floors: &Floors,
        scratch: &mut DenseScratch,
        found: Found<'_>,
    ) {
        let precision = if scratch.short_blocks_left > 0 { Precision::Short } else { Precision::fastest(simd) };
        let width = screen::tile_queries::<S>();
        let queries = self.panels[precision as usize].get_or_init(|| {
            let mut panels = Panels::default();
            dispatch!(self.level, simd => panels.pack(simd, &self.queries, width, precision));
            panels
        });
        let rows = measure(simd, block, self.dim);
        scratch.rows.pack_rows(simd, &rows, precision);

        let mut panel_floors = vec![0.0; width];
        let mut misses = 0;
        for first_query in (0..self.queries.len()).step_by(width) {
            panel_floors.iter_mut().enumerate().for_each(|(lane, floor)| *floor = floors.get(first_query + lane));
            let query_panel = queries.panel(first_query, width);
            for (first_row, vectors) in (0..).step_by(TILE_ROWS).zip(rows.chunks(TILE_ROWS)) {
                let row_panel = scratch.rows.panel(first_row, TILE_ROWS);
                let passed = screen::tile(simd, precision, &query_panel, &row_panel, &panel_floors);
                for (offset, (&vector, mut lanes)) in vectors.iter().zip(passed).enumerate() {
                    while lanes != 0 {
                        let query = first_query + lanes.trailing_zeros() as usize;
                        lanes &= lanes - 1;
                        match self.score(simd, query, vector, floors) {
                            Some(score) => found(query, first_row + offset, score),
                            None => misses += 1,
                        }
                    }
                }
            }
        }
        let crowded = precision == Precision::Byte && misses > rows.len() * self.queries.len() / PAIRS_PER_MISS;
        scratch.short_blocks_left = if crowded { SHORT_BLOCKS } else { scratch.short_blocks_left.saturating_sub(1) };
    }
}

impl Scorer for DenseCosine<'_> {
    type Scratch = DenseScratch;

    fn queries(&self) -> usize {
        self.queries.len()
    }

    /// Whole tiles, few enough to stay in the second-level cache.
    fn block_rows(&self) -> usize {
        (96 * 1024 / self.dim).clamp(2 * TILE_ROWS, 384).next_multiple_of(TILE_ROWS)
    }

    fn scan(&self, block: View<'_>, floors: &Floors, scratch: &mut DenseScratch, found: Found<'_>) {
        let block = block.as_dense().unwrap_or_default();
        if self.queries.len() <= FEW_QUERIES {
            dispatch!(self.level, simd => self.scan_singly(simd, block, floors, found));
        } else {
            dispatch!(self.level, simd => self.scan_in_tiles(simd, block, floors, scratch, found));
        }
    }
}

#[inline(always)]
fn measure<S: Simd>(simd: S, values: &[f32], dim: usize) -> Vec<Vector<'_>> {
    // A plain loop is inlined, and so compiled for the caller's instruction set; `collect` need not be.
    let mut vectors = Vec::with_capacity(values.len() / dim);
    for values in values.chunks_exact(dim) {
        vectors.push(Vector::new(simd, values));
    }
    vectors
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The portable level, then every other that this CPU has.
    fn levels() -> Vec<Level> {
        let best = Level::new();
        #[cfg(target_arch = "x86_64")]
        let between = [best.as_sse4_2().map(Level::Sse4_2), best.as_avx2().map(Level::Avx2)];
        #[cfg(not(target_arch = "x86_64"))]
        let between = [None];
        [Level::baseline()].into_iter().chain(between.into_iter().flatten()).chain([best]).collect()
    }

    fn plain_cosine(a: &[f32], b: &[f32]) -> f32 {
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum::<f64>();
        (dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()) as f32
    }

    /// Each floor is the score of one of the pairs, so a screen that is too eager by any margin loses that pair.
    #[test]
    fn every_instruction_set_finds_the_pairs_that_reach_the_floor() {
        for (dim, queries, spread) in [(17, 1, 9.0), (17, 65, 9.0), (100, 33, 0.1), (1000, 9, 2.0), (1000, 8, 0.1)] {
            let value = |at: usize| ((at % dim) as f32).sin() + spread * ((at * at % 1009) as f32).cos();
            let values: Vec<f32> = (0..(queries + 97) * dim).map(value).collect();
            let (queries, rows) = values.split_at(queries * dim);
            let floors = Floors::new(queries.len() / dim, 0.0);
            let mut expected = Vec::new();
            for (query, vector) in queries.chunks(dim).enumerate() {
                let scores: Vec<f32> = rows.chunks(dim).map(|row| plain_cosine(vector, row)).collect();
                floors.raise(query, scores[query]);
                let reached = scores.iter().enumerate().filter(|&(_, &score)| score >= scores[query]);
                expected.extend(reached.map(|(row, &score)| (query, row, score)));
            }
            for level in levels() {
                let mut found = Vec::new();
                let block = View::dense(dim, rows).unwrap();
                let mut collect = |query, row, score| found.push((query, row, score));
                DenseCosine::new(level, queries, dim).scan(block, &floors, &mut DenseScratch::default(), &mut collect);
                found.sort_by_key(|&(query, row, _)| (query, row));
                assert_eq!(found, expected, "{level:?}, {dim}");
            }
        }
    }
}
