//! Finds the pairs of a query and a row whose cosine reaches that query's floor.
//!
//! [`screen`] rules out most pairs with cheap arithmetic and a safe bound, and [`exact`] scores the rest. So the
//! instruction set, the precision and the order of the blocks decide only the speed, never a result.

mod exact;
mod screen;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use fearless_simd::{Level, Simd, dispatch};

use exact::Vector;
use screen::{Panels, Precision, TILE_ROWS};

/// Up to this many queries, screening pair by pair costs less than rounding the rows.
const FEW_QUERIES: usize = 8;
/// Bytes lose to shorts once they pass more than one pair in this many for nothing, as when rows are very alike.
const PAIRS_PER_MISS: usize = 32;
/// Blocks screened with shorts before bytes get another try.
const SHORT_BLOCKS: usize = 16;

/// One thread's buffers, reused from block to block.
#[derive(Default)]
pub struct Scratch {
    rows: Panels,
    short_blocks_left: usize,
}

/// Queries, prepared for scanning blocks of rows from many threads.
pub struct Kernel<'a> {
    level: Level,
    dim: usize,
    queries: Vec<Vector<'a>>,
    /// The queries at each precision, packed on first use.
    panels: [OnceLock<Panels>; 2],
    /// The bits of the lowest score still wanted for each query. A stale value only costs time.
    floors: Vec<AtomicU32>,
}

impl<'a> Kernel<'a> {
    /// `queries` holds vectors of `dim` values, one after another; `dim` is not zero.
    pub fn new(level: Level, queries: &'a [f32], dim: usize, floor: f32) -> Self {
        let queries = dispatch!(level, simd => measure(simd, queries, dim));
        let floors = queries.iter().map(|_| AtomicU32::new(floor.to_bits())).collect();
        Self { level, dim, queries, panels: Default::default(), floors }
    }

    /// The number of rows in a block: whole tiles, few enough to stay in the second-level cache.
    pub fn block_rows(&self) -> usize {
        (96 * 1024 / self.dim).clamp(2 * TILE_ROWS, 384).next_multiple_of(TILE_ROWS)
    }

    /// Whether a query has a direction, and so can score other than 0.
    pub fn has_direction(&self, query: usize) -> bool {
        self.queries[query].square > 0.0
    }

    /// Stops reporting scores below `floor` for a query.
    pub fn raise_floor(&self, query: usize, floor: f32) {
        self.floors[query].store(floor.to_bits(), Relaxed);
    }

    /// Calls `found(query, row, score)` for each row of `block` that reaches a query's floor, in row order per query.
    pub fn scan(&self, block: &[f32], scratch: &mut Scratch, found: &mut dyn FnMut(usize, usize, f32)) {
        if self.queries.len() <= FEW_QUERIES {
            dispatch!(self.level, simd => self.scan_singly(simd, block, found));
        } else {
            dispatch!(self.level, simd => self.scan_in_tiles(simd, block, scratch, found));
        }
    }

    #[inline(always)]
    fn floor(&self, query: usize) -> f32 {
        self.floors.get(query).map_or(f32::INFINITY, |bits| f32::from_bits(bits.load(Relaxed)))
    }

    #[inline(always)]
    fn score<S: Simd>(&self, simd: S, query: usize, row: Vector) -> Option<f32> {
        let score = self.queries.get(query)?.cosine(simd, row);
        (score >= self.floor(query)).then_some(score)
    }

    #[inline(always)]
    fn scan_singly<S: Simd>(&self, simd: S, block: &[f32], found: &mut dyn FnMut(usize, usize, f32)) {
        for (row, values) in block.chunks_exact(self.dim).enumerate() {
            for (query, &vector) in self.queries.iter().enumerate() {
                if screen::bound(simd, vector, values) >= self.floor(query)
                    && let Some(score) = self.score(simd, query, Vector::new(simd, values))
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
        scratch: &mut Scratch,
        found: &mut dyn FnMut(usize, usize, f32),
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

        let (mut floors, mut misses) = (vec![0.0; width], 0);
        for query_panel in 0..self.queries.len().div_ceil(width) {
            let first_query = query_panel * width;
            floors.iter_mut().enumerate().for_each(|(lane, floor)| *floor = self.floor(first_query + lane));
            for (row_panel, vectors) in rows.chunks(TILE_ROWS).enumerate() {
                let passed = screen::tile(simd, precision, (queries, query_panel), (&scratch.rows, row_panel), &floors);
                for (offset, (&vector, mut lanes)) in vectors.iter().zip(passed).enumerate() {
                    while lanes != 0 {
                        let query = first_query + lanes.trailing_zeros() as usize;
                        lanes &= lanes - 1;
                        match self.score(simd, query, vector) {
                            Some(score) => found(query, row_panel * TILE_ROWS + offset, score),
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

#[inline(always)]
fn measure<S: Simd>(simd: S, values: &[f32], dim: usize) -> Vec<Vector<'_>> {
    // A plain loop is inlined, and so compiled for the caller's instruction set; `collect` need not be.
    let mut vectors = Vec::with_capacity(values.len() / dim);
    for values in values.chunks_exact(dim) {
        vectors.push(Vector::new(simd, values));
    }
    vectors
}
