//! The terms of a record or a group, in which equal terms merge whatever order they arrive in.

use std::ops::{AddAssign, Range};

use super::leaf::{SHORT, push_block};
use super::paths::{PathId, Paths};
use super::sums::Sums;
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
    /// The coordinates of a `vector` field. They hold weights from the start, never merge, and take no fitted weights.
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
    /// The path's only run so far, whose terms are not in the totals. Most paths never get a second.
    lone_run: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Bag {
    pub runs: Vec<Run>,
    pub symbols: Vec<u64>,
    /// Masses until [`Self::finish`], then weights. The symbols of a linear run's terms may repeat.
    pub weights: Vec<f32>,
    /// For each term, which of a model's own coordinates it has, from 1, or else 0. Empty if no term can have one.
    pub placed: Vec<u16>,
    has_linear: bool,
    marks: Vec<Mark>,
    row: u64,
    /// The exact mass of each term under a path that has had several runs, and where that term is.
    totals: Sums<Fixed>,
    totalled: Vec<u32>,
}

/// Symbols, masses, and how many of them count. Slices that run on to [`SHORT`] are copied faster.
pub(crate) type Source<'a> = (&'a [u64], &'a [f32], usize);

impl Bag {
    pub fn clear(&mut self) {
        self.runs.clear();
        self.symbols.clear();
        self.weights.clear();
        self.placed.clear();
        self.totals.clear();
        self.totalled.clear();
        self.has_linear = false;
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
        if linear {
            self.has_linear = true;
        }
        if !self.extend_short::<4>((symbols, masses, len), factor)
            && !self.extend_short::<SHORT>((symbols, masses, len), factor)
        {
            self.extend(&symbols[..len], &masses[..len], factor);
        }
        self.runs.push(Run { path, start: start as u32, end: (start + len) as u32, linear });
    }

    /// Copies the terms as one block of `N`, if they fit one.
    #[inline(always)]
    fn extend_short<const N: usize>(&mut self, (symbols, masses, len): Source<'_>, factor: f32) -> bool {
        let (Some(symbols), Some(masses), true) = (symbols.first_chunk::<N>(), masses.first_chunk::<N>(), len <= N)
        else {
            return false;
        };
        push_block(&mut self.symbols, *symbols, len);
        push_block(&mut self.weights, masses.map(|mass| mass * factor), len);
        true
    }

    #[inline(never)]
    fn extend(&mut self, symbols: &[u64], masses: &[f32], factor: f32) {
        self.symbols.extend_from_slice(symbols);
        self.weights.extend(masses.iter().map(|mass| mass * factor));
    }

    #[inline(never)]
    fn merge(&mut self, paths: &Paths, path: PathId, lone: Option<u32>, symbols: &[u64], masses: &[f32], factor: f32) {
        let path_hash = paths[path].hash;
        let add = |totals: &mut Sums<Fixed>, symbols: &[u64], masses: &[f32], factor: f32| {
            totals
                .add(symbols.iter().zip(masses).map(|(symbol, mass)| (symbol ^ path_hash, Fixed::new(mass * factor))));
        };
        if let Some(run) = lone.map(|run| self.runs[run as usize]) {
            add(&mut self.totals, &self.symbols[run.range()], &self.weights[run.range()], 1.0);
            self.totalled.extend(run.start..run.end);
        }
        let (known, start) = (self.totals.keys().len(), self.symbols.len());
        add(&mut self.totals, symbols, masses, factor);
        self.symbols.extend(self.totals.keys()[known..].iter().map(|key| key ^ path_hash));
        let end = self.symbols.len();
        self.totalled.extend(start as u32..end as u32);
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
        for (&term, total) in self.totalled.iter().zip(self.totals.values()) {
            self.weights[term as usize] = total.to_f32();
        }
        let roots = |masses: &mut [f32]| masses.iter_mut().for_each(|mass| *mass = mass.sqrt());
        match repeats {
            Repeats::Sum => {}
            Repeats::Quadrature if !self.has_linear => roots(&mut self.weights),
            Repeats::Quadrature => {
                self.runs.iter().filter(|run| !run.linear).for_each(|run| roots(&mut self.weights[run.range()]));
            }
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

/// A mass with 64 bits on each side of the point. Integer sums do not depend on their order.
#[derive(Clone, Copy, Default)]
struct Fixed(u128);

impl Fixed {
    #[inline(always)]
    fn new(mass: f32) -> Self {
        let bits = mass.to_bits();
        let (digits, shift) = (u128::from(bits & 0x7f_ffff | 1 << 23), (bits >> 23) as i32 - 86);
        if (0..64).contains(&shift) { Self(digits << shift) } else { Self::extreme(digits, shift) }
    }

    #[cold]
    fn extreme(digits: u128, shift: i32) -> Self {
        Self(digits << 104 >> (104 - shift).clamp(0, 127))
    }

    #[inline(always)]
    fn to_f32(self) -> f32 {
        ((self.0 >> 64) as u64 as f64 + self.0 as u64 as f64 / 18_446_744_073_709_551_616.0) as f32
    }
}

impl AddAssign for Fixed {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.0 = self.0.wrapping_add(other.0);
    }
}
