//! Answers queries in batches, since a pass over the rows costs little more for many queries than for one.

use super::query::{Query, QueryMaker, Scoring, Wanted};
use crate::input::Provenance;
use crate::jobs::monitor::Monitor;
use crate::vectors::rows::Rows;
use crate::vectors::score::TermScorer;
use crate::vectors::search::{Hit, Pass, SearchOptions};
use crate::{Encoder, Result};

/// A batch ends once its queries take this much memory.
const BATCH_BYTES: usize = 64 << 20;
/// A batch that finds more hits than this is answered in smaller ones.
const BATCH_HITS: usize = 1 << 22;

/// What one query found.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Answer {
    /// The query's number, from 0.
    pub query: usize,
    /// Where the query was, and its own kept and shown fields, if it was read from an [`Input`](crate::input::Input).
    pub provenance: Option<Provenance>,
    /// What the scores are.
    pub scoring: Scoring,
    /// The best rows, best first. [`Vectors::source`](crate::store::Vectors::source) says which record a stored row is.
    pub hits: Vec<Hit>,
}

/// The queries of one call, on their way to being answered.
pub(super) struct Run<'a> {
    rows: &'a dyn Rows,
    encoder: &'a Encoder,
    pub maker: QueryMaker<'a>,
    options: &'a SearchOptions<'a>,
    monitor: &'a dyn Monitor,
    waiting: Vec<Query>,
    waiting_bytes: usize,
    answered: usize,
    /// The most queries in a pass. It falls whenever a pass finds too many hits.
    pass_queries: usize,
}

type Deliver<'a> = &'a mut dyn FnMut(Vec<Answer>) -> Result<()>;

impl<'a> Run<'a> {
    pub fn new(
        rows: &'a dyn Rows,
        encoder: &'a Encoder,
        maker: QueryMaker<'a>,
        options: &'a SearchOptions<'a>,
        monitor: &'a dyn Monitor,
    ) -> Self {
        // With a threshold, `k` is often huge and the hits few, so only trying shows how many there are.
        let hits_each = if options.threshold.is_some() { 1 } else { options.k.min(rows.count()).max(1) };
        let pass_queries = (BATCH_HITS / hits_each).max(1);
        Self {
            rows,
            encoder,
            maker,
            options,
            monitor,
            waiting: Vec::new(),
            waiting_bytes: 0,
            answered: 0,
            pass_queries,
        }
    }

    /// Adds a query, and answers the batch if that fills it.
    pub fn push(&mut self, query: Query, deliver: Deliver<'_>) -> Result<()> {
        self.waiting_bytes += query.bytes(if self.rows.is_sparse() { 1024 } else { 4 * self.rows.width() });
        self.waiting.push(query);
        if self.waiting_bytes < BATCH_BYTES { Ok(()) } else { self.answer(deliver) }
    }

    /// Answers all the queries that are waiting.
    pub fn answer(&mut self, deliver: Deliver<'_>) -> Result<()> {
        self.maker.take_notices().iter().for_each(|notice| self.monitor.notice(notice));
        let waiting = std::mem::take(&mut self.waiting);
        self.waiting_bytes = 0;
        let mut rest = waiting.as_slice();
        while !rest.is_empty() {
            let (queries, later) = rest.split_at(rest.len().min(self.pass_queries));
            match self.try_pass(queries)? {
                Some(answers) => {
                    self.answered += queries.len();
                    deliver(answers)?;
                    rest = later;
                }
                None => self.pass_queries = queries.len().div_ceil(4),
            }
        }
        Ok(())
    }

    /// The answers, unless they have too many hits to hold. Each kind of query takes a pass of its own.
    fn try_pass(&self, queries: &[Query]) -> Result<Option<Vec<Answer>>> {
        let mut records = Vec::new();
        let mut clues = Vec::new();
        for query in queries {
            match &query.wanted {
                Wanted::Nearest(json) => records.push(json),
                Wanted::Clues(wanted) => clues.push(wanted.as_slice()),
            }
        }
        let monitor = self.monitor;
        let pass = Pass {
            rows: self.rows,
            options: self.options,
            progress: &|rows| monitor.progress(rows as u64),
            most_hits: if queries.len() > 1 { BATCH_HITS } else { usize::MAX },
        };
        let by_cosine = match records.is_empty() {
            true => Some(Vec::new()),
            false if self.rows.is_sparse() => {
                pass.by_cosine(&self.encoder.encode_sparse(&records)?.view(self.encoder.dim())?)?
            }
            false => pass.by_cosine(&self.encoder.encode_batch(&records)?)?,
        };
        let Some(mut by_cosine) = by_cosine.map(Vec::into_iter) else { return Ok(None) };
        let by_terms = if clues.is_empty() { Some(Vec::new()) } else { pass.by(&TermScorer::new(self.rows, &clues)?)? };
        let Some(mut by_terms) = by_terms.map(Vec::into_iter) else { return Ok(None) };

        let answer = |(number, query): (usize, &Query)| {
            let (scoring, hits) = match query.wanted {
                Wanted::Nearest(_) => (Scoring::Cosine, by_cosine.next()),
                Wanted::Clues(_) => (Scoring::Terms, by_terms.next()),
            };
            Answer { query: number, provenance: query.provenance.clone(), scoring, hits: hits.unwrap_or_default() }
        };
        Ok(Some((self.answered..).zip(queries).map(answer).collect()))
    }
}
