//! The commands, and the flags that several of them share.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};

use super::encode::{CodebookArgs, EncodeArgs, FitArgs};
use super::records::{ExplainArgs, InspectArgs};
use super::search::{DedupArgs, SearchArgs};
use super::view::{DecodeArgs, PlotArgs};
use crate::error::require;
use crate::input::{Input, Source};
use crate::settings::{Binding, Field, Nonzeros, Normalize, Options, Path, Preset, Weight};
use crate::{Error, Result};

const EXAMPLES: &str = "\
Examples:
  jsonvec encode data.jsonl -o vecs.npy
  jsonvec inspect data.jsonl
  jsonvec fit train.jsonl --label .churned -o model.json
  jsonvec encode test.jsonl --model model.json -o test.npy
  jsonvec search vecs.npy --query '{\"name\":\"molecule man\"}' -k 5

Paths are spelled as in jq: .a.b, .items[].price, .items[0], .\"id.orig_h\". `..key` is that key at any depth, `*` in a \
key matches any characters, and `.label?` may be absent.";

/// Turn any JSON record into one fixed-length vector, so that similar records get similar vectors
#[derive(Parser)]
#[command(name = "jsonvec", bin_name = "jsonvec", version, after_help = EXAMPLES, max_term_width = 120)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Args)]
#[command(next_help_heading = "General")]
pub(super) struct Global {
    /// Worker threads [default: one for each core]
    #[arg(long, global = true, value_name = "N", default_value_t = 0, hide_default_value = true)]
    pub threads: usize,
    /// Hide the progress bar and the summary
    #[arg(long, short, global = true)]
    pub quiet: bool,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Turn records into vectors
    Encode(EncodeArgs),
    /// Learn weights and quantiles from records, for `encode --model`
    Fit(FitArgs),
    /// Show how each field will be encoded, and suggest flags
    Inspect(InspectArgs),
    /// Find the stored rows nearest to a record
    Search(SearchArgs),
    /// Report groups of near-duplicate rows
    Dedup(DedupArgs),
    /// Show each field's share of the cosine of two records
    Explain(ExplainArgs),
    /// Read words and values back out of a row
    Decode(DecodeArgs),
    /// Draw the rows on their two principal components
    Plot(PlotArgs),
    /// Export a word's vector, or a key's or a position's matrix
    Codebook(CodebookArgs),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
#[command(next_help_heading = "General")]
pub(super) struct JsonArg {
    /// Write JSON Lines even on a terminal
    #[arg(long)]
    pub json: bool,
}

/// Parses one of `names`, which help and completions then list.
pub(super) fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = Error> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse::<T>())
}

/// The settings that decide the codebook.
#[derive(Args)]
#[command(next_help_heading = "Settings")]
pub(super) struct SpaceArgs {
    /// Take every setting from a `fit` model or an output's .meta.json
    #[arg(long, global = true, value_name = "FILE")]
    model: Option<PathBuf>,
    /// The settings to start from [default: default]
    #[arg(long, global = true, value_parser = one_of::<Preset>(Preset::NAMES))]
    preset: Option<Preset>,
    /// The length of a vector, from 16 to 65536 [default: 1024]
    #[arg(long, global = true, value_name = "N")]
    dim: Option<usize>,
    /// The seed of the random vectors and matrices [default: 0]
    #[arg(long, global = true, value_name = "N")]
    seed: Option<u64>,
    /// The kind of orthogonal matrix [default: permutation]
    #[arg(long, global = true, value_parser = one_of::<Binding>(&Binding::NAMES[..2]))]
    binding: Option<Binding>,
    /// The non-zero entries of a random word vector [default: 4]
    #[arg(long, global = true, value_name = "N|all")]
    nonzeros: Option<Nonzeros>,
    /// Take word vectors from a GloVe, word2vec or fastText file
    #[arg(long, global = true, value_name = "FILE")]
    word_vectors: Option<PathBuf>,
}

impl SpaceArgs {
    pub fn options(self) -> Options {
        let Self { model, preset, dim, seed, binding, nonzeros, word_vectors } = self;
        Options { model, preset, dim, seed, binding, nonzeros, word_vectors, ..Options::default() }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Settings")]
pub(super) struct SettingsArgs {
    #[command(flatten)]
    space: SpaceArgs,
    /// Encode only this path; repeatable
    #[arg(long, value_name = "PATH")]
    only: Vec<Path>,
    /// Leave this path out; repeatable
    #[arg(long, value_name = "PATH")]
    exclude: Vec<Path>,
    /// Leave this path out, and carry its value beside the row; repeatable
    #[arg(long, value_name = "PATH")]
    keep: Vec<Path>,
    /// Multiply this path's terms by W; repeatable
    #[arg(long, value_name = "PATH=W")]
    weight: Vec<Weight>,
    /// Read this path as text, category, ordered-text, ngrams:N, letters, number, thermometer:T1,T2,...,
    /// time[:FORMAT|epoch-s|epoch-ms], set, sequence, vector or map; repeatable
    #[arg(long, value_name = "PATH=KIND")]
    field: Vec<Field>,
    /// What is scaled to unit length: `none`, or a list from records,strings,arrays [default: records]
    #[arg(long, value_name = "WHAT")]
    normalize: Option<Normalize>,
}

impl SettingsArgs {
    pub fn options(self) -> Options {
        let Self { space, only, exclude, keep, weight: weights, field: fields, normalize } = self;
        Options { only, exclude, keep, weights, fields, normalize, ..space.options() }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub(super) struct ReadArgs {
    /// Where the records are in each top-level value: `.`, `.[]`, `.features[]`
    #[arg(long, value_name = "PATH")]
    records: Option<Path>,
    /// Go on past bad records, and report how many there were
    #[arg(long)]
    skip_invalid: bool,
}

impl ReadArgs {
    /// `-`, or no file at all, is standard input.
    pub fn input(self, files: Vec<PathBuf>, options: &Options, global: &Global) -> Result<Input> {
        require!(
            !files.is_empty() || !std::io::stdin().is_terminal(),
            "no input: name a file, pipe records in, or pass `-` to type them"
        );
        let files = if files.is_empty() { vec!["-".into()] } else { files };
        let mut sources = Vec::new();
        for file in files {
            if file.as_os_str() == "-" {
                sources.push(Source::Stdin);
            } else {
                // A missing file is better found now than after the files before it.
                file.metadata().map_err(Error::io(&file))?;
                sources.push(Source::File(file));
            }
        }
        let Self { records, skip_invalid } = self;
        Ok(Input {
            sources,
            records,
            skip_invalid,
            threads: global.threads,
            required: options.required_paths(),
            ..Input::default()
        })
    }
}

/// For commands that encode records to compare them with stored vectors.
#[derive(Args)]
pub(super) struct LookupArgs {
    /// Where the dictionary is now, if it has moved
    #[arg(long, value_name = "FILE")]
    pub word_vectors: Option<PathBuf>,
    #[command(flatten)]
    pub json: JsonArg,
    #[command(flatten)]
    pub read: ReadArgs,
}

#[derive(Args)]
pub(super) struct InputArgs {
    /// JSON Lines or JSON files, plain, gzip or zstd [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    read: ReadArgs,
    #[command(flatten)]
    settings: SettingsArgs,
}

impl InputArgs {
    pub fn resolve(self, global: &Global) -> Result<(Options, Input)> {
        let options = self.settings.options();
        self.read.input(self.files, &options, global).map(|input| (options, input))
    }
}
