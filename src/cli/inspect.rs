//! `jsonvec inspect`: how each field is read.

use clap::Args;
use indicatif::HumanCount;
use serde_json::{Value, json};

use super::args::{Global, JsonArg};
use super::input::InputArgs;
use super::progress::Progress;
use super::report::{Report, count, shorten};
use super::spelling::of_part;
use crate::Encoder;
use crate::explain::inspect::{FieldReport, Inspection, Suggestion};
use crate::jobs::{self, Summary};

/// The fields that fit one screen.
const SCREEN_FIELDS: usize = 24;
const EXAMPLE_WIDTH: usize = 32;

#[derive(Args)]
pub(super) struct InspectArgs {
    /// List every field and every suggestion, not only those that matter most
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    json: JsonArg,
    #[command(flatten)]
    input: InputArgs,
}

pub(super) fn inspect(args: InspectArgs, global: &Global) -> anyhow::Result<()> {
    let (options, input) = args.input.resolve(global)?;
    let encoder = Encoder::new(&options)?;
    let progress = Progress::new(&input, global.quiet, false);
    let (mut inspection, summary) = jobs::inspect(&encoder, &input, &progress)?;
    progress.finish(&summary, "");
    if args.all {
        inspection.suggestions.append(&mut inspection.minor_suggestions);
    }

    let mut report = Report::new(&args.json, &["field", "types", ">present", "encoded as", ">share", "example"]);
    let most_fields = if args.all || !report.is_table() { usize::MAX } else { SCREEN_FIELDS };
    let (listed, unlisted) = inspection.fields.split_at(inspection.fields.len().min(most_fields));
    for field in listed {
        report.row(field, || cells(field))?;
    }
    if !report.is_table() {
        report.row(&totals(&inspection, &summary, encoder.dim()), Vec::new)?;
    }

    let mut notes = Vec::new();
    if !unlisted.is_empty() {
        let fields = count(unlisted.len() as u64, "more field");
        let share = percent(unlisted.iter().map(|field| field.share).sum());
        notes.push(format!("and {fields} with {share} of the vector (--all lists them)"));
    }
    notes.extend([String::new(), size_note(&inspection, &summary, encoder.dim())]);
    notes.extend(advice_notes(&inspection));
    Ok(report.finish(&notes)?)
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

fn cells(field: &FieldReport) -> Vec<String> {
    let example = if field.example.is_null() { String::new() } else { field.example.to_string() };
    vec![
        field.path.clone(),
        field.types.join(", "),
        percent(field.present),
        field.encoded_as.join(", "),
        percent(field.share),
        shorten(example, EXAMPLE_WIDTH),
    ]
}

/// The suggestion as a shell reads it.
fn flag(suggestion: &Suggestion) -> String {
    of_part(&suggestion.setting.with(&suggestion.value))
}

fn flags(suggestions: &[Suggestion]) -> String {
    suggestions.iter().map(flag).collect::<Vec<_>>().join(" ")
}

/// The last line of the JSON report.
fn totals(inspection: &Inspection, summary: &Summary, dim: usize) -> Value {
    let to_json = |suggestion: &Suggestion| {
        let Suggestion { setting, value, reason } = suggestion;
        json!({"flag": flag(suggestion), "setting": setting.name(), "value": value, "reason": reason})
    };
    json!({
        "records": summary.records,
        "sampled": summary.rows,
        "dim": dim,
        "terms_median": inspection.terms_median,
        "terms_p90": inspection.terms_p90,
        "suggestions": inspection.suggestions.iter().map(to_json).collect::<Value>(),
        "more_suggestions": inspection.minor_suggestions.len(),
        "flags": flags(&inspection.suggestions),
    })
}

fn size_note(inspection: &Inspection, summary: &Summary, dim: usize) -> String {
    let mut records = count(summary.records, "record");
    if summary.rows < summary.records {
        records += &format!(", {} sampled", HumanCount(summary.rows));
    }
    let Inspection { terms_median, terms_p90, .. } = inspection;
    let verdict = if 2 * terms_p90 <= dim { "room enough" } else { "crowded" };
    format!(
        "{records}. Terms in a record: {terms_median} typically, up to {terms_p90} in nine of ten. \
         At --dim {dim}: {verdict}."
    )
}

fn advice_notes(Inspection { suggestions, minor_suggestions, .. }: &Inspection) -> Vec<String> {
    let Some(width) = suggestions.iter().map(|suggestion| flag(suggestion).chars().count()).max() else {
        return Vec::new();
    };
    let mut notes = vec![String::new(), "Flags to consider, most important first:".to_owned()];
    notes.extend(suggestions.iter().map(|suggestion| format!("  {:width$}  {}", flag(suggestion), suggestion.reason)));
    if !minor_suggestions.is_empty() {
        notes.push(format!("  and {} that matter less (--all lists them)", minor_suggestions.len()));
    }
    notes.extend([String::new(), format!("To paste: {}", flags(suggestions))]);
    notes
}
