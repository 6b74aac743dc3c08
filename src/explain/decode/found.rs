//! Puts the terms that were found into words and values.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::candidates::{Candidate, Candidates, Solution};
use crate::explain::lister::is_keyless;
use crate::record::Path;
use crate::terms::{Meaning, PathId, Step};

/// A word or value that was found.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Found {
    /// Where it sits. An array's elements appear both under `[]` and under their positions.
    pub path: String,
    /// The word or value.
    pub value: Value,
    /// Its weight in the row.
    pub weight: f32,
    /// For a number or time that the vocabulary lacks, how far off `value` may be. Times are in seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<f64>,
}

/// What a row holds.
#[derive(Debug)]
#[non_exhaustive]
pub struct Decoded {
    /// By path, and weightiest first.
    pub terms: Vec<Found>,
    /// The share of the row's squared length that the terms found do not account for.
    pub unexplained: f64,
    /// Whether the terms reproduce the row, and so are certain. Otherwise they only stand out from chance.
    pub exact: bool,
}

/// What a term means, and its weight in the row.
struct Meant<'a> {
    meaning: &'a Meaning,
    weight: f32,
}

impl Decoded {
    /// With `only`, just the terms at or under that path are listed.
    pub(super) fn new(candidates: &Candidates, solution: &Solution, only: Option<&Path>) -> Self {
        let lister = &candidates.lister;
        let mut by_path = BTreeMap::<PathId, Vec<Meant<'_>>>::new();
        for term in &solution.terms {
            let candidate = &candidates.all[term.index as usize];
            let path = shown_path(candidates, candidate);
            if let Some(meaning) = lister.meaning(candidate.term.symbol)
                && only.is_none_or(|only| lister.paths().is_under(path, only))
            {
                by_path.entry(path).or_default().push(Meant { meaning, weight: term.weight });
            }
        }
        // Trigrams that go with words say nothing more than the words do.
        let hide_grams = lister.encoder.settings().strings.trigrams > 0.0;
        let mut terms = Vec::new();
        for (path, mut meant) in by_path {
            meant.sort_by(|a, b| b.weight.total_cmp(&a.weight));
            terms.extend(values(&lister.paths().spell(path, true), &meant, hide_grams));
        }
        terms.sort_by(|a, b| a.path.cmp(&b.path));
        Self { terms, unexplained: solution.unexplained, exact: solution.exact }
    }
}

/// A term's own path if that has positions in it, and otherwise its field, which shows where the arrays are.
fn shown_path(candidates: &Candidates, candidate: &Candidate) -> PathId {
    let path = candidate.term.path;
    let steps = candidates.lister.paths().steps(path);
    let has_position = steps.iter().any(|node| matches!(node.step, Step::Position(_)));
    if has_position || is_keyless(candidates.lister.encoder.settings(), path) { path } else { candidate.field }
}

/// What the terms under one path say, given weightiest first. A number's grid points are given only if no exact value
/// was found, and then only the nearest.
fn values(path: &str, terms: &[Meant<'_>], hide_grams: bool) -> Vec<Found> {
    let has = |test: fn(&Meaning) -> bool| terms.iter().any(|term| test(term.meaning));
    let has_exact = has(|meaning| matches!(meaning, Meaning::Exact(Value::Number(_) | Value::String(_))));
    let has_levels = has(|meaning| matches!(meaning, Meaning::Level { .. }));
    let mut values = Vec::new();
    let mut finest_span = f64::INFINITY;
    let mut nearest = None;
    for &Meant { meaning, weight } in terms {
        let found = |value: Value| Found { path: path.to_owned(), value, weight, within: None };
        match *meaning {
            Meaning::Text(ref text) => values.push(found(text.as_str().into())),
            Meaning::Gram(ref text) if !hide_grams => values.push(found(text.as_str().into())),
            Meaning::Other(ref text) if !has_exact && !has_levels => values.push(found(text.as_str().into())),
            Meaning::Exact(ref value) => values.push(found(value.clone())),
            // Of one rung's two points the heavier comes first, and the other must not displace it.
            Meaning::Level { value, span, time } if !has_exact && span < 0.7 * finest_span => {
                finest_span = span;
                // The margin is widened a little, so that rounding it to two digits cannot make it too narrow.
                let within = format!("{:.1e}", 1.05 * span).parse().ok();
                nearest = Some(Found { within, ..found(level(value, time)) });
            }
            _ => {}
        }
    }
    values.extend(nearest);
    values
}

/// A grid point, as a time or as a number of six digits.
fn level(value: f64, is_time: bool) -> Value {
    match is_time {
        true => jiff::Timestamp::from_second(value as i64).map(|time| time.to_string()).ok().into(),
        false => format!("{value:.5e}").parse::<f64>().ok().into(),
    }
}
