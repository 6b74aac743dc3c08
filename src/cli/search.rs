//! `jsonvec search`: the stored rows that best match a record or some words.

use std::path::PathBuf;

use anyhow::Context;
use clap::{ArgGroup, Args};
use indicatif::ProgressBar;
use serde::Serialize;
use serde_json::value::RawValue;

use super::args::{Global, one_of};
use super::input::LookupArgs;
use super::progress::{Progress, bar};
use super::report::{Report, say};
use super::spelling::of_message;
use crate::input::{Input, Provenance, Source};
use crate::jobs::{Answer, Condition, Monitor, Scoring, Searcher, rows_where, thread_pool};
use crate::store::Vectors;
use crate::vectors::rows::Rows;
use crate::vectors::search::{self, Hit, SearchOptions};
use crate::{Error, Notice, Result};

pub(super) fn cosine(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|cosine| (-1.0..=1.0).contains(cosine)).ok_or("a cosine is from -1 to 1")
}

#[derive(Args)]
#[command(group(ArgGroup::new("what").required(true)), after_help = "\
Examples:
  jsonvec search films.npz --text 'dinosaur theme park' --where .year=1993
  jsonvec search vecs.npy --query '{\"name\":\"molecule man\"}' -k 5
  jsonvec search monday.npy tuesday.npy --queries new.jsonl -k 1 --threshold 0.8
  jsonvec search vecs.npy --row 17

To search by words or by one field, encode with --preset sparse -o FILE.npz.")]
pub(super) struct SearchArgs {
    /// .npy or .npz files of one space; rows are numbered through them in order
    #[arg(required = true, value_name = "VECS")]
    vectors: Vec<PathBuf>,
    /// Words to look for in every field of text; rare words count most
    #[arg(long, group = "what", value_name = "WORDS", allow_hyphen_values = true)]
    text: Option<String>,
    /// A record, or part of one, as JSON
    #[arg(long, group = "what", value_name = "JSON", allow_negative_numbers = true)]
    query: Option<String>,
    /// A file of records, each a query; `-` is standard input, and each is answered as it arrives
    #[arg(long, group = "what", value_name = "FILE")]
    queries: Option<PathBuf>,
    /// A stored row, from 0
    #[arg(long, group = "what", value_name = "N")]
    row: Option<usize>,
    /// The most results for each query
    #[arg(short, default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..))]
    k: u64,
    /// Report only scores of at least T
    #[arg(long, value_name = "T", value_parser = cosine, allow_negative_numbers = true)]
    threshold: Option<f32>,
    /// Search only the rows whose kept or shown field has this value, or is an array that holds it; repeatable
    #[arg(long = "where", value_name = "PATH=VALUE")]
    conditions: Vec<Condition>,
    /// Score by the cosine, or by the share of the query's terms that a row holds [default: terms for a fragment of a
    /// record on sparse rows, and otherwise cosine]
    #[arg(long, conflicts_with_all = ["text", "row"], value_parser = one_of::<Scoring>(Scoring::NAMES))]
    scoring: Option<Scoring>,
    #[command(flatten)]
    lookup: LookupArgs,
}

/// Stored files as the commands report on them.
pub(super) struct Stored {
    pub vectors: Vectors,
    has_several_files: bool,
    bar: ProgressBar,
}

impl Stored {
    /// Opens the files, and checks their rows files, so that no fault in those can interrupt a report.
    pub fn open(paths: &[PathBuf], quiet: bool) -> Result<Self> {
        let vectors = Vectors::open(paths)?;
        vectors.verify_rows_files()?;
        let bar = bar(quiet, Some(vectors.count() as u64), "{wide_bar} {human_pos}/{human_len} rows  {eta} left");
        let stored = Self { vectors, has_several_files: paths.len() > 1, bar };
        stored.vectors.notices().iter().for_each(|notice| stored.notice(notice));
        Ok(stored)
    }

    pub fn describe(&self, hit: Hit) -> Result<ReportedRow> {
        let source = self.vectors.source(hit.row)?;
        let mut row = ReportedRow { row: hit.row, score: hit.score, ..ReportedRow::default() };
        row.vectors = self.has_several_files.then(|| source.vectors.display().to_string());
        if let Some(Provenance { file, line, index, fields }) = source.provenance {
            row = ReportedRow { file, line: Some(line), index, fields: Some(fields), ..row };
        }
        Ok(row)
    }

    /// Takes the progress bar off the terminal, for good.
    pub fn clear_bar(&self) {
        self.bar.finish_and_clear();
    }
}

impl Monitor for Stored {
    fn progress(&self, rows: u64) -> Result<()> {
        self.bar.set_position(rows);
        Ok(())
    }

    fn notice(&self, notice: &Notice) {
        self.bar.suspend(|| say(&format!("warning: {}", of_message(&notice.message()))));
    }
}

/// A stored row as reports show it.
#[derive(Default, Serialize)]
pub(super) struct ReportedRow {
    row: usize,
    score: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    vectors: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<u64>,
    #[serde(serialize_with = "object_or_empty")]
    fields: Option<Box<RawValue>>,
}

fn object_or_empty<S: serde::Serializer>(fields: &Option<Box<RawValue>>, serializer: S) -> Result<S::Ok, S::Error> {
    match fields {
        Some(fields) => fields.serialize(serializer),
        None => serde_json::Map::new().serialize(serializer),
    }
}

impl ReportedRow {
    pub const HEADER: [&str; 5] = [">row", ">score", "fields", "file", "vectors"];

    pub fn cells(&self) -> [String; 5] {
        let place = self.file.as_ref().zip(self.line).map(|(file, line)| format!("{file}:{line}"));
        [
            self.row.to_string(),
            format!("{:.4}", self.score),
            unless_empty(self.fields.as_deref()).map_or("", RawValue::get).to_owned(),
            place.unwrap_or_default(),
            self.vectors.clone().unwrap_or_default(),
        ]
    }
}

fn unless_empty(fields: Option<&RawValue>) -> Option<&RawValue> {
    fields.filter(|fields| fields.get() != "{}")
}

/// A line of the report.
#[derive(Serialize)]
struct Found<'a> {
    query: usize,
    rank: usize,
    #[serde(flatten)]
    row: ReportedRow,
    /// Given unless the score is a cosine.
    #[serde(skip_serializing_if = "Option::is_none")]
    scoring: Option<Scoring>,
    #[serde(flatten)]
    source: QuerySource<'a>,
}

/// Which record a query is.
#[derive(Clone, Copy, Default, Serialize)]
struct QuerySource<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    query_file: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    query_line: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    query_index: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    query_fields: Option<&'a RawValue>,
}

struct Printer<'a> {
    stored: &'a Stored,
    report: Report,
    /// Whether queries come from a file, and so have numbers and lines worth showing.
    from_file: bool,
}

impl Printer<'_> {
    fn answers(&mut self, answers: &[Answer]) -> Result<()> {
        if self.report.is_table() {
            self.stored.clear_bar();
        }
        for answer in answers {
            self.hits(answer.query, answer.provenance.as_ref(), answer.scoring, &answer.hits)?;
        }
        self.report.flush().map_err(Error::io("<stdout>"))
    }

    fn hits(&mut self, query: usize, provenance: Option<&Provenance>, scoring: Scoring, hits: &[Hit]) -> Result<()> {
        let place = provenance.filter(|_| self.from_file);
        let source = QuerySource {
            query_file: place.and_then(|place| place.file.as_deref()),
            query_line: place.map(|place| place.line),
            query_index: place.and_then(|place| place.index),
            query_fields: unless_empty(provenance.map(|provenance| &*provenance.fields)),
        };
        let scoring = Some(scoring).filter(|&scoring| scoring != Scoring::Cosine);
        for (rank, &hit) in (1..).zip(hits) {
            let found = Found { query, rank, row: self.stored.describe(hit)?, scoring, source };
            let cells = || {
                // On a terminal, a query that was typed a moment ago need not be shown again.
                let query =
                    place.map(|_| [query.to_string(), source.query_fields.map_or("", RawValue::get).to_owned()]);
                query.unwrap_or_default().into_iter().chain([rank.to_string()]).chain(found.row.cells()).collect()
            };
            self.report.row(&found, cells).map_err(Error::io("<stdout>"))?;
        }
        Ok(())
    }
}

pub(super) fn search(args: SearchArgs, global: &Global) -> anyhow::Result<()> {
    thread_pool(global.threads)?.install(|| search_on_pool(args, global))
}

fn search_on_pool(args: SearchArgs, global: &Global) -> anyhow::Result<()> {
    let from_file = args.queries.as_ref().is_some_and(|path| path.exists());
    let stored = Stored::open(&args.vectors, global.quiet || !from_file)?;
    let vectors = &stored.vectors;
    let among = (!args.conditions.is_empty()).then(|| rows_where(vectors, &args.conditions)).transpose()?;
    if among.as_ref().is_some_and(|among| !among.contains(&true)) {
        say("warning: no row meets --where; values must be equal in full, and in case");
    }
    let options = SearchOptions { k: args.k as usize, threshold: args.threshold, among: among.as_deref() };
    let header = [&[">query", "query fields", ">rank"][..], &ReportedRow::HEADER].concat();
    let report = Report::new(&args.lookup.json, &header);
    let mut printer = Printer { stored: &stored, report, from_file: args.queries.is_some() };

    if let Some(row) = args.row {
        let query = vectors.gather(&[row])?;
        let hits = search::search(vectors, &query.view(), &options, |_| Ok(()))?;
        if !query.view().row(0).has_direction() {
            anyhow::bail!("row {row} has no terms, so no row is near it");
        }
        printer.hits(0, None, Scoring::Cosine, &hits[0])?;
        return Ok(printer.report.finish(&[])?);
    }
    let searcher = Searcher::stored(vectors, args.lookup.word_vectors)?.with_scoring(args.scoring);
    if let Some(text) = args.text {
        let answers = searcher.texts(&[text], &options, &stored).map_err(without_number)?;
        printer.answers(&answers)?;
        if !global.quiet && !vectors.is_sparse() {
            say("note: dense rows hold words only roughly, so some hits are chance; --preset sparse is far surer");
        } else if !global.quiet && answers[0].hits.is_empty() {
            say("no row was found");
        }
    } else if let Some(query) = args.query {
        searcher.check(&query).context("--query")?;
        let sources = vec![Source::Text(query.into_bytes().into())];
        let input = Input { sources, records: Some(".".parse()?), ..Input::default() };
        searcher.stream(&input, &options, &stored, |answers| printer.answers(&answers))?;
    } else {
        let input = args.lookup.read.input(args.queries.into_iter().collect(), global)?;
        let summary = searcher.stream(&input, &options, &stored, |answers| printer.answers(&answers))?;
        stored.clear_bar();
        Progress::new(&input, global.quiet, true).finish(&summary, "");
    }
    Ok(())
}

/// The error of a batch of one.
fn without_number(error: Error) -> Error {
    match error {
        Error::Batch { error, .. } => *error,
        error => error,
    }
}
