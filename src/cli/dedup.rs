//! `jsonvec dedup`: groups of duplicate rows.

use super::args::{Global, JsonArg};
use super::progress::bar;
use super::report::{Report, count, say};
use super::search::{ROWS_BAR, Row, cosine};
use crate::jobs::thread_pool;
use crate::store::Vectors;
use crate::vectors::dedup::{self, DEFAULT_THRESHOLD};
use clap::Args;
use serde::Serialize;
use std::path::PathBuf;

#[derive(Args)]
pub(super) struct DedupArgs {
    /// A .npy file
    #[arg(value_name = "VECS")]
    vectors: PathBuf,
    /// The least cosine of a duplicate; distinct records often reach 0.95
    #[arg(long, value_name = "T", default_value_t = DEFAULT_THRESHOLD, value_parser = cosine)]
    threshold: f32,
    #[command(flatten)]
    json: JsonArg,
}

#[derive(Serialize)]
struct Group<'a> {
    group: usize,
    /// The first row, and then its duplicates with their cosines to it.
    rows: Vec<Row<'a>>,
}

pub(super) fn dedup(args: DedupArgs, global: &Global) -> anyhow::Result<()> {
    let (vectors, pool) = (Vectors::open(&[args.vectors])?, thread_pool(global.threads)?);
    let matrix = &vectors.matrices()[0];
    pool.install(|| vectors.verify())?;
    let bar = bar(global.quiet, Some(matrix.rows() as u64), ROWS_BAR);
    let groups = pool.install(|| dedup::dedup(matrix, args.threshold, |rows| bar.inc(rows as u64)))?;
    drop(bar);
    let members = |group: &dedup::Group| {
        std::iter::once((group.original, 1.0))
            .chain(group.duplicates.iter().map(|hit| (hit.row, hit.score)))
            .collect::<Vec<_>>()
    };
    let labels = vectors.labels(groups.iter().flat_map(members).map(|(row, _)| row))?;
    let mut report = Report::new(&args.json, &[">group", ">row", ">score", "fields"]);
    for (number, group) in groups.iter().enumerate() {
        let rows: Vec<Row<'_>> = members(group).into_iter().map(|(row, score)| Row::new(row, score, &labels)).collect();
        if report.is_table() {
            rows.iter().try_for_each(|row| {
                report.row(&(), || [number.to_string()].into_iter().chain(row.cells()).collect())
            })?;
        } else {
            report.row(&Group { group: number, rows }, Vec::new)?;
        }
    }
    report.finish(&[])?;
    if !global.quiet {
        let duplicates = groups.iter().map(|group| group.duplicates.len() as u64).sum();
        let (groups, rows) = (count(groups.len() as u64, "group"), count(matrix.rows() as u64, "row"));
        say(&format!("{} in {groups}, among {rows}", count(duplicates, "duplicate")));
    }
    Ok(())
}
