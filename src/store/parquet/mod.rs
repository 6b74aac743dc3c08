//! Rows as a Parquet file: `file` (for several inputs), `line`, `index` (for an array of records), a column for each
//! carried field, and then the row itself.
//!
//! A carried field's type is known only when all of its values are. Parquet lets a row group's columns lie anywhere,
//! since the footer gives each one's offset. So the rows are written once, as they come, and only the carried fields
//! wait in a spool, to be written after them.
//!
//! The arrow and parquet crates write the schema and every column but one: `dense` says why.

mod arrays;
mod carried;
mod column;
mod dense;
mod footer;
mod groups;
mod kind;

pub(super) use dense::Pager;
pub(crate) use footer::saved_json;
pub(super) use groups::write;
