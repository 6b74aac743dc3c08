//! The tests of the library and the binary, as one program so that they link once.

mod algebra;
mod analysis;
mod determinism;
mod docs;
mod fields;
mod fit;
mod fuzz;
mod golden;
mod input;
mod kernel;
mod limits;
mod output;
mod papers;
mod support;
mod values;
