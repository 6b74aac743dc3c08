//! Terms to vectors. This half knows vectors and nothing of JSON.
//!
//! `row = Σ weight · M_step1 ··· M_stepN · V_symbol`. The [`Binder`] rounds a row's weights to integers (`sum`), takes
//! each symbol's vector (`words`), and hands them to one of four engines for the matrices: `permutation` by default,
//! `wide` for sparse rows, and `dense` and `diagonal` for the papers.

mod binder;
mod codebook;
mod dense;
mod diagonal;
mod dictionary;
mod entries;
mod haar;
pub mod hdc;
mod links;
mod permutation;
mod sparse_rows;
mod sum;
mod wide;
mod words;

pub(crate) use binder::{Binder, SpanMeter};
pub(crate) use codebook::Codebook;
pub(crate) use dictionary::{Dictionary, DictionaryBuilder};
pub use haar::MATRIX_BUDGET;
pub use sparse_rows::{SparseRow, SparseRows};
