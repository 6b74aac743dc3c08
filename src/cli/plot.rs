//! `jsonvec plot`: rows on their two principal components.

use super::args::Global;
use super::report::{count, say};
use crate::Error;
use crate::input::Provenance;
use crate::jobs::thread_pool;
use crate::record::Path;
use crate::store::{self, Vectors};
use crate::vectors::plot::{self, Point};
use clap::Args;
use serde_json::Value;
use std::path::PathBuf;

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
fn shown(label: Option<&Provenance>, field: Option<&Path>) -> Option<String> {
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
            Error::invalid(format!("{wanted} is not a kept field (kept: {others}); encode again with --keep {wanted}"))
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
