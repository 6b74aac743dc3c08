//! Binding for the `sparse` preset: signed permutations of 32-bit coordinates.
//!
//! A row is made as a list of entries, which is sorted and merged. So its cost follows its terms, and not the dimension.

use std::ops::Range;

use rand_chacha::rand_core::Rng;

use super::links::{Link, Links, Round};
use super::sparse_rows::SparseRows;
use super::sum::{Cell, Quantized};
use crate::hash::{nth, stream};
use crate::terms::{PathId, Paths, Terms};

/// The entries that are bound together.
const LANES: usize = 8;

fn draw_rounds(step_hash: u64) -> [Round; 2] {
    let mut stream = stream(step_hash);
    [(); 2].map(|()| Round { multiplier: stream.next_u32() | 1, addend: stream.next_u32() })
}

/// Coordinates on their way through the steps of a path.
#[derive(Clone, Copy)]
struct Moving<const N: usize> {
    at: [u32; N],
    /// Negative where the top bit is set.
    signs: [u32; N],
}

/// The coordinates that a bijection works on.
#[derive(Clone, Copy)]
struct Domain {
    dim: u32,
    /// The bits that a coordinate needs.
    bits: u32,
}

impl Domain {
    /// The rounds permute all numbers of that many bits. Repeating them for whatever lands past the dimension permutes
    /// the numbers under it.
    #[inline(always)]
    fn step<const N: usize>(self, link: &Link, moving: Moving<N>) -> Moving<N> {
        let mut moving = self.rounds(link, moving);
        if !self.dim.is_power_of_two() {
            for (at, sign) in moving.at.iter_mut().zip(&mut moving.signs) {
                while *at >= self.dim {
                    Moving { at: [*at], signs: [*sign] } = self.rounds(link, Moving { at: [*at], signs: [*sign] });
                }
            }
        }
        moving
    }

    #[inline(always)]
    fn rounds<const N: usize>(self, link: &Link, mut moving: Moving<N>) -> Moving<N> {
        for round in &link.rounds {
            for lane in 0..N {
                let product = moving.at[lane].wrapping_mul(round.multiplier).wrapping_add(round.addend);
                let at = product & ((1 << self.bits) - 1);
                moving.at[lane] = at ^ at >> self.bits.div_ceil(2);
                moving.signs[lane] ^= product;
            }
        }
        moving
    }
}

/// What one term adds at one coordinate.
#[derive(Clone, Copy, Default)]
struct Entry {
    at: u32,
    value: i32,
}

pub(super) struct Wide {
    domain: Domain,
    /// A word vector has one entry in each of these blocks.
    blocks: Vec<Range<u32>>,
    links: Links,
    /// One entry of each term's word vector, before binding.
    drawn_at: Vec<u32>,
    drawn_signs: Vec<u32>,
    /// The row's entries, of which several may have one coordinate: as they were bound, and then in order.
    bound: Vec<Entry>,
    sorted: Vec<Entry>,
    bucket_starts: Vec<u32>,
    sums: Vec<i64>,
}

impl Wide {
    pub fn new(dim: usize, nonzeros: usize) -> Self {
        let edge = |block: usize| (block * dim / nonzeros) as u32;
        Self {
            domain: Domain { dim: dim as u32, bits: dim.next_power_of_two().ilog2() },
            blocks: (0..nonzeros).map(|block| edge(block)..edge(block + 1)).collect(),
            links: Links::default(),
            drawn_at: Vec::new(),
            drawn_signs: Vec::new(),
            bound: Vec::new(),
            sorted: Vec::new(),
            bucket_starts: Vec::new(),
            sums: Vec::new(),
        }
    }

    /// Adds the terms' row to `rows`.
    #[inline(always)]
    pub fn push(&mut self, terms: Terms<'_>, quantized: &Quantized, normalize: bool, rows: &mut SparseRows) {
        self.links.update(terms.paths, draw_rounds);
        let len = terms.len() * self.blocks.len();
        self.bound.resize(len + LANES, Entry::default());
        for number in 0..self.blocks.len() {
            self.draw(terms.symbols, number);
            self.bind(terms, quantized, number * terms.len());
        }
        self.bound.truncate(len);
        self.sort();
        self.merge(&mut rows.indices);

        let squares = match quantized.narrow {
            true => self.sums.iter().map(|&sum| (sum * sum) as u64).sum::<u64>() as f64,
            false => i64::squares(&self.sums),
        };
        let scale = quantized.scale(squares, normalize);
        rows.values.extend(self.sums.iter().map(|sum| sum.to_f32() * scale));
        rows.ends.push(rows.indices.len());
    }

    /// Where the last step of `path` takes each coordinate, and with what sign.
    pub fn moves(&mut self, paths: &Paths, path: PathId) -> Vec<(usize, f32)> {
        self.links.update(paths, draw_rounds);
        let moved = (0..self.domain.dim)
            .map(|at| self.domain.step(&self.links.by_path[path as usize], Moving { at: [at], signs: [0] }));
        moved
            .map(|Moving { at: [at], signs: [sign] }| (at as usize, if sign >> 31 == 1 { -1.0 } else { 1.0 }))
            .collect()
    }

    /// Finds entry `number` of each symbol's vector. The high half of a hash places it in its block, and the lowest bit
    /// gives its sign.
    #[inline(always)]
    fn draw(&mut self, symbols: &[u64], number: usize) {
        let Range { start, end } = self.blocks[number];
        self.drawn_at.resize(symbols.len() + LANES, 0);
        self.drawn_signs.resize(symbols.len() + LANES, 0);
        for ((at, sign), &symbol) in self.drawn_at.iter_mut().zip(&mut self.drawn_signs).zip(symbols) {
            let hash = if number == 0 { symbol } else { nth(symbol, number as u64) };
            *at = start + (((hash >> 32) * u64::from(end - start)) >> 32) as u32;
            *sign = (hash as u32) << 31;
        }
    }

    /// Moves the drawn entries through their paths, into `bound` from `offset` on. The lanes past the end of a run are
    /// overwritten by the next.
    #[inline(always)]
    fn bind(&mut self, terms: Terms<'_>, quantized: &Quantized, offset: usize) {
        let lanes_of = |list: &[u32], first: usize| list[first..].first_chunk::<LANES>().copied().unwrap_or_default();
        for run in terms.runs {
            for first in run.range().step_by(LANES) {
                let mut moving =
                    Moving { at: lanes_of(&self.drawn_at, first), signs: lanes_of(&self.drawn_signs, first) };
                let mut path = run.path;
                while path != Paths::ROOT {
                    let link = &self.links.by_path[path as usize];
                    moving = self.domain.step(link, moving);
                    path = link.parent;
                }
                let weights = &quantized.weights[first..][..LANES];
                for (lane, entry) in self.bound[offset + first..][..LANES].iter_mut().enumerate() {
                    let value = if moving.signs[lane] >> 31 == 1 { -weights[lane] } else { weights[lane] };
                    *entry = Entry { at: moving.at[lane], value };
                }
            }
        }
    }

    /// Coordinates are random, so half of a comparison sort's branches would be mispredicted. Dealing the entries into
    /// more buckets than there are entries, by their top bits, takes no branch and leaves very few out of order.
    #[inline(always)]
    fn sort(&mut self) {
        let bucket_bits = (3 * self.bound.len() / 2).next_power_of_two().ilog2().min(self.domain.bits);
        let bucket = |entry: &Entry| (entry.at >> (self.domain.bits - bucket_bits)) as usize;
        let starts = &mut self.bucket_starts;
        starts.clear();
        starts.resize(1 << bucket_bits, 0);
        self.bound.iter().for_each(|entry| starts[bucket(entry)] += 1);
        let mut total = 0;
        for start in starts.iter_mut() {
            total += std::mem::replace(start, total);
        }

        self.sorted.resize(self.bound.len(), Entry::default());
        for entry in &self.bound {
            let next = &mut starts[bucket(entry)];
            self.sorted[*next as usize] = *entry;
            *next += 1;
        }
        let sorted = &mut self.sorted[..];
        for mut at in 1..sorted.len() {
            while at > 0 && sorted[at - 1].at > sorted[at].at {
                sorted.swap(at - 1, at);
                at -= 1;
            }
        }
    }

    /// Adds up the entries at each coordinate into `sums`, and appends those coordinates whose sum is not zero.
    #[inline(always)]
    fn merge(&mut self, indices: &mut Vec<u32>) {
        self.sums.clear();
        let neighbours = self.sorted.iter().zip(self.sorted.iter().skip(1));
        let has_repeats = neighbours.fold(false, |any, (a, b)| any | (a.at == b.at));
        if !has_repeats && self.sorted.iter().fold(true, |all, entry| all & (entry.value != 0)) {
            // In a wide row, this is nearly always so.
            indices.extend(self.sorted.iter().map(|entry| entry.at));
            self.sums.extend(self.sorted.iter().map(|entry| i64::from(entry.value)));
            return;
        }
        for entries in self.sorted.chunk_by(|a, b| a.at == b.at) {
            let sum: i64 = entries.iter().map(|entry| i64::from(entry.value)).sum();
            if sum != 0 {
                indices.push(entries[0].at);
                self.sums.push(sum);
            }
        }
    }
}
