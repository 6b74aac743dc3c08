//! Kanerva's binding: a key multiplies by its ±1 vector, and position k rotates k + 1 times.
//!
//! Rotation distributes over multiplication, so a term is a product of rotated seed vectors, and stays bit-packed.
//! Terms of equal weight are counted in bit planes, and only the planes are unpacked.

use hashbrown::HashMap;

use super::hdc::{Bipolar, add_signs, multiply};
use super::sum::{self, Cell, Quantized};
use crate::terms::{PathNode, Step, Terms};

const CACHE_BYTES: usize = 16 << 20;
/// Terms are counted up to 255 at a time.
const PLANES: usize = 8;

/// Rotated seed vectors.
struct Seeds {
    dim: usize,
    cache: HashMap<(u64, usize), Bipolar>,
}

impl Seeds {
    #[inline(always)]
    fn get(&mut self, name: u64, rotation: usize) -> &[u64] {
        if self.cache.len() * (self.dim / 8 + 64) > CACHE_BYTES {
            self.cache.clear();
        }
        let dim = self.dim;
        self.cache
            .entry((name, rotation))
            .or_insert_with(|| Bipolar::from_name(dim, name).permute(rotation as i64))
            .words()
    }
}

pub(super) struct Diagonal {
    seeds: Seeds,
    /// The weight, run and index of each term.
    order: Vec<(i32, u32, u32)>,
    /// The product of the current path's keys, and the current term.
    keys: Vec<u64>,
    term: Vec<u64>,
    /// Plane p holds bit p of the number of minuses at each coordinate.
    planes: Vec<u64>,
    narrow: Vec<i32>,
    wide: Vec<i64>,
}

impl Diagonal {
    pub fn new(dim: usize) -> Self {
        let words = dim.div_ceil(64);
        Self {
            seeds: Seeds { dim, cache: HashMap::new() },
            order: Vec::new(),
            keys: vec![0; words],
            term: vec![0; words],
            planes: vec![0; PLANES * words],
            narrow: vec![0; dim],
            wide: vec![0; dim],
        }
    }

    #[inline(always)]
    pub fn row(&mut self, terms: Terms<'_>, quantized: &Quantized, normalize: bool, row: &mut [f32]) {
        self.order.clear();
        for (number, run) in (0..).zip(terms.runs) {
            self.order.extend((run.start..run.end).map(|term| (quantized.weights[term as usize], number, term)));
        }
        self.order.sort_unstable();
        // A partial sum takes 32 bits for as long as it cannot overflow them.
        let (mut wide, mut load) = (std::mem::take(&mut self.wide), 0u64);
        let (order, mut current) = (std::mem::take(&mut self.order), None);
        for group in order.chunk_by(|a, b| a.0 == b.0).flat_map(|equal| equal.chunks((1 << PLANES) - 1)) {
            let weight = group[0].0;
            let size = u64::from(weight.unsigned_abs()) * 3 * group.len() as u64;
            if load + size >= 1 << 31 {
                spill(&mut self.narrow, &mut wide);
                load = 0;
            }
            load += size;
            for (count, &(_, run, term)) in (1usize..).zip(group) {
                let rotation = match current {
                    Some((held, rotation)) if held == run => rotation,
                    _ => current.insert((run, self.bind_path(terms, run))).1,
                };
                self.bind_symbol(terms, terms.symbols[term as usize], rotation);
                self.count(count.ilog2() as usize + 1);
            }
            self.unpack(group.len(), weight);
        }
        spill(&mut self.narrow, &mut wide);
        sum::drain(&mut wide, quantized, normalize, row);
        (self.order, self.wide) = (order, wide);
    }

    /// Where a step takes each coordinate, and with what sign.
    pub fn moves(&self, node: &PathNode) -> Vec<(usize, f32)> {
        let dim = self.seeds.dim;
        match node.step {
            Step::Position(position) => (0..dim).map(|at| ((at + position as usize + 1) % dim, 1.0)).collect(),
            _ => Bipolar::from_name(dim, node.step_hash).iter().map(f32::from).enumerate().collect(),
        }
    }

    /// Multiplies the keys of a run's path, each rotated by the positions before it. Returns the whole rotation.
    #[inline(always)]
    fn bind_path(&mut self, terms: Terms<'_>, run: u32) -> usize {
        self.keys.fill(0);
        let mut rotation = 0;
        for node in terms.paths.steps(terms.runs[run as usize].path) {
            match node.step {
                Step::Position(position) => rotation = (rotation + position as usize + 1) % self.seeds.dim,
                _ => multiply(&mut self.keys, self.seeds.get(node.step_hash, rotation)),
            }
        }
        rotation
    }

    /// A gram is `r(r(T)) * r(H) * E`, and any other symbol is a gram of one.
    #[inline(always)]
    fn bind_symbol(&mut self, terms: Terms<'_>, symbol: u64, rotation: usize) {
        self.term.copy_from_slice(&self.keys);
        for (age, &letter) in terms.spellings.get(symbol).unwrap_or(&[symbol]).iter().rev().enumerate() {
            multiply(&mut self.term, self.seeds.get(letter, rotation + age));
        }
    }

    /// Adds the current term to the first `planes` planes, carrying as in binary addition.
    #[inline(always)]
    fn count(&mut self, planes: usize) {
        for plane in self.planes.chunks_exact_mut(self.term.len()).take(planes) {
            for (bit, carry) in plane.iter_mut().zip(&mut self.term) {
                (*bit, *carry) = (*bit ^ *carry, *bit & *carry);
            }
        }
    }

    /// Adds `count` counted terms to the sum. P planes read as ±1 stand for 2^P - 1 terms, and the extra ones are +1.
    #[inline(always)]
    fn unpack(&mut self, count: usize, weight: i32) {
        let used = count.ilog2() as usize + 1;
        for (power, plane) in self.planes.chunks_exact_mut(self.term.len()).take(used).enumerate() {
            add_signs(plane, weight << power, &mut self.narrow);
            plane.fill(0);
        }
        let extra = weight * ((1 << used) - 1 - count as i32);
        if extra != 0 {
            self.narrow.iter_mut().for_each(|cell| *cell -= extra);
        }
    }
}

#[inline(always)]
fn spill(narrow: &mut [i32], wide: &mut [i64]) {
    wide.iter_mut().zip(narrow).for_each(|(wide, narrow)| *wide += i64::from_i32(std::mem::take(narrow)));
}
