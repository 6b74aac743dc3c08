//! The rows of a `table` model, made from what one walk shows and from its terms.

mod known;
mod measure;
mod rows;
mod tabulator;

pub(crate) use known::{key_of, length, within};
pub(crate) use measure::{Gauge, Measure, Measurement, Measurer, measure_coordinates, string_id};
pub(super) use rows::Table;
pub(crate) use tabulator::Tabulator;
