//! `jsonvec inspect`: how each field is read.

use super::args::{Global, JsonArg};
use super::input::InputArgs;
use super::progress::Progress;
use super::report::{Report, count};
use crate::Encoder;
use crate::explain::inspect;
use clap::Args;

/// The fields and the suggestions that fit one screen.
const SCREEN: [usize; 2] = [24, 10];

#[derive(Args)]
pub(super) struct InspectArgs {
    /// List every field and suggestion, not only one screen of them
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    json: JsonArg,
    #[command(flatten)]
    input: InputArgs,
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

pub(super) fn inspect(args: InspectArgs, global: &Global) -> anyhow::Result<()> {
    let (options, input) = args.input.resolve(global)?;
    let (encoder, progress) = (Encoder::new(&options)?, Progress::new(&input, global.quiet, false));
    let inspect::Inspection { summary, fields, terms, suggestions } = inspect::inspect(&encoder, &input, &progress)?;
    progress.finish(&summary, "");

    let mut report = Report::new(&args.json, &["field", "types", ">present", "encoded as", ">share", "example"]);
    let [most_fields, most_flags] = if args.all || !report.is_table() { [usize::MAX; 2] } else { SCREEN };
    for field in fields.iter().take(most_fields) {
        report.row(field, || {
            let example = if field.example.is_null() { String::new() } else { field.example.to_string() };
            let (types, encoded_as) = (field.types.join(", "), field.encoded_as.join(", "));
            let example = super::report::shorten(example, 32);
            vec![field.path.clone(), types, percent(field.present), encoded_as, percent(field.share), example]
        })?;
    }
    let (dim, flags) = (encoder.dim(), suggestions.iter().map(|suggestion| &*suggestion.flag));
    if !report.is_table() {
        let totals = serde_json::json!({
            "records": summary.records, "sampled": summary.rows, "dim": dim, "terms_median": terms[0], "terms_p90": terms[1],
            "suggestions": suggestions, "flags": flags.clone().collect::<Vec<_>>().join(" "),
        });
        report.row(&totals, Vec::new)?;
    }

    let mut notes = Vec::new();
    if let Some(rest) = fields.get(most_fields..).filter(|rest| !rest.is_empty()) {
        let share = percent(rest.iter().map(|field| field.share).sum());
        notes.push(format!(
            "and {} with {share} of the vector (--all lists them)",
            count(rest.len() as u64, "more field")
        ));
    }
    let sampled = if summary.rows < summary.records {
        format!(", {} sampled", indicatif::HumanCount(summary.rows))
    } else {
        String::new()
    };
    let verdict = if 2 * terms[1] <= dim { "room enough" } else { "crowded" };
    notes.extend([
        String::new(),
        format!(
            "{}{sampled}. Terms in a record: {} typically, up to {} in nine of ten. At --dim {dim}: {verdict}.",
            count(summary.records, "record"),
            terms[0],
            terms[1]
        ),
    ]);
    if !suggestions.is_empty() {
        let shown = &suggestions[..suggestions.len().min(most_flags)];
        let width = shown.iter().map(|suggestion| suggestion.flag.chars().count()).max().unwrap_or(0);
        notes.extend([String::new(), "Flags to consider:".to_owned()]);
        notes.extend(shown.iter().map(|suggestion| format!("  {:width$}  {}", suggestion.flag, suggestion.reason)));
        notes.extend(
            (shown.len() < suggestions.len()).then(|| format!("  and {} more", suggestions.len() - shown.len())),
        );
        notes.extend([String::new(), format!("To paste: {}", flags.collect::<Vec<_>>().join(" "))]);
    }
    Ok(report.finish(&notes)?)
}
