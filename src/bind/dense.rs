//! Binding by dense matrices, for many rows at a time.
//!
//! Paths form a tree of stages, each one multiplication. Position k is k + 1 stages of `M_SEQ`, so a sequence folds by
//! Horner's rule. Words are summed at their stage, and each stage multiplies all its rows in one product before it adds
//! them to its parent's. A term that repeats is bound once, kept, and from then on only added.

use std::sync::Arc;

use fearless_simd::dispatch;
use hashbrown::HashMap;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};

use super::codebook::Codebook;
use super::haar::{self, Matrix};
use super::sum::{Quantized, WEIGHT_BITS};
use crate::Result;
use crate::hash::Names;
use crate::terms::{PathId, PathNode, Paths, Step, Terms};

/// The memory for each thread's bound terms, and the most terms whose repeats it counts.
const CACHE_BYTES: usize = 96 << 20;
const MAX_COUNTED: usize = 1 << 18;
/// A term is kept once it has been seen this often.
const REPEATS: u32 = 3;
/// Adding more kept vectors than this costs more than the multiplication that it saves.
const MAX_CACHED_RUN: usize = 24;
/// A product first copies the whole matrix, which this few vectors do not repay.
const FEW_VECTORS: usize = 6;
const MAX_PENDING: usize = 1 << 20;
const MAX_STAGES: usize = 1 << 16;
const ROOT: usize = 0;

/// A step's matrix, as a power of one that has a name.
struct Power {
    matrix: u64,
    times: u32,
}

/// A term whose bound vector is in the cache.
struct Reuse {
    row: u32,
    slot: u32,
    weight: f32,
}

/// Where a bound vector is added.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    Row(u32),
    Cache(u32),
}

#[derive(Clone, Copy)]
struct Term {
    target: Target,
    symbol: u64,
    weight: i32,
}

#[derive(Default)]
struct Stage {
    parent: usize,
    matrix: Option<Arc<Matrix>>,
    /// In the current batch: the stages that have work for this one, and its own terms.
    children: Vec<usize>,
    terms: Vec<Term>,
    active: bool,
}

/// Vectors on their way up the tree, in the order of their targets.
#[derive(Default)]
struct Sums {
    targets: Vec<Target>,
    values: Vec<f32>,
}

#[derive(Default)]
struct Seen {
    count: u32,
    slot: Option<u32>,
}

#[derive(Default)]
pub(super) struct Dense {
    sequence: u64,
    stages: Vec<Stage>,
    by_step: HashMap<(usize, u64), usize>,
    by_path: HashMap<u64, usize>,
    /// Each run's stage and the end of its terms in `pending`.
    runs: Vec<(usize, usize)>,
    pending: Vec<Term>,
    /// The value of one step of each row's sum.
    units: Vec<f32>,
    seen: HashMap<(usize, u64), Seen>,
    cache: Vec<f32>,
    spare: Vec<Vec<f32>>,
}

impl Dense {
    pub fn new(names: &Names) -> Self {
        Self { sequence: Step::Position(0).hash(names), stages: vec![Stage::default()], ..Self::default() }
    }

    pub fn is_full(&self) -> bool {
        self.pending.len() > MAX_PENDING
    }

    pub fn discard(&mut self) {
        self.runs.clear();
        self.pending.clear();
        self.units.clear();
    }

    pub fn push(
        &mut self,
        codebook: &Codebook,
        terms: Terms<'_>,
        quantized: &Quantized,
        index: usize,
        row: &mut [f32],
    ) -> Result<()> {
        let target = Target::Row(index as u32);
        // A row that is refused must leave nothing reserved or pending.
        self.reserve_matrices(codebook, terms)?;
        let stages = terms.runs.iter().map(|run| self.stage(codebook, terms.paths, run.path));
        for (run, stage) in terms.runs.iter().zip(stages.collect::<Result<Vec<_>>>()?) {
            let term = |at: usize| Term { target, symbol: terms.symbols[at], weight: quantized.weights[at] };
            self.pending.extend(run.range().map(term));
            self.runs.push((stage, self.pending.len()));
        }
        row.fill(0.0);
        self.units.push(quantized.unit as f32);
        Ok(())
    }

    /// Reserves the matrices of the paths that have no stage yet.
    fn reserve_matrices(&self, codebook: &Codebook, terms: Terms<'_>) -> Result<()> {
        let mut names = Vec::new();
        for run in terms.runs.iter().filter(|run| !self.by_path.contains_key(&terms.path_hash(run.path))) {
            names.extend(terms.paths.steps(run.path).into_iter().map(|node| self.power(node).matrix));
        }
        names.sort_unstable();
        names.dedup();
        if !names.is_empty() {
            codebook.matrices.reserve_all(&names)?;
        }
        Ok(())
    }

    fn power(&self, node: &PathNode) -> Power {
        match node.step {
            Step::Position(position) => Power { matrix: self.sequence, times: position + 1 },
            _ => Power { matrix: node.step_hash, times: 1 },
        }
    }

    pub fn unbind(
        &self,
        codebook: &Codebook,
        node: &PathNode,
        vectors: &mut Array2<f32>,
        sibling: Option<(&PathNode, &Array2<f32>)>,
    ) -> Result<()> {
        let Power { matrix: name, times: mut repeats } = self.power(node);
        if let Some((node, unbound)) = sibling
            && let Power { matrix: other, times: done } = self.power(node)
            && other == name
            && done <= repeats
        {
            vectors.assign(unbound);
            repeats -= done;
        }
        let matrix = codebook.matrices.reserve(name)?;
        let matrix = matrix.transposed();
        for _ in 0..repeats {
            *vectors = if vectors.nrows() == 1 {
                matrix.dot(&vectors.row(0)).insert_axis(Axis(0))
            } else {
                vectors.dot(&matrix.t())
            };
        }
        Ok(())
    }

    fn stage(&mut self, codebook: &Codebook, paths: &Paths, path: PathId) -> Result<usize> {
        let node = &paths[path];
        if path == Paths::ROOT {
            return Ok(ROOT);
        } else if let Some(&stage) = self.by_path.get(&node.hash) {
            return Ok(stage);
        }
        let mut stage = self.stage(codebook, paths, node.parent)?;
        let Power { matrix: name, times: mut repeats } = self.power(node);
        // Starting from the position before keeps a long array linear.
        if let Some(&before) = paths.previous_position(path).and_then(|hash| self.by_path.get(&hash)) {
            (stage, repeats) = (before, 1);
        }
        for _ in 0..repeats {
            let parent = stage;
            stage = self.by_step.get(&(parent, name)).copied().unwrap_or(self.stages.len());
            if stage == self.stages.len() {
                self.stages.push(Stage { parent, matrix: Some(codebook.matrices.reserve(name)?), ..Stage::default() });
                self.by_step.insert((parent, name), stage);
            }
        }
        self.by_path.insert(node.hash, stage);
        Ok(stage)
    }

    /// Completes the rows. With `length_only`, stages that all terms share are skipped, as they change no length.
    pub fn flush(&mut self, codebook: &Codebook, rows: &mut [f32], length_only: bool) {
        let dim = codebook.words.dim;
        let reused = self.schedule(dim, !length_only);
        let mut top = ROOT;
        while let (true, [only], []) = (length_only, &self.stages[top].children[..], &self.stages[top].terms[..]) {
            let only = *only;
            (self.stages[top].children, self.stages[top].active) = (Vec::new(), false);
            top = only;
        }
        haar::prepare(self.stages.iter().filter(|stage| stage.active).filter_map(|stage| stage.matrix.as_deref()));
        let sums = self.fold(codebook, top);
        dispatch!(codebook.level, _ => {
            for (target, values) in sums.targets.iter().zip(sums.values.chunks_exact(dim)) {
                match *target {
                    Target::Row(row) => add(&mut rows[row as usize * dim..][..dim], values, 1.0),
                    Target::Cache(slot) => self.cache[slot as usize * dim..][..dim].copy_from_slice(values),
                }
            }
            for &Reuse { row, slot, weight } in &reused {
                add(&mut rows[row as usize * dim..][..dim], &self.cache[slot as usize * dim..][..dim], weight);
            }
            for (row, unit) in rows.chunks_exact_mut(dim).zip(&self.units) {
                row.iter_mut().for_each(|x| *x *= unit);
            }
        });
        self.spare.push(sums.values);
        self.discard();
        if self.stages.len() > MAX_STAGES {
            *self = Self::new(&codebook.names);
        }
    }

    /// Gives each pending term to its stage, or else returns it as one to add from the cache.
    fn schedule(&mut self, dim: usize, reuse: bool) -> Vec<Reuse> {
        let slots = CACHE_BYTES / (4 * dim);
        if self.cache.len() / dim + MAX_CACHED_RUN > slots {
            self.cache.clear();
            self.seen.clear();
        } else if self.seen.len() > MAX_COUNTED {
            self.seen.retain(|_, seen| seen.slot.is_some());
        }
        let (pending, runs) = (std::mem::take(&mut self.pending), std::mem::take(&mut self.runs));
        let starts = std::iter::once(0).chain(runs.iter().map(|&(_, end)| end));
        let each_run = runs.iter().zip(starts).map(|(&(stage, end), start)| (stage, &pending[start..end]));
        let cacheable = |stage: usize, terms: &[Term]| reuse && stage != ROOT && terms.len() <= MAX_CACHED_RUN;
        for (stage, terms) in each_run.clone().filter(|&(stage, terms)| cacheable(stage, terms)) {
            for term in terms {
                let count = &mut self.seen.entry((stage, term.symbol)).or_default().count;
                *count = count.saturating_add(1);
            }
        }
        let mut reused = Vec::new();
        for (stage, terms) in each_run {
            // One rare term makes the row take part in the stage's product, and then the others ride along for nothing.
            let room = self.cache.len() / dim + terms.len() <= slots;
            let kept = |term: &Term| {
                self.seen
                    .get(&(stage, term.symbol))
                    .is_some_and(|seen| seen.slot.is_some() || (room && seen.count >= REPEATS))
            };
            if !(cacheable(stage, terms) && terms.iter().all(kept)) {
                terms.iter().for_each(|&term| self.assign(stage, term));
                continue;
            }
            for term in terms {
                let next = (self.cache.len() / dim) as u32;
                let slot = *self.seen.entry((stage, term.symbol)).or_default().slot.get_or_insert(next);
                if slot == next {
                    self.cache.resize(self.cache.len() + dim, 0.0);
                    self.assign(stage, Term { target: Target::Cache(slot), weight: 1 << WEIGHT_BITS, ..*term });
                }
                if let Target::Row(row) = term.target {
                    reused.push(Reuse { row, slot, weight: term.weight as f32 / (1 << WEIGHT_BITS) as f32 });
                }
            }
        }
        (self.pending, self.runs) = (pending, runs);
        reused
    }

    fn assign(&mut self, mut stage: usize, term: Term) {
        self.stages[stage].terms.push(term);
        while stage != ROOT && !std::mem::replace(&mut self.stages[stage].active, true) {
            let parent = self.stages[stage].parent;
            self.stages[parent].children.push(stage);
            stage = parent;
        }
    }

    /// The sums at stage `top`, before its own multiplication. It loops, as a long array is a long chain of stages.
    fn fold(&mut self, codebook: &Codebook, top: usize) -> Sums {
        let dim = codebook.words.dim;
        let mut stack = vec![(top, Vec::new())];
        while let Some((id, mut parts)) = stack.pop() {
            let stage = &mut self.stages[id];
            // The last child is the later position, and taking it first leaves nothing waiting along a chain.
            if let Some(child) = stage.children.pop() {
                stack.extend([(id, parts), (child, Vec::new())]);
                continue;
            }
            stage.active = false;
            let (terms, matrix) = (std::mem::take(&mut stage.terms), stage.matrix.clone());
            let sums = self.gather(codebook, &terms, &mut parts);
            let (Some((_, siblings)), Some(matrix)) = (stack.last_mut(), matrix) else { return sums };
            let mut values = self.buffer(sums.values.len());
            multiply(codebook, matrix.transposed(), &sums.values, &mut values);
            self.spare.push(sums.values);
            siblings.push(Sums { targets: sums.targets, values });
            if siblings.iter().map(|sums| sums.targets.len()).sum::<usize>() > (4 << 20) / dim && siblings.len() > 1 {
                let merged = self.gather(codebook, &[], siblings);
                siblings.push(merged);
            }
        }
        Sums::default()
    }

    /// Adds up, for each target, the words of `terms` and the vectors of `parts`.
    fn gather(&mut self, codebook: &Codebook, terms: &[Term], parts: &mut Vec<Sums>) -> Sums {
        let dim = codebook.words.dim;
        let mut targets: Vec<Target> = terms.iter().map(|term| term.target).collect();
        targets.extend(parts.iter().flat_map(|part| &part.targets));
        targets.sort_unstable();
        targets.dedup();
        let mut values = match parts.iter().position(|part| part.targets.len() == targets.len()) {
            Some(whole) => parts.swap_remove(whole).values,
            None => self.buffer(targets.len() * dim),
        };
        let start = |target: &Target| dim * targets.partition_point(|other| other < target);
        dispatch!(codebook.level, _ => {
            for term in terms {
                codebook.words.add(term.symbol, term.weight, &mut values[start(&term.target)..][..dim]);
            }
            for part in parts.iter() {
                for (target, vector) in part.targets.iter().zip(part.values.chunks_exact(dim)) {
                    add(&mut values[start(target)..][..dim], vector, 1.0);
                }
            }
        });
        self.spare.extend(parts.drain(..).map(|part| part.values));
        self.spare.truncate(8);
        Sums { targets, values }
    }

    fn buffer(&mut self, len: usize) -> Vec<f32> {
        let mut buffer = self.spare.pop().unwrap_or_default();
        buffer.clear();
        buffer.resize(len, 0.0);
        buffer
    }
}

#[inline(always)]
fn add(sum: &mut [f32], vector: &[f32], weight: f32) {
    sum.iter_mut().zip(vector).for_each(|(sum, x)| *sum += weight * x);
}

/// Adds each of `vectors`, times the matrix, to the same vector of `out`.
fn multiply(codebook: &Codebook, transposed: &Array2<f32>, vectors: &[f32], out: &mut [f32]) {
    let dim = transposed.nrows();
    let shape = (vectors.len() / dim, dim);
    if shape.0 > FEW_VECTORS
        && let (Ok(vectors), Ok(mut out)) =
            (ArrayView2::from_shape(shape, vectors), ArrayViewMut2::from_shape(shape, &mut *out))
    {
        return general_mat_mul(1.0, &vectors, transposed, 1.0, &mut out);
    }
    dispatch!(codebook.level, _ => {
        for (at, column) in transposed.as_slice().unwrap_or_default().chunks_exact(dim).enumerate() {
            for (vector, out) in vectors.chunks_exact(dim).zip(out.chunks_exact_mut(dim)) {
                add(out, column, vector[at]);
            }
        }
    });
}
