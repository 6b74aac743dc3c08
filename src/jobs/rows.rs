//! The two ends of a job that makes rows: workers fill batches, and the sink takes them in order.

use std::sync::atomic::{AtomicBool, Ordering};

use rayon::ThreadPool;

use super::monitor::{Monitor, Summary};
use crate::encoder::Session;
use crate::input::{ProvenanceWriter, Site, Skipped};
use crate::parallel::{self, Jobs};
use crate::record::{Node, Parser, Record};
use crate::space::Binding;
use crate::store::metadata::Sighting;
use crate::store::{Batch, Destination, Renderer};
use crate::terms::Notices;
use crate::{Encoder, Notice, Result};

/// The rows of a job, if they are made sparse. Their size does not depend on the dimension.
const SPARSE_JOB_ROWS: usize = 256;
/// A batch is handed on once it has this many sparse values, however few its rows are.
const SPARSE_BATCH_VALUES: usize = 1 << 18;

/// A batch, and what else its worker has learned.
#[derive(Default)]
pub(super) struct Parcel {
    batch: Batch,
    pub skipped: Skipped,
    notices: Vec<Notice>,
    sightings: Vec<Sighting>,
}

pub(super) type Outlet<'s, 'a> = parallel::Outlet<'s, 'a, Parcel>;

/// How a row's terms become its values.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Dense,
    Sparse,
    /// Dense matrices are fast only on many rows at once, so their rows are made dense, and then thinned.
    Thinned,
}

/// What the list of encoded fields still needs from workers.
struct FieldWants {
    records: AtomicBool,
    new_fields: AtomicBool,
}

impl FieldWants {
    fn session(&self, encoder: &Encoder) -> Session {
        let mut session = encoder.session();
        if self.new_fields.load(Ordering::Relaxed) {
            session.walker.watch_fields();
        }
        session
    }
}

/// Everything about a job but where its records come from.
pub(super) struct Pipeline<'a, 'd> {
    pub encoder: &'a Encoder,
    pub provenance: &'a ProvenanceWriter,
    pub destination: Destination<'d>,
    pub pool: &'a ThreadPool,
    pub monitor: &'a dyn Monitor,
}

impl Pipeline<'_, '_> {
    fn form(&self) -> Form {
        match (self.destination.sink.is_sparse(), self.encoder.settings().binding) {
            (false, _) => Form::Dense,
            (true, Binding::Dense) => Form::Thinned,
            (true, _) => Form::Sparse,
        }
    }

    /// About how many rows each job should make.
    pub fn job_rows(&self) -> usize {
        if self.form() == Form::Sparse { SPARSE_JOB_ROWS } else { self.encoder.batch_rows() }
    }

    /// Gives the sink the rows that `work` makes from each job. `records` is the number of records behind the rows, if
    /// it is not theirs.
    pub fn run<J: parallel::Job>(
        self,
        jobs: Jobs<'_, J>,
        records: Option<u64>,
        work: impl Fn(&mut Parser, &mut RowMaker<'_>, J, &mut Outlet<'_, '_>) -> Result<()> + Sync,
    ) -> Result<Summary> {
        let form = self.form();
        // A job is cut by its size in bytes, and may have more rows than were meant.
        let capacity = 2 * self.job_rows();
        let Self { encoder, provenance, destination: Destination { sink, layout, mut fields }, pool, monitor } = self;
        let provenance = sink.wants_provenance().then_some(provenance);
        let wants = FieldWants { records: fields.is_some().into(), new_fields: fields.is_some().into() };
        let new_maker = || RowMaker {
            session: wants.session(encoder),
            form,
            dim: encoder.dim(),
            capacity,
            provenance,
            found: Vec::new(),
            renderer: layout.map(Renderer::new),
            wants: &wants,
        };
        let mut summary = Summary::default();
        let mut notices = Notices::default();
        parallel::run(
            pool,
            jobs,
            || (Parser::default(), new_maker()),
            |(parser, maker), job, outlet| {
                let result = work(parser, maker, job, outlet);
                // The rows before a bad record are whole, and a stream should have them.
                maker.seal(&mut outlet.batch).and(result)
            },
            |parcel: &mut Parcel| {
                if !parcel.batch.is_empty() {
                    sink.write(&parcel.batch)?;
                }
                summary.rows += parcel.batch.len() as u64;
                parcel.batch.clear();
                summary.skipped.absorb(std::mem::take(&mut parcel.skipped));
                if let Some(fields) = &mut fields {
                    parcel.sightings.drain(..).for_each(|sighting| fields.add(sighting));
                    wants.records.store(fields.is_counting(), Ordering::Relaxed);
                    wants.new_fields.store(fields.is_listing(), Ordering::Relaxed);
                }
                notices.add(&mut parcel.notices);
                notices.take().iter().for_each(|notice| monitor.notice(notice));
                encoder.take_early_drift().inspect(|notice| monitor.notice(notice));
                monitor.progress(records.unwrap_or(summary.rows))
            },
        )?;
        encoder.take_drift().inspect(|notice| monitor.notice(notice));
        summary.records = records.unwrap_or(summary.rows);
        Ok(summary)
    }
}

/// One thread's means of filling batches. For each row, call [`Self::start_row`], [`Self::add`] with each of its
/// records, [`Self::finish_row`], and then [`Self::describe_row`].
pub(super) struct RowMaker<'a> {
    session: Session,
    form: Form,
    dim: usize,
    /// The most rows in a batch.
    capacity: usize,
    /// Absent if the sink has no use for provenance.
    provenance: Option<&'a ProvenanceWriter>,
    found: Vec<Node>,
    renderer: Option<Renderer>,
    wants: &'a FieldWants,
}

impl RowMaker<'_> {
    /// First hands the batch on, if it is full.
    #[inline]
    pub fn start_row(&mut self, outlet: &mut Outlet<'_, '_>) -> Result<()> {
        let batch = &outlet.batch.batch;
        if batch.rows >= self.capacity
            || batch.sparse.values.len() >= SPARSE_BATCH_VALUES
            || self.session.binder.is_full()
        {
            self.seal(&mut outlet.batch)?;
            outlet.flush()?;
        }
        self.session.start_row();
        Ok(())
    }

    #[inline]
    pub fn add(&mut self, record: Record<'_>, outlet: &mut Outlet<'_, '_>) -> Result<()> {
        self.session.add(record)?;
        if self.wants.records.load(Ordering::Relaxed) {
            outlet.batch.sightings.extend(Sighting::of_record(record));
        }
        Ok(())
    }

    #[inline]
    pub fn finish_row(&mut self, outlet: &mut Outlet<'_, '_>) -> Result<()> {
        let Parcel { batch, sightings, .. } = &mut outlet.batch;
        self.session.finish_terms();
        if self.form == Form::Sparse {
            self.session.push_sparse_row(&mut batch.sparse)?;
        } else {
            if batch.room.is_empty() {
                batch.room = vec![0.0; self.capacity * self.dim];
            }
            self.session.push_row(&mut batch.room, batch.rows)?;
            batch.dense_len += self.dim;
        }
        batch.rows += 1;
        sightings.extend(Sighting::of_new_fields(&mut self.session.walker));
        Ok(())
    }

    /// Says which record the row is. `group` is the JSON text of its group's value.
    #[inline]
    pub fn describe_row(
        &mut self,
        record: Record<'_>,
        site: impl FnOnce() -> Site,
        group: Option<&str>,
        outlet: &mut Outlet<'_, '_>,
    ) {
        if let Some(writer) = self.provenance {
            writer.push(record, site(), group, &mut self.found, &mut outlet.batch.batch.provenance);
        }
    }

    /// Makes a batch's rows final.
    fn seal(&mut self, Parcel { batch, notices, .. }: &mut Parcel) -> Result<()> {
        notices.extend(self.session.walker.take_notices());
        if !self.wants.new_fields.load(Ordering::Relaxed) {
            self.session.walker.unwatch_fields();
        }
        if self.form != Form::Sparse {
            self.session.binder.flush(&mut batch.room[..batch.dense_len]);
        }
        if self.form == Form::Thinned {
            let dense = &batch.room[..std::mem::take(&mut batch.dense_len)];
            dense.chunks_exact(self.dim).for_each(|row| batch.sparse.push_dense(row));
        }
        match &mut self.renderer {
            Some(renderer) => renderer.render(batch).inspect_err(|_| batch.clear()),
            None => Ok(()),
        }
    }
}
