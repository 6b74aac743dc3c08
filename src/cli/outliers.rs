//! `jsonvec outliers`: the most unusual records, and why.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use serde_json::value::RawValue;
use unicode_width::UnicodeWidthStr;

use super::args::{Global, JsonArg, SettingsArgs};
use super::input::ReadArgs;
use super::progress::Progress;
use super::report::{count, printable, shorten};
use crate::error::require;
use crate::input::Input;
use crate::jobs::{self, Outlier, Outliers};
use crate::vectors::outliers::{DEFAULT_THRESHOLD, Problem, Reason};
use crate::{Error, Options};

const DEFAULT_TOP: usize = 10;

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
        let mut input = self.read.input(files, &options, global)?;
        if only_saves {
            input.sources.clear();
        }
        let mut baseline =
            Input { sources: Vec::new(), required: Vec::new(), bytes_read: Default::default(), ..input.clone() };
        for path in self.baseline {
            match path.as_os_str() == "-" {
                true => baseline.sources.push(crate::input::Source::Stdin),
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
    let mut table = (on_terminal && !args.json.json).then(Table::default);
    let (options, job) = args.resolve(global)?;
    let progress = Progress::new(&job.input, global.quiet, on_terminal);
    let summary = jobs::outliers(&options, &job, &progress, |outliers| {
        let text = match &mut table {
            Some(table) => Ok(table.lines(outliers)),
            None => json_lines(outliers),
        };
        // Standard output is flushed at each line's end, so a live log's report does not wait.
        text.and_then(|text| io::stdout().write_all(text.as_bytes())).map_err(Error::io("<stdout>"))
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

fn json_lines(outliers: &[Outlier]) -> io::Result<String> {
    let mut text = String::new();
    for Outlier { row, provenance, score, reasons } in outliers {
        let json = serde_json::to_string(&Line {
            row: *row,
            file: provenance.file.as_deref(),
            line: provenance.line,
            index: provenance.index,
            score: *score,
            reasons,
            fields: &provenance.fields,
        })?;
        text += &if json.bytes().all(|byte| byte < 0x7f) { json } else { printable(&json) };
        text.push('\n');
    }
    Ok(text)
}

/// A table with a line for each reason, which can be added to for as long as a log runs. Its columns only widen.
#[derive(Default)]
struct Table {
    widths: [usize; Self::HEADER.len()],
    has_header: bool,
}

impl Table {
    const HEADER: [&str; 7] = ["score", "line", "fields", "path", "value", "problem", "usual"];
    const MOST_WIDTHS: [usize; 7] = [8, 60, 48, 60, 32, 16, 160];
    /// The first columns are aligned to the right.
    const NUMERIC_COLUMNS: usize = 2;

    fn lines(&mut self, outliers: &[Outlier]) -> String {
        let mut rows: Vec<[String; 7]> = outliers.iter().flat_map(Self::rows).collect();
        for row in &mut rows {
            for (column, cell) in row.iter_mut().enumerate() {
                *cell = shorten(printable(cell), Self::MOST_WIDTHS[column]);
                // A column with nothing in it keeps the width 0, and is left out.
                if !cell.is_empty() {
                    self.widths[column] = self.widths[column].max(cell.width()).max(Self::HEADER[column].len());
                }
            }
        }
        if !rows.is_empty() && !std::mem::replace(&mut self.has_header, true) {
            rows.insert(0, Self::HEADER.map(str::to_owned));
        }
        rows.iter().map(|row| self.line(row)).collect()
    }

    fn line(&self, row: &[String; 7]) -> String {
        let pad = |column: usize| {
            let gap = " ".repeat(self.widths[column] - row[column].width());
            if column < Self::NUMERIC_COLUMNS { gap + &row[column] } else { row[column].clone() + &gap }
        };
        let cells: Vec<String> = (0..row.len()).filter(|&column| self.widths[column] > 0).map(pad).collect();
        cells.join("  ").trim_end().to_owned() + "\n"
    }

    fn rows(Outlier { provenance, score, reasons, .. }: &Outlier) -> Vec<[String; 7]> {
        let mut rows: Vec<[String; 7]> = vec![Default::default(); reasons.len().max(1)];
        let file = provenance.file.as_ref().map(|file| format!("{file}:")).unwrap_or_default();
        let index = provenance.index.map(|index| format!("[{index}]")).unwrap_or_default();
        let fields = Some(provenance.fields.get()).filter(|fields| *fields != "{}").unwrap_or_default();
        rows[0][..3].clone_from_slice(&[
            format!("{score:.1}"),
            format!("{file}{}{index}", provenance.line),
            fields.into(),
        ]);
        for (row, reason) in rows.iter_mut().zip(reasons) {
            let value = if reason.problem == Problem::MissingKey { String::new() } else { reason.value.to_string() };
            let among = reason.among.as_ref().map(|among| format!(", where {among}")).unwrap_or_default();
            let problem = reason.problem.name().replace('_', " ");
            row[3..].clone_from_slice(&[reason.path.clone(), value, problem, reason.usual.clone() + &among]);
        }
        rows
    }
}
