//! `jsonvec explain`: each field's share of a cosine.

use clap::Args;

use super::args::{JsonArg, SettingsArgs};
use super::report::Report;
use crate::Encoder;
use crate::explain::cosine::{self, FieldShare};

#[derive(Args)]
#[command(
    after_help = "Example:\n  jsonvec explain '{\"name\":\"Molecule Man\",\"age\":29}' '{\"name\":\"Molecule\",\"age\":31}'"
)]
pub(super) struct ExplainArgs {
    /// A record, as JSON
    #[arg(allow_negative_numbers = true)]
    a: String,
    /// Another record, as JSON
    #[arg(allow_negative_numbers = true)]
    b: String,
    #[command(flatten)]
    json: JsonArg,
    #[command(flatten)]
    settings: SettingsArgs,
}

pub(super) fn explain(ExplainArgs { a, b, json, settings }: ExplainArgs) -> anyhow::Result<()> {
    let explanation = cosine::explain(&Encoder::new(&settings.options())?, &a, &b)?;

    let mut report = Report::new(&json, &["field", ">share", "matched"]);
    if report.is_table() {
        let mut line = |name: &str, share: f64, matched: String| {
            report.row(&(), || vec![name.to_owned(), format!("{share:.4}"), matched])
        };
        for field in &explanation.fields {
            line(&field.path, field.share, matches(field))?;
        }
        line("(noise)", explanation.noise, String::new())?;
        line("cosine", explanation.cosine, String::new())?;
    } else {
        report.row(&explanation, Vec::new)?;
    }
    Ok(report.finish(&[])?)
}

fn matches(field: &FieldShare) -> String {
    let equal = field.matched.iter().map(|value| value.to_string());
    let near = field.near.iter().map(|[a, b]| format!("{a} near {b}"));
    equal.chain(near).collect::<Vec<_>>().join(", ")
}
