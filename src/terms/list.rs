//! A row's finished terms: the one thing that the walk hands to everything after it.

use std::ops::Range;

use super::glossary::Spellings;
use super::paths::{PathId, Paths};

/// Consecutive terms under one path.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub path: PathId,
    pub start: u32,
    pub end: u32,
    /// The coordinates of a `vector` field. They never merge, so a symbol may repeat, and take no fitted weights.
    pub linear: bool,
}

impl Run {
    #[inline(always)]
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The merged terms of a row, as parallel lists. Their order follows the order of the record's keys, so whatever must
/// not depend on that has to sort them or add them exactly.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a> {
    /// They cover the lists in order. A path may have several.
    pub runs: &'a [Run],
    pub symbols: &'a [u64],
    pub weights: &'a [f32],
    /// For each term, which of a model's own coordinates it has, from 1, or else 0. Empty if no term can have one.
    pub own: &'a [u16],
    pub paths: &'a Paths,
    pub spellings: &'a Spellings,
}

/// One term.
#[derive(Clone, Copy)]
pub(crate) struct Term {
    pub path: PathId,
    pub symbol: u64,
    pub weight: f32,
    /// Which of a model's own coordinates the term has, from 0.
    pub coordinate: Option<u16>,
    /// A coordinate of a `vector` field.
    pub linear: bool,
}

impl<'a> Terms<'a> {
    pub fn len(&self) -> usize {
        self.symbols.len()
    }

    pub fn iter(self) -> impl Iterator<Item = Term> + use<'a> {
        self.runs.iter().flat_map(move |run| {
            run.range().map(move |at| Term {
                path: run.path,
                symbol: self.symbols[at],
                weight: self.weights[at],
                coordinate: self.own.get(at).and_then(|own| own.checked_sub(1)),
                linear: run.linear,
            })
        })
    }

    /// `path_hash(path) ^ symbol` names a term, the same in every thread and run.
    #[inline(always)]
    pub fn path_hash(&self, path: PathId) -> u64 {
        self.paths[path].hash
    }
}

/// Terms that were chosen one by one, to be bound as a row.
#[derive(Default)]
pub(crate) struct TermList {
    runs: Vec<Run>,
    symbols: Vec<u64>,
    weights: Vec<f32>,
    own: Vec<u16>,
}

impl TermList {
    pub fn set(&mut self, terms: &[Term]) {
        self.runs.clear();
        self.symbols.clear();
        self.weights.clear();
        self.own.clear();
        for (start, term) in (0..).zip(terms) {
            self.runs.push(Run { path: term.path, start, end: start + 1, linear: term.linear });
            self.symbols.push(term.symbol);
            self.weights.push(term.weight);
            self.own.push(term.coordinate.map_or(0, |coordinate| coordinate + 1));
        }
    }

    /// The list as a row's terms, given the terms of the walker that its paths and symbols came from.
    pub fn terms<'a>(&'a self, origin: Terms<'a>) -> Terms<'a> {
        Terms { runs: &self.runs, symbols: &self.symbols, weights: &self.weights, own: &self.own, ..origin }
    }
}
