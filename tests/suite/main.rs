//! The tests of the library and the binary, as one program so that they link once.

mod algebra;
mod determinism;
mod docs;
mod drift;
mod explain;
mod fields;
mod fit;
mod fuzz;
mod golden;
mod input;
mod inspect;
mod kernel;
mod limits;
mod link;
mod outliers;
mod output;
mod papers;
mod search;
mod sparse;
mod spellings;
mod support;
mod table;
mod values;
