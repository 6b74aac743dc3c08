//! Rules of thumb that turn a census into flags. They only advise: the encoder never guesses any of this.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::census::{Census, FieldCensus};
use super::{FieldReport, Suggestion};
use crate::Encoder;
use crate::space::MAX_DIM;

/// With fewer values than this, being all different says nothing.
const ENOUGH: usize = 20;
const ID_WORDS: [&str; 6] = ["id", "ids", "uid", "uuid", "guid", "identifier"];
const CODE_WORDS: [&str; 17] = [
    "port", "code", "zip", "zipcode", "postcode", "postal", "type", "class", "status", "snomed", "icd", "sku", "fips",
    "phone", "isbn", "ean", "ssn",
];

fn suggest(flag: &str, value: &str, reason: impl Into<String>) -> Suggestion {
    let plain = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._=:-".contains(&byte));
    let value = if plain { value.to_owned() } else { format!("'{}'", value.replace('\'', r"'\''")) };
    Suggestion { flag: format!("{flag} {value}"), reason: reason.into() }
}

/// Objects with many different keys, of which each object has few. Only the outermost are given.
pub(super) fn data_keys(census: &Census) -> Vec<(String, Suggestion)> {
    let mut keys = HashMap::<u64, usize>::new();
    census.fields.values().filter_map(|field| field.member_of).for_each(|parent| *keys.entry(parent).or_default() += 1);
    let is_data = |field: &FieldCensus, keys: usize| {
        // Records of many types share a file, so the top level must look more like data than a field must.
        let (least, ratio) = if field.path == "." { (1000, 50) } else { (30, 10) };
        keys >= least && keys * field.objects >= ratio * field.members
    };
    let found = keys.iter().filter_map(|(parent, &keys)| Some((census.fields.get(parent)?, keys)));
    let found: BTreeMap<&str, usize> =
        found.filter(|&(field, keys)| is_data(field, keys)).map(|(f, keys)| (&*f.path, keys)).collect();
    let inside = |path: &str| {
        found.keys().any(|outer| path.strip_prefix(outer).is_some_and(|rest| rest.starts_with(['.', '['])))
    };
    let map = |(path, keys): (&&str, &usize)| {
        let reason = format!("its {keys} different keys look like data; the report shows it with this flag");
        (path.to_string(), suggest("--field", &format!("{path}=map"), reason))
    };
    found.iter().filter(|(path, _)| !inside(path)).map(map).collect()
}

pub(super) fn for_fields(census: &Census, reports: &[FieldReport], encoder: &Encoder) -> Vec<Suggestion> {
    let by_path: HashMap<&str, &FieldCensus> = census.fields.values().map(|field| (&*field.path, field)).collect();
    let (mut suggestions, mut settled) = (Vec::new(), Vec::new());
    for report in reports {
        let array = report.path.strip_suffix("[]").and_then(|path| by_path.get(path));
        let own = || by_path.get(&*report.path).and_then(|field| for_field(field));
        if let Some(suggestion) = array.and_then(|array| float_array(array)).or_else(own) {
            // These two change the field's share, so a weight worked out from today's would be wrong.
            if suggestion.flag.starts_with("--keep") || suggestion.flag.contains("=vector") {
                settled.push(&*report.path);
            }
            suggestions.push(suggestion);
        }
    }
    suggestions.extend(dominant(reports.iter().filter(|report| !settled.contains(&&*report.path)), encoder));
    suggestions
}

fn float_array(field: &FieldCensus) -> Option<Suggestion> {
    let len = *field.float_arrays.first()?;
    let alike =
        field.float_arrays.iter().all(|&other| other == len) && field.other_arrays * 10 < field.float_arrays.len();
    (alike && len >= 8)
        .then(|| suggest("--field", &format!("{}=vector", field.path), format!("arrays of {len} floats")))
}

/// The words of a key, in lower case: `patientId` and `patient_id` both give `patient` and `id`.
fn key_words(key: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in key.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphabetic() { c } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

fn for_field(field: &FieldCensus) -> Option<Suggestion> {
    let kind = |kind: &str, reason: &str| Some(suggest("--field", &format!("{}={kind}", field.path), reason));
    let most = |count: usize| count > 0 && count * 10 >= field.values * 9;
    let words = key_words(&field.key);
    let last = words.last().map_or("", String::as_str);
    let named_id = ID_WORDS.contains(&last);
    // A short prefix covers `qtype` and `rcode`, and a final `p` covers `orig_p`.
    let is_code = |code: &&str| last == *code || (code.len() > 3 && *code != "port" && last.get(1..) == Some(code));
    let named_code =
        CODE_WORDS.iter().any(is_code) || ["sport", "dport"].contains(&last) || (last == "p" && words.len() > 1);
    let integers = !field.numbers.is_empty() && field.numbers.iter().all(|x| x.fract() == 0.0);
    let unique = field.values >= ENOUGH && field.distinct.len() * 100 >= field.values * 98;

    if let Some(example) = field.dates.first() {
        let (format, reason) = date_format(example, &field.dates);
        return kind(&format!("time:{format}"), reason);
    }
    for (unit, per_second) in [("epoch-s", 1.0), ("epoch-ms", 1e3)].into_iter().filter(|_| !named_id && !named_code) {
        // From 1990 to 2050.
        if most(field.numbers.iter().filter(|&&x| (6.3e8..2.5e9).contains(&(x / per_second))).count()) {
            return kind(&format!("time:{unit}"), "numbers in the range of epoch times");
        }
    }
    if unique && (most(field.tokens_with_digits) || (named_id && (integers || most(field.tokens)))) {
        return Some(suggest(
            "--keep",
            &field.path,
            "nearly every value is different, like an id, so it only adds noise",
        ));
    }
    if integers && (named_id || named_code) {
        return kind("category", "whole numbers that look like codes, where near does not mean alike");
    }
    if named_id && most(field.tokens_with_digits) {
        return kind("category", "ids that repeat, which should match whole or not at all");
    }
    None
}

/// The `strptime` pattern of `example`, with the order of day and month that `dates` prove, if they prove one.
fn date_format(example: &str, dates: &[String]) -> (String, &'static str) {
    let numbers =
        |date: &str| -> Vec<String> { date.split(|c: char| !c.is_ascii_digit()).map(str::to_owned).collect() };
    let past_twelve =
        |at: usize| dates.iter().any(|date| numbers(date).get(at).and_then(|n| n.parse().ok()) > Some(12u32));
    let (order, reason) = match (past_twelve(0), past_twelve(1)) {
        (true, false) => (["%d", "%m"], "dates, day first: some first numbers are over 12"),
        (false, true) => (["%m", "%d"], "dates, month first: some second numbers are over 12"),
        _ => {
            (["%d", "%m"], "dates, and the data does not show whether day or month is first: check, and swap %d and %m")
        }
    };
    let lower = example.to_ascii_lowercase();
    let (body, half) = match lower.strip_suffix("am").or(lower.strip_suffix("pm")) {
        Some(body) => (&example[..body.len()], "%p"),
        None => (example, ""),
    };
    let year = if numbers(example).get(2).is_some_and(|year| year.len() == 2) { "%y" } else { "%Y" };
    let mut specifiers =
        [order[0], order[1], year, if half.is_empty() { "%H" } else { "%I" }, "%M", "%S", "%f"].into_iter();
    let runs = body.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let parts = runs.map(|run| {
        if run[0].is_ascii_digit() { specifiers.next().unwrap_or("").into() } else { String::from_utf8_lossy(run) }
    });
    (parts.collect::<String>() + half, reason)
}

/// A top-level field with over half of the vector, among several.
fn dominant<'a>(reports: impl Iterator<Item = &'a FieldReport>, encoder: &Encoder) -> Option<Suggestion> {
    let mut shares = BTreeMap::<String, f64>::new();
    for report in reports {
        let top =
            report.path.parse::<crate::record::Path>().ok().filter(|_| report.path.starts_with('.'))?.first_step();
        *shares.entry(top).or_default() += report.share;
    }
    let (total, (path, share)) = (shares.values().sum::<f64>(), shares.iter().max_by(|a, b| a.1.total_cmp(b.1))?);
    let share = share / total;
    let weighted = encoder.settings().weights.iter().any(|rule| rule.path.to_string() == *path);
    // Shares go with the square of the weight, and this one brings the field to about a third.
    let weight: f64 = format!("{:.0e}", ((1.0 - share) / share / 2.0).sqrt().max(1e-3)).parse().ok()?;
    let reason =
        format!("it makes up {:.0}% of the vector; lower it if the other fields matter as much", 100.0 * share);
    (shares.len() >= 3 && share > 0.5 && !weighted).then(|| suggest("--weight", &format!("{path}={weight}"), reason))
}

/// A larger dimension, if records have more terms than half of this one.
pub(super) fn dimension(terms: usize, dim: usize) -> Option<Suggestion> {
    let better = (2 * terms).next_power_of_two().min(MAX_DIM / 4);
    let reason = format!("one record in ten has {terms} terms or more, which crowd {dim} dimensions");
    (2 * terms > dim && better > dim).then(|| suggest("--dim", &better.to_string(), reason))
}
