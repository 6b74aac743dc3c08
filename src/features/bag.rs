//! The terms of a record or a group, in which equal terms merge whatever order they arrive in.

use std::ops::Range;

use super::index::Index;
use super::paths::{PathId, Paths};
use crate::settings::Repeats;
use crate::{Error, Result};

/// The most distinct terms in one record or group.
pub const MAX_TERMS: usize = 1 << 26;

/// Consecutive terms under one path.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub path: PathId,
    pub start: u32,
    pub end: u32,
    /// The coordinates of a `vector` field: signed, never merged, and never given fitted weights.
    pub linear: bool,
}

impl Run {
    #[inline(always)]
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// What the current row has put under one path.
#[derive(Clone, Copy, Default)]
struct Mark {
    row: u64,
    /// The path's only run so far, whose terms are not in the index. Most paths never get a second.
    lone_run: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Bag {
    pub runs: Vec<Run>,
    pub symbols: Vec<u64>,
    /// Masses until [`Self::finish`], then weights. The symbols of a linear run's terms may repeat.
    pub weights: Vec<f32>,
    /// The terms to which a model has given one of its own coordinates, and which one.
    pub placed: Vec<(u32, u16)>,
    marks: Vec<Mark>,
    row: u64,
    index: Index,
    /// The exact total of each term that has repeated. That term's entry in `weights` is then its index here, negated.
    totals: Vec<(u32, u128)>,
}

impl Bag {
    pub fn clear(&mut self) {
        self.runs.clear();
        self.symbols.clear();
        self.weights.clear();
        self.placed.clear();
        self.totals.clear();
        self.index.clear();
        self.row += 1;
    }

    /// Adds terms whose symbols are distinct, each with its mass times `factor`.
    #[inline(always)]
    pub fn add(&mut self, paths: &Paths, path: PathId, symbols: &[u64], masses: &[f32], factor: f32) {
        if self.marks.len() <= path as usize {
            self.marks.resize(paths.nodes().len(), Mark::default());
        }
        let mark = &mut self.marks[path as usize];
        if mark.row == self.row {
            let lone_run = mark.lone_run.take();
            return self.merge(paths, path, lone_run, symbols, masses, factor);
        }
        *mark = Mark { row: self.row, lone_run: Some(self.runs.len() as u32) };
        self.append(path, symbols, masses, factor, false);
    }

    #[inline(always)]
    pub fn append(&mut self, path: PathId, symbols: &[u64], masses: &[f32], factor: f32, linear: bool) {
        let start = self.symbols.len() as u32;
        self.symbols.extend_from_slice(symbols);
        self.weights.extend(masses.iter().map(|mass| mass * factor));
        self.runs.push(Run { path, start, end: self.symbols.len() as u32, linear });
    }

    fn merge(&mut self, paths: &Paths, path: PathId, lone: Option<u32>, symbols: &[u64], masses: &[f32], factor: f32) {
        let path_hash = paths[path].hash;
        let earlier = lone.map_or(0..0, |run| self.runs[run as usize].range());
        self.index.reserve(earlier.len() + symbols.len());
        for term in earlier {
            self.index.insert(self.symbols[term] ^ path_hash, term as u32);
        }
        let start = self.symbols.len() as u32;
        for (&symbol, mass) in symbols.iter().zip(masses) {
            let Some(term) = self.index.insert(symbol ^ path_hash, self.symbols.len() as u32) else {
                self.symbols.push(symbol);
                self.weights.push(mass * factor);
                continue;
            };
            let held = &mut self.weights[term as usize];
            if held.is_sign_positive() {
                self.totals.push((term, to_fixed(*held)));
                *held = -f32::from_bits(self.totals.len() as u32 - 1);
            }
            let total = &mut self.totals[held.abs().to_bits() as usize].1;
            *total = total.saturating_add(to_fixed(mass * factor));
        }
        let end = self.symbols.len() as u32;
        match self.runs.last_mut() {
            _ if start == end => {}
            Some(last) if last.path == path && !last.linear => last.end = end,
            _ => self.runs.push(Run { path, start, end, linear: false }),
        }
    }

    #[inline(always)]
    pub fn check_size(&self) -> Result<()> {
        if self.symbols.len() <= MAX_TERMS {
            return Ok(());
        }
        Err(too_many_terms())
    }

    /// Turns masses into weights.
    #[inline(always)]
    pub fn finish(&mut self, repeats: Repeats) {
        for &(term, total) in &self.totals {
            self.weights[term as usize] = ((total >> 64) as u64 as f64 + total as u64 as f64 / TWO_64) as f32;
        }
        if repeats == Repeats::Quadrature {
            self.weights.iter_mut().for_each(|mass| *mass = mass.abs().sqrt().copysign(*mass));
        }
    }
}

#[cold]
pub(super) fn too_many_terms() -> Error {
    Error::Limit(format!(
        "one record or group has more than the limit of {MAX_TERMS} distinct terms; \
         exclude its largest field, or read long arrays of floats with --field PATH=vector"
    ))
}

const TWO_64: f64 = 18_446_744_073_709_551_616.0;

/// A mass with 64 bits on each side of the point. Integer sums do not depend on their order.
#[inline(always)]
fn to_fixed(mass: f32) -> u128 {
    let bits = mass.to_bits();
    let mantissa = u128::from(bits & 0x7f_ffff | 0x80_0000) << 104;
    mantissa >> (190 - (bits >> 23) as i32).clamp(0, 127)
}
