//! `jsonvec fit`: records to a model.

use super::args::Global;
use super::input::InputArgs;
use super::progress::Progress;
use super::report::count;
use crate::Encoder;
use crate::input::Source;
use crate::jobs::{self, Fit};
use crate::record::Path;
use crate::store::{self, refuse_overwrite};
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
#[command(after_help = "\
Examples:
  jsonvec fit train.jsonl --label .churned -o model.json
  jsonvec fit left.jsonl right.jsonl --preset match -o model.json

Rows that `fit --label` saw score too well in validation, so split the data first.")]
pub(super) struct FitArgs {
    /// The model file to write [default: standard output]
    #[arg(long, short, value_name = "FILE", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Weigh terms by what they say about this field, which the model then always excludes
    #[arg(long, value_name = "PATH")]
    label: Option<Path>,
    #[command(flatten)]
    input: InputArgs,
}

pub(super) fn fit(FitArgs { output, label, input }: FitArgs, global: &Global) -> anyhow::Result<()> {
    let (options, input) = input.resolve(global)?;
    let dictionary = options.word_vectors.iter().cloned().map(Source::File);
    refuse_overwrite(&[Some(&output)], &dictionary.chain(input.sources.clone()).collect::<Vec<_>>())?;
    let progress = Progress::new(&input, global.quiet, false);
    let (fitted, summary) = jobs::fit(&Encoder::new(&options)?, &Fit { input, label }, &progress)?;
    store::save_model(&fitted, &output)?;
    let (used, records) = (indicatif::HumanCount(summary.rows), count(summary.records, "record"));
    progress
        .finish(&summary, &format!("fitted on {used} of {records} to {}, space {}", output.display(), fitted.space()));
    Ok(())
}
