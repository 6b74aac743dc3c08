//! The one walk from a record to its terms. Every command and every preset uses it.
//!
//! `walker` holds its state, and sends each value on: to `objects`, to `arrays` or to `leaves`. `spans` scales a string or
//! an array to an exact length, for the settings that ask for that.

mod arrays;
mod leaves;
mod objects;
mod spans;
mod walker;

pub(crate) use walker::{Measure, Walker};
