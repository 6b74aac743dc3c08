//! The cosine, by the method that suits the rows.

use fearless_simd::Level;

use super::dense::{DenseCosine, DenseScratch};
use super::scorer::{Floors, Found, Scorer};
use super::sparse::{SparseCosine, SparseScratch};
use crate::vectors::rows::{Rows, View};

pub(crate) enum Cosine<'a> {
    Dense(DenseCosine<'a>),
    Sparse(SparseCosine),
}

impl<'a> Cosine<'a> {
    /// The blocks that are scanned must have the form and the width of `queries`.
    pub fn new(queries: View<'a>) -> Self {
        match queries.as_dense() {
            Some(values) => Self::Dense(DenseCosine::new(Level::new(), values, queries.width())),
            None => Self::Sparse(SparseCosine::new(queries)),
        }
    }
}

#[derive(Default)]
pub(crate) struct CosineScratch {
    dense: DenseScratch,
    sparse: SparseScratch,
}

impl Scorer for Cosine<'_> {
    type Scratch = CosineScratch;

    fn queries(&self) -> usize {
        match self {
            Self::Dense(cosine) => cosine.queries(),
            Self::Sparse(cosine) => cosine.queries(),
        }
    }

    fn block_rows(&self) -> usize {
        match self {
            Self::Dense(cosine) => cosine.block_rows(),
            Self::Sparse(cosine) => cosine.block_rows(),
        }
    }

    fn scan(&self, block: View<'_>, floors: &Floors, scratch: &mut CosineScratch, found: Found<'_>) {
        match self {
            Self::Dense(cosine) => cosine.scan(block, floors, &mut scratch.dense, found),
            Self::Sparse(cosine) => cosine.scan(block, floors, &mut scratch.sparse, found),
        }
    }
}
