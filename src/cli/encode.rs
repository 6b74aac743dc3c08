//! The commands that write vectors and models: `encode`, `fit` and `codebook`.

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::args::{Global, InputArgs, SpaceArgs, one_of};
use super::progress::Progress;
use super::report::count;
use crate::input::Source;
use crate::run::{self, Encode, Fit};
use crate::settings::Path;
use crate::store::{self, Dtype, Format, Output, refuse_overwrite};
use crate::{Encoder, Error, Item};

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
    let summary = run::encode(&encoder, &job, &progress)?;
    let (records, rows, dim, space) = (count(summary.records, "record"), summary.rows, encoder.dim(), encoder.space());
    progress.finish(&summary, &format!("encoded {records} as {rows} x {dim} to {name}, space {space}"));
    Ok(())
}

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
    let (fitted, summary) = run::fit(&Encoder::new(&options)?, &Fit { input, label }, &progress)?;
    store::save_model(&fitted, &output)?;
    let (used, records) = (indicatif::HumanCount(summary.rows), count(summary.records, "record"));
    progress
        .finish(&summary, &format!("fitted on {used} of {records} to {}, space {}", output.display(), fitted.space()));
    Ok(())
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  jsonvec codebook word radiation --preset mbat -o radiation.npy
  jsonvec codebook key powers --model vecs.npy.meta.json -o powers.npy")]
pub(super) struct CodebookArgs {
    #[command(subcommand)]
    item: ItemArgs,
    /// The .npy file to write (required)
    #[arg(long, short, global = true, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    space: SpaceArgs,
}

#[derive(Subcommand)]
enum ItemArgs {
    /// The unit vector of a word or category
    Word { word: String },
    /// The matrix of a key
    Key { key: String },
    /// The matrix of an array position, from 0
    Position { position: usize },
    /// The matrix of "any element"
    Element,
    /// The vector that a thermometer adds at a threshold
    #[command(allow_negative_numbers = true)]
    Threshold { threshold: f64 },
    /// The vector that every thermometer code starts from
    Number,
}

pub(super) fn codebook(args: CodebookArgs) -> anyhow::Result<()> {
    let output = args.output.ok_or_else(|| Error::Invalid("codebook needs -o FILE.npy".into()))?;
    let item = match args.item {
        ItemArgs::Word { word } => Item::Word(word),
        ItemArgs::Key { key } => Item::Key(key),
        ItemArgs::Position { position } => Item::Position(position),
        ItemArgs::Element => Item::AnyElement,
        ItemArgs::Threshold { threshold } => Item::Threshold(Some(threshold)),
        ItemArgs::Number => Item::Threshold(None),
    };
    let options = args.space.options();
    let inputs: Vec<Source> = options.model.iter().chain(&options.word_vectors).cloned().map(Source::File).collect();
    refuse_overwrite(&[Some(&output)], &inputs)?;
    Ok(store::save_array(&Encoder::new(&options)?.export(&item)?, output)?)
}
