//! Binding by signed permutations, each a keyed bijection of the coordinates.
//!
//! There are no tables, so a new key or position costs the same at any dimension. The bijection is two rounds of
//! multiply, add and xor-shift on 16-bit lanes, repeated until the result is under the dimension.

use fearless_simd::prelude::*;
use fearless_simd::{i16x16, i32x4, i32x8, u8x32, u16x16, u32x8};
use rand_chacha::rand_core::Rng;

use super::links::{Link, Links, Round};
use super::sum::{self, Cell, Quantized};
use super::words::{Quad, Words, quad_bits};
use crate::hash::stream;
use crate::space::MAX_DIM;
use crate::terms::{PathId, Paths, Terms};

const LANES: usize = 16;
/// The terms whose entries fill the lanes.
const GROUP: usize = LANES / 4;
/// Terms are placed this many at a time, and then added.
const BLOCK: usize = 256;
/// A run of more than one group is bound this many groups at a time, which is enough for a number or a time.
const GROUPS_AT_ONCE: usize = 3;
/// The entries of a block, and room for the lanes that run past its end.
const BLOCK_ENTRIES: usize = 4 * BLOCK + (GROUPS_AT_ONCE + 1) * LANES;

/// Each 16-bit number is held twice, as 32 bits fill a vector in one load.
fn draw_rounds(step_hash: u64) -> [Round; 2] {
    let mut stream = stream(step_hash);
    let twice = |half: u32| half * 0x1_0001;
    let round = |word: u32| Round { multiplier: twice(word & 0xffff | 1), addend: twice(word >> 16) };
    [(); 2].map(|()| round(stream.next_u32()))
}

/// Coordinates on their way through the steps of a path.
#[derive(Clone, Copy)]
struct Moving<S: Simd> {
    at: u16x16<S>,
    /// Negative where the top bit is set.
    signs: u16x16<S>,
}

/// The coordinates that a bijection works on.
#[derive(Clone, Copy)]
struct Domain {
    dim: usize,
    mask: u16,
    shift: u32,
}

impl Domain {
    /// Moves coordinates through each step of `path`, innermost first.
    #[inline(always)]
    fn apply<S: Simd, const N: usize>(
        self,
        links: &[Link],
        mut path: PathId,
        mut lanes: [Moving<S>; N],
    ) -> [Moving<S>; N] {
        while path != Paths::ROOT {
            let link = &links[path as usize];
            for moving in &mut lanes {
                *moving = self.step(link, *moving);
            }
            path = link.parent;
        }
        lanes
    }

    #[inline(always)]
    fn step<S: Simd>(self, link: &Link, moving: Moving<S>) -> Moving<S> {
        let mut moving = self.rounds(link, moving);
        // The rounds permute the numbers up to the mask. Repeating them for whatever lands past the dimension permutes
        // the numbers under it.
        if self.dim <= usize::from(self.mask) {
            while moving.at.simd_ge(self.dim as u16).any_true() {
                let outside = moving.at.simd_ge(self.dim as u16);
                let again = self.rounds(link, moving);
                moving.at = outside.select(again.at, moving.at);
                moving.signs = outside.select(again.signs, moving.signs);
            }
        }
        moving
    }

    #[inline(always)]
    fn rounds<S: Simd>(self, link: &Link, Moving { mut at, mut signs }: Moving<S>) -> Moving<S> {
        for Round { multiplier, addend } in &link.rounds {
            let lanes = |twice: &u32| u32x8::splat(at.simd, *twice).bitcast::<u16x16<S>>();
            let product = at * lanes(multiplier) + lanes(addend);
            signs ^= product;
            at = product & self.mask;
            at ^= at >> self.shift;
        }
        Moving { at, signs }
    }

    /// The coordinates from `first`, with the last repeated past the end.
    #[inline(always)]
    fn coordinates<S: Simd>(self, simd: S, first: usize) -> Moving<S> {
        let at = u16x16::from_fn(simd, |lane| lane as u16) + first as u16;
        Moving { at: at.min((self.dim - 1) as u16), signs: u16x16::splat(simd, 0) }
    }
}

/// Some terms' entries, four to a term, on their way to the sum.
#[repr(C, align(64))]
struct Block {
    /// Before binding: their coordinates, and their signs in the top bit.
    drawn_at: [u16; BLOCK_ENTRIES],
    drawn_signs: [u16; BLOCK_ENTRIES],
    /// After binding.
    at: [u16; BLOCK_ENTRIES],
    signs: [u16; BLOCK_ENTRIES],
    values: [i32; 4 * BLOCK],
}

pub(super) struct Permutation {
    domain: Domain,
    links: Links,
    block: Box<Block>,
    /// As long as any 16-bit coordinate, so that adding needs no bounds check.
    narrow: Vec<i32>,
    wide: Vec<i64>,
    /// The sum of one run, before binding.
    unbound: Vec<i64>,
}

impl Permutation {
    pub fn new(words: &Words) -> Self {
        let dim = words.dim;
        let bits = dim.next_power_of_two().ilog2();
        let mask = (dim.next_power_of_two() - 1) as u16;
        Self {
            domain: Domain { dim, mask, shift: bits.div_ceil(2) },
            links: Links::default(),
            block: Box::new(Block { drawn_at: [0; _], drawn_signs: [0; _], at: [0; _], signs: [0; _], values: [0; _] }),
            narrow: vec![0; MAX_DIM + 16],
            wide: Vec::new(),
            unbound: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn row<S: Simd>(
        &mut self,
        simd: S,
        words: &Words,
        terms: Terms<'_>,
        quantized: &Quantized,
        normalize: bool,
        row: &mut [f32],
    ) {
        self.links.update(terms.paths, draw_rounds);
        let sparse = !words.quads.is_empty() && words.dictionary.is_none();
        if sparse && quantized.narrow {
            let mut buffer = std::mem::take(&mut self.narrow);
            let aligned = buffer.as_ptr().align_offset(64).min(16);
            let sum = &mut buffer[aligned..][..MAX_DIM];
            self.add_sparse(simd, words, terms, quantized, sum);
            quantized.add_own(terms.own, words.dim, &mut sum[..]);
            sum::drain(&mut sum[..row.len()], quantized, normalize, row);
            self.narrow = buffer;
        } else {
            let mut sum = std::mem::take(&mut self.wide);
            sum.resize(MAX_DIM, 0);
            match sparse {
                true => self.add_sparse(simd, words, terms, quantized, &mut sum[..MAX_DIM]),
                false => self.add_dense(simd, words, terms, quantized, &mut sum[..MAX_DIM]),
            }
            quantized.add_own(terms.own, words.dim, &mut sum[..]);
            sum::drain(&mut sum[..row.len()], quantized, normalize, row);
            self.wide = sum;
        }
    }

    /// Where the last step of `path` takes each coordinate, and with what sign.
    #[inline(always)]
    pub fn moves<S: Simd>(&mut self, simd: S, paths: &Paths, path: PathId) -> Vec<(usize, f32)> {
        self.links.update(paths, draw_rounds);
        let domain = self.domain;
        let mut moves = Vec::new();
        for first in (0..domain.dim).step_by(LANES) {
            let Moving { at, signs } = domain.step(&self.links.by_path[path as usize], domain.coordinates(simd, first));
            let signs = signs.as_slice().iter().map(|&sign| if sign >> 15 == 1 { -1.0 } else { 1.0 });
            moves.extend(at.as_slice().iter().map(|&at| usize::from(at)).zip(signs));
        }
        moves.truncate(domain.dim);
        moves
    }

    /// Binds only the entries that are not zero: [`Words::add`] and the permutation, for four terms at a time.
    #[inline(always)]
    fn add_sparse<S: Simd, C: Cell>(
        &mut self,
        simd: S,
        words: &Words,
        terms: Terms<'_>,
        quantized: &Quantized,
        sum: &mut [C],
    ) {
        let domain = self.domain;
        let links = &self.links.by_path[..];
        let block = &mut *self.block;
        for (number, quad) in words.quads.iter().enumerate() {
            let mut runs = terms.runs;
            for (symbols, first) in terms.symbols.chunks(BLOCK).zip((0..).step_by(BLOCK)) {
                block.draw(simd, symbols, number, quad);
                let mut from = 0;
                while let [run, later @ ..] = runs {
                    // The lanes past the end of a run are overwritten by the next.
                    let run_end = run.end as usize - first;
                    let end = run_end.min(BLOCK);
                    while from + GROUP < end {
                        block.bind::<S, GROUPS_AT_ONCE>(simd, from, domain, links, run.path);
                        from += GROUPS_AT_ONCE * GROUP;
                    }
                    if from < end {
                        block.bind::<S, 1>(simd, from, domain, links, run.path);
                    }
                    if run_end > BLOCK {
                        break;
                    }
                    from = end;
                    runs = later;
                }
                block.add(simd, &quantized.weights[first..], symbols.len(), quad, sum);
            }
        }
    }

    /// Sums each run's word vectors, and then moves every coordinate.
    #[inline(always)]
    fn add_dense<S: Simd>(&mut self, simd: S, words: &Words, terms: Terms<'_>, quantized: &Quantized, sum: &mut [i64]) {
        self.unbound.resize(words.dim, 0);
        for run in terms.runs {
            for term in run.range() {
                words.add(terms.symbols[term], quantized.weights[term], &mut self.unbound);
            }
            for (number, cells) in self.unbound.chunks_mut(LANES).enumerate() {
                if cells.iter().fold(0, |any, cell| any | cell) != 0 {
                    let [Moving { at, signs }] = self.domain.apply(
                        &self.links.by_path,
                        run.path,
                        [self.domain.coordinates(simd, number * LANES)],
                    );
                    for ((cell, &at), &sign) in cells.iter_mut().zip(at.as_slice()).zip(signs.as_slice()) {
                        let flip = i64::from(sign as i16 >> 15);
                        sum[usize::from(at)] += (std::mem::take(cell) ^ flip) - flip;
                    }
                }
            }
        }
    }
}

impl Block {
    /// Draws one quad of each symbol's entries.
    #[inline(always)]
    fn draw<S: Simd>(&mut self, simd: S, symbols: &[u64], number: usize, quad: &Quad) {
        let hashes = self.drawn_signs.as_chunks_mut::<4>().0.iter_mut().zip(symbols);
        hashes.for_each(|(hash, &symbol)| *hash = bytemuck::cast(quad_bits(symbol, number)));
        let for_each_term = |quad: [u16; 4]| u16x16::from_slice(simd, [quad; GROUP].as_flattened());
        let starts = for_each_term(quad.starts);
        let sizes = for_each_term(quad.sizes);
        let groups =
            self.drawn_at.as_chunks_mut::<LANES>().0.iter_mut().zip(self.drawn_signs.as_chunks_mut::<LANES>().0);
        let groups = groups.take(symbols.len().div_ceil(GROUP));
        // Where the blocks are all of one size that is a power of two, as by default, scaling is a shift.
        let size = quad.sizes[0];
        let is_shift = size > 1 && size.is_power_of_two() && quad.sizes == [size; 4];
        for (at, signs) in groups {
            let bits = u16x16::from_slice(simd, signs);
            let offsets = if is_shift {
                bits >> (16 - size.trailing_zeros())
            } else {
                let (low, high) = bits.widening_mul(sizes);
                low.bitcast::<u16x16<S>>().unzip_high(high.bitcast::<u16x16<S>>())
            };
            (starts + offsets).store_slice(at);
            (bits << 15).store_slice(signs);
        }
    }

    /// Binds `N` groups of terms to one path.
    #[inline(always)]
    fn bind<S: Simd, const N: usize>(&mut self, simd: S, from: usize, domain: Domain, links: &[Link], path: PathId) {
        let first = 4 * (from % BLOCK);
        let range = |group: usize| first + group * LANES..first + (group + 1) * LANES;
        let mut lanes = [Moving { at: u16x16::splat(simd, 0), signs: u16x16::splat(simd, 0) }; N];
        for (group, Moving { at, signs }) in lanes.iter_mut().enumerate() {
            *at = u16x16::from_slice(simd, &self.drawn_at[range(group)]);
            *signs = u16x16::from_slice(simd, &self.drawn_signs[range(group)]);
        }
        for (group, Moving { at, signs }) in domain.apply(links, path, lanes).iter().enumerate() {
            at.store_slice(&mut self.at[range(group)]);
            signs.store_slice(&mut self.signs[range(group)]);
        }
    }

    /// Adds the entries of `len` terms. `weights` are zero past the last term.
    #[inline(always)]
    fn add<S: Simd, C: Cell>(&mut self, simd: S, weights: &[i32], len: usize, quad: &Quad, sum: &mut [C]) {
        let sum = &mut sum[..MAX_DIM];
        let groups = len.div_ceil(GROUP);
        let values = &mut self.values.as_chunks_mut::<LANES>().0[..groups];
        let signs = self.signs.as_chunks::<LANES>().0;
        for ((values, signs), weights) in values.iter_mut().zip(signs).zip(weights.as_chunks::<GROUP>().0) {
            // Each half of the group picks the bytes of two weights, four times over.
            let weights = i32x8::block_splat(i32x4::from_slice(simd, weights));
            let pick = |first: usize| u8x32::from_fn(simd, |byte| (4 * (first + byte / 16) + byte % 4) as u8);
            let (low, high) = u16x16::from_slice(simd, signs).bitcast::<i16x16<S>>().widen();
            for (half, signs) in [low >> 31, high >> 31].into_iter().enumerate() {
                // A sign is all ones or all zeros, and `(x ^ sign) - sign` is then -x or x.
                let weights = weights.swizzle_dyn_within_blocks(pick(2 * half));
                ((weights ^ signs) - signs).store_slice(&mut values[8 * half..][..8]);
            }
        }
        // The last quad may have fewer than four entries.
        for unused in (0..4).filter(|&lane| quad.sizes[lane] == 0) {
            values.as_flattened_mut()[unused..].iter_mut().step_by(4).for_each(|value| *value = 0);
        }
        // Lanes past the last term hold some coordinate, and the value zero.
        for (at, values) in self.at.as_chunks::<LANES>().0.iter().zip(values) {
            for lane in 0..LANES {
                sum[usize::from(at[lane])] += C::from_i32(values[lane]);
            }
        }
    }
}
