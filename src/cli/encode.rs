//! `jsonvec encode`: records to rows.

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::Args;

use super::args::{Global, one_of};
use super::input::InputArgs;
use super::progress::Progress;
use super::report::count;
use crate::Encoder;
use crate::jobs::{self, Encode};
use crate::record::Path;
use crate::store::{Dtype, Format, Output};

#[derive(Args)]
#[command(after_help = "\
Examples:
  jsonvec encode data.jsonl -o vecs.npy
  jsonvec encode data.jsonl -o vecs.npy --keep .id --exclude .label --field .zip=category
  jsonvec encode data.jsonl --preset sparse -o rows.npz --show .title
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
    /// The precision of the values; i8 scales each row, and keeps only its direction [default: f32]
    #[arg(long, value_parser = one_of::<Dtype>(Dtype::NAMES))]
    dtype: Option<Dtype>,
    /// Write indices and values in jsonl and parquet, as --preset sparse always does
    #[arg(long)]
    sparse: bool,
    /// Compress parquet's vectors, which takes several times as long
    #[arg(long)]
    compress: bool,
    /// Start each svmlight line with this field's number, and leave it out of the row [default: 0]
    #[arg(long, value_name = "PATH")]
    label: Option<Path>,
    /// Write each row's line and its kept and shown fields here [default, when needed: OUTPUT.rows.jsonl]
    #[arg(long, value_name = "FILE")]
    rows: Option<PathBuf>,
    /// Write the settings here [default: OUTPUT.meta.json, or parquet's own footer]
    #[arg(long, value_name = "FILE")]
    meta: Option<PathBuf>,
    /// Make one row for each value of this field; repeat it for fallbacks
    #[arg(long, value_name = "PATH")]
    group_by: Vec<Path>,
    #[command(flatten)]
    input: InputArgs,
}

pub(super) fn encode(args: EncodeArgs, global: &Global) -> anyhow::Result<()> {
    let EncodeArgs { output: path, format, dtype, sparse, compress, label, rows, meta, group_by, input } = args;
    let (options, input) = input.resolve(global)?;
    let progress = Progress::new(&input, global.quiet, path.is_none() && std::io::stdout().is_terminal());
    let encoder = Encoder::new(&options)?;
    let name = path.as_ref().map_or("standard output".to_owned(), |path| path.display().to_string());
    let output = Output { path, format, dtype, sparse, compress, label, rows, meta };
    let summary = jobs::encode(&encoder, &Encode { input, output, group_by }, &progress)?;
    let records = count(summary.records, "record");
    let shape = format!("{} x {}", summary.rows, encoder.dim());
    progress.finish(&summary, &format!("encoded {records} as {shape} to {name}, space {}", encoder.space()));
    Ok(())
}
