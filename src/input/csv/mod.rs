//! CSV and TSV. The header gives the keys, and each row becomes the JSON object that it stands for.

mod cells;
mod header;
mod number;
mod quotes;
pub(super) mod row;
pub(super) mod rows;
pub(super) mod table;
