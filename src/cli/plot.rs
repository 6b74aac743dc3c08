//! `jsonvec plot`: rows on their two principal components.

use std::path::PathBuf;

use clap::Args;
use serde_json::Value;

use super::args::Global;
use super::report::{count, say};
use crate::input::Provenance;
use crate::jobs::thread_pool;
use crate::message::message;
use crate::record::Path;
use crate::store::{OutputFile, Vectors};
use crate::vectors::plot::{self, Point};
use crate::vectors::rows::Rows;
use crate::{Error, Part, Result, Setting};

#[derive(Args)]
#[command(after_help = "Example:\n  jsonvec plot vecs.npy -o map.svg --color .species")]
pub(super) struct PlotArgs {
    /// A .npy or .npz file
    #[arg(value_name = "VECS")]
    vectors: PathBuf,
    /// The SVG file to write
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// The kept or shown field that colours the points
    #[arg(long, alias = "colour", value_name = "FIELD")]
    color: Option<Path>,
    /// The kept or shown field that labels the points, when they are few [default: the first]
    #[arg(long, value_name = "FIELD")]
    label: Option<Path>,
}

/// The one of the `carried` paths that is `wanted`, as it was spelled when the rows were written.
fn find<'a>(carried: &'a [Path], wanted: &Path) -> Result<&'a Path> {
    carried.iter().find(|&path| path == wanted).ok_or_else(|| {
        let names: Vec<String> = carried.iter().map(Path::to_string).collect();
        let names = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        Error::invalid(message![
            Part::value(wanted),
            format!(" is not a kept or shown field (those are: {names}); encode again with "),
            Setting::Keep.with(wanted),
            ", or with ",
            Setting::Show.with(wanted),
            " to leave it in the vectors",
        ])
    })
}

/// A field's value, with a string shown without its quotes.
fn text_of(provenance: Option<&Provenance>, field: Option<&Path>) -> Option<String> {
    let json = provenance?.field(Provenance::field_name(field?))?;
    Some(if let Ok(Value::String(text)) = serde_json::from_str(json) { text } else { json.to_owned() })
}

pub(super) fn plot(args: PlotArgs, global: &Global) -> anyhow::Result<()> {
    let vectors = Vectors::open(&[&args.vectors])?;
    let mut output = OutputFile::create(Some(&args.output), &vectors.files())?;
    let carried = [vectors.kept(), vectors.shown()].concat();
    let color = args.color.map(|wanted| find(&carried, &wanted)).transpose()?;
    let label = args.label.map(|wanted| find(&carried, &wanted)).transpose()?;
    let label = label.or(carried.iter().find(|&path| Some(path) != color)).or(color);

    let point = |&row: &usize| {
        let provenance = vectors.source(row)?.provenance;
        let label = text_of(provenance.as_ref(), label).unwrap_or_else(|| row.to_string());
        Ok(Point { row, colour: text_of(provenance.as_ref(), color), label })
    };
    let rows = plot::sample_rows(&vectors);
    let title = args.vectors.file_name().unwrap_or_default().to_string_lossy();
    let svg = thread_pool(global.threads)?.install(|| {
        let points = rows.iter().map(point).collect::<Result<Vec<_>>>()?;
        plot::plot(&vectors, &points, &title, color.map_or("", Path::name))
    })?;
    output.write_bytes(svg.as_bytes())?;
    output.commit()?;
    if !global.quiet {
        let total = count(vectors.count() as u64, "row");
        say(&format!("plotted {} of {total} to {}", rows.len(), args.output.display()));
    }
    Ok(())
}
