//! A stretch of one source that holds whole records, with what its framer found out about each part of it.

use std::ops::Range;
use std::sync::Arc;

use super::csv::table::Table;
use crate::Message;
use crate::record::syntax::position::Position;

pub(super) struct Text {
    /// The source's name.
    pub name: Arc<str>,
    pub start: Position,
    pub bytes: Vec<u8>,
    /// In order. The bytes between them have been checked, and hold no record.
    pub parts: Vec<Part>,
}

pub(super) struct Part {
    pub range: Range<usize>,
    pub content: Content,
}

pub(super) enum Content {
    /// Top-level JSON values, each of which is a record.
    Values,
    /// One record inside a larger document, with its index if it is in an array.
    Record { index: Option<u64> },
    /// A value of that document which holds no record, and is only checked.
    Other,
    /// Rows of a table.
    Rows(Arc<Table>),
    /// One bad record, whose fault is at the start of the range.
    Bad(Message),
}

impl Part {
    pub fn bad(at: usize, cause: Message) -> Self {
        Self { range: at..at, content: Content::Bad(cause) }
    }
}
