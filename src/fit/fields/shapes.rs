//! Chooses how a field's objects and arrays are read: keys that are data, arrays of floats, and arrays of named things.
//!
//! Each of these readings gives something up, so each is chosen only where the plain reading has little to lose.

use std::cmp::Reverse;

use super::census::{Census, FieldCensus};
use super::choice::Choice;
use crate::encoder::drift::is_inside;
use crate::space::Settings;

/// It takes this many different keys to be data. An object with `HUGE_KEYS` needs no others to be compared with.
const LEAST_KEYS: usize = 30;
const HUGE_KEYS: usize = 10_000;
/// The fewest arrays that show a pattern.
const LEAST_ARRAYS: usize = 5;
const LEAST_VECTOR_LENGTH: usize = 16;
/// A vector is added at its own length. Outside this range it would vanish beside the other fields, or drown them.
const FAIR_LENGTHS: std::ops::RangeInclusive<f64> = 0.5..=4.0;
/// The most members of an element that is a named value, and not a thing in its own right.
const MAX_NAMED_MEMBERS: usize = 5;

/// The choices for the outermost fields. What they hold is then read anew, and so needs a new census.
pub(super) fn choose(census: &Census, settings: &Settings) -> Vec<Choice> {
    let mut choices: Vec<Choice> = Vec::new();
    let mut chosen: Vec<&str> = Vec::new();
    // The whole record is left alone: its keys are as likely to be sparse features, or those of many types of record.
    for field in census.fields.iter().filter(|field| field.parent.is_some()) {
        let Some(path) = field.path.as_deref() else { continue };
        let choice = data_keys(census, field)
            .or_else(|| float_array(census, field, settings))
            .or_else(|| named_elements(census, field));
        if let Some(choice) = choice.filter(|_| !chosen.iter().any(|outer| is_inside(path, outer))) {
            chosen.push(path);
            choices.push(choice);
        }
    }
    choices
}

/// Objects with many different keys, most of which few objects have.
fn data_keys(census: &Census, field: &FieldCensus) -> Option<Choice> {
    let keys = field.members.len();
    if field.ruled.objects || keys < LEAST_KEYS {
        return None;
    }
    let members = census.members_of(field);
    let total = |members: &mut dyn Iterator<Item = &FieldCensus>| members.map(FieldCensus::occurrences).sum::<usize>();
    let all = total(&mut members.clone());
    let under_rare_keys = total(&mut members.clone().filter(|member| member.occurrences() * 10 <= field.objects));

    // Attributes such as a product's colour and size are rare too, but a value means nothing apart from its key.
    // Their keys recur and are words, and their values are of several types or are text.
    let keys_recur = 2 * keys < all;
    let keys_are_words = 2 * members.clone().filter(|member| member.key.contains(char::is_numeric)).count() < keys;
    let texts: usize = members.map(|member| member.values.texts).sum();
    let are_attributes = keys_recur && keys_are_words && 10 * texts > all;

    let is_data = (2 * under_rare_keys > all && !are_attributes) || (keys >= HUGE_KEYS && !keys_recur);
    Choice::new(field, "map", format!("{keys} different keys, which look like data")).filter(|_| is_data)
}

/// Long arrays of floats, of one length and on one scale, such as embeddings.
fn float_array(census: &Census, field: &FieldCensus, settings: &Settings) -> Option<Choice> {
    let series = &field.series;
    let length = series.positions.len();
    // A table gives numbers columns of their own, which a projection would take away.
    let is_open = !field.ruled.arrays && !census.fields[field.elements?].ruled.values && !settings.is_table();
    let is_typical = series.count >= LEAST_ARRAYS && series.count * 10 >= field.arrays * 9;
    if !is_open || !is_typical || length < LEAST_VECTOR_LENGTH || 2 * series.fractions < series.count * length {
        return None;
    }

    let arrays = series.count as f64;
    let mut variances: Vec<f64> =
        series.positions.iter().map(|at| at.squares / arrays - (at.sum / arrays) * (at.sum / arrays)).collect();
    variances.sort_by(f64::total_cmp);
    let variance: f64 = variances.iter().sum();
    let squared_length: f64 = series.positions.iter().map(|at| at.squares / arrays).sum();
    // A projection hears only the positions that vary most, and only if their common level does not drown that.
    let is_on_one_scale = variances[length / 4] * length as f64 >= 0.05 * variance;
    if !(is_on_one_scale && variance >= 0.05 * squared_length && squared_length.is_normal()) {
        return None;
    }

    let mut choice = Choice::new(field, "vector", format!("arrays of {length} floats"))?;
    let is_weighted = settings.weights.iter().any(|rule| rule.path == choice.rule.path);
    if !FAIR_LENGTHS.contains(&squared_length.sqrt()) && !is_weighted {
        let weight = 2.0 / squared_length.sqrt();
        choice.weight = Some(format!("{}={weight:.0e}", choice.rule.path).parse().ok()?);
    }
    Some(choice)
}

/// Arrays of small objects that one member names, as `test` does in `[{"test":"urea","value":5}, …]`.
fn named_elements(census: &Census, field: &FieldCensus) -> Option<Choice> {
    let elements = &census.fields[field.elements?];
    let are_objects = elements.objects == elements.occurrences() && 2 * elements.objects >= 3 * field.arrays;
    if field.ruled.arrays || field.arrays < LEAST_ARRAYS || !are_objects || elements.members.len() > MAX_NAMED_MEMBERS {
        return None;
    }
    let members = census.members_of(elements);
    // What hangs below an element has terms of its own, which should meet those below the other elements.
    if members.clone().any(|member| member.arrays > 0) {
        return None;
    }
    let is_name = |member: &&FieldCensus| {
        let values = &member.values;
        let is_always_text = member.leaves == elements.objects && values.texts == values.count;
        // Names recur from array to array, and hardly ever within one.
        let recurs = values.distinct() >= 2 && values.distinct() * 5 <= values.count;
        let is_common = values.distinct() * field.arrays <= 10 * elements.objects;
        is_always_text && recurs && is_common && values.repeats_in_array * 100 <= values.count
    };
    let name = members.clone().filter(is_name).max_by_key(|member| (member.values.distinct(), Reverse(&member.key)))?;
    // An id beside each name has just as many values as the name, and there is nothing to index.
    let varies = |member: &FieldCensus| member.values.distinct() != name.values.distinct();
    if !members.into_iter().any(varies) {
        return None;
    }
    let member = name.path.as_ref()?.strip_prefix(elements.path.as_ref()?)?;
    let reason = format!("arrays whose elements go by {} names, once each", name.values.distinct());
    Choice::new(field, &format!("by:{member}"), reason)
}
