//! Binding by signed permutations, each a keyed bijection of the coordinates.
//!
//! There are no tables, so a new key or position costs the same at any dimension. The bijection is two rounds of
//! multiply, add and xor-shift on 16-bit lanes, repeated until the result is under the dimension.

use fearless_simd::prelude::*;
use fearless_simd::{i16x32, i32x16, u16x32, u32x16};
use rand_chacha::rand_core::Rng;

use super::links::{Link, Links, Round};
use super::sum::{self, Cell, Quantized};
use super::words::{Quad, Words, quad_bits};
use crate::hash::stream;
use crate::space::MAX_DIM;
use crate::terms::{PathId, Paths, Terms};

const LANES: usize = 32;
/// The terms whose entries fill the lanes.
const GROUP: usize = LANES / 4;
/// Terms are placed this many at a time, and then added.
const BLOCK: usize = 256;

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
    at: u16x32<S>,
    /// Negative where the top bit is set.
    signs: u16x32<S>,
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
            let lanes = |twice: &u32| u32x16::splat(at.simd, *twice).bitcast::<u16x32<S>>();
            let product = at * lanes(multiplier) + lanes(addend);
            signs ^= product;
            at = (product & self.mask) ^ ((product >> self.shift) & (self.mask >> self.shift));
        }
        Moving { at, signs }
    }

    /// The coordinates from `first`, with the last repeated past the end.
    #[inline(always)]
    fn coordinates<S: Simd>(self, simd: S, first: usize) -> Moving<S> {
        let at = u16x32::from_fn(simd, |lane| lane as u16) + first as u16;
        Moving { at: at.min((self.dim - 1) as u16), signs: u16x32::splat(simd, 0) }
    }
}

/// Some terms' entries, four to a term, on their way to the sum.
#[repr(C, align(64))]
struct Block {
    /// Before binding: their coordinates, and the hash bits whose lowest is the sign.
    drawn_at: [u16; 4 * BLOCK + 2 * LANES],
    drawn_bits: [u16; 4 * BLOCK + 2 * LANES],
    /// After binding.
    at: [u16; 4 * BLOCK + 2 * LANES],
    signs: [u16; 4 * BLOCK + 2 * LANES],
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
            block: Box::new(Block { drawn_at: [0; _], drawn_bits: [0; _], at: [0; _], signs: [0; _], values: [0; _] }),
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

    /// Binds only the entries that are not zero: [`Words::add`] and the permutation, for eight terms at a time.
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
            let used = i32x16::from_fn(simd, |lane| -i32::from(quad.sizes[lane % 4] > 0));
            let mut runs = terms.runs;
            for (symbols, first) in terms.symbols.chunks(BLOCK).zip((0..).step_by(BLOCK)) {
                block.draw(symbols, number, quad);
                let mut term = 0;
                while let [run, later @ ..] = runs
                    && term < symbols.len()
                {
                    // The lanes past the end of a run are overwritten by the next.
                    let end = run.end as usize - first;
                    let from = term % BLOCK;
                    let bound = match end - term > GROUP {
                        true => block.bind::<S, 2>(simd, from, domain, links, run.path),
                        false => block.bind::<S, 1>(simd, from, domain, links, run.path),
                    };
                    term = end.min(term + bound).min(BLOCK);
                    runs = if term == end { later } else { runs };
                }
                block.add(simd, &quantized.weights[first..], symbols.len(), used, sum);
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
    fn draw(&mut self, symbols: &[u64], number: usize, quad: &Quad) {
        let Self { drawn_at, drawn_bits, .. } = self;
        let hashes = drawn_bits.as_chunks_mut::<4>().0.iter_mut().zip(symbols);
        hashes.for_each(|(hash, &symbol)| *hash = bytemuck::cast(quad_bits(symbol, number)));
        let [starts, sizes] = [quad.starts, quad.sizes].map(|quad| bytemuck::cast::<_, [u16; LANES]>([quad; GROUP]));
        let groups = drawn_at.as_chunks_mut::<LANES>().0.iter_mut().zip(drawn_bits.as_chunks::<LANES>().0);
        for (at, hashes) in groups.take(symbols.len().div_ceil(GROUP)) {
            for lane in 0..LANES {
                at[lane] = starts[lane] + ((u32::from(hashes[lane]) * u32::from(sizes[lane])) >> 16) as u16;
            }
        }
    }

    /// Binds `N` groups of terms to one path, and returns how many terms that is.
    #[inline(always)]
    fn bind<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        from: usize,
        domain: Domain,
        links: &[Link],
        path: PathId,
    ) -> usize {
        let range = |group: usize| 4 * from + group * LANES..4 * from + (group + 1) * LANES;
        let mut lanes = [Moving { at: u16x32::splat(simd, 0), signs: u16x32::splat(simd, 0) }; N];
        for (group, Moving { at, signs }) in lanes.iter_mut().enumerate() {
            *at = u16x32::from_slice(simd, &self.drawn_at[range(group)]);
            *signs = u16x32::from_slice(simd, &self.drawn_bits[range(group)]) << 15;
        }
        for (group, Moving { at, signs }) in domain.apply(links, path, lanes).iter().enumerate() {
            at.store_slice(&mut self.at[range(group)]);
            signs.store_slice(&mut self.signs[range(group)]);
        }
        N * GROUP
    }

    /// Adds the entries of `len` terms. `weights` are zero past the last term, and `used` masks a last, partial quad.
    #[inline(always)]
    fn add<S: Simd, C: Cell>(&mut self, simd: S, weights: &[i32], len: usize, used: i32x16<S>, sum: &mut [C]) {
        let groups = len.div_ceil(GROUP);
        let sum = &mut sum[..MAX_DIM];
        let lanes = self.signs.as_chunks::<LANES>().0.iter().zip(self.values.as_chunks_mut::<LANES>().0);
        for ((signs, values), weights) in lanes.zip(weights.windows(16).step_by(GROUP)).take(groups) {
            // Interleaving the weights with themselves twice gives each of a term's four entries its weight. A sign is
            // all ones or all zeros, and `(x ^ sign) - sign` is then -x or x.
            let weights = i32x16::from_slice(simd, weights);
            let pairs = weights.zip_low(weights);
            let (low, high) = (u16x32::from_slice(simd, signs).bitcast::<i16x32<S>>() >> 15).widen();
            (((pairs.zip_low(pairs) ^ low) - low) & used).store_slice(&mut values[..16]);
            (((pairs.zip_high(pairs) ^ high) - high) & used).store_slice(&mut values[16..]);
        }
        // Four terms at a time. Lanes past the last term hold some coordinate, and the value zero.
        for (at, values) in
            self.at.as_chunks::<16>().0.iter().zip(self.values.as_chunks::<16>().0).take(len.div_ceil(4))
        {
            for lane in 0..16 {
                sum[usize::from(at[lane])] += C::from_i32(values[lane]);
            }
        }
    }
}
