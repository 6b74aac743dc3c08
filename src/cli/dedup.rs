//! `jsonvec dedup`: groups of duplicate rows.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use super::args::{Global, JsonArg};
use super::report::{Report, count, say};
use super::search::{ReportedRow, Stored, cosine};
use crate::Result;
use crate::jobs::{Monitor, thread_pool};
use crate::vectors::dedup;
use crate::vectors::rows::Rows;
use crate::vectors::search::Hit;

#[derive(Args)]
#[command(after_help = "\
Examples:
  jsonvec dedup monday.npy tuesday.npy
  jsonvec dedup vecs.npy --threshold 0.999

To find the records that are one person or product, however they are spelled, use `jsonvec link FILE`.")]
pub(super) struct DedupArgs {
    /// .npy or .npz files of one space; rows are numbered through them in order
    #[arg(required = true, value_name = "VECS")]
    vectors: Vec<PathBuf>,
    /// Also group rows with a cosine of at least T, in quadratic time; distinct records can pass 0.999 [default: only
    /// identical rows]
    #[arg(long, value_name = "T", value_parser = cosine)]
    threshold: Option<f32>,
    #[command(flatten)]
    json: JsonArg,
}

/// A line of the report.
#[derive(Serialize)]
struct Group {
    group: usize,
    /// The first row, and then its duplicates with their cosines to it.
    rows: Vec<ReportedRow>,
}

pub(super) fn dedup(args: DedupArgs, global: &Global) -> anyhow::Result<()> {
    let pool = thread_pool(global.threads)?;
    let stored = pool.install(|| Stored::open(&args.vectors, global.quiet))?;
    let groups = pool.install(|| dedup::dedup(&stored.vectors, args.threshold, |rows| stored.progress(rows as u64)))?;
    stored.clear_bar();

    let mut report = Report::new(&args.json, &[&[">group"][..], &ReportedRow::HEADER].concat());
    for (number, group) in groups.iter().enumerate() {
        let members = [Hit { row: group.original, score: 1.0 }].into_iter().chain(group.duplicates.iter().copied());
        let mut rows = members.map(|hit| stored.describe(hit));
        if report.is_table() {
            rows.try_for_each(|row| -> anyhow::Result<()> {
                let cells = [number.to_string()].into_iter().chain(row?.cells());
                Ok(report.row(&(), || cells.collect())?)
            })?;
        } else {
            report.row(&Group { group: number, rows: rows.collect::<Result<_>>()? }, Vec::new)?;
        }
    }
    report.finish(&[])?;
    if !global.quiet {
        let duplicates = count(groups.iter().map(|group| group.duplicates.len() as u64).sum(), "duplicate");
        let rows = count(stored.vectors.count() as u64, "row");
        say(&format!("{duplicates} in {}, among {rows}", count(groups.len() as u64, "group")));
    }
    Ok(())
}
