//! The two ends of a pipeline that makes rows: workers fill batches, and the sink writes them.

use super::{Monitor, Summary};
use crate::encoder::{Notices, Session};
use crate::input::Skipped;
use crate::parallel::{self, Jobs, Outlet};
use crate::record::Parser;
use crate::store::{Batch, Layout, Writer};
use crate::{Encoder, Notice, Result};

#[derive(Default)]
pub(super) struct Rows {
    pub batch: Batch,
    pub skipped: Skipped,
    notices: Vec<Notice>,
}

/// One thread's means of filling batches.
pub(super) struct RowMaker {
    pub session: Session,
    layout: Layout,
    capacity: usize,
}

impl RowMaker {
    /// Adds the session's finished terms as a row.
    #[inline]
    pub fn push(&mut self, rows: &mut Rows) -> Result<()> {
        if rows.batch.values.is_empty() {
            rows.batch.values = vec![0.0; self.capacity * self.layout.dim];
        }
        self.session.push_row(&mut rows.batch.values, rows.batch.count)?;
        rows.batch.count += 1;
        Ok(())
    }

    /// Hands the batch on if it is full. Call it between rows.
    #[inline]
    pub fn make_room(&mut self, outlet: &mut Outlet<'_, '_, Rows>) -> Result<()> {
        if outlet.batch.batch.count < self.capacity && !self.session.binder.is_full() {
            return Ok(());
        }
        self.seal(&mut outlet.batch)?;
        outlet.flush()
    }

    fn seal(&mut self, Rows { batch, notices, .. }: &mut Rows) -> Result<()> {
        self.session.binder.flush(&mut batch.values[..batch.count * self.layout.dim]);
        notices.append(&mut self.session.walker.notices);
        self.layout.render(batch).inspect_err(|_| batch.clear())
    }
}

/// Writes the rows that `work` makes from each job, and finishes the output. `read` is the number of records behind
/// the rows, if that is already known.
pub(super) fn write_rows<J>(
    (encoder, mut writer, monitor): (&Encoder, Writer, &dyn Monitor),
    (pool, jobs, read): (&rayon::ThreadPool, Jobs<'_, J>, Option<u64>),
    work: impl Fn(&mut Parser, &mut RowMaker, J, &mut Outlet<'_, '_, Rows>) -> Result<()> + Sync,
) -> Result<Summary> {
    let (layout, capacity) = (writer.layout, 2 * encoder.batch_rows());
    let (mut skipped, mut notices) = (Skipped::default(), Notices::default());
    parallel::run(
        pool,
        jobs,
        || (Parser::default(), RowMaker { session: encoder.session(), layout, capacity }),
        |(parser, maker), job, outlet| {
            let result = work(parser, maker, job, outlet);
            // The rows before a bad record are whole, and a stream should have them.
            maker.seal(&mut outlet.batch).and(result)
        },
        |rows: &mut Rows| {
            writer.write(&rows.batch)?;
            rows.batch.clear();
            skipped.absorb(std::mem::take(&mut rows.skipped));
            notices.add(&mut rows.notices);
            notices.take().iter().for_each(|notice| monitor.notice(notice));
            monitor.progress(read.unwrap_or(writer.count))
        },
    )?;
    let rows = writer.count;
    writer.finish(encoder)?;
    Ok(Summary { records: read.unwrap_or(rows), rows, skipped })
}
