//! `jsonvec decode`: words and values back out of a row.

use super::args::{Global, one_of};
use super::input::LookupArgs;
use super::progress::Progress;
use super::report::{Report, say};
use crate::Options;
use crate::explain::decode::{self, Method};
use crate::jobs::thread_pool;
use crate::record::Path;
use crate::store::Vectors;
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
#[command(after_help = "Example:\n  jsonvec decode vecs.npy --row 3 --vocabulary data.jsonl --path .name")]
pub(super) struct DecodeArgs {
    /// A .npy file, with its .meta.json beside it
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
    let (vectors, pool) = (Vectors::open(&[args.vectors])?, thread_pool(global.threads)?);
    let (encoder, row) = (vectors.encoder(args.lookup.word_vectors)?, vectors.row(args.row)?);
    let input = args.lookup.read.input(args.vocabulary, &Options::default(), global)?;
    let decoded = pool.install(|| {
        vectors.verify()?;
        decode::decode(&encoder, &row, &input, args.method, args.path.as_ref())
    })?;
    let mut report = Report::new(&args.lookup.json, &["path", "value", ">weight"]);
    for term in &decoded.terms {
        let value = || term.within.map_or(term.value.to_string(), |within| format!("{} ± {within}", term.value));
        report.row(term, || vec![term.path.clone(), value(), format!("{:.4}", term.weight)])?;
    }
    report.finish(&[])?;
    Progress::new(&input, true, false).finish(&decoded.vocabulary, "");
    if !decoded.exact {
        let share = if decoded.unexplained < 0.001 {
            "under 0.1".into()
        } else {
            format!("{:.1}", 100.0 * decoded.unexplained)
        };
        say(&format!(
            "warning: {share}% of the vector is unexplained: the vocabulary lacks some of its terms, or it holds too many \
             for {} to separate. What is listed stands out from chance, and is likely but not certain",
            args.method
        ));
    } else if !global.quiet {
        say("the terms found reproduce the vector: 0.0% is unexplained");
    }
    Ok(())
}
