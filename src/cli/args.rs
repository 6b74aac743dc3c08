//! The flags that several commands share.

use std::path::PathBuf;
use std::str::FromStr;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::Error;
use crate::record::Path;
use crate::space::{Binding, Field, Nonzeros, Normalize, Options, Preset, Weight};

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
    /// The length of a vector, from 16 to 65536 [default: 1024]; for sparse up to 16777216 [default: 1048576]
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
    /// Carry this path's value beside the row, and still encode it; repeatable
    #[arg(long, value_name = "PATH")]
    show: Vec<Path>,
    /// Multiply this path's terms by W; repeatable
    #[arg(long, value_name = "PATH=W")]
    weight: Vec<Weight>,
    /// Read this path as text, category, ordered-text, ngrams:N, letters, number[:point|comma],
    /// thermometer:T1,T2,..., time[:FORMAT|epoch-s|epoch-ms|epoch-us|epoch-ns], set, sequence, vector, map, by:PATH or
    /// plain; repeatable
    #[arg(long, value_name = "PATH=KIND")]
    field: Vec<Field>,
    /// What is scaled to unit length: `none`, or a list from records,strings,arrays [default: records]
    #[arg(long, value_name = "WHAT")]
    normalize: Option<Normalize>,
}

impl SettingsArgs {
    pub fn options(self) -> Options {
        let Self { space, only, exclude, keep, show, weight: weights, field: fields, normalize } = self;
        Options { only, exclude, keep, show, weights, fields, normalize, ..space.options() }
    }
}
