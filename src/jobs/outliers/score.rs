//! The second pass: every record is scored, and those that are reported get their reasons and provenance.

use std::sync::atomic::{AtomicU64, Ordering};

use rayon::ThreadPool;

use super::learn::{CHUNK_RECORDS, provenance_writer};
use super::replay::{self, Replay};
use crate::encoder::Notices;
use crate::input::{Input, Provenance, Skipped};
use crate::jobs::chunks::chunk_jobs;
use crate::jobs::monitor::{Monitor, Summary};
use crate::parallel::{self, Jobs};
use crate::record::{Parser, Record};
use crate::vectors::outliers::{Baseline, Reason, Scorer};
use crate::{Error, Notice, Result};

/// A record that is reported.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Outlier {
    /// The record's position among the good records of the input, from 0.
    pub row: u64,
    /// Where it is, and its kept and shown fields.
    pub provenance: Provenance,
    /// About one baseline record in `10^score` is as odd.
    pub score: f64,
    /// The fields that make it so, the largest share first.
    pub reasons: Vec<Reason>,
}

type Report<'a> = &'a mut (dyn FnMut(&[Outlier]) -> Result<()> + Send);

/// What one job found. Its rows count from the job's first record.
#[derive(Default)]
struct Found {
    records: u64,
    outliers: Vec<Outlier>,
    skipped: Skipped,
    notices: Vec<Notice>,
}

/// One thread's means of scoring.
struct Worker<'a> {
    scorer: Scorer<'a>,
    /// The bits of the least score that can still be reported.
    least: &'a AtomicU64,
}

impl Worker<'_> {
    fn add(
        &mut self,
        record: Record<'_>,
        provenance: impl FnOnce() -> Result<Provenance>,
        found: &mut Found,
    ) -> Result<()> {
        let score = self.scorer.score(record)?;
        if score >= f64::from_bits(self.least.load(Ordering::Relaxed)) {
            let reasons = self.scorer.reasons();
            found.outliers.push(Outlier { row: found.records, provenance: provenance()?, score, reasons });
        }
        found.records += 1;
        Ok(())
    }
}

pub(super) struct Scoring<'a> {
    pub baseline: &'a Baseline,
    pub top: Option<usize>,
    pub threshold: f64,
    pub pool: &'a ThreadPool,
    pub monitor: &'a dyn Monitor,
}

impl Scoring<'_> {
    pub fn input(&self, input: &Input, report: Report<'_>) -> Result<Summary> {
        let writer = provenance_writer(self.baseline.encoder(), input);
        let jobs = chunk_jobs(input, CHUNK_RECORDS, self.top.is_none())?;
        self.run(jobs, report, |parser, worker, chunk, found| {
            let mut nodes = Vec::new();
            found.skipped = chunk.each(parser, input.skip_invalid, |record, origin| {
                let provenance = || writer.provenance(record, origin, &mut nodes);
                worker.add(record, provenance, found).map_err(|error| origin.locate(error))
            })?;
            Ok(())
        })
    }

    pub fn replay(&self, replay: &Replay, report: Report<'_>) -> Result<Summary> {
        let unreadable = |error: serde_json::Error| Error::io("a temporary file")(error.into());
        self.run(replay.jobs(), report, |parser, worker, block, found| {
            replay::entries(&block).try_for_each(|entry| {
                let provenance = || serde_json::from_slice(entry.provenance).map_err(unreadable);
                worker.add(parser.parse(entry.json)?, provenance, found)
            })
        })
    }

    fn run<J: parallel::Job>(
        &self,
        jobs: Jobs<'_, J>,
        report: Report<'_>,
        work: impl Fn(&mut Parser, &mut Worker<'_>, J, &mut Found) -> Result<()> + Sync,
    ) -> Result<Summary> {
        let least = AtomicU64::new(self.threshold.to_bits());
        let mut summary = Summary::default();
        let mut notices = Notices::default();
        let mut best = Vec::new();
        parallel::run(
            self.pool,
            jobs,
            || (Parser::default(), Worker { scorer: self.baseline.scorer(), least: &least }),
            |(parser, worker), job, outlet| {
                let found: &mut Found = &mut outlet.batch;
                work(parser, worker, job, found).map(|()| found.notices = worker.scorer.take_notices())
            },
            |found| {
                found.outliers.iter_mut().for_each(|outlier| outlier.row += summary.records);
                summary.records += std::mem::take(&mut found.records);
                summary.skipped.absorb(std::mem::take(&mut found.skipped));
                notices.add(&mut found.notices);
                notices.take().iter().for_each(|notice| self.monitor.notice(notice));
                match self.top {
                    Some(top) => {
                        best.append(&mut found.outliers);
                        if best.len() / 2 >= top {
                            keep_best(&mut best, top);
                            // Of equal scores the earlier row wins, so a later one must do better than the last kept.
                            let next = best.last().map_or(f64::INFINITY, |last| last.score.next_up());
                            least.store(next.to_bits(), Ordering::Relaxed);
                        }
                    }
                    None if found.outliers.is_empty() => {}
                    None => {
                        summary.rows += found.outliers.len() as u64;
                        report(&found.outliers)?;
                        found.outliers.clear();
                    }
                }
                self.monitor.progress(summary.records)
            },
        )?;
        if let Some(top) = self.top {
            keep_best(&mut best, top);
            summary.rows = best.len() as u64;
            report(&best)?;
        }
        Ok(summary)
    }
}

fn keep_best(outliers: &mut Vec<Outlier>, top: usize) {
    outliers.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.row.cmp(&b.row)));
    outliers.truncate(top);
}
