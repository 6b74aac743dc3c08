//! Upper bounds on cosines, so that most pairs need no exact score: an integer matrix product for many queries, and
//! plain `f32` for few.
//!
//! A vector scaled to unit length is `u = step·a + e`, with `a` whole numbers and `e` the rounding error. By
//! Cauchy–Schwarz, `u·u' ≤ step·step'·(a·a') + |e| + |e'| + |e||e'|`. As `|e||e'| ≤ (|e|² + |e'|²)/2`, each vector
//! carries a slack of its own, `|e| + |e|²/2`.

use fearless_simd::{f32x16, i32x16, prelude::*};

use super::exact::Vector;

/// Rows in a tile. With two SIMD vectors of queries that makes 12 sums, which fit in 16 registers.
pub const TILE_ROWS: usize = 6;
/// The greatest length of `a` before rounding; it keeps values within `i16` and `a·a'` within `i32`.
const MAX_LENGTH: f32 = 32_000.0;
/// Covers the `f32` rounding in the bound itself, which is a few units of 2⁻²⁴.
const ROUNDING: f32 = 4e-6;
/// 32-bit words in a cache line.
const LINE: usize = 16;

/// The size of the whole numbers. Bytes are twice as fast as shorts, but leave a slack near 0.01 instead of 0.0003.
#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    Byte,
    Short,
}

impl Precision {
    /// The fastest precision: bytes pay only where one instruction multiplies and adds them.
    #[inline(always)]
    pub fn fastest<S: Simd>(_simd: S) -> Self {
        #[cfg(target_arch = "x86_64")]
        if _simd.level().as_avx512().is_some() {
            return Self::Byte;
        }
        Self::Short
    }

    fn per_word(self) -> usize {
        if self == Self::Byte { 4 } else { 2 }
    }
}

/// Queries in a tile.
pub fn tile_queries<S: Simd>() -> usize {
    2 * S::i32s::LEN
}

/// Rounded vectors, packed into 32-bit words and interleaved in panels, in the order in which a tile reads them.
#[derive(Default)]
pub struct Panels {
    words: Vec<i32>,
    /// Where the first panel starts: on a cache line, so that no load straddles two.
    start: usize,
    panel_words: usize,
    steps: Vec<f32>,
    slacks: Vec<f32>,
    /// What cancels the offset of 128 that makes a row's bytes unsigned: -128 times the sum of this vector's bytes.
    corrections: Vec<i32>,
}

impl Panels {
    /// Replaces the contents by `vectors`, `width` to a panel. The last panel is padded with steps of zero.
    #[inline(always)]
    pub fn pack<S: Simd>(&mut self, simd: S, vectors: &[Vector], width: usize, precision: Precision) {
        let dim = vectors.first().map_or(0, |vector| vector.values.len());
        let count = vectors.len().next_multiple_of(width);
        let row_words = dim.div_ceil(precision.per_word());
        self.panel_words = width * row_words;
        self.words.resize(count * row_words + LINE, 0);
        self.start = self.words.as_ptr().align_offset(4 * LINE).min(LINE);
        self.steps = vec![0.0; count];
        self.slacks = vec![0.0; count];
        self.corrections = vec![0; count];
        let mut whole = vec![0; dim.next_multiple_of(LINE)];
        let mut packed = vec![0; whole.len() / precision.per_word()];
        for (index, &vector) in vectors.iter().enumerate() {
            let limit = if precision == Precision::Byte { 127.0 } else { MAX_LENGTH };
            (self.steps[index], self.slacks[index]) = round(simd, vector, limit, &mut whole);
            if precision == Precision::Byte {
                self.corrections[index] = whole.iter().sum::<i32>().wrapping_mul(-128);
                bytemuck::cast_slice_mut(&mut packed).iter_mut().zip(&whole).for_each(|(to, &x)| *to = x as i8);
            } else {
                bytemuck::cast_slice_mut(&mut packed).iter_mut().zip(&whole).for_each(|(to, &x)| *to = x as i16);
            }
            let panel = &mut self.words[self.start + index / width * self.panel_words..][..self.panel_words];
            panel.chunks_exact_mut(width).zip(&packed).for_each(|(to, &word)| to[index % width] = word);
        }
    }

    /// Packs the rows of a block. The byte instruction takes one unsigned side, so their bytes are offset by 128.
    #[inline(always)]
    pub fn pack_rows<S: Simd>(&mut self, simd: S, rows: &[Vector], precision: Precision) {
        self.pack(simd, rows, TILE_ROWS, precision);
        if precision == Precision::Byte {
            self.words.iter_mut().for_each(|word| *word ^= i32::from_ne_bytes([0x80; 4]));
        }
    }

    /// The panel that starts with vector `first`, given the width that they were packed at.
    #[inline(always)]
    pub fn panel(&self, first: usize, width: usize) -> Panel<'_> {
        Panel {
            words: &self.words[self.start + first / width * self.panel_words..][..self.panel_words],
            steps: &self.steps[first..][..width],
            slacks: &self.slacks[first..][..width],
            corrections: &self.corrections[first..][..width],
        }
    }
}

/// The part of some [`Panels`] that one tile reads.
pub struct Panel<'a> {
    words: &'a [i32],
    steps: &'a [f32],
    slacks: &'a [f32],
    corrections: &'a [i32],
}

/// Rounds a vector to whole numbers within `±limit`, and returns its step and its slack.
#[inline(always)]
fn round<S: Simd>(simd: S, vector: Vector, limit: f32, whole: &mut [i32]) -> (f32, f32) {
    let length = vector.square.sqrt() as f32;
    if !(1e-30..1e30).contains(&length) {
        // A vector with no direction scores 0. One too extreme to scale in `f32` is always scored exactly.
        whole.fill(0);
        return (0.0, if vector.square == 0.0 { 0.0 } else { 2.0 });
    }
    let (chunks, tail) = vector.values.as_chunks::<LINE>();
    let padded: [f32; LINE] = std::array::from_fn(|lane| tail.get(lane).copied().unwrap_or(0.0));
    // Floats without their sign order as their bits do, and integer maxima vectorise.
    let largest = f32::from_bits(vector.values.iter().fold(0, |largest, x| x.abs().to_bits().max(largest)));
    let scale = (limit / largest).min(MAX_LENGTH / length);
    let mut errors = f32x16::splat(simd, 0.0);
    for (index, to) in whole.as_chunks_mut::<LINE>().0.iter_mut().enumerate() {
        let scaled = f32x16::from_slice(simd, chunks.get(index).unwrap_or(&padded)) * scale;
        let rounded = scaled.round_ties_even();
        errors = (scaled - rounded).mul_add(scaled - rounded, errors);
        rounded.to_int::<i32x16<S>>().store_slice(to);
    }
    let step = 1.0 / (scale * length);
    // The extra hundredth covers the rounding of a long `f32` sum.
    let error = 1.01 * step * errors.reduce_sum().sqrt();
    (step, error + error * error / 2.0 + ROUNDING)
}

/// Screens one panel of queries against one panel of rows.
///
/// For each row, bit `i` is set if its cosine with query `i` of the panel may reach `floors[i]`.
#[inline(always)]
pub fn tile<S: Simd>(
    simd: S,
    precision: Precision,
    queries: &Panel<'_>,
    rows: &Panel<'_>,
    floors: &[f32],
) -> [u64; TILE_ROWS] {
    let lanes = S::i32s::LEN;
    let sums = match precision {
        Precision::Byte => multiply::<S, true>(simd, queries.words, rows.words),
        Precision::Short => multiply::<S, false>(simd, queries.words, rows.words),
    };
    let mut passed = [0; TILE_ROWS];
    for half in [0, 1] {
        let first = half * lanes;
        let corrections = S::i32s::from_slice(simd, &queries.corrections[first..][..lanes]);
        let steps = S::f32s::from_slice(simd, &queries.steps[first..][..lanes]);
        let slacks = S::f32s::from_slice(simd, &queries.slacks[first..][..lanes]);
        let needed = S::f32s::from_slice(simd, &floors[first..][..lanes]) - slacks;
        for (row, passed) in passed.iter_mut().enumerate() {
            let products: S::f32s = (sums[row][half] + corrections).to_float();
            let bounds = products * steps * rows.steps[row] + rows.slacks[row];
            *passed |= bounds.simd_ge(needed).to_bitmask() << first;
        }
    }
    passed
}

/// The integer dot product of each row of a panel with each query of another.
#[inline(always)]
fn multiply<S: Simd, const BYTES: bool>(simd: S, queries: &[i32], rows: &[i32]) -> [[S::i32s; 2]; TILE_ROWS] {
    let lanes = S::i32s::LEN;
    let mut sums = [[S::i32s::splat(simd, 0); 2]; TILE_ROWS];
    for (queries, rows) in queries.chunks_exact(2 * lanes).zip(rows.as_chunks::<TILE_ROWS>().0) {
        let queries = [S::i32s::from_slice(simd, &queries[..lanes]), S::i32s::from_slice(simd, &queries[lanes..])];
        for (sums, &row) in sums.iter_mut().zip(rows) {
            let row = S::i32s::splat(simd, row);
            sums[0] = add_products::<S, BYTES>(simd, sums[0], row, queries[0]);
            sums[1] = add_products::<S, BYTES>(simd, sums[1], row, queries[1]);
        }
    }
    sums
}

/// Adds to each lane of `sum` the dot product of the four bytes, or two shorts, in that lane of `row` and `query`.
#[inline(always)]
fn add_products<S: Simd, const BYTES: bool>(_simd: S, sum: S::i32s, row: S::i32s, query: S::i32s) -> S::i32s {
    #[cfg(target_arch = "x86_64")]
    if BYTES && let Some(avx512) = _simd.level().as_avx512() {
        use fearless_simd::x86::Avx512;
        fearless_simd::kernel!(
            #[inline(always)]
            fn add_bytes(avx512: Avx512, sum: &[i32], row: &[i32], query: &[i32]) -> i32x16<Avx512> {
                let load = |words| i32x16::from_slice(avx512, words).into();
                std::arch::x86_64::_mm512_dpbusd_epi32(load(sum), load(row), load(query)).simd_into(avx512)
            }
        );
        let sum = add_bytes(avx512, sum.as_slice(), row.as_slice(), query.as_slice());
        return S::i32s::from_slice(_simd, sum.as_slice());
    }
    sum + row.bitcast::<S::i16s>().pairwise_dot_product(query.bitcast::<S::i16s>())
}

/// An upper bound on the cosine of one query and one row, from a single `f32` pass over the row.
///
/// A sum of n products errs by at most n·2⁻²⁴ of the product of the lengths, for the dot product and the square alike.
#[inline(always)]
pub fn bound<S: Simd>(simd: S, query: Vector, row: &[f32]) -> f32 {
    let (queries, query_tail) = query.values.as_chunks::<32>();
    let (rows, row_tail) = row.as_chunks::<32>();
    let mut dots = [f32x16::splat(simd, 0.0); 2];
    let mut squares = dots;
    for (query, row) in queries.iter().zip(rows) {
        for half in 0..2 {
            let row = f32x16::from_slice(simd, &row[16 * half..][..16]);
            dots[half] = row.mul_add(f32x16::from_slice(simd, &query[16 * half..][..16]), dots[half]);
            squares[half] = row.mul_add(row, squares[half]);
        }
    }
    let mut dot = (dots[0] + dots[1]).reduce_sum();
    let mut square = (squares[0] + squares[1]).reduce_sum();
    for (query, row) in query_tail.iter().zip(row_tail) {
        dot += query * row;
        square += row * row;
    }
    let ordinary = |square: f32| (1e-18..1e18).contains(&square);
    if !ordinary(square) || !ordinary(query.square as f32) {
        return f32::INFINITY;
    }
    dot / (square * query.square as f32).sqrt() + row.len() as f32 * f32::EPSILON + ROUNDING
}
