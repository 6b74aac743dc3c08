//! The terms of a record or a group, in which equal terms merge whatever order they arrive in.

use std::ops::AddAssign;

use super::leaf::{SHORT, Spellings, push_block};
use super::list::{Run, Terms};
use super::paths::{PathId, Paths};
use super::sums::Sums;
use crate::space::Repeats;
use crate::{Error, Result};

/// The most distinct terms in one record or group.
pub const MAX_TERMS: usize = 1 << 26;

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
    /// In a linear run these are weights from the start.
    masses: Vec<f32>,
    /// Filled by [`Self::finish`].
    pub weights: Vec<f32>,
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
        self.masses.clear();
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
        push_block(&mut self.masses, masses.map(|mass| mass * factor), len);
        true
    }

    #[inline(never)]
    fn extend(&mut self, symbols: &[u64], masses: &[f32], factor: f32) {
        self.symbols.extend_from_slice(symbols);
        self.masses.extend(masses.iter().map(|mass| mass * factor));
    }

    #[inline(never)]
    fn merge(&mut self, paths: &Paths, path: PathId, lone: Option<u32>, symbols: &[u64], masses: &[f32], factor: f32) {
        let path_hash = paths[path].hash;
        let add = |totals: &mut Sums<Fixed>, symbols: &[u64], masses: &[f32], factor: f32| {
            totals
                .add(symbols.iter().zip(masses).map(|(symbol, mass)| (symbol ^ path_hash, Fixed::new(mass * factor))));
        };
        if let Some(run) = lone.map(|run| self.runs[run as usize]) {
            add(&mut self.totals, &self.symbols[run.range()], &self.masses[run.range()], 1.0);
            self.totalled.extend(run.start..run.end);
        }
        let (known, start) = (self.totals.keys().len(), self.symbols.len());
        add(&mut self.totals, symbols, masses, factor);
        self.symbols.extend(self.totals.keys()[known..].iter().map(|key| key ^ path_hash));
        let end = self.symbols.len();
        self.totalled.extend(start as u32..end as u32);
        self.masses.resize(end, 0.0);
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

    /// Works out each term's weight from its mass.
    #[inline(always)]
    pub fn finish(&mut self, repeats: Repeats) {
        for (&term, total) in self.totalled.iter().zip(self.totals.values()) {
            self.masses[term as usize] = total.to_f32();
        }
        self.weights.clear();
        match repeats {
            Repeats::Sum => self.weights.extend_from_slice(&self.masses),
            Repeats::Quadrature => self.weights.extend(self.masses.iter().map(|mass| mass.sqrt())),
        }
        if self.has_linear {
            for run in self.runs.iter().filter(|run| run.linear) {
                self.weights[run.range()].copy_from_slice(&self.masses[run.range()]);
            }
        }
    }

    /// The terms, once the bag is finished.
    #[inline(always)]
    pub fn terms<'a>(&'a self, paths: &'a Paths, spellings: &'a Spellings) -> Terms<'a> {
        Terms { runs: &self.runs, symbols: &self.symbols, weights: &self.weights, own: &[], paths, spellings }
    }
}

#[cold]
fn new_mark(marks: &mut Vec<Mark>, path: PathId) -> &mut Mark {
    marks.resize(path as usize + 1, Mark::default());
    &mut marks[path as usize]
}

#[cold]
fn too_many_terms() -> Error {
    Error::limit(format!(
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
