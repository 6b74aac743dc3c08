//! Makes rows from terms, with whichever engine the settings call for.

use std::sync::Arc;

use fearless_simd::dispatch;
use ndarray::{Array1, Array2, s};

use super::codebook::Codebook;
use super::dense::Dense;
use super::diagonal::Diagonal;
use super::permutation::Permutation;
use super::sparse_rows::SparseRows;
use super::sum::{self, Quantized};
use super::wide::Wide;
use crate::Result;
use crate::space::Binding;
use crate::terms::{Measure, PathId, Paths, Terms};

enum Engine {
    Permutation(Permutation),
    Wide(Wide),
    Diagonal(Diagonal),
    Dense(Dense),
}

/// One thread's means of binding and adding.
pub(crate) struct Binder {
    codebook: Arc<Codebook>,
    normalize: bool,
    quantized: Quantized,
    engine: Engine,
    /// A row on its way to being sparse.
    whole_row: Vec<f32>,
}

impl Binder {
    pub fn new(codebook: Arc<Codebook>, normalize: bool) -> Self {
        let engine = match codebook.binding {
            Binding::Permutation if codebook.wide => Engine::Wide(Wide::new(codebook.dim, codebook.words.nonzeros)),
            Binding::Permutation => Engine::Permutation(Permutation::new(&codebook.words)),
            Binding::Diagonal => Engine::Diagonal(Diagonal::new(codebook.words.dim)),
            Binding::Dense => Engine::Dense(Dense::new(&codebook.names)),
        };
        Self { codebook, normalize, quantized: Quantized::default(), engine, whole_row: Vec::new() }
    }

    /// Makes row `index` of `rows` from the terms. Rows are pushed in order from 0, and are final after [`Self::flush`].
    pub fn push(&mut self, terms: Terms<'_>, rows: &mut [f32], index: usize) -> Result<()> {
        let Self { codebook, quantized, normalize, engine, .. } = self;
        let words = &codebook.words;
        let normalize = *normalize;
        let row = &mut rows[index * codebook.dim..][..codebook.dim];
        dispatch!(codebook.level, simd => {
            quantized.fill(terms, words.nonzeros);
            match engine {
                Engine::Permutation(engine) => engine.row(simd, words, terms, quantized, normalize, row),
                Engine::Wide(engine) => {
                    let mut sparse = SparseRows::default();
                    engine.push(simd, terms, quantized, normalize, &mut sparse);
                    row.fill(0.0);
                    sparse.indices.iter().zip(sparse.values).for_each(|(&at, value)| row[at as usize] = value);
                }
                Engine::Diagonal(engine) => engine.row(terms, quantized, normalize, row),
                Engine::Dense(engine) => return engine.push(codebook, terms, quantized, index, row),
            }
            Ok(())
        })
    }

    /// Adds the terms' row to `rows`. No dense row may be waiting for [`Self::flush`].
    pub fn push_sparse(&mut self, terms: Terms<'_>, rows: &mut SparseRows) -> Result<()> {
        if let Engine::Wide(engine) = &mut self.engine {
            dispatch!(self.codebook.level, simd => {
                self.quantized.fill(terms, self.codebook.words.nonzeros);
                engine.push(simd, terms, &self.quantized, self.normalize, rows);
            });
            return Ok(());
        }
        let mut row = std::mem::take(&mut self.whole_row);
        row.resize(self.codebook.dim, 0.0);
        self.push(terms, &mut row, 0)?;
        self.flush(&mut row);
        rows.push_dense(&row);
        self.whole_row = row;
        Ok(())
    }

    /// The length of the terms' row.
    fn length(&mut self, terms: Terms<'_>) -> Result<f64> {
        if matches!(self.engine, Engine::Wide(_)) {
            let mut rows = SparseRows::default();
            self.push_sparse(terms, &mut rows)?;
            return Ok(sum::length(&rows.values));
        }
        let mut row = std::mem::take(&mut self.whole_row);
        row.resize(self.codebook.dim, 0.0);
        self.discard();
        self.push(terms, &mut row, 0)?;
        if let Engine::Dense(engine) = &mut self.engine {
            engine.flush(&self.codebook, &mut row, true);
        }
        let length = sum::length(&row);
        self.whole_row = row;
        Ok(length)
    }

    /// Completes `rows`, which are all that were pushed since the last flush.
    pub fn flush(&mut self, rows: &mut [f32]) {
        if let Engine::Dense(engine) = &mut self.engine {
            engine.flush(&self.codebook, rows, false);
            if self.normalize {
                rows.chunks_exact_mut(self.codebook.dim).for_each(sum::normalize);
            }
        }
    }

    /// Multiplies each row of `vectors` by the transpose of the matrix of the last step of `path`, which undoes it.
    /// The result of that for a `sibling` keeps a long array linear, where positions are powers of one matrix.
    pub fn unbind(
        &mut self,
        paths: &Paths,
        path: PathId,
        vectors: &mut Array2<f32>,
        sibling: Option<&(PathId, Array2<f32>)>,
    ) -> Result<()> {
        let moves = match &mut self.engine {
            Engine::Permutation(engine) => dispatch!(self.codebook.level, simd => engine.moves(simd, paths, path)),
            Engine::Wide(engine) => dispatch!(self.codebook.level, simd => engine.moves(simd, paths, path)),
            Engine::Diagonal(engine) => engine.moves(&paths[path]),
            Engine::Dense(engine) => {
                let sibling = sibling.map(|(path, unbound)| (&paths[*path], unbound));
                return engine.unbind(&self.codebook, &paths[path], vectors, sibling);
            }
        };
        for mut vector in vectors.outer_iter_mut() {
            // Adding zero turns -0 into 0.
            let moved: Array1<f32> = moves.iter().map(|&(to, sign)| vector[to] * sign + 0.0).collect();
            vector.slice_mut(s![..moved.len()]).assign(&moved);
        }
        Ok(())
    }

    /// Whether enough is waiting that [`Self::flush`] should be called before more rows are pushed.
    pub fn is_full(&self) -> bool {
        matches!(&self.engine, Engine::Dense(engine) if engine.is_full())
    }

    /// Forgets the rows pushed since the last flush.
    pub fn discard(&mut self) {
        if let Engine::Dense(engine) = &mut self.engine {
            engine.discard();
        }
    }
}

/// Measures strings and arrays for the walk, with buffers that exist only once one needs them.
pub(crate) struct SpanMeter {
    codebook: Arc<Codebook>,
    binder: Option<Binder>,
}

impl SpanMeter {
    pub fn new(codebook: Arc<Codebook>) -> Self {
        Self { codebook, binder: None }
    }
}

impl Measure for SpanMeter {
    fn length(&mut self, terms: Terms<'_>) -> Result<f64> {
        self.binder.get_or_insert_with(|| Binder::new(self.codebook.clone(), false)).length(terms)
    }
}
