//! The terms that a row may hold, and their dot products with a vector.
//!
//! `(M·V)·r = V·(Mᵀ·r)`, so the vector is unbound once for each path, and candidates are never bound to be compared.

use hashbrown::HashMap;
use ndarray::{Array2, ArrayView1, Axis};

use crate::explain::lister::Lister;
use crate::input::Input;
use crate::jobs::Summary;
use crate::record::Parser;
use crate::terms::{PathId, Paths, Term};
use crate::{Encoder, Error, Result};

/// The most distinct terms in a vocabulary.
pub const MAX_CANDIDATES: usize = 4_000_000;

/// The most terms, in all, of the records whose make-up is remembered.
const MAX_REMEMBERED: usize = 16_000_000;

/// A word vector, in little space.
enum Word {
    Sparse(Box<[(u32, f32)]>),
    /// The sign bits of a dense ±1/√d vector.
    Signs(Box<[u32]>),
}

impl Word {
    fn new(vector: &[f32]) -> Self {
        if vector.iter().all(|x| x.abs() == vector[0].abs()) {
            let pack = |xs: &[f32]| xs.iter().rev().fold(0, |bits, x| bits << 1 | x.to_bits() >> 31);
            return Self::Signs(vector.chunks(32).map(pack).collect());
        }
        let blocks = (0..)
            .step_by(32)
            .zip(vector.chunks(32))
            .filter(|(_, xs)| xs.iter().fold(false, |any, &x| any | (x != 0.0)));
        Self::Sparse(
            blocks.flat_map(|(first, xs)| (first..).zip(xs.iter().copied())).filter(|(_, x)| *x != 0.0).collect(),
        )
    }

    fn dot(&self, vector: &[f32]) -> f32 {
        match self {
            Self::Sparse(entries) => entries.iter().map(|&(at, x)| x * vector[at as usize]).sum(),
            Self::Signs(bits) => {
                let mut lanes = [0.0; 32];
                for (bits, xs) in bits.iter().zip(vector.chunks(32)) {
                    for (at, (lane, &x)) in lanes.iter_mut().zip(xs).enumerate() {
                        *lane += if bits & 1 << at == 0 { x } else { -x };
                    }
                }
                lanes.iter().sum::<f32>() / (vector.len() as f32).sqrt()
            }
        }
    }
}

pub(super) struct Candidates<'a> {
    pub lister: Lister<'a>,
    /// Each at weight 1.
    pub terms: Vec<Term>,
    words: Vec<Word>,
    tree: Vec<Branch>,
    /// The candidates in each record, with their weights.
    records: Vec<Box<[(u32, f32)]>>,
}

/// The paths just below a path, and its own terms with their words.
type Branch = (Vec<PathId>, Vec<(usize, usize)>);

/// A path, and a vector with that path's matrices undone.
type Unbound = (PathId, Array2<f32>);

impl<'a> Candidates<'a> {
    pub fn read(encoder: &'a Encoder, vocabulary: &Input) -> Result<(Self, Summary)> {
        let (mut lister, mut parser, mut summary) = (Lister::new(encoder), Parser::default(), Summary::default());
        lister.session.walker.describe();
        let (mut terms, mut indices, mut records, mut remembered) = (Vec::new(), HashMap::new(), Vec::new(), 0);
        for chunk in vocabulary.chunks(1024, false) {
            let skipped = chunk?.each(&mut parser, vocabulary.skip_invalid, |record, _| {
                summary.records += 1;
                let listed = lister.list(record, &mut ())?.into_iter().filter(|term| !term.linear).map(|term| {
                    let index = indices.entry((term.path, term.symbol)).or_insert_with(|| {
                        terms.push(Term { weight: 1.0, ..term });
                        terms.len() as u32 - 1
                    });
                    (*index, term.weight)
                });
                let listed: Box<[_]> = listed.collect();
                remembered += listed.len();
                records.extend((remembered <= MAX_REMEMBERED).then_some(listed));
                if terms.len() <= MAX_CANDIDATES {
                    return Ok(());
                }
                Err(Error::limit(format!(
                    "the vocabulary has more than the limit of {MAX_CANDIDATES} terms; give fewer records"
                )))
            })?;
            summary.skipped.absorb(skipped);
        }

        let nodes = lister.session.walker.paths.nodes();
        let mut tree = vec![(Vec::new(), Vec::new()); nodes.len()];
        (0..).zip(nodes).skip(1).for_each(|(path, node)| tree[node.parent as usize].0.push(path));
        let (mut unbound, mut numbers) = (Vec::new(), HashMap::new());
        for (index, term) in terms.iter().enumerate() {
            let word = *numbers.entry((term.symbol, term.coordinate)).or_insert_with(|| {
                unbound.push([Term { path: Paths::ROOT, ..*term }]);
                unbound.len() - 1
            });
            tree[term.path as usize].1.push((index, word));
        }
        let mut words = Vec::new();
        for batch in unbound.chunks(64) {
            words.extend(lister.vectors(batch)?.outer_iter().map(|row| Word::new(row.as_slice().unwrap_or_default())));
        }
        Ok((Self { lister, terms, words, tree, records }, summary))
    }

    /// The dot product of each candidate with `vector`.
    pub fn correlate(&mut self, vector: ArrayView1<'_, f64>) -> Result<Vec<f32>> {
        let mut dots = vec![0.0; self.terms.len()];
        // One level for each step of the current path, with the paths below it that are still to do.
        let mut stack: Vec<(Unbound, &[PathId])> = Vec::new();
        let (mut path, mut unbound) = (Paths::ROOT, vector.mapv(|x| x as f32).insert_axis(Axis(0)));
        loop {
            let (below, terms) = &self.tree[path as usize];
            for &(index, word) in terms {
                dots[index] = self.words[word].dot(unbound.as_slice().unwrap_or_default());
            }
            stack.push(((path, unbound), below));
            let sibling = std::iter::from_fn(|| stack.pop_if(|(_, rest)| rest.is_empty())).last().map(|(done, _)| done);
            let Some(((_, parent), rest)) = stack.last_mut() else { return Ok(dots) };
            (path, unbound, *rest) = (rest[0], parent.clone(), &rest[1..]);
            self.lister.binder.unbind(&self.lister.session.walker.paths, path, &mut unbound, sibling.as_ref())?;
        }
    }

    /// The candidates of the vocabulary's record that is most like a vector, given [`Self::correlate`] of it.
    pub fn of_nearest_record(&self, dots: &[f32]) -> impl Iterator<Item = usize> {
        let likeness = |record: &[(u32, f32)]| {
            // Terms with their own coordinates have been taken out of the vector.
            let shared = record.iter().filter(|&&(index, _)| self.terms[index as usize].coordinate.is_none());
            let dot: f32 = shared.clone().map(|&(index, weight)| weight * dots[index as usize]).sum();
            dot / shared.map(|(_, weight)| weight * weight).sum::<f32>().sqrt().max(f32::MIN_POSITIVE)
        };
        let nearest = self.records.iter().map(|record| (likeness(record), record)).max_by(|a, b| a.0.total_cmp(&b.0));
        nearest.into_iter().flat_map(|(_, record)| record).map(|&(index, _)| index as usize)
    }

    /// The vectors of some candidates, as rows.
    pub fn atoms(&mut self, indices: &[usize]) -> Result<Array2<f64>> {
        let lists: Vec<[Term; 1]> = indices.iter().map(|&index| [self.terms[index]]).collect();
        Ok(self.lister.vectors(&lists)?.mapv(f64::from))
    }
}
