//! `jsonvec explain`: each field's share of a cosine.

use super::args::{JsonArg, SettingsArgs};
use super::report::Report;
use crate::Encoder;
use crate::explain::cosine as explain;
use clap::Args;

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
    let options = settings.options();
    let explanation = explain::explain(&Encoder::new(&options)?, &a, &b)?;
    let mut check = crate::record::PathCheck::new(&options.required_paths());
    [a, b].iter().try_for_each(|json| check.observe_json(json))?;
    check.finish()?;
    let mut report = Report::new(&json, &["field", ">share", "matched"]);
    if !report.is_table() {
        report.row(&explanation, Vec::new)?;
        return Ok(report.finish(&[])?);
    }
    let fields = explanation.fields.iter().map(|field| {
        let matched = field.matched.iter().map(|value| value.to_string());
        let near = field.near.iter().map(|[a, b]| format!("{a} near {b}"));
        (&*field.path, field.share, matched.chain(near).collect::<Vec<_>>().join(", "))
    });
    let totals = [("(noise)", explanation.noise, String::new()), ("cosine", explanation.cosine, String::new())];
    for (name, share, matched) in fields.chain(totals) {
        report.row(&(), || vec![name.to_owned(), format!("{share:.4}"), matched])?;
    }
    Ok(report.finish(&[])?)
}
