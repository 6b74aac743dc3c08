//! Binding for the `sparse` preset: signed permutations of 32-bit coordinates, applied to one entry at a time.
//!
//! A row is made as a list of entries, which is sorted and merged. So its cost follows its terms, and not the dimension.

use rand_chacha::rand_core::Rng;

use super::sparse_rows::SparseRows;
use super::sum::{Cell, Quantized};
use crate::hash::{nth, stream};
use crate::terms::{PathId, Paths, Terms};

/// Up to this many entries are sorted by counting. A coordinate has at most 24 bits, so one of these fits beside it.
const FEW_ENTRIES: usize = 256;
const LANES: usize = 8;

/// One round of a step's bijection.
#[derive(Clone, Copy)]
struct Round {
    /// Odd.
    multiplier: u32,
    addend: u32,
}

/// The last step of a path.
#[derive(Clone, Copy)]
struct Link {
    rounds: [Round; 2],
    parent: PathId,
}

/// A coordinate on its way through the steps of a path.
#[derive(Clone, Copy)]
struct Moving {
    at: u32,
    /// Negative if the top bit is set.
    sign: u32,
}

pub(super) struct Wide {
    dim: u32,
    /// One less than the least power of two that is at least the dimension.
    mask: u32,
    shift: u32,
    /// A word vector has one entry in each of these blocks.
    blocks: Vec<std::ops::Range<u32>>,
    /// By path, for this generation of paths.
    links: Vec<Link>,
    generation: u64,
    /// The row's entries, in any order. Several may have one coordinate.
    coordinates: Vec<u32>,
    values: Vec<i32>,
    /// Which entry comes first, second and so on.
    order: Vec<u32>,
    keys: Vec<i32>,
    sums: Vec<i64>,
}

impl Wide {
    pub fn new(dim: usize, nonzeros: usize) -> Self {
        let bits = dim.next_power_of_two().ilog2();
        let edge = |block: usize| (block * dim / nonzeros) as u32;
        Self {
            dim: dim as u32,
            mask: (1 << bits) - 1,
            shift: bits.div_ceil(2),
            blocks: (0..nonzeros).map(|block| edge(block)..edge(block + 1)).collect(),
            links: Vec::new(),
            generation: 0,
            coordinates: Vec::new(),
            values: Vec::new(),
            order: Vec::new(),
            keys: Vec::new(),
            sums: Vec::new(),
        }
    }

    /// Adds the terms' row to `rows`.
    #[inline(always)]
    pub fn push(&mut self, terms: Terms<'_>, quantized: &Quantized, normalize: bool, rows: &mut SparseRows) {
        self.update(terms.paths);
        self.bind(terms, quantized);
        self.sort();

        self.merge(&mut rows.indices);
        let scale = quantized.scale(i64::squares(&self.sums), normalize);
        rows.values.extend(self.sums.iter().map(|sum| sum.to_f32() * scale));
        rows.ends.push(rows.indices.len());
    }

    /// Where the last step of `path` takes each coordinate, and with what sign.
    pub fn moves(&mut self, paths: &Paths, path: PathId) -> Vec<(usize, f32)> {
        self.update(paths);
        let moved = (0..self.dim).map(|at| self.step(&self.links[path as usize], Moving { at, sign: 0 }));
        moved.map(|Moving { at, sign }| (at as usize, if sign >> 31 == 1 { -1.0 } else { 1.0 })).collect()
    }

    /// Makes a link for each path that is new.
    #[inline(always)]
    fn update(&mut self, paths: &Paths) {
        if std::mem::replace(&mut self.generation, paths.generation) != paths.generation {
            self.links.clear();
        }
        for node in &paths.nodes()[self.links.len()..] {
            let mut stream = stream(node.step_hash);
            let rounds = [(); 2].map(|()| Round { multiplier: stream.next_u32() | 1, addend: stream.next_u32() });
            self.links.push(Link { rounds, parent: node.parent });
        }
    }

    /// Lists each term's entries where its path takes them.
    #[inline(always)]
    fn bind(&mut self, terms: Terms<'_>, quantized: &Quantized) {
        let mut coordinates = std::mem::take(&mut self.coordinates);
        let mut values = std::mem::take(&mut self.values);
        coordinates.clear();
        values.clear();
        for (number, block) in (0..).zip(&self.blocks) {
            for run in terms.runs {
                for (&symbol, &weight) in terms.symbols[run.range()].iter().zip(&quantized.weights[run.range()]) {
                    // The high half of a hash places the entry in its block, and the lowest bit gives its sign.
                    let hash = if number == 0 { symbol } else { nth(symbol, number) };
                    let at = block.start + (((hash >> 32) * u64::from(block.end - block.start)) >> 32) as u32;
                    let mut moving = Moving { at, sign: (hash as u32) << 31 };
                    let mut path = run.path;
                    while path != Paths::ROOT {
                        let link = &self.links[path as usize];
                        moving = self.step(link, moving);
                        path = link.parent;
                    }
                    coordinates.push(moving.at);
                    values.push(if moving.sign >> 31 == 1 { -weight } else { weight });
                }
            }
        }
        self.coordinates = coordinates;
        self.values = values;
    }

    /// The rounds permute the numbers up to the mask. Repeating them until the result is under the dimension permutes
    /// those that are.
    #[inline(always)]
    fn step(&self, link: &Link, Moving { mut at, mut sign }: Moving) -> Moving {
        loop {
            for round in &link.rounds {
                let product = at.wrapping_mul(round.multiplier).wrapping_add(round.addend);
                sign ^= product;
                at = product & self.mask;
                at ^= at >> self.shift;
            }
            if at < self.dim {
                return Moving { at, sign };
            }
        }
    }

    /// Fills `order`. Coordinates are random, so half of the branches of a comparison sort would be mispredicted. For few
    /// entries it is quicker to count, for each, how many come before it, which vectorises and has no branches.
    #[inline(always)]
    fn sort(&mut self) {
        let len = self.coordinates.len();
        self.order.clear();
        self.order.extend(0..len as u32);
        if len > FEW_ENTRIES {
            return self.order.sort_unstable_by_key(|&entry| self.coordinates[entry as usize]);
        }
        // The entry's number makes each key distinct, and flipping the top bit makes signed order the right one.
        self.keys.clear();
        self.keys.extend((0..).zip(&self.coordinates).map(|(entry, at)| (at << 8 | entry) as i32 ^ i32::MIN));
        self.keys.resize(len.next_multiple_of(4 * LANES), i32::MAX);
        for (keys, first) in self.keys.as_chunks::<{ 4 * LANES }>().0.iter().zip((0..).step_by(4 * LANES)) {
            let mut ranks = [0u32; 4 * LANES];
            for &other in &self.keys[..len] {
                ranks.iter_mut().zip(keys).for_each(|(rank, &key)| *rank += u32::from(other < key));
            }
            for (entry, rank) in (first..len as u32).zip(ranks) {
                self.order[rank as usize] = entry;
            }
        }
    }

    /// Adds up the entries at each coordinate into `sums`, and appends those coordinates whose sum is not zero.
    #[inline(always)]
    fn merge(&mut self, indices: &mut Vec<u32>) {
        self.sums.clear();
        let coordinates = &self.coordinates;
        for entries in self.order.chunk_by(|&a, &b| coordinates[a as usize] == coordinates[b as usize]) {
            let sum: i64 = entries.iter().map(|&entry| i64::from(self.values[entry as usize])).sum();
            if sum != 0 {
                indices.push(coordinates[entries[0] as usize]);
                self.sums.push(sum);
            }
        }
    }
}
