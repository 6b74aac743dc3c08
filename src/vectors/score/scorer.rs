//! What every way of scoring offers.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::vectors::rows::View;

/// Takes the number of a query, the number of a row within its block, and their score.
pub(crate) type Found<'a> = &'a mut dyn FnMut(usize, usize, f32);

/// Queries, prepared for scoring blocks of rows from many threads. A score never depends on the other queries, on the
/// rest of its block, or on the instruction set.
pub(crate) trait Scorer: Sync {
    /// One thread's buffers, reused from block to block.
    type Scratch: Default;

    fn queries(&self) -> usize;

    /// The number of rows that are best scored at a time.
    fn block_rows(&self) -> usize;

    /// Reports each pair of a query and a row whose score reaches the query's floor, in row order for each query.
    fn scan(&self, block: View<'_>, floors: &Floors, scratch: &mut Self::Scratch, found: Found<'_>);
}

/// The lowest score that is still wanted for each query. Threads share them, and a stale value only costs time.
pub(crate) struct Floors(Vec<AtomicU32>);

impl Floors {
    pub fn new(queries: usize, floor: f32) -> Self {
        Self((0..queries).map(|_| AtomicU32::new(floor.to_bits())).collect())
    }

    /// A query past the last, which only pads a SIMD vector, wants nothing.
    #[inline(always)]
    pub fn get(&self, query: usize) -> f32 {
        self.0.get(query).map_or(f32::INFINITY, |bits| f32::from_bits(bits.load(Relaxed)))
    }

    pub fn raise(&self, query: usize, floor: f32) {
        self.0[query].store(floor.to_bits(), Relaxed);
    }
}
