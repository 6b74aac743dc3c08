//! What a sample of records shows about their fields, which no one record can.
//!
//! A [`Census`] counts what the walk meets in each field. From it, `shapes` chooses how objects and arrays are read,
//! and `values` how numbers and dates are. Fitting adopts those choices, and `inspect` suggests them.

mod census;
mod choice;
mod counters;
mod dates;
mod keys;
mod remember;
mod settle;
mod shapes;
mod values;

pub(crate) use census::{Census, FieldCensus};
pub(crate) use choice::Choice;
pub(crate) use dates::{DateOrder, date_layout};
pub(crate) use keys::KeyHints;
pub(crate) use remember::remember;
pub(crate) use settle::{Survey, settle};
