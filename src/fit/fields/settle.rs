//! Takes a census, makes the choices that it supports, and puts them in an encoder's settings.

use super::census::Census;
use super::choice::Choice;
use super::{shapes, values};
use crate::fit::example::{Example, filling};
use crate::space::{Preset, Settings};
use crate::{Encoder, Notice, Result};

/// Fitting looks at this many records, or this many bytes of them. What is typical of a field shows by then.
const SAMPLE_RECORDS: usize = 1000;
const SAMPLE_BYTES: usize = 1 << 20;
/// How deep chosen shapes may lie inside each other. Each level takes one more census.
const MAX_LEVELS: usize = 3;
/// The most rules of each sort that are chosen, since each slows the walk's first sight of a key.
const MAX_CHOICES: usize = 256;
/// The choices that are told one by one.
const MAX_TOLD: usize = 12;

/// A census, and the choices that it supports.
pub(crate) struct Survey {
    /// The encoder with `shapes` in its settings, which is the one that took the census.
    pub reshaped: Encoder,
    pub census: Census,
    /// How objects and arrays should be read.
    pub shapes: Vec<Choice>,
    /// How numbers and dates should be read.
    pub values: Vec<Choice>,
}

impl Survey {
    /// Surveys records that are given as JSON text. No choice is made where the settings have a rule.
    pub fn take(encoder: &Encoder, records: &[impl AsRef<[u8]>]) -> Result<Self> {
        let mut reshaped = encoder.clone();
        let mut census = Census::take(encoder, records)?;
        let mut shapes = Vec::new();
        for _ in 0..MAX_LEVELS {
            let level = in_order(shapes::choose(&census, reshaped.settings()));
            if level.is_empty() {
                break;
            }
            reshaped = with_choices(&reshaped, &level)?;
            census = Census::take(&reshaped, records)?;
            shapes.extend(level);
        }
        let values = in_order(values::choose(&census));
        Ok(Self { reshaped, census, shapes, values })
    }
}

/// Gives the encoder a rule for each field whose reading the examples settle, and adds notices that say so.
pub(crate) fn settle(encoder: Encoder, examples: &[Example], notices: &mut Vec<Notice>) -> Result<Encoder> {
    if !may_settle(encoder.settings()) {
        return Ok(encoder);
    }
    let count = filling(examples, SAMPLE_BYTES, |example| example.json.len()).min(SAMPLE_RECORDS);
    let records: Vec<&str> = examples[..count].iter().map(|example| &*example.json).collect();
    let survey = Survey::take(&encoder, &records)?;

    let choices = survey.shapes.iter().chain(&survey.values);
    notices.extend(choices.clone().take(MAX_TOLD).map(|choice| Notice::Settled(choice.message())));
    let untold = choices.skip(MAX_TOLD).count();
    if untold > 0 {
        notices.push(Notice::Settled(format!("chose kinds for {untold} more fields, which the model lists").into()));
    }
    with_choices(&survey.reshaped, &survey.values)
}

/// The papers' presets follow the papers to the letter, and fitting in encoding 1 never chose a kind.
fn may_settle(settings: &Settings) -> bool {
    settings.encoding > 1 && !matches!(settings.preset, Preset::Mbat | Preset::Kanerva)
}

/// A census lists fields as it met them, which depends on the order of keys.
fn in_order(mut choices: Vec<Choice>) -> Vec<Choice> {
    choices.sort_by_cached_key(|choice| choice.rule.to_string());
    choices.truncate(MAX_CHOICES);
    choices
}

fn with_choices(encoder: &Encoder, choices: &[Choice]) -> Result<Encoder> {
    if choices.is_empty() {
        return Ok(encoder.clone());
    }
    encoder.with_model(|model| {
        let Settings { fields, weights, .. } = &mut model.settings;
        fields.extend(choices.iter().map(|choice| choice.rule.clone()));
        weights.extend(choices.iter().filter_map(|choice| choice.weight.clone()));
        // Settings keep their rules sorted, so that equal rules make equal spaces.
        fields.sort_by_cached_key(ToString::to_string);
        weights.sort_by_cached_key(ToString::to_string);
    })
}
