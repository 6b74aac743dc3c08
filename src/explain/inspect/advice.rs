//! Turns a survey into suggestions, and ranks them by how much of the vector each would change.
//!
//! Some are the choices that fitting makes for itself. The rest are rules of thumb, which need a person's judgement.

use super::shares::Shares;
use crate::Setting;
use crate::fit::fields::{Census, Choice, DateOrder, FieldCensus, KeyHints, Survey, date_layout};

/// The suggestions that a person can be asked to weigh.
const MAX_MAJOR: usize = 8;
/// A suggestion is minor if fewer records than this share have its field.
const LEAST_PRESENCE: f64 = 0.1;
/// With fewer values than this, being all different says nothing.
const LEAST_UNIQUE_VALUES: usize = 20;
/// The whole record's keys are data if there are this many, and a record has under one in `ROOT_KEY_RARITY` of them.
const LEAST_ROOT_KEYS: usize = 1000;
const ROOT_KEY_RARITY: usize = 50;
const MAX_SUGGESTED_DIM: usize = 16_384;

/// A setting that would suit the records.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Suggestion {
    /// Which setting.
    pub setting: Setting,
    /// Its value, as it would be typed. It may hold any text from the records' keys, so an interface must quote it.
    pub value: String,
    /// Why, in words that quote nothing from the records.
    pub reason: String,
}

pub(super) struct Advice {
    pub major: Vec<Suggestion>,
    pub minor: Vec<Suggestion>,
}

/// Suggestions that go together, about the field at one place in the census.
struct Proposal {
    place: usize,
    suggestions: Vec<Suggestion>,
    /// The data prove it, so it comes before any rule of thumb.
    is_proven: bool,
}

fn suggest(setting: Setting, value: impl ToString, reason: impl Into<String>) -> Suggestion {
    Suggestion { setting, value: value.to_string(), reason: reason.into() }
}

pub(super) fn advise(survey: &Survey, shares: &Shares) -> Advice {
    let census = &survey.census;
    let mut proposals: Vec<Proposal> = Vec::new();
    proposals.extend(survey.shapes.iter().filter_map(|choice| proven(census, choice, "; the report reads it so")));
    proposals.extend(survey.values.iter().filter_map(|choice| proven(census, choice, "")));
    let proven_places: Vec<usize> = proposals.iter().map(|proposal| proposal.place).collect();
    let guess = |place: usize, suggestion| Proposal { place, suggestions: vec![suggestion], is_proven: false };
    for (place, field) in census.fields.iter().enumerate().filter(|(place, _)| !proven_places.contains(place)) {
        proposals.extend(for_values(field).map(|suggestion| guess(place, suggestion)));
    }
    let dominant = dominant_field(survey, shares, &proposals);
    proposals.extend(dominant.map(|(place, suggestion)| guess(place, suggestion)));
    let for_record = [for_root_keys(census), for_dimension(shares.terms_within(0.9), survey.reshaped.dim())];
    proposals.extend(for_record.into_iter().flatten().map(|suggestion| guess(0, suggestion)));

    proposals.sort_by(|a, b| {
        let by_share = shares.under[b.place].total_cmp(&shares.under[a.place]);
        b.is_proven.cmp(&a.is_proven).then(by_share).then_with(|| a.suggestions[0].value.cmp(&b.suggestions[0].value))
    });
    let mut advice = Advice { major: Vec::new(), minor: Vec::new() };
    for Proposal { place, suggestions, .. } in proposals {
        let field = &census.fields[place];
        let records = field.leaf_records.count.max(field.container_records.count);
        // What concerns the whole record is never crowded out.
        let has_room = advice.major.len() < MAX_MAJOR || place == 0;
        let is_major = has_room && records as f64 >= LEAST_PRESENCE * census.records as f64;
        if is_major { &mut advice.major } else { &mut advice.minor }.extend(suggestions);
    }
    advice
}

fn proven(census: &Census, choice: &Choice, remark: &str) -> Option<Proposal> {
    let rule = suggest(Setting::Field, &choice.rule, format!("{}{remark}", choice.reason));
    let weight =
        choice.weight.iter().map(|weight| suggest(Setting::Weight, weight, "makes it as long as a short text"));
    let suggestions = std::iter::once(rule).chain(weight).collect();
    Some(Proposal { place: census.place_of(choice.field)?, suggestions, is_proven: true })
}

/// Dates of unknown order, ids, and numbers that are codes.
fn for_values(field: &FieldCensus) -> Option<Suggestion> {
    let path = field.path.as_ref().filter(|_| !field.ruled.values && field.parent.is_some())?;
    let kind = |kind: &str, reason: &str| Some(suggest(Setting::Field, format!("{path}={kind}"), reason));
    let values = &field.values;
    if values.is_typical(values.dates.len()) {
        let layout = date_layout(&values.dates).filter(|layout| values.is_typical(layout.fitting))?;
        let reason = match layout.order {
            DateOrder::Unproven => "dates that do not show whether day or month is first: check, and swap %d and %m",
            _ => "dates",
        };
        return kind(&format!("time:{}", layout.pattern), reason);
    }

    let key = KeyHints::of(&field.key);
    let are_integers = values.is_typical(values.numbers.iter().filter(|number| number.fract() == 0.0).count());
    let are_codes = values.is_typical(values.tokens_with_digits);
    let are_unique = values.count >= LEAST_UNIQUE_VALUES && values.distinct() * 100 >= values.count * 98;
    if are_unique && (are_codes || (key.is_id() && (are_integers || values.is_typical(values.tokens)))) {
        let reason = "nearly every value is different, like an id, so it only adds noise";
        return Some(suggest(Setting::Keep, path, reason));
    }
    if values.distinct() < 2 {
        return None;
    }
    if are_integers && (key.is_id() || key.is_code()) {
        return kind("category", "whole numbers that look like codes, where near does not mean alike");
    }
    if are_codes && key.is_id() {
        return kind("category", "ids that repeat, which should match whole or not at all");
    }
    None
}

/// A top-level field with over half of the vector, among several, once the ids in `proposals` are set aside.
fn dominant_field(survey: &Survey, shares: &Shares, proposals: &[Proposal]) -> Option<(usize, Suggestion)> {
    let census = &survey.census;
    let mut under = shares.under.clone();
    for proposal in proposals.iter().filter(|proposal| proposal.suggestions[0].setting == Setting::Keep) {
        for place in std::iter::successors(Some(proposal.place), |&place| census.fields[place].parent) {
            under[place] -= shares.under[proposal.place];
        }
    }
    let top_level = &census.fields.first()?.members;
    let &place = top_level.iter().max_by(|&&a, &&b| under[a].total_cmp(&under[b]))?;
    let share = under[place] / (under[0] + shares.keyless);
    let path = census.fields[place].path.as_ref()?;
    let is_weighted = survey.reshaped.settings().weights.iter().any(|rule| rule.path.to_string() == *path);
    let rivals = top_level.iter().filter(|&&other| other != place && under[other] > 1e-9).count();
    // Shares go with the square of the weight, and this one brings the field to about a third.
    let weight: f64 = format!("{:.0e}", ((1.0 - share) / share / 2.0).sqrt().max(1e-3)).parse().ok()?;
    let reason =
        format!("it makes up {:.0}% of the vector; lower it if the other fields matter as much", 100.0 * share);
    let suggestion = suggest(Setting::Weight, format!("{path}={weight}"), reason);
    (rivals >= 2 && share > 0.5 && !is_weighted).then_some((place, suggestion))
}

fn for_root_keys(census: &Census) -> Option<Suggestion> {
    let root = census.fields.first()?;
    let keys = root.members.len();
    let members: usize = census.members_of(root).map(FieldCensus::occurrences).sum();
    let is_data = keys >= LEAST_ROOT_KEYS && keys * root.objects >= ROOT_KEY_RARITY * members;
    is_data.then(|| suggest(Setting::Field, ".=map", format!("{keys} different keys, which look like data")))
}

/// A larger dimension, if records have more terms than half of this one.
fn for_dimension(terms: usize, dim: usize) -> Option<Suggestion> {
    let better = (2 * terms).next_power_of_two().min(MAX_SUGGESTED_DIM);
    let reason = format!("one record in ten has {terms} terms or more, which crowd {dim} dimensions");
    (2 * terms > dim && better > dim).then(|| suggest(Setting::Dim, better, reason))
}
