//! What search, dedup and plot read: [`Rows`], dense or sparse, in memory or in files.
//!
//! An `ndarray` matrix, a [`View`] of borrowed slices, and stored [`Vectors`](crate::store::Vectors) are all `Rows`.

mod source;
mod view;

pub use source::{Rows, Visitor};
pub(crate) use source::{scan_spans, split};
pub(crate) use view::Row;
pub use view::{Buffer, View};
