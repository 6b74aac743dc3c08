//! `jsonvec link`: the records of two tables, or of one, that are the same entity.

mod columns;
mod results;
mod sink;

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use sink::{Format, Sink};

use super::args::{Global, JsonArg, SettingsArgs};
use super::input::ReadArgs;
use super::progress::{Progress, bar};
use super::report::{count, say};
use crate::error::require;
use crate::input::{Input, Source};
use crate::jobs::{TableRows, read_for_link, thread_pool};
use crate::store::files_read;
use crate::vectors::link::{Groups, LinkOptions, Linker, Pairs, Side, Threshold};

const BAR_STEPS: u64 = 1000;

#[derive(Args)]
#[command(after_help = "\
Examples:
  jsonvec link shop.jsonl supplier.csv --keep .sku --keep .ref -o pairs.csv
  jsonvec link customers.jsonl --keep .id
  jsonvec link orders.jsonl products.jsonl --many --unmatched --explain

The keys of the two tables need not agree, and a path need be in only one of them. The default preset is `match`.")]
pub(super) struct LinkArgs {
    /// A file or folder of records [default: standard input]
    left: Option<PathBuf>,
    /// The table to match it with; without one, the records of LEFT are grouped
    right: Option<PathBuf>,
    /// Write the results to this .jsonl, .csv or .tsv file [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The output's format, if its name does not say
    #[arg(long)]
    format: Option<Format>,
    /// The least score of a link, from 0 to 1 [default: chosen from the data]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    threshold: Option<f32>,
    /// Let several left records share a right one
    #[arg(long, requires = "right")]
    many: bool,
    /// Also list the records that have no link, after the rest
    #[arg(long)]
    unmatched: bool,
    /// Add the fields that agreed, and those that did not
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    json: JsonArg,
    #[command(flatten)]
    read: ReadArgs,
    #[command(flatten)]
    settings: SettingsArgs,
}

pub(super) fn link(args: LinkArgs, global: &Global) -> anyhow::Result<()> {
    let started = Instant::now();
    let options = LinkOptions { threshold: args.threshold, many: args.many, explain: args.explain };
    options.check(1 + usize::from(args.right.is_some()))?;
    let settings = args.settings.options();
    let mut linker = Linker::new(&settings)?;

    let left = args.read.input(Vec::from_iter(args.left), global)?;
    let right = args.right.map(|file| second_input(&left, file)).transpose()?;
    let mut sources = files_read(linker.encoder(), &left);
    sources.extend(right.iter().flat_map(|right| right.sources.clone()));
    let sink = Sink::create(args.output.as_deref(), args.format, args.json, &sources)?;

    let left_rows = read(&mut linker, Side::Left, &left, global)?;
    let right_rows = right.map(|right| read(&mut linker, Side::Right, &right, global)).transpose()?;

    let pool = thread_pool(global.threads)?;
    let bar = bar(global.quiet, Some(BAR_STEPS), "linking {wide_bar} {percent}%");
    let progress = |share: f32| {
        bar.set_position((share * BAR_STEPS as f32) as u64);
        Ok(())
    };
    let shown = results::Shown { unmatched: args.unmatched, explanations: args.explain };
    let summary = if let Some(right_rows) = right_rows {
        let found = pool.install(|| linker.pairs(&options, &progress))?;
        bar.finish_and_clear();
        results::write_pairs(sink, &found, &left_rows, &right_rows, shown)?;
        summarise_pairs(&found)
    } else {
        let found = pool.install(|| linker.groups(&options, &progress))?;
        bar.finish_and_clear();
        results::write_groups(sink, &found, &left_rows, shown)?;
        summarise_groups(&found)
    };
    if !global.quiet {
        say(&format!("{summary} ({:.2} s)", started.elapsed().as_secs_f64()));
    }
    Ok(())
}

/// Another table, which is read as the `first` is.
fn second_input(first: &Input, file: PathBuf) -> crate::Result<Input> {
    let mut input = Input { sources: Vec::new(), folders: Default::default(), ..first.clone() };
    if file.as_os_str() == "-" {
        require!(!matches!(first.sources[..], [Source::Stdin]), "only one of the tables can come from standard input");
        input.sources.push(Source::Stdin);
    } else {
        input.add_path(file)?;
    }
    Ok(input)
}

fn read(linker: &mut Linker, side: Side, input: &Input, global: &Global) -> crate::Result<TableRows> {
    let progress = Progress::new(input, global.quiet, false);
    let (rows, summary) = read_for_link(linker, side, input, &progress)?;
    progress.finish(&summary, "");
    if summary.records > 0 && !linker.has_values(side) {
        let name = input.sources.first().map(Source::name).unwrap_or_default();
        say(&format!("warning: no record of {name} has a value that is compared, so none can be linked"));
    }
    Ok(rows)
}

fn summarise_pairs(found: &Pairs) -> String {
    let pairs = count(found.pairs.len() as u64, "pair");
    let left = count(found.unmatched_left.len() as u64, "left record");
    let right = count(found.unmatched_right.len() as u64, "right record");
    format!("{pairs}, with {left} and {right} unmatched; {}", describe(found.threshold))
}

fn summarise_groups(found: &Groups) -> String {
    let grouped = count(found.groups.iter().map(|group| group.len() as u64).sum(), "record");
    let groups = count(found.groups.len() as u64, "group");
    let alone = count(found.unmatched.len() as u64, "record");
    format!("{grouped} in {groups}, and {alone} alone; {}", describe(found.threshold))
}

fn describe(Threshold { value, near }: Threshold) -> String {
    format!("threshold {value}, with {} within {} of it", count(near as u64, "pair"), Threshold::NEAR)
}
