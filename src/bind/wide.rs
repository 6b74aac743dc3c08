//! Binding for the `sparse` preset: signed permutations of 32-bit coordinates.
//!
//! A row is made as a list of entries, which is sorted and merged. So its cost follows its terms, and not the dimension.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{i32x8, u32x8};
use rand_chacha::rand_core::Rng;

use super::entries::{Entry, Sorter, any_neighbours};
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
struct Moving<S: Simd> {
    at: u32x8<S>,
    /// Negative where the top bit is set.
    signs: u32x8<S>,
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
    fn step<S: Simd>(self, link: &Link, moving: Moving<S>) -> Moving<S> {
        let mut moving = self.rounds(link, moving);
        if self.dim != 1 << self.bits {
            while moving.at.simd_ge(self.dim).any_true() {
                let outside = moving.at.simd_ge(self.dim);
                let again = self.rounds(link, moving);
                moving.at = outside.select(again.at, moving.at);
                moving.signs = outside.select(again.signs, moving.signs);
            }
        }
        moving
    }

    #[inline(always)]
    fn rounds<S: Simd>(self, link: &Link, Moving { mut at, mut signs }: Moving<S>) -> Moving<S> {
        for round in &link.rounds {
            let product = at * round.multiplier + round.addend;
            signs ^= product;
            at = product & ((1 << self.bits) - 1);
            at ^= at >> self.bits.div_ceil(2);
        }
        Moving { at, signs }
    }
}

pub(super) struct Wide {
    domain: Domain,
    /// A word vector has one entry in each of these blocks.
    blocks: Vec<Range<u32>>,
    links: Links,
    /// One entry of each term's word vector, before binding.
    drawn_at: Vec<u32>,
    drawn_signs: Vec<u32>,
    /// The row's entries, of which several may have one coordinate, and room for the lanes that run past the last.
    bound: Vec<Entry>,
    sorter: Sorter,
    /// The sum at each of the row's coordinates.
    narrow_sums: Vec<i32>,
    wide_sums: Vec<i64>,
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
            sorter: Sorter::default(),
            narrow_sums: Vec::new(),
            wide_sums: Vec::new(),
        }
    }

    /// Adds the terms' row to `rows`.
    #[inline(always)]
    pub fn push<S: Simd>(
        &mut self,
        simd: S,
        terms: Terms<'_>,
        quantized: &Quantized,
        normalize: bool,
        rows: &mut SparseRows,
    ) {
        self.links.update(terms.paths, draw_rounds);
        let len = terms.len() * self.blocks.len();
        if self.bound.len() < len + LANES {
            self.bound.resize(len + LANES, Entry::default());
            self.drawn_at.resize(terms.len() + LANES, 0);
            self.drawn_signs.resize(terms.len() + LANES, 0);
        }
        for number in 0..self.blocks.len() {
            self.draw(terms.symbols, number);
            self.bind(simd, terms, quantized, number * terms.len());
        }
        let entries = self.sorter.sort(simd, &self.bound[..len], self.domain.bits);

        // In a wide row, nearly always no two entries have one coordinate and none is zero.
        self.narrow_sums.clear();
        append(&mut self.narrow_sums, entries, |entry| entry.value());
        let has_zero = self.narrow_sums.iter().fold(0, |any, &value| any | -i32::from(value == 0)) != 0;
        if quantized.narrow && !has_zero && !any_neighbours(entries, |a, b| a == b) {
            append(&mut rows.indices, entries, |entry| entry.at());
            return end_row(&self.narrow_sums, quantized, normalize, rows);
        }
        self.wide_sums.clear();
        for entries in entries.chunk_by(|a, b| a.at() == b.at()) {
            let sum: i64 = entries.iter().map(|entry| i64::from(entry.value())).sum();
            if sum != 0 {
                rows.indices.push(entries[0].at());
                self.wide_sums.push(sum);
            }
        }
        end_row(&self.wide_sums, quantized, normalize, rows);
    }

    /// Where the last step of `path` takes each coordinate, and with what sign.
    #[inline(always)]
    pub fn moves<S: Simd>(&mut self, simd: S, paths: &Paths, path: PathId) -> Vec<(usize, f32)> {
        self.links.update(paths, draw_rounds);
        let domain = self.domain;
        let mut moves = Vec::new();
        for first in (0..domain.dim).step_by(LANES) {
            let at = u32x8::from_fn(simd, |lane| first + lane as u32).min(domain.dim - 1);
            let unmoved = Moving { at, signs: u32x8::splat(simd, 0) };
            let Moving { at, signs } = domain.step(&self.links.by_path[path as usize], unmoved);
            let signs = signs.as_slice().iter().map(|&sign| if sign >> 31 == 1 { -1.0 } else { 1.0 });
            moves.extend(at.as_slice().iter().map(|&at| at as usize).zip(signs));
        }
        moves.truncate(domain.dim as usize);
        moves
    }

    /// Finds entry `number` of each symbol's vector. The high half of a hash places it in its block, and the lowest bit
    /// gives its sign.
    #[inline(always)]
    fn draw(&mut self, symbols: &[u64], number: usize) {
        let Range { start, end } = self.blocks[number];
        for ((at, sign), &symbol) in self.drawn_at.iter_mut().zip(&mut self.drawn_signs).zip(symbols) {
            let hash = if number == 0 { symbol } else { nth(symbol, number as u64) };
            *at = start + (((hash >> 32) * u64::from(end - start)) >> 32) as u32;
            *sign = (hash as u32) << 31;
        }
    }

    /// Moves the drawn entries through their paths, into `bound` from `offset` on. The lanes past the end of a run are
    /// overwritten by the next.
    #[inline(always)]
    fn bind<S: Simd>(&mut self, simd: S, terms: Terms<'_>, quantized: &Quantized, offset: usize) {
        let domain = self.domain;
        let links = &self.links.by_path[..];
        // With one length for all four lists, one check of bounds serves them all.
        let len = terms.len() + LANES;
        let drawn_at = &self.drawn_at[..len];
        let drawn_signs = &self.drawn_signs[..len];
        let weights = &quantized.weights[..len];
        let bound = &mut self.bound[offset..][..len];
        for run in terms.runs {
            let mut first = run.start;
            while first < run.end {
                let lanes = first as usize..first as usize + LANES;
                let mut moving = Moving {
                    at: u32x8::from_slice(simd, &drawn_at[lanes.clone()]),
                    signs: u32x8::from_slice(simd, &drawn_signs[lanes.clone()]),
                };
                let mut path = run.path;
                while path != Paths::ROOT {
                    let link = &links[path as usize];
                    moving = domain.step(link, moving);
                    path = link.parent;
                }
                // A sign is all ones or all zeros, and `(x ^ sign) - sign` is then -x or x.
                let signs = moving.signs.bitcast::<i32x8<S>>() >> 31;
                let values = (i32x8::from_slice(simd, &weights[lanes.clone()]) ^ signs) - signs;
                Entry::write_eight(moving.at, values, &mut bound[lanes]);
                first += LANES as u32;
            }
        }
    }
}

/// [`Vec::extend`] is not inlined, and so would not be compiled for the processor's own instruction set.
#[inline(always)]
fn append<A, B: Copy + Default>(list: &mut Vec<B>, items: &[A], convert: impl Fn(&A) -> B) {
    let start = list.len();
    list.resize(start + items.len(), B::default());
    list[start..].iter_mut().zip(items).for_each(|(slot, item)| *slot = convert(item));
}

/// Gives the row whose indices are in `rows` its values.
#[inline(always)]
fn end_row<C: Cell>(sums: &[C], quantized: &Quantized, normalize: bool, rows: &mut SparseRows) {
    let scale = quantized.scale(C::squares(sums), normalize);
    append(&mut rows.values, sums, |sum| sum.to_f32() * scale);
    rows.ends.push(rows.indices.len());
}
