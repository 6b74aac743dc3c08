//! Opens stored vectors, and checks that they belong with their side files.

mod array;
mod dense;
mod file;
pub mod matrix;
mod part;
mod rows_file;
mod sparse;
mod vectors;

pub use vectors::{RowSource, Vectors};
