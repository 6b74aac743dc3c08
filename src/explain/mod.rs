//! Seeing what the encoder does with records.

pub mod cosine;
pub mod decode;
pub mod inspect;
mod lister;
