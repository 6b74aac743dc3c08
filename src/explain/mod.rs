//! Seeing what the encoder does with records: why two are alike, what a row holds, and how each field is read.

pub mod cosine;
pub mod decode;
pub mod inspect;
mod lister;
mod origins;
