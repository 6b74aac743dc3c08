//! Finds the records in JSON text, in each of its layouts.

pub(super) mod cursor;
pub(super) mod damage;
pub(super) mod nested;
pub(super) mod salvage;
pub(super) mod sequence;
pub(super) mod survey;
