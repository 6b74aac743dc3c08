//! The *atoms* that a row is fitted with, and their dot products with a vector.
//!
//! An atom is a candidate's vector or a *gap*: one coordinate, positive or negative, which stands in for part of a term
//! that the vocabulary lacks. Candidates keep their indices, and the gaps are numbered after them.
//!
//! `(M·V)·r = V·(Mᵀ·r)`, so the vector is unbound once for each path, and candidates are never bound to be compared.

use hashbrown::HashMap;
use ndarray::{Array2, ArrayView1, Axis, s};

use crate::Result;
use crate::explain::decode::candidates::Candidates;
use crate::terms::{PathId, Paths, Term};

/// The sign bits in a word of [`WordVector::Signs`].
const LANES: usize = 32;

/// A symbol's vector before any binding, in little space.
enum WordVector {
    /// Each entry's coordinate and value.
    Sparse(Box<[(u32, f32)]>),
    /// The sign bits of a dense ±1/√d vector.
    Signs(Box<[u32]>),
}

impl WordVector {
    fn new(vector: &[f32]) -> Self {
        if vector.iter().all(|x| x.abs() == vector[0].abs()) {
            let pack = |xs: &[f32]| xs.iter().rev().fold(0, |bits, x| bits << 1 | x.to_bits() >> 31);
            return Self::Signs(vector.chunks(LANES).map(pack).collect());
        }
        // Most blocks are all zero, and a test without branches finds that out fastest.
        let blocks = (0..).step_by(LANES).zip(vector.chunks(LANES));
        let blocks = blocks.filter(|(_, xs)| xs.iter().fold(false, |any, &x| any | (x != 0.0)));
        let entries = blocks.flat_map(|(first, xs)| (first..).zip(xs.iter().copied()));
        Self::Sparse(entries.filter(|(_, x)| *x != 0.0).collect())
    }

    fn dot(&self, vector: &[f32]) -> f32 {
        match self {
            Self::Sparse(entries) => entries.iter().map(|&(at, x)| x * vector[at as usize]).sum(),
            Self::Signs(bits) => {
                let mut lanes = [0.0; LANES];
                for (bits, xs) in bits.iter().zip(vector.chunks(LANES)) {
                    for (at, (lane, &x)) in lanes.iter_mut().zip(xs).enumerate() {
                        *lane += if bits & 1 << at == 0 { x } else { -x };
                    }
                }
                lanes.iter().sum::<f32>() / (vector.len() as f32).sqrt()
            }
        }
    }
}

/// One path in the tree of all the candidates' paths.
#[derive(Clone, Default)]
struct Branch {
    children: Vec<PathId>,
    leaves: Vec<Leaf>,
}

/// A candidate, and its word vector, by their indices.
#[derive(Clone, Copy)]
struct Leaf {
    candidate: usize,
    word: usize,
}

/// A path on the way down the tree.
struct Level<'t> {
    path: PathId,
    /// The vector, with the path's matrices undone.
    unbound: Array2<f32>,
    children_to_do: &'t [PathId],
}

/// The one entry of a gap.
pub(super) struct Gap {
    pub coordinate: usize,
    pub sign: f64,
}

pub(super) struct Atoms<'c> {
    pub candidates: &'c mut Candidates,
    words: Vec<WordVector>,
    /// By path.
    tree: Vec<Branch>,
}

impl<'c> Atoms<'c> {
    pub fn new(candidates: &'c mut Candidates) -> Result<Self> {
        let nodes = candidates.lister.paths().nodes();
        let mut tree = vec![Branch::default(); nodes.len()];
        for (path, node) in (0..).zip(nodes).skip(1) {
            tree[node.parent as usize].children.push(path);
        }
        let mut unbound = Vec::new();
        let mut word_indices = HashMap::new();
        for (candidate, term) in candidates.all.iter().map(|candidate| candidate.term).enumerate() {
            let word = *word_indices.entry((term.symbol, term.coordinate)).or_insert_with(|| {
                unbound.push(Term { path: Paths::ROOT, ..term });
                unbound.len() - 1
            });
            tree[term.path as usize].leaves.push(Leaf { candidate, word });
        }
        let mut words = Vec::new();
        for batch in unbound.chunks(64) {
            let vectors = candidates.lister.dense_vectors(batch)?;
            words.extend(vectors.outer_iter().map(|vector| WordVector::new(vector.as_slice().unwrap_or_default())));
        }
        Ok(Self { candidates, words, tree })
    }

    /// The number of candidates, and so the index of the first gap.
    pub fn candidate_count(&self) -> usize {
        self.candidates.all.len()
    }

    /// The gap that has this index, unless it is a candidate's. Each coordinate has a positive gap, then a negative one.
    pub fn gap(&self, index: usize) -> Option<Gap> {
        let number = index.checked_sub(self.candidate_count())?;
        Some(Gap { coordinate: number / 2, sign: if number.is_multiple_of(2) { 1.0 } else { -1.0 } })
    }

    /// The dot product of each gap with `vector`.
    pub fn correlate_gaps(vector: ArrayView1<'_, f64>) -> impl Iterator<Item = f32> {
        vector.into_iter().flat_map(|&x| [x as f32, -x as f32])
    }

    /// The dot product of each candidate with `vector`.
    pub fn correlate(&mut self, vector: ArrayView1<'_, f64>) -> Result<Vec<f32>> {
        let mut dots = vec![0.0; self.candidate_count()];
        let mut stack: Vec<Level<'_>> = Vec::new();
        let mut path = Paths::ROOT;
        let mut unbound = vector.mapv(|x| x as f32).insert_axis(Axis(0));
        loop {
            let branch = &self.tree[path as usize];
            for leaf in &branch.leaves {
                dots[leaf.candidate] = self.words[leaf.word].dot(unbound.as_slice().unwrap_or_default());
            }
            stack.push(Level { path, unbound, children_to_do: &branch.children });

            // The last level to be left on the way back up is the sibling before the next path.
            let mut sibling = None;
            while let Some(done) = stack.pop_if(|level| level.children_to_do.is_empty()) {
                sibling = Some((done.path, done.unbound));
            }
            let Some(parent) = stack.last_mut() else { return Ok(dots) };
            path = parent.children_to_do[0];
            parent.children_to_do = &parent.children_to_do[1..];
            unbound = parent.unbound.clone();
            self.candidates.lister.unbind(path, &mut unbound, sibling.as_ref())?;
        }
    }

    /// The vectors of some atoms, as rows. Any gaps must come after the candidates.
    pub fn vectors(&mut self, indices: &[usize]) -> Result<Array2<f64>> {
        let candidates = indices.iter().map_while(|&index| self.candidates.all.get(index));
        let terms: Vec<Term> = candidates.map(|candidate| candidate.term).collect();
        let bound = self.candidates.lister.dense_vectors(&terms)?;
        let mut vectors = Array2::zeros((indices.len(), bound.ncols()));
        vectors.slice_mut(s![..terms.len(), ..]).zip_mut_with(&bound, |to, &from| *to = from.into());
        for (row, &index) in indices.iter().enumerate() {
            if let Some(gap) = self.gap(index) {
                vectors[[row, gap.coordinate]] = gap.sign;
            }
        }
        Ok(vectors)
    }
}
