//! Chooses and learns the columns of a `table` model.
//!
//! A census finds the fields and the terms. A second pass turns each example into a row of known terms, and tries the
//! summaries that the census suggests. Contrasts, flags, topics and scores are learned from those rows, and a last look at a few
//! examples gives everything its name.

mod census;
mod contrasts;
mod flags;
mod learn;
mod legend;
mod names;
mod ridge;
mod scores;
mod summaries;
mod topics;
mod vocabulary;

pub(super) use learn::learn;
