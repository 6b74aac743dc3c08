//! Reads the tables that are to be linked from files and streams.

use std::sync::{Mutex, PoisonError};

use super::chunks::chunk_jobs;
use super::monitor::{Monitor, Summary};
use crate::Result;
use crate::input::{Input, Provenance, ProvenanceBatch, ProvenanceWriter, Skipped};
use crate::parallel::{self, thread_pool};
use crate::record::Parser;
use crate::vectors::link::{Batch, Linker, Reader, Side};

const CHUNK_RECORDS: usize = 256;

/// Which record each row of a linked table is.
#[derive(Default)]
pub struct TableRows {
    /// Each batch, after the number of its first row.
    batches: Vec<(usize, ProvenanceBatch)>,
    names: Vec<String>,
}

impl TableRows {
    /// A row's place in the input, and its kept and shown fields.
    ///
    /// # Panics
    /// If the table has no such row.
    pub fn provenance(&self, row: usize) -> Result<Provenance> {
        let (batch, at) = self.locate(row);
        batch.get(at)
    }

    /// The batch that holds a row, and its place there.
    pub(crate) fn locate(&self, row: usize) -> (&ProvenanceBatch, usize) {
        let (first, batch) = &self.batches[self.batches.partition_point(|(first, _)| *first <= row) - 1];
        (batch, row - first)
    }

    /// Every row, as [`Self::locate`] gives it.
    pub(crate) fn all(&self) -> impl Iterator<Item = (&ProvenanceBatch, usize)> {
        self.batches.iter().flat_map(|(_, batch)| (0..batch.len()).map(move |at| (batch, at)))
    }

    /// The names of the kept and shown fields, in the order in which a batch numbers them.
    pub(crate) fn names(&self) -> &[String] {
        &self.names
    }
}

#[derive(Default)]
struct Read {
    records: Batch,
    provenance: ProvenanceBatch,
    skipped: Skipped,
}

/// Gives `linker` every record of `input` as one of its tables, which must be empty so far.
///
/// ```
/// use jsonvec::analysis::link::{LinkOptions, Linker, Side};
/// use jsonvec::{Options, input::Input, run};
///
/// let mut linker = Linker::new(&Options { keep: vec![".id".parse()?], ..Options::default() })?;
/// let (rows, _) = run::read_for_link(&mut linker, Side::Left, &Input::file("fixtures/link/customers.jsonl"), &())?;
/// let found = linker.groups(&LinkOptions::default(), &|_| Ok(()))?;
/// assert_eq!(rows.provenance(found.groups[0][0].row)?.field("id"), Some("101"));
/// # Ok::<(), jsonvec::Error>(())
/// ```
pub fn read_for_link(
    linker: &mut Linker,
    side: Side,
    input: &Input,
    monitor: &dyn Monitor,
) -> Result<(TableRows, Summary)> {
    let encoder = linker.encoder().clone();
    let writer = ProvenanceWriter::new(encoder.kept().iter().chain(encoder.shown()), input.names_files());
    let mut rows = TableRows { names: writer.names().map(str::to_owned).collect(), ..TableRows::default() };
    let mut summary = Summary::default();
    let check = Mutex::new(std::mem::take(&mut linker.check));
    let result = parallel::run(
        &thread_pool(input.threads)?,
        chunk_jobs(input, CHUNK_RECORDS, false)?,
        || (Parser::default(), Reader::new(&encoder)),
        |(parser, reader), chunk, outlet| {
            let read: &mut Read = &mut outlet.batch;
            let check = || check.lock().unwrap_or_else(PoisonError::into_inner);
            let is_checking = !check().is_satisfied();
            let mut found = Vec::new();
            read.skipped = chunk.each(parser, input.skip_invalid, |record, origin| {
                reader.read(record, &mut read.records).map_err(|error| origin.locate(error))?;
                writer.push(record, writer.site(origin), None, &mut found, &mut read.provenance);
                if is_checking {
                    check().observe(record);
                }
                Ok(())
            })?;
            reader.finish(&mut read.records);
            Ok(())
        },
        |read| {
            linker.absorb(side, &mut read.records)?;
            let first_row = summary.records as usize;
            summary.records += read.provenance.len() as u64;
            summary.skipped.absorb(std::mem::take(&mut read.skipped));
            rows.batches.push((first_row, std::mem::take(&mut read.provenance)));
            linker.take_notices().iter().for_each(|notice| monitor.notice(notice));
            monitor.progress(summary.records)
        },
    );
    linker.check = check.into_inner().unwrap_or_else(PoisonError::into_inner);
    summary.rows = summary.records;
    result.map(|()| (rows, summary))
}
