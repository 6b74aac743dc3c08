//! The ways of scoring rows against queries. Search and dedup choose the rows, and collect what is found.

mod ceiling;
mod columns;
mod cosine;
mod dense;
mod scorer;
mod sparse;
mod terms;

pub(crate) use cosine::Cosine;
pub(crate) use scorer::{Floors, Scorer};
pub(crate) use terms::{Clue, TermScorer};
