//! Opens stored vectors.

pub mod matrix;
mod vectors;

pub use vectors::Vectors;
