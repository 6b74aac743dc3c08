//! Binding by signed permutations, each a keyed bijection of the coordinates.
//!
//! There are no tables, so a new key or position costs the same at any dimension. The bijection is two rounds of
//! multiply, add and xor-shift on 16-bit lanes, repeated until the result is under the dimension.

use fearless_simd::prelude::*;
use fearless_simd::{i16x32, i32x16, u16x32, u32x16};
use rand_chacha::rand_core::Rng;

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

/// The last step of a path.
#[derive(Clone, Copy)]
struct Link {
    /// An odd multiplier and an addend for each round. Each is held twice, as 32 bits fill a vector in one load.
    rounds: [[u32; 2]; 2],
    parent: PathId,
}

/// Coordinates, and their signs in the top bit of each lane.
type Moving<S> = (u16x32<S>, u16x32<S>);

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
        let (mut at, mut signs) = self.rounds(link, moving);
        if self.dim <= usize::from(self.mask) {
            while at.simd_ge(self.dim as u16).any_true() {
                let (outside, again) = (at.simd_ge(self.dim as u16), self.rounds(link, (at, signs)));
                (at, signs) = (outside.select(again.0, at), outside.select(again.1, signs));
            }
        }
        (at, signs)
    }

    #[inline(always)]
    fn rounds<S: Simd>(self, link: &Link, (mut at, mut signs): Moving<S>) -> Moving<S> {
        for [multiplier, addend] in &link.rounds {
            let lanes = |twice: &u32| u32x16::splat(at.simd, *twice).bitcast::<u16x32<S>>();
            let product = at * lanes(multiplier) + lanes(addend);
            signs ^= product;
            at = (product & self.mask) ^ ((product >> self.shift) & (self.mask >> self.shift));
        }
        (at, signs)
    }

    /// The coordinates from `first`, with the last repeated past the end.
    #[inline(always)]
    fn coordinates<S: Simd>(self, simd: S, first: usize) -> Moving<S> {
        ((u16x32::from_fn(simd, |lane| lane as u16) + first as u16).min((self.dim - 1) as u16), u16x32::splat(simd, 0))
    }
}

/// Some terms' entries, four to a term, on their way to the sum.
#[repr(C, align(64))]
struct Block {
    /// Their coordinates and signs, before binding and after it.
    unbound: [[u16; 4 * BLOCK + 2 * LANES]; 2],
    at: [u16; 4 * BLOCK + 2 * LANES],
    signs: [u16; 4 * BLOCK + 2 * LANES],
    values: [i32; 4 * BLOCK],
}

pub(super) struct Permutation {
    domain: Domain,
    /// By path, for this generation of paths.
    links: Vec<Link>,
    generation: u64,
    block: Box<Block>,
    /// As long as any 16-bit coordinate, so that adding needs no bounds check.
    narrow: Vec<i32>,
    wide: Vec<i64>,
    /// The sum of one run, before binding.
    unbound: Vec<i64>,
}

impl Permutation {
    pub fn new(words: &Words) -> Self {
        let (dim, bits) = (words.dim, words.dim.next_power_of_two().ilog2());
        let mask = (dim.next_power_of_two() - 1) as u16;
        Self {
            domain: Domain { dim, mask, shift: bits.div_ceil(2) },
            links: Vec::new(),
            generation: 0,
            block: Box::new(Block { unbound: [[0; _]; 2], at: [0; _], signs: [0; _], values: [0; _] }),
            narrow: vec![0; MAX_DIM + 16],
            wide: Vec::new(),
            unbound: Vec::new(),
        }
    }

    #[inline(never)]
    fn update(&mut self, paths: &Paths) {
        if std::mem::replace(&mut self.generation, paths.generation) != paths.generation {
            self.links.clear();
        }
        self.links.extend(paths.nodes()[self.links.len()..].iter().map(|node| {
            let mut stream = stream(node.step_hash);
            let halves = |word: u32| [word & 0xffff | 1, word >> 16].map(|half| half * 0x1_0001);
            Link { rounds: [(); 2].map(|()| halves(stream.next_u32())), parent: node.parent }
        }));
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
        if self.links.len() != terms.paths.nodes().len() || self.generation != terms.paths.generation {
            self.update(terms.paths);
        }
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
        self.update(paths);
        let (domain, mut moves) = (self.domain, Vec::new());
        for first in (0..domain.dim).step_by(LANES) {
            let (at, signs) = domain.step(&self.links[path as usize], domain.coordinates(simd, first));
            let signs = signs.as_slice().iter().map(|&sign| if sign >> 15 == 1 { -1.0 } else { 1.0 });
            moves.extend(at.as_slice().iter().map(|&at| usize::from(at)).zip(signs));
        }
        moves.truncate(domain.dim);
        moves
    }

    /// Binds only the entries that are not zero: [`Words::add`] and the permutation, for eight terms at a time.
    #[inline(always)]
    fn add_sparse<S: Simd, C: Cell>(&mut self, simd: S, words: &Words, terms: Terms<'_>, q: &Quantized, sum: &mut [C]) {
        let (domain, links, block) = (self.domain, &self.links[..], &mut *self.block);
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
                    let (end, from) = (run.end as usize - first, term % BLOCK);
                    let bound = match end - term > GROUP {
                        true => block.bind::<S, 2>(simd, from, domain, links, run.path),
                        false => block.bind::<S, 1>(simd, from, domain, links, run.path),
                    };
                    term = end.min(term + bound).min(BLOCK);
                    runs = if term == end { later } else { runs };
                }
                block.add(simd, &q.weights[first..], symbols.len(), used, sum);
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
                    let [(at, signs)] =
                        self.domain.apply(&self.links, run.path, [self.domain.coordinates(simd, number * LANES)]);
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
        let [at, signs] = &mut self.unbound;
        let hashes = signs.as_chunks_mut::<4>().0.iter_mut().zip(symbols);
        hashes.for_each(|(hash, &symbol)| *hash = bytemuck::cast(quad_bits(symbol, number)));
        let [starts, sizes] = [quad.starts, quad.sizes].map(|quad| bytemuck::cast::<_, [u16; LANES]>([quad; GROUP]));
        let groups = at.as_chunks_mut::<LANES>().0.iter_mut().zip(signs.as_chunks::<LANES>().0);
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
        let mut lanes = [(u16x32::splat(simd, 0), u16x32::splat(simd, 0)); N];
        for (group, (at, signs)) in lanes.iter_mut().enumerate() {
            *at = u16x32::from_slice(simd, &self.unbound[0][range(group)]);
            *signs = u16x32::from_slice(simd, &self.unbound[1][range(group)]) << 15;
        }
        for (group, (at, signs)) in domain.apply(links, path, lanes).iter().enumerate() {
            at.store_slice(&mut self.at[range(group)]);
            signs.store_slice(&mut self.signs[range(group)]);
        }
        N * GROUP
    }

    /// Adds the entries of `len` terms. `weights` are zero past the last term, and `used` masks a last, partial quad.
    #[inline(always)]
    fn add<S: Simd, C: Cell>(&mut self, simd: S, weights: &[i32], len: usize, used: i32x16<S>, sum: &mut [C]) {
        let (groups, sum) = (len.div_ceil(GROUP), &mut sum[..MAX_DIM]);
        let lanes = self.signs.as_chunks::<LANES>().0.iter().zip(self.values.as_chunks_mut::<LANES>().0);
        for ((signs, values), weights) in lanes.zip(weights.windows(16).step_by(GROUP)).take(groups) {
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
