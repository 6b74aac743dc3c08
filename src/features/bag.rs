//! The terms of a record or a group, in which equal terms merge whatever order they arrive in.

use std::ops::Range;

use super::index::Index;
use super::leaf::SHORT;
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
    /// The exact mass of each term in the index. The first `indexed` are in use, and the rest are zero.
    totals: Vec<Total>,
    indexed: usize,
}

#[derive(Clone, Copy, Default)]
#[repr(Rust, packed(4))]
struct Total {
    sum: u128,
    term: u32,
}

/// Symbols, masses, and how many of them count. Slices that run on to [`SHORT`] are copied faster.
pub(crate) type Source<'a> = (&'a [u64], &'a [f32], usize);

impl Bag {
    pub fn clear(&mut self) {
        self.runs.clear();
        self.symbols.clear();
        self.weights.clear();
        self.placed.clear();
        self.totals[..std::mem::take(&mut self.indexed)].fill(Total::default());
        self.index.clear();
        self.row += 1;
    }

    /// Adds the first `len` terms, whose symbols are distinct, each with its mass times `factor`.
    #[inline(always)]
    pub fn add(&mut self, paths: &Paths, path: PathId, (symbols, masses, len): Source<'_>, factor: f32) {
        let mark = match self.marks.get_mut(path as usize) {
            Some(mark) => mark,
            None => new_mark(&mut self.marks, path),
        };
        if mark.row == self.row {
            let lone_run = mark.lone_run.take();
            return self.merge(paths, path, lone_run, &symbols[..len], masses, factor);
        }
        *mark = Mark { row: self.row, lone_run: Some(self.runs.len() as u32) };
        self.append(path, (symbols, masses, len), factor, false);
    }

    #[inline(always)]
    pub fn append(&mut self, path: PathId, (symbols, masses, len): Source<'_>, factor: f32, linear: bool) {
        let start = self.symbols.len();
        if let (Some(symbols), Some(masses), ..=SHORT) =
            (symbols.first_chunk::<SHORT>(), masses.first_chunk::<SHORT>(), len)
        {
            self.symbols.extend_from_slice(symbols);
            self.weights.extend_from_slice(&masses.map(|mass| mass * factor));
            self.symbols.truncate(start + len);
            self.weights.truncate(start + len);
        } else {
            self.extend(&symbols[..len], &masses[..len], factor);
        }
        self.runs.push(Run { path, start: start as u32, end: (start + len) as u32, linear });
    }

    #[inline(never)]
    fn extend(&mut self, symbols: &[u64], masses: &[f32], factor: f32) {
        self.symbols.extend_from_slice(symbols);
        self.weights.extend(masses.iter().map(|mass| mass * factor));
    }

    #[inline(never)]
    fn merge(&mut self, paths: &Paths, path: PathId, lone: Option<u32>, symbols: &[u64], masses: &[f32], factor: f32) {
        let (path_hash, earlier) = (paths[path].hash, lone.map_or(0..0, |run| self.runs[run as usize].range()));
        let room = earlier.len() + symbols.len();
        self.index.reserve(room);
        if self.totals.len() < self.indexed + room {
            self.totals.resize(self.indexed + room, Total::default());
        }
        let (totals, mut indexed) = (&mut self.totals[..], self.indexed);
        for term in earlier {
            self.index.insert(self.symbols[term] ^ path_hash, indexed as u32);
            totals[indexed] = Total { term: term as u32, sum: to_fixed(self.weights[term]) };
            indexed += 1;
        }
        // Each term is written as if it were new, and kept only if it is, which leaves no branch to mispredict.
        let start = self.symbols.len();
        self.symbols.extend_from_slice(symbols);
        let mut end = start;
        for (&symbol, mass) in symbols.iter().zip(masses) {
            (self.symbols[end], totals[indexed].term) = (symbol, end as u32);
            let at = self.index.insert(symbol ^ path_hash, indexed as u32) as usize;
            totals[at].sum = totals[at].sum.wrapping_add(to_fixed(mass * factor));
            (end, indexed) = (end + usize::from(at == indexed), indexed + usize::from(at == indexed));
        }
        self.indexed = indexed;
        self.symbols.truncate(end);
        self.weights.resize(end, 0.0);
        match self.runs.last_mut() {
            _ if start == end => {}
            Some(last) if last.path == path && !last.linear => last.end = end as u32,
            _ => self.runs.push(Run { path, start: start as u32, end: end as u32, linear: false }),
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
        for &Total { sum, term } in &self.totals[..self.indexed] {
            self.weights[term as usize] = ((sum >> 64) as u64 as f64 + sum as u64 as f64 / TWO_64) as f32;
        }
        if repeats == Repeats::Quadrature {
            self.weights.iter_mut().for_each(|mass| *mass = mass.abs().sqrt().copysign(*mass));
        }
    }
}

#[cold]
fn new_mark(marks: &mut Vec<Mark>, path: PathId) -> &mut Mark {
    marks.resize(path as usize + 1, Mark::default());
    &mut marks[path as usize]
}

#[cold]
fn too_many_terms() -> Error {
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
