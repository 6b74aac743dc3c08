//! Where a record is in its source.

use std::cell::Cell;
use std::sync::Arc;

use super::text::Text;
use crate::record::syntax::position::Position;
use crate::{Error, Message};

/// Where a record starts. Lines are counted only when asked for.
pub(crate) struct Origin<'a> {
    text: &'a Text,
    /// It only grows.
    pub(super) offset: usize,
    pub(super) index: Option<u64>,
    /// The last offset that was turned into a position, and that position.
    counted_to: Cell<usize>,
    counted: Cell<Position>,
}

impl<'a> Origin<'a> {
    pub(super) fn new(text: &'a Text) -> Self {
        Self { text, offset: 0, index: None, counted_to: Cell::new(0), counted: Cell::new(text.start) }
    }

    pub fn file(&self) -> &Arc<str> {
        &self.text.name
    }

    pub fn line(&self) -> u64 {
        self.position().line
    }

    /// The record's position from 0, if it is an element of an array.
    pub fn index(&self) -> Option<u64> {
        self.index
    }

    /// An error about this record as a whole.
    pub fn error(&self, cause: impl Into<Message>) -> Error {
        self.error_at(0, cause)
    }

    /// Says which record went past a limit.
    #[cold]
    pub fn locate(&self, error: Error) -> Error {
        match error {
            Error::Limit(cause) => Error::limit(self.error(cause).message()),
            error => error,
        }
    }

    /// An error that is `offset` bytes into the record.
    pub(super) fn error_at(&self, offset: usize, cause: impl Into<Message>) -> Error {
        let cause = match self.index {
            Some(index) => cause.into().then(format!(" (the record at index {index})")),
            None => cause.into(),
        };
        self.position().after(&self.text.bytes[self.offset..][..offset]).error(Some(self.file()), cause)
    }

    fn position(&self) -> Position {
        let uncounted = &self.text.bytes[self.counted_to.replace(self.offset)..self.offset];
        self.counted.set(self.counted.get().after(uncounted));
        self.counted.get()
    }
}
