//! The list of commands.

use clap::{CommandFactory, Parser, Subcommand};

use super::args::Global;
use super::{codebook, decode, dedup, encode, explain, fit, inspect, link, outliers, plot, search};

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

#[derive(Subcommand)]
pub(super) enum Command {
    /// Turn records into vectors
    Encode(encode::EncodeArgs),
    /// Learn weights and quantiles from records, for `encode --model`
    Fit(fit::FitArgs),
    /// Show how each field will be encoded, and suggest flags
    Inspect(inspect::InspectArgs),
    /// Find the stored rows nearest to a record
    Search(search::SearchArgs),
    /// Match the records of two tables, or group those of one, that are the same entity
    Link(link::LinkArgs),
    /// List the most unusual records, and why
    Outliers(outliers::OutliersArgs),
    /// Report groups of duplicate rows
    Dedup(dedup::DedupArgs),
    /// Show each field's share of the cosine of two records
    Explain(explain::ExplainArgs),
    /// Read words and values back out of a row
    Decode(decode::DecodeArgs),
    /// Draw the rows on their two principal components
    Plot(plot::PlotArgs),
    /// Export a word's vector, or a key's or a position's matrix
    Codebook(codebook::CodebookArgs),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

pub(super) fn run(Cli { command, global }: Cli) -> anyhow::Result<()> {
    match command {
        Command::Encode(args) => encode::encode(args, &global),
        Command::Fit(args) => fit::fit(args, &global),
        Command::Inspect(args) => inspect::inspect(args, &global),
        Command::Search(args) => search::search(args, &global),
        Command::Link(args) => link::link(args, &global),
        Command::Outliers(args) => outliers::outliers(args, &global),
        Command::Dedup(args) => dedup::dedup(args, &global),
        Command::Explain(args) => explain::explain(args),
        Command::Decode(args) => decode::decode(args, &global),
        Command::Plot(args) => plot::plot(args, &global),
        Command::Codebook(args) => codebook::codebook(args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "jsonvec", &mut script);
            Ok(std::io::Write::write_all(&mut std::io::stdout(), &script)?)
        }
    }
}
