//! `jsonvec fit`: records to a model.

use super::args::Global;
use super::input::InputArgs;
use super::progress::Progress;
use super::report::count;
use crate::Encoder;
use crate::jobs::{self, Fit};
use crate::record::Path;
use crate::store::{OutputFile, files_read};
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
#[command(after_help = "\
Examples:
  jsonvec fit train.jsonl --preset table --label .churned -o model.json
  jsonvec fit train.jsonl --preset sparse --exclude .churned -o model.json

With `--preset table` no row carries its own label. With any other preset, rows that `fit --label` saw score too well in
validation, so split the data first.")]
pub(super) struct FitArgs {
    /// The model file to write [default: standard output]
    #[arg(long, short, value_name = "FILE", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Learn what predicts this field, which the model then always excludes
    #[arg(long, value_name = "PATH")]
    label: Option<Path>,
    #[command(flatten)]
    input: InputArgs,
}

pub(super) fn fit(FitArgs { output, label, input }: FitArgs, global: &Global) -> anyhow::Result<()> {
    let (options, input) = input.resolve(global)?;
    let encoder = Encoder::new(&options)?;
    let mut file = OutputFile::create(Some(&output), &files_read(&encoder, &input))?;
    let progress = Progress::new(&input, global.quiet, false);
    let (fitted, summary) = jobs::fit(&encoder, &Fit { input, label }, &progress)?;
    file.write_bytes(fitted.to_json()?.as_bytes())?;
    file.commit()?;

    let used = indicatif::HumanCount(summary.rows);
    let read = count(summary.records, "record");
    let columns =
        fitted.columns().map(|columns| format!(", {}", count(columns.len() as u64, "column"))).unwrap_or_default();
    progress.finish(
        &summary,
        &format!("fitted on {used} of {read} to {}{columns}, space {}", output.display(), fitted.space()),
    );
    Ok(())
}
