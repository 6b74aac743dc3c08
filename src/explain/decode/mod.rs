//! Reads terms back out of a row, given records that supply the candidates.
//!
//! A row that a few candidates reproduce exactly is decoded for certain. Otherwise only those that stand out from chance
//! are listed. `dense` finds them in rows whose terms overlap, and `wide` in rows whose terms each have their own place.

mod candidates;
mod dense;
mod found;
mod vocabulary;
mod wide;

pub use candidates::MAX_CANDIDATES;
pub use found::{Decoded, Found};
pub use vocabulary::{DecodeOptions, Method, Vocabulary};
