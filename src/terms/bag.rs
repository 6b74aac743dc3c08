//! The terms of a record or a group, in which equal terms merge whatever order they arrive in.
//!
//! Most paths get one leaf in a row, and its symbols are already distinct. So a path's first leaf is only copied, and
//! its terms are entered in a table of totals when a second leaf comes to the same path.

use std::ops::{AddAssign, Range};

use super::glossary::Spellings;
use super::limits::{MAX_TERMS, Walked, too_many_terms};
use super::list::{Run, Terms};
use super::masses::{BLOCK, MassList, MassSlice};
use super::paths::{PathId, Paths};
use super::sums::Sums;
use crate::space::Repeats;

/// What has been put under one path.
#[derive(Clone, Copy, Default)]
struct Mark {
    /// The last row that used the path.
    row: u64,
    /// The path's only run in that row, whose terms are not yet in the totals, or else [`TOTALLED`].
    lone_run: u32,
}

const TOTALLED: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Bag {
    runs: Vec<Run>,
    /// The masses of a linear run are its weights.
    terms: MassList,
    /// Filled by [`Self::finish`].
    weights: Vec<f32>,
    has_linear: bool,
    /// By path.
    marks: Vec<Mark>,
    row: u64,
    /// The exact mass of each term under a path that has had several leaves.
    totals: Sums<ExactMass>,
    /// Where in `terms` the totals belong, in their order.
    totalled: Vec<Range<u32>>,
    merges: usize,
}

impl Bag {
    pub fn clear(&mut self) {
        self.runs.clear();
        self.terms.clear();
        self.weights.clear();
        self.totals.clear();
        self.totalled.clear();
        self.merges = 0;
        self.has_linear = false;
        self.row += 1;
    }

    /// Adds terms whose symbols are distinct, each with its mass times `factor`.
    #[inline(always)]
    pub fn add(&mut self, paths: &Paths, path: PathId, terms: MassSlice<'_>, factor: f32) {
        match self.marks.get_mut(path as usize) {
            Some(mark) if mark.row != self.row => {
                *mark = Mark { row: self.row, lone_run: self.runs.len() as u32 };
                self.append(path, terms, factor, false);
            }
            Some(_) => self.merge(paths, path, terms.symbols(), terms.masses(), factor),
            None => self.add_under_new_path(paths, path, terms.symbols(), terms.masses(), factor),
        }
    }

    #[cold]
    #[inline(never)]
    fn add_under_new_path(&mut self, paths: &Paths, path: PathId, symbols: &[u64], masses: &[f32], factor: f32) {
        self.marks.resize(path as usize + 1, Mark::default());
        self.add(paths, path, MassSlice::new(symbols, masses), factor);
    }

    /// Adds the coordinates of a `vector` field, which never merge.
    pub fn add_linear(&mut self, path: PathId, terms: MassSlice<'_>, factor: f32) {
        self.has_linear = true;
        self.append(path, terms, factor, true);
    }

    #[inline(always)]
    fn append(&mut self, path: PathId, terms: MassSlice<'_>, factor: f32, linear: bool) {
        let start = self.terms.len() as u32;
        self.terms.append(terms, factor);
        self.runs.push(Run { path, start, end: self.terms.len() as u32, linear });
    }

    /// Adds terms under a path that already has some.
    #[inline(never)]
    fn merge(&mut self, paths: &Paths, path: PathId, symbols: &[u64], masses: &[f32], factor: f32) {
        let path_hash = paths[path].hash;
        let lone_run = std::mem::replace(&mut self.marks[path as usize].lone_run, TOTALLED);
        if let Some(run) = self.runs.get(lone_run as usize) {
            let all = self.terms.as_slice();
            add_to_totals(&mut self.totals, path_hash, &all.symbols[run.range()], &all.masses[run.range()], 1.0);
            self.totalled.push(run.start..run.end);
        }
        self.merges += 1;
        let known = self.totals.len();
        add_to_totals(&mut self.totals, path_hash, symbols, masses, factor);
        let added = self.totals.len() - known;
        if added == 0 {
            return;
        }

        // The terms that are new join the list. They get their masses when the bag is finished.
        let start = self.terms.len() as u32;
        match self.totals.block_of_keys::<BLOCK>(known) {
            Some(keys) if added <= BLOCK => self.terms.push_block(|symbols, _| {
                *symbols = keys.map(|key| key ^ path_hash);
                added
            }),
            _ => _ = self.terms.extend(self.totals.keys()[known..].iter().map(|key| key ^ path_hash)),
        }
        let end = self.terms.len() as u32;
        self.totalled.push(start..end);
        match self.runs.last_mut() {
            Some(last) if last.path == path && !last.linear => last.end = end,
            _ => self.runs.push(Run { path, start, end, linear: false }),
        }
    }

    /// A number that rises whenever terms are added.
    #[inline(always)]
    pub fn additions(&self) -> usize {
        self.runs.len() + self.merges
    }

    #[inline(always)]
    pub fn check_size(&self) -> Walked {
        if self.terms.len() <= MAX_TERMS { Ok(()) } else { Err(too_many_terms()) }
    }

    /// Works out each term's weight from its mass.
    #[inline(always)]
    pub fn finish(&mut self, repeats: Repeats) {
        let masses = self.terms.masses_mut();
        if !self.totalled.is_empty() {
            // Rounding all the totals in one loop lets it be vectorised. The weights are free to hold them meanwhile.
            self.weights.clear();
            self.weights.extend(self.totals.values().iter().map(|total| total.to_f32()));
            let mut totals = &self.weights[..];
            for range in &self.totalled {
                let masses = &mut masses[range.start as usize..range.end as usize];
                masses.copy_from_slice(totals.split_off(..masses.len()).unwrap_or_default());
            }
        }
        self.weights.clear();
        match repeats {
            Repeats::Sum => self.weights.extend_from_slice(masses),
            Repeats::Quadrature => self.weights.extend(masses.iter().map(|mass| mass.sqrt())),
        }
        if self.has_linear {
            for run in self.runs.iter().filter(|run| run.linear) {
                self.weights[run.range()].copy_from_slice(&masses[run.range()]);
            }
        }
    }

    /// The terms, once the bag is finished.
    #[inline(always)]
    pub fn terms<'a>(&'a self, paths: &'a Paths, spellings: &'a Spellings) -> Terms<'a> {
        let symbols = self.terms.as_slice().symbols();
        Terms { runs: &self.runs, symbols, weights: &self.weights, own: &[], paths, spellings }
    }
}

#[inline(always)]
fn add_to_totals(totals: &mut Sums<ExactMass>, path_hash: u64, symbols: &[u64], masses: &[f32], factor: f32) {
    totals.add(symbols.iter().zip(masses).map(|(symbol, mass)| (symbol ^ path_hash, ExactMass::new(mass * factor))));
}

/// A mass in fixed point, with 64 bits on each side of the point. Integer sums do not depend on their order.
#[derive(Clone, Copy, Default)]
struct ExactMass(u128);

impl ExactMass {
    /// A float is its 24 digits times `2^(exponent - 150)`, and so those digits shifted left by `exponent - 86`.
    #[inline(always)]
    fn new(mass: f32) -> Self {
        // One multiplication does the work of a shift across two words.
        static POWERS: [u64; 64] = {
            let mut powers = [0; _];
            let mut shift = 0;
            while shift < powers.len() {
                powers[shift] = 1 << shift;
                shift += 1;
            }
            powers
        };
        let bits = mass.to_bits();
        let digits = u128::from(bits & 0x7f_ffff | 1 << 23);
        let shift = (bits >> 23) as i32 - 86;
        match POWERS.get(shift as u32 as usize) {
            Some(&power) => Self(digits * u128::from(power)),
            None => Self::extreme(digits, shift),
        }
    }

    /// A tiny mass loses its last digits, and a huge one stops at the top of the range.
    #[cold]
    fn extreme(digits: u128, shift: i32) -> Self {
        Self(digits << 104 >> (104 - shift).clamp(0, 127))
    }

    #[inline(always)]
    fn to_f32(self) -> f32 {
        const TWO_TO_THE_64: f64 = 18_446_744_073_709_551_616.0;
        let whole = (self.0 >> 64) as u64;
        let fraction = self.0 as u64;
        (whole as f64 + fraction as f64 / TWO_TO_THE_64) as f32
    }
}

impl AddAssign for ExactMass {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.0 = self.0.wrapping_add(other.0);
    }
}
