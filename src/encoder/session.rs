//! One thread's buffers for encoding: a walk, the fitted weights, and a binder or a table's columns.

use std::sync::Arc;

use fearless_simd::dispatch;

use super::drift::Watcher;
use super::table::Table;
use crate::Result;
use crate::bind::{Binder, Codebook, SpanMeter, SparseRows};
use crate::record::Record;
use crate::space::{Fitted, Model};
use crate::terms::{Observer, Plan, Terms, Walker, Weigher};

/// A row is made in three steps: [`Self::start_row`], [`Self::add`] for each of its records, and
/// [`Self::finish_terms`]. Its terms can then be read, or pushed as a dense or a sparse row.
pub(crate) struct Session {
    pub walker: Walker,
    pub binder: Binder,
    weigher: Weigher,
    watcher: Watcher,
    codebook: Arc<Codebook>,
    /// Set if it weighs the terms, which a table's model does not.
    fitted: Option<Arc<Fitted>>,
    /// Makes the rows in place of the binder, if they are a table's.
    table: Option<Table>,
}

impl Session {
    /// `Encoder::session` gives these arguments.
    pub(super) fn new(model: &Model, plan: Arc<Plan>, codebook: Arc<Codebook>, watcher: Watcher) -> Self {
        Self {
            walker: Walker::new(plan, Box::new(SpanMeter::new(codebook.clone()))),
            binder: Binder::new(codebook.clone(), model.settings.normalize.records),
            weigher: Weigher::default(),
            watcher,
            fitted: model.fitted.clone().filter(|_| !model.settings.is_table()),
            table: model.settings.is_table().then(|| Table::new(model.fitted.clone())),
            codebook,
        }
    }

    /// Makes the terms of a row of one record.
    #[inline]
    pub fn walk(&mut self, record: Record<'_>) -> Result<()> {
        self.walk_observed(record, &mut ())
    }

    /// The same, and shows the record's values to `observer`.
    #[inline]
    pub fn walk_observed(&mut self, record: Record<'_>, observer: &mut impl Observer) -> Result<()> {
        self.start_row();
        self.add_observed(record, observer)?;
        self.finish_terms();
        Ok(())
    }

    #[inline]
    pub fn start_row(&mut self) {
        self.walker.start_row();
        if let Some(table) = &mut self.table {
            table.start_row();
        }
    }

    #[inline]
    pub fn add(&mut self, record: Record<'_>) -> Result<()> {
        self.add_observed(record, &mut ())
    }

    #[inline]
    fn add_observed(&mut self, record: Record<'_>, observer: &mut impl Observer) -> Result<()> {
        match self.table.as_mut().and_then(Table::next_record) {
            Some(mut measurer) => self.watcher.add(&mut self.walker, record, &mut (&mut measurer, observer)),
            None => self.watcher.add(&mut self.walker, record, observer),
        }
    }

    /// Gives the row's merged terms their final weights.
    pub fn finish_terms(&mut self) {
        dispatch!(self.codebook.level, _ => {
            self.walker.finish_row();
            if let Some(fitted) = &self.fitted {
                self.weigher.weigh(self.walker.terms(), &fitted.terms);
            }
        });
    }

    /// The row's terms, with any fitted weights. The walker's own are the same terms without them.
    pub fn terms(&self) -> Terms<'_> {
        final_terms(&self.walker, &self.weigher, self.fitted.is_some())
    }

    /// Makes the terms row `index` of `rows`, which is final once the binder is flushed.
    pub fn push_row(&mut self, rows: &mut [f32], index: usize) -> Result<()> {
        if let Some(table) = &mut self.table {
            return dispatch!(self.codebook.level, _ => table.push_row(self.walker.terms(), rows, index));
        }
        self.binder.push(final_terms(&self.walker, &self.weigher, self.fitted.is_some()), rows, index)
    }

    /// Makes the terms one more of `rows`. It is final at once.
    pub fn push_sparse_row(&mut self, rows: &mut SparseRows) -> Result<()> {
        if let Some(table) = &mut self.table {
            return dispatch!(self.codebook.level, _ => table.push_sparse_row(self.walker.terms(), rows));
        }
        self.binder.push_sparse(final_terms(&self.walker, &self.weigher, self.fitted.is_some()), rows)
    }
}

#[inline(always)]
fn final_terms<'a>(walker: &'a Walker, weigher: &'a Weigher, is_fitted: bool) -> Terms<'a> {
    if is_fitted { weigher.weighed(walker.terms()) } else { walker.terms() }
}
