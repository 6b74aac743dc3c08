//! Using vectors, and seeing what the encoder does with records.

pub mod decode;
pub mod dedup;
pub mod explain;
pub mod inspect;
mod kernel;
pub mod plot;
pub mod queries;
pub mod search;
mod terms;
