//! `jsonvec search`: the stored rows nearest to a query.

use super::args::Global;
use super::input::LookupArgs;
use super::progress::{Progress, bar};
use super::report::{Report, say};
use crate::Options;
use crate::input::Provenance;
use crate::input::{Input, Source};
use crate::jobs::queries::Queries;
use crate::jobs::thread_pool;
use crate::store::Vectors;
use crate::vectors::search::{self, SearchOptions};
use anyhow::Context;
use clap::{ArgGroup, Args};
use ndarray::ArrayView2;
use serde::Serialize;
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use std::path::PathBuf;

pub(super) const ROWS_BAR: &str = "{wide_bar} {human_pos}/{human_len} rows  {eta} left";

pub(super) fn cosine(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|cosine| (-1.0..=1.0).contains(cosine)).ok_or("a cosine is from -1 to 1")
}

#[derive(Args)]
#[command(group(ArgGroup::new("what").required(true)), after_help = "\
Examples:
  jsonvec search vecs.npy --query '{\"name\":\"molecule man\"}' -k 5
  jsonvec search monday.npy tuesday.npy --queries new.jsonl -k 1 --threshold 0.8
  jsonvec search vecs.npy --row 17")]
pub(super) struct SearchArgs {
    /// .npy files of one space; rows are numbered through them in order
    #[arg(required = true, value_name = "VECS")]
    vectors: Vec<PathBuf>,
    /// A record, or part of one, as JSON
    #[arg(long, group = "what", value_name = "JSON", allow_negative_numbers = true)]
    query: Option<String>,
    /// A file of records, each a query (`-` is standard input)
    #[arg(long, group = "what", value_name = "FILE")]
    queries: Option<PathBuf>,
    /// A stored row, from 0
    #[arg(long, group = "what", value_name = "N")]
    row: Option<usize>,
    /// The most results for each query
    #[arg(short, default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..))]
    k: u64,
    /// Report only cosines of at least T
    #[arg(long, value_name = "T", value_parser = cosine, allow_negative_numbers = true)]
    threshold: Option<f32>,
    #[command(flatten)]
    lookup: LookupArgs,
}

/// A stored row as reports show it.
#[derive(Serialize)]
pub(super) struct Row<'a> {
    row: usize,
    score: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    vectors: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u64>,
    fields: &'a RawValue,
}

impl<'a> Row<'a> {
    pub fn new(row: usize, score: f32, labels: &'a BTreeMap<usize, Provenance>) -> Self {
        let label = labels.get(&row);
        let fields = label.map_or_else(|| serde_json::from_str("{}").unwrap_or(RawValue::NULL), |label| &*label.fields);
        Self {
            row,
            score,
            vectors: None,
            file: label.and_then(|l| l.file.as_deref()),
            line: label.map(|l| l.line),
            fields,
        }
    }

    pub fn cells(&self) -> [String; 3] {
        [self.row.to_string(), format!("{:.4}", self.score), fields_cell(Some(self.fields))]
    }
}

fn fields_cell(fields: Option<&RawValue>) -> String {
    fields.map(RawValue::get).filter(|&fields| fields != "{}").unwrap_or("").to_owned()
}

#[derive(Serialize)]
struct Found<'a> {
    query: usize,
    rank: usize,
    #[serde(flatten)]
    row: Row<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    query_line: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    query_fields: Option<&'a RawValue>,
}

pub(super) fn search(args: SearchArgs, global: &Global) -> anyhow::Result<()> {
    let (vectors, pool) = (Vectors::open(&args.vectors)?, thread_pool(global.threads)?);
    let options = SearchOptions { k: args.k as usize, threshold: args.threshold, ..SearchOptions::default() };
    let mut report =
        Report::new(&args.lookup.json, &[">query", "query fields", ">rank", ">row", ">score", "fields", "vectors"]);
    let from_file = args.queries.is_some();
    let mut answer = |first: usize, queries: ArrayView2<'_, f32>, query_labels: &[Provenance]| -> anyhow::Result<()> {
        let bar = bar(global.quiet || !from_file, Some(vectors.rows() as u64), ROWS_BAR);
        let found =
            pool.install(|| search::search(vectors.matrices(), queries, &options, |rows| bar.inc(rows as u64)))?;
        drop(bar);
        vectors.verify_checksums(found.checksums)?;
        let labels = vectors.labels(found.hits.iter().flatten().map(|hit| hit.row))?;
        for (at, hits) in found.hits.iter().enumerate() {
            let query_fields = query_labels.get(at).map(|label| &*label.fields).filter(|fields| fields.get() != "{}");
            let query_line = query_labels.get(at).filter(|_| from_file).map(|label| label.line);
            for (rank, hit) in (1..).zip(hits) {
                let source = vectors.locate(hit.row)?.0.path().display();
                let row = Row {
                    vectors: (args.vectors.len() > 1).then(|| source.to_string()),
                    ..Row::new(hit.row, hit.score, &labels)
                };
                let found = Found { query: first + at, rank, row, query_line, query_fields };
                report.row(&found, || {
                    let query = if from_file { found.query.to_string() } else { String::new() };
                    let before = [query, fields_cell(query_fields), rank.to_string()];
                    before.into_iter().chain(found.row.cells()).chain(found.row.vectors.clone()).collect()
                })?;
            }
        }
        Ok(())
    };
    if let Some(row) = args.row {
        answer(0, ndarray::aview1(&vectors.row(row)?).insert_axis(ndarray::Axis(0)), &[])?;
        return Ok(report.finish(&[])?);
    }
    let encoder = vectors.encoder(args.lookup.word_vectors)?;
    let input = match args.query {
        Some(query) => {
            encoder.encode(&query).context("--query")?;
            Input {
                sources: vec![Source::Text(query.into_bytes().into())],
                records: Some(".".parse()?),
                ..Input::default()
            }
        }
        None => args.lookup.read.input(args.queries.into_iter().collect(), &Options::default(), global)?,
    };
    let mut queries = Queries::new(&encoder, &input);
    while let Some(batch) = pool.install(|| queries.next_batch())? {
        encoder
            .take_notices()
            .iter()
            .for_each(|notice| say(&format!("warning: {}", super::spelling::of_message(&notice.message()))));
        answer(batch.first, batch.rows.view(), &batch.labels)?;
    }
    Progress::new(&input, true, false).finish(&queries.summary, "");
    Ok(report.finish(&[])?)
}
