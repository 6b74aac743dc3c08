//! `jsonvec decode`: words and values back out of a row.

use std::path::PathBuf;

use clap::Args;

use super::args::{Global, one_of};
use super::input::LookupArgs;
use super::progress::Progress;
use super::report::{Report, say};
use crate::SparseRow;
use crate::explain::decode::{DecodeOptions, Found, Method};
use crate::jobs::{read_vocabulary, thread_pool};
use crate::record::Path;
use crate::store::Vectors;

#[derive(Args)]
#[command(after_help = "Example:\n  jsonvec decode vecs.npy --row 3 --vocabulary data.jsonl --path .name")]
pub(super) struct DecodeArgs {
    /// A .npy or .npz file, with its .meta.json beside it
    #[arg(value_name = "VECS")]
    vectors: PathBuf,
    /// The row to read, from 0
    #[arg(long, value_name = "N")]
    row: usize,
    /// Records whose words and values are the candidates
    #[arg(long, value_name = "FILE", required = true)]
    vocabulary: Vec<PathBuf>,
    /// List only the terms at or under this path
    #[arg(long)]
    path: Option<Path>,
    /// Pursuit finds far more; dot is the papers' clean-up memory
    #[arg(long, default_value = "pursuit", value_parser = one_of::<Method>(Method::NAMES))]
    method: Method,
    #[command(flatten)]
    lookup: LookupArgs,
}

pub(super) fn decode(args: DecodeArgs, global: &Global) -> anyhow::Result<()> {
    let pool = thread_pool(global.threads)?;
    let vectors = Vectors::open(&[args.vectors])?;
    let encoder = vectors.encoder(args.lookup.word_vectors)?;
    let stored = vectors.sparse_row(args.row)?;
    let row = SparseRow { indices: &stored.indices, values: &stored.values };
    pool.install(|| vectors.verify())?;

    let input = args.lookup.read.input(args.vocabulary, global)?;
    let progress = Progress::new(&input, global.quiet, false);
    let (mut vocabulary, summary) = pool.install(|| read_vocabulary(&encoder, &input, &progress))?;
    progress.finish(&summary, "");
    let options = DecodeOptions { method: args.method, path: args.path };
    let decoded = pool.install(|| vocabulary.decode_sparse(row, &options))?;

    let mut report = Report::new(&args.lookup.json, &["path", "value", ">weight"]);
    for term in &decoded.terms {
        report.row(term, || cells(term))?;
    }
    report.finish(&[])?;
    if !decoded.exact {
        warn_unexplained(decoded.unexplained);
    } else if !global.quiet {
        say("the terms found reproduce the vector: 0.0% is unexplained");
    }
    Ok(())
}

fn cells(term: &Found) -> Vec<String> {
    let value = match term.within {
        Some(within) => format!("{} ± {within}", term.value),
        None => term.value.to_string(),
    };
    vec![term.path.clone(), value, format!("{:.4}", term.weight)]
}

fn warn_unexplained(share: f64) {
    let percent = if share < 0.001 { "under 0.1".to_owned() } else { format!("{:.1}", 100.0 * share) };
    say(&format!(
        "warning: {percent}% of the vector is unexplained: the vocabulary lacks some of its terms, or they cannot be \
         told apart in so few dimensions. What is listed stands out from chance, and is likely but not certain"
    ));
}
