//! The unit of parallel work: some whole records, which any thread can go through.

use std::sync::Arc;

use super::framer::{Framer, Reading};
use super::origin::Origin;
use super::source::Source;
use super::tally::{Skipped, Ticket};
use super::text::Text;
use super::visit::Visitor;
use crate::Result;
use crate::record::{Parser, Record};

pub(crate) struct Chunk {
    pub(super) body: Body,
    pub(super) ticket: Ticket,
}

pub(super) enum Body {
    Text(Text),
    /// Files that are still to be opened, so that many threads share that work.
    SmallFiles {
        sources: Vec<Source>,
        bytes: usize,
        reading: Arc<Reading>,
    },
}

impl Chunk {
    /// The size in bytes.
    pub fn len(&self) -> usize {
        match &self.body {
            Body::Text(text) => text.bytes.len(),
            Body::SmallFiles { bytes, .. } => *bytes,
        }
    }

    /// Calls `visit` on each record.
    ///
    /// With `skip_invalid`, an [`Error::Record`](crate::Error::Record) from parsing or from `visit` is counted and
    /// passed over. If that turns out to be the fate of every record of the input, it is an error.
    pub fn each(
        &self,
        parser: &mut Parser,
        skip_invalid: bool,
        visit: impl FnMut(Record<'_>, &Origin<'_>) -> Result<()>,
    ) -> Result<Skipped> {
        let mut visitor = Visitor::new(visit, skip_invalid);
        self.each_text(|text| visitor.text(text, parser))?;
        self.ticket.report(visitor.good_records, &visitor.skipped)?;
        Ok(visitor.skipped)
    }

    pub(super) fn each_text(&self, mut visit: impl FnMut(&Text) -> Result<()>) -> Result<()> {
        match &self.body {
            Body::Text(text) => visit(text),
            Body::SmallFiles { sources, reading, .. } => sources.iter().try_for_each(|source| {
                let mut framer = Framer::open(source, reading, Arc::default())?;
                while let Some(text) = framer.next()? {
                    visit(&text)?;
                }
                Ok(())
            }),
        }
    }
}
