//! The commands that show what stored vectors hold: `decode` and `plot`.

use std::path::PathBuf;

use clap::Args;
use serde_json::Value;

use super::args::{Global, LookupArgs, one_of};
use super::progress::Progress;
use super::report::{Report, count, say};
use crate::analysis::decode::{self, Method};
use crate::analysis::plot::{self, Point};
use crate::run::thread_pool;
use crate::settings::Path;
use crate::store::{self, Label, Vectors};
use crate::{Error, Options};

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

#[derive(Args)]
#[command(after_help = "Example:\n  jsonvec plot vecs.npy -o map.svg --color .species")]
pub(super) struct PlotArgs {
    /// A .npy file
    #[arg(value_name = "VECS")]
    vectors: PathBuf,
    /// The SVG file to write
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// The kept field that colours the points
    #[arg(long, alias = "colour", value_name = "FIELD")]
    color: Option<Path>,
    /// The kept field that labels the points, when they are few [default: the first]
    #[arg(long, value_name = "FIELD")]
    label: Option<Path>,
}

/// A kept field's value, with a string shown without its quotes.
fn shown(label: Option<&Label>, field: Option<&Path>) -> Option<String> {
    let json = label?.field(field?.name())?;
    Some(if let Ok(Value::String(text)) = serde_json::from_str(json) { text } else { json.to_owned() })
}

pub(super) fn plot(args: PlotArgs, global: &Global) -> anyhow::Result<()> {
    let (vectors, pool) = (Vectors::open(&[&args.vectors])?, thread_pool(global.threads)?);
    store::refuse_overwrite(&[Some(&args.output)], &vectors.files())?;
    let kept = vectors.kept();
    let find = |wanted: Option<Path>| {
        let missing = |wanted: &Path| {
            let names: Vec<String> = kept.iter().map(Path::to_string).collect();
            let others = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
            Error::Invalid(format!("{wanted} is not a kept field (kept: {others}); encode again with --keep {wanted}"))
        };
        wanted.map(|wanted| kept.iter().find(|&path| *path == wanted).ok_or_else(|| missing(&wanted))).transpose()
    };
    let color = find(args.color)?;
    let label = find(args.label)?.or(kept.iter().find(|&path| Some(path) != color)).or(color);
    let matrix = &vectors.matrices()[0];
    pool.install(|| vectors.verify())?;
    let rows = plot::sample_rows(matrix);
    let labels = vectors.labels(rows.iter().copied())?;
    let point = |row: usize| {
        let label = shown(labels.get(&row), label).unwrap_or_else(|| row.to_string());
        Point { row, colour: shown(labels.get(&row), color), label }
    };
    let points: Vec<Point> = rows.into_iter().map(point).collect();
    let title = args.vectors.file_name().unwrap_or_default().to_string_lossy();
    let svg = pool.install(|| plot::plot(matrix, &points, &title, color.map_or("", Path::name)));
    store::save(&args.output, &[svg.as_bytes()])?;
    if !global.quiet {
        say(&format!(
            "plotted {} of {} to {}",
            points.len(),
            count(matrix.rows() as u64, "row"),
            args.output.display()
        ));
    }
    Ok(())
}
