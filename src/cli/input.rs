//! The flags that say where records come from.

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::Args;

use super::args::{Global, JsonArg, SettingsArgs};
use crate::error::require;
use crate::input::{Input, InputFormat, Source};
use crate::record::Path;
use crate::{Options, Result};

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub(super) struct ReadArgs {
    /// Where the records are in each top-level value: `.`, `.[]`, `.features[]`
    #[arg(long, value_name = "PATH")]
    records: Option<Path>,
    /// json, csv, tsv, or csv2 for semicolons and decimal commas [default: by the file's name, or else json]
    #[arg(long, value_name = "FORMAT")]
    input_format: Option<InputFormat>,
    /// Go on past bad records, and report how many there were
    #[arg(long)]
    skip_invalid: bool,
}

impl ReadArgs {
    /// `-`, or no file at all, is standard input.
    pub fn input(self, files: Vec<PathBuf>, global: &Global) -> Result<Input> {
        require!(
            !files.is_empty() || !std::io::stdin().is_terminal(),
            "no input: name a file, pipe records in, or pass `-` to type them"
        );
        let files = if files.is_empty() { vec!["-".into()] } else { files };
        let mut input = Input {
            format: self.input_format,
            records: self.records,
            skip_invalid: self.skip_invalid,
            threads: global.threads,
            ..Input::default()
        };
        for file in files {
            if file.as_os_str() == "-" {
                input.sources.push(Source::Stdin);
            } else {
                input.add_path(file)?;
            }
        }
        Ok(input)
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
    /// JSON, JSON Lines, CSV or TSV files, plain, gzip or zstd, or folders of them [default: standard input]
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
        self.read.input(self.files, global).map(|input| (options, input))
    }
}
