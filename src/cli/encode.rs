//! `jsonvec encode`: records to rows.

use super::args::{Global, one_of};
use super::input::InputArgs;
use super::progress::Progress;
use super::report::count;
use crate::Encoder;
use crate::input::Source;
use crate::jobs::{self, Encode};
use crate::record::Path;
use crate::store::{Dtype, Format, Output, refuse_overwrite};
use clap::Args;
use std::io::IsTerminal;
use std::path::PathBuf;

#[derive(Args)]
#[command(after_help = "\
Examples:
  jsonvec encode data.jsonl -o vecs.npy
  jsonvec encode data.jsonl -o vecs.npy --keep .id --exclude .label --field .zip=category
  jsonvec encode tomorrow.jsonl -o more.npy --model vecs.npy.meta.json
  jsonvec encode places.geojson --records '.features[]' -o places.npy
  jsonvec encode visits.jsonl --group-by .patient -o patients.npy
  zcat logs.gz | jsonvec encode --format jsonl --keep .id")]
pub(super) struct EncodeArgs {
    /// The output, whose extension picks the format [default: CSV on standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The output's format
    #[arg(long, value_parser = one_of::<Format>(Format::NAMES))]
    format: Option<Format>,
    /// The precision of the values [default: f32]
    #[arg(long, value_parser = one_of::<Dtype>(Dtype::NAMES))]
    dtype: Option<Dtype>,
    /// Write each row's line and kept fields here [default, when needed: OUTPUT.rows.jsonl]
    #[arg(long, value_name = "FILE")]
    rows: Option<PathBuf>,
    /// Write the settings here [default: OUTPUT.meta.json]
    #[arg(long, value_name = "FILE")]
    meta: Option<PathBuf>,
    /// Make one row for each value of this field; repeat it for fallbacks
    #[arg(long, value_name = "PATH")]
    group_by: Vec<Path>,
    #[command(flatten)]
    input: InputArgs,
}

pub(super) fn encode(args: EncodeArgs, global: &Global) -> anyhow::Result<()> {
    let EncodeArgs { output: path, format, dtype, rows, meta, group_by, input } = args;
    let (options, input) = input.resolve(global)?;
    let model: Vec<Source> = options.model.iter().cloned().map(Source::File).collect();
    refuse_overwrite(&[path.as_deref()], &model)?;
    let progress = Progress::new(&input, global.quiet, path.is_none() && std::io::stdout().is_terminal());
    let encoder = Encoder::new(&options)?;
    let name = path.as_ref().map_or("standard output".to_owned(), |path| path.display().to_string());
    let job = Encode { input, output: Output { path, format, dtype, rows, meta }, group_by };
    let summary = jobs::encode(&encoder, &job, &progress)?;
    let (records, rows, dim, space) = (count(summary.records, "record"), summary.rows, encoder.dim(), encoder.space());
    progress.finish(&summary, &format!("encoded {records} as {rows} x {dim} to {name}, space {space}"));
    Ok(())
}
