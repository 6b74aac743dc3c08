//! Goes through the records of a text, and past bad ones if asked.

use std::ops::Range;

use super::csv::row::RowReader;
use super::csv::table::Table;
use super::json::cursor::Cursor;
use super::json::damage::{self, Damage, Habits, Line};
use super::origin::Origin;
use super::tally::Skipped;
use super::text::{Content, Part, Text};
use crate::record::syntax::diagnose::Fault;
use crate::record::syntax::outline::Extent;
use crate::record::{Parser, Record};
use crate::{Error, Result};

/// Takes records to a callback, and counts how that went.
pub(super) struct Visitor<F> {
    visit: F,
    skip_invalid: bool,
    pub good_records: u64,
    pub skipped: Skipped,
}

impl<F: FnMut(Record<'_>, &Origin<'_>) -> Result<()>> Visitor<F> {
    pub fn new(visit: F, skip_invalid: bool) -> Self {
        Self { visit, skip_invalid, good_records: 0, skipped: Skipped::default() }
    }

    pub fn text(&mut self, text: &Text, parser: &mut Parser) -> Result<()> {
        let mut origin = Origin::new(text);
        for Part { range, content } in &text.parts {
            origin.offset = range.start;
            origin.index = if let Content::Record { index } = content { *index } else { None };
            match content {
                Content::Values => self.values(&text.bytes[..range.end], parser, &mut origin)?,
                Content::Rows(table) => self.rows(table, &text.bytes, range, parser, &mut origin)?,
                Content::Bad(cause) => self.pass_over(origin.error(cause.clone()))?,
                Content::Record { .. } | Content::Other => {
                    match Cursor::new(&text.bytes[range.clone()]).record(parser, 0) {
                        Ok(_) if matches!(content, Content::Other) => {}
                        Ok(json) => self.record(parser.record(json), &origin)?,
                        Err(fault) => self.pass_over(origin.error_at(fault.offset, fault.message()))?,
                    }
                }
            }
        }
        Ok(())
    }

    /// Visits the top-level values from the origin to the end of `bytes`.
    fn values(&mut self, bytes: &[u8], parser: &mut Parser, origin: &mut Origin<'_>) -> Result<()> {
        let mut cursor = Cursor::new(bytes);
        loop {
            origin.offset = cursor.skip_space(origin.offset);
            if origin.offset == bytes.len() {
                return Ok(());
            }
            origin.offset += match cursor.record(parser, origin.offset) {
                Ok(json) => self.record(parser.record(json), origin).map(|()| json.len())?,
                Err(fault) => self.damaged(&mut cursor, parser, origin, fault)?,
            };
        }
    }

    /// Passes over a bad value, and returns its length. When bad records are skipped, the framer has already taken out
    /// all but those that lie within one line of JSON Lines.
    #[cold]
    fn damaged(
        &mut self,
        cursor: &mut Cursor<'_>,
        parser: &mut Parser,
        origin: &Origin<'_>,
        fault: Fault,
    ) -> Result<usize> {
        let start = origin.offset;
        let line = Line::before(&cursor.bytes()[..start]);
        let damage =
            Damage { start, fault_at: start + fault.offset, line, habits: Habits::JSON_LINES, is_complete: true };
        match damage.extent(cursor, parser) {
            Extent::Ends(len) => {
                let fault = damage::confined(fault, &cursor.bytes()[start..], len);
                self.pass_over(origin.error_at(fault.offset, fault.message())).map(|()| len)
            }
            _ if self.skip_invalid => Err(origin.error_at(fault.offset, damage::uncertain(fault.message()))),
            _ => Err(origin.error_at(fault.offset, fault.message())),
        }
    }

    fn rows(
        &mut self,
        table: &Table,
        bytes: &[u8],
        range: &Range<usize>,
        parser: &mut Parser,
        origin: &mut Origin<'_>,
    ) -> Result<()> {
        let mut rows = RowReader::new(table, &bytes[range.clone()]);
        while let Some(start) = rows.advance() {
            origin.offset = range.start + start;
            match rows.record(parser) {
                Ok(record) => self.record(record, origin)?,
                Err(cause) => self.pass_over(origin.error(cause))?,
            }
        }
        Ok(())
    }

    #[inline]
    fn record(&mut self, record: Record<'_>, origin: &Origin<'_>) -> Result<()> {
        match (self.visit)(record, origin) {
            Ok(()) => self.good_records += 1,
            Err(error) => self.pass_over(error)?,
        }
        Ok(())
    }

    #[cold]
    fn pass_over(&mut self, error: Error) -> Result<()> {
        if !self.skip_invalid || !matches!(error, Error::Record { .. }) {
            return Err(error);
        }
        self.skipped.absorb(Skipped { count: 1, first: Some(error) });
        Ok(())
    }
}
