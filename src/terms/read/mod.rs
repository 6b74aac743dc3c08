//! Turns one value into symbols. `reader` decides what the value is, and the other files each read one sort of thing.

mod amount;
mod calendar;
mod cursor;
pub(super) mod ladder;
mod reader;
mod split;
mod text;
mod unicode;
mod units;

pub(super) use reader::Reader;
pub(crate) use unicode::word_form;
