//! Using vectors, and seeing what the encoder does with records.

pub mod dedup;
mod kernel;
pub mod plot;
pub mod search;
