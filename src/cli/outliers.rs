//! `jsonvec outliers`: the most unusual records, and why.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use serde_json::value::RawValue;

use super::args::{Global, JsonArg, SettingsArgs};
use super::input::ReadArgs;
use super::progress::Progress;
use super::report::{Report, count, shorten};
use crate::error::require;
use crate::input::{Input, Provenance, Source};
use crate::jobs::{self, Outlier, Outliers};
use crate::vectors::outliers::{DEFAULT_THRESHOLD, Problem, Reason};
use crate::{Error, Options};

const DEFAULT_TOP: usize = 10;
const HEADER: [&str; 8] = [">score", ">line", "fields", "path", "value", "problem", "usual", "among"];
const VALUE_WIDTH: usize = 32;

#[derive(Args)]
#[command(after_help = "\
Examples:
  jsonvec outliers events.jsonl -k 20 --keep .id
  jsonvec outliers today.jsonl --baseline last-week.jsonl.gz
  jsonvec outliers last-week.jsonl.gz --save-baseline week.baseline
  tail -f dns.log | jsonvec outliers --baseline week.baseline

A score of S means that about one baseline record in 10^S is as odd. Without --baseline the input is its own baseline, \
so nothing is reported until it ends.")]
pub(super) struct OutliersArgs {
    /// Files or folders of records [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// List this many of the most unusual records [default: 10, except on a pipe with --baseline]
    #[arg(short, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    k: Option<u64>,
    /// Report each record with at least this score, in input order unless -k is given [default: 3 on a pipe with
    /// --baseline]
    #[arg(long, value_name = "SCORE")]
    threshold: Option<f64>,
    /// Score every record, in input order
    #[arg(long, conflicts_with_all = ["k", "threshold"])]
    all: bool,
    /// Records that say what is usual, or a saved baseline; repeatable [default: the input]
    #[arg(long, value_name = "FILE")]
    baseline: Vec<PathBuf>,
    /// Save the baseline, to be used again without its records
    #[arg(long, value_name = "FILE")]
    save_baseline: Option<PathBuf>,
    #[command(flatten)]
    read: ReadArgs,
    #[command(flatten)]
    settings: SettingsArgs,
    #[command(flatten)]
    json: JsonArg,
}

impl OutliersArgs {
    fn resolve(self, global: &Global) -> crate::Result<(Options, Outliers)> {
        require!(
            self.save_baseline.as_ref().is_none_or(|path| path.as_os_str() != "-"),
            "--save-baseline needs a file, since the report goes to standard output"
        );
        let options = self.settings.options();
        let has_baseline = !self.baseline.is_empty();
        let only_saves =
            has_baseline && self.save_baseline.is_some() && self.files.is_empty() && io::stdin().is_terminal();
        let files = if only_saves { vec!["-".into()] } else { self.files };
        let mut input = self.read.input(files, global)?;
        if only_saves {
            input.sources.clear();
        }
        let mut baseline = Input { sources: Vec::new(), bytes_read: Default::default(), ..input.clone() };
        for path in self.baseline {
            match path.as_os_str() == "-" {
                true => baseline.sources.push(Source::Stdin),
                false => baseline.add_path(path)?,
            }
        }

        let is_chosen = self.all || self.k.is_some() || self.threshold.is_some();
        let is_live = has_baseline && input.size().is_none();
        let (top, threshold) = match is_chosen {
            true => (self.k.map(|k| usize::try_from(k).unwrap_or(usize::MAX)), self.threshold.unwrap_or(0.0)),
            false if is_live => (None, DEFAULT_THRESHOLD),
            false => (Some(DEFAULT_TOP), 0.0),
        };
        Ok((options, Outliers { input, baseline, save_baseline: self.save_baseline, top, threshold }))
    }
}

pub(super) fn outliers(args: OutliersArgs, global: &Global) -> anyhow::Result<()> {
    let on_terminal = io::stdout().is_terminal();
    let mut report = Report::new(&args.json, &HEADER);
    let (options, job) = args.resolve(global)?;
    let progress = Progress::new(&job.input, global.quiet, on_terminal);
    let summary = jobs::outliers(&options, &job, &progress, |outliers| {
        // Flushed each time, so that a live log's report does not wait.
        let added = outliers.iter().try_for_each(|outlier| add(&mut report, outlier));
        added.and_then(|()| report.flush()).map_err(Error::io("<stdout>"))
    })?;
    let records = count(summary.records, "record");
    let mut done = format!("reported {} of {records}", indicatif::HumanCount(summary.rows));
    match &job.save_baseline {
        Some(path) if job.input.sources.is_empty() => {
            done = format!("saved a baseline of {records} to {}", path.display())
        }
        Some(path) => done += &format!(", and saved the baseline to {}", path.display()),
        None => {}
    }
    progress.finish(&summary, &done);
    Ok(())
}

#[derive(Serialize)]
struct Line<'a> {
    row: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    line: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<u64>,
    score: f64,
    reasons: &'a [Reason],
    fields: &'a RawValue,
}

/// Adds a record as one line of JSON, or as a table's row for each of its reasons.
fn add(report: &mut Report, Outlier { row, provenance, score, reasons }: &Outlier) -> io::Result<()> {
    let Provenance { file, line, index, fields } = provenance;
    if !report.is_table() {
        let line =
            Line { row: *row, file: file.as_deref(), line: *line, index: *index, score: *score, reasons, fields };
        return report.row(&line, Vec::new);
    }
    let file = file.as_ref().map(|file| format!("{file}:")).unwrap_or_default();
    let index = index.map(|index| format!("[{index}]")).unwrap_or_default();
    let fields = if fields.get() == "{}" { "" } else { fields.get() };
    let mut record = [format!("{score:.1}"), format!("{file}{line}{index}"), fields.to_owned()];
    if reasons.is_empty() {
        return report.row(&(), || record.into());
    }
    // Only the first reason's row names the record.
    reasons
        .iter()
        .try_for_each(|reason| report.row(&(), || [&std::mem::take(&mut record)[..], &cells(reason)].concat()))
}

fn cells(reason: &Reason) -> [String; 5] {
    let value = if reason.problem == Problem::MissingKey { String::new() } else { reason.value.to_string() };
    let problem = reason.problem.name().replace('_', " ");
    let among = reason.among.clone().unwrap_or_default();
    [reason.path.clone(), shorten(value, VALUE_WIDTH), problem, reason.usual.clone(), among]
}
