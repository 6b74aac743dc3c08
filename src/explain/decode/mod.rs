//! Reads terms back out of a vector, given records that supply the candidates.
//!
//! A row that a few candidates reproduce exactly is decoded for certain. Otherwise decoys are tried on what is left. A
//! decoy cannot be in the row, so the best shows what chance achieves, and only terms that do better are reported. In a
//! sparse row, weaker terms can then be told from chance by their exact fit around the gaps that missing ones leave.

mod candidates;
mod least_squares;
mod pursuit;

use std::collections::BTreeMap;

use candidates::Candidates;
pub use candidates::MAX_CANDIDATES;
use ndarray::Array1;
use serde::Serialize;
use serde_json::Value;

use crate::error::require;
use crate::input::Input;
use crate::jobs::Summary;
use crate::record::Path;
use crate::space::named_enum;
use crate::terms::{Meaning, PathId};
use crate::{Encoder, Result};

named_enum! {
    /// How to find the terms.
    Method {
        /// Matching pursuit with a least-squares refit.
        Pursuit = "pursuit",
        /// One dot product for each candidate: the papers' clean-up memory.
        Dot = "dot",
    }
}

/// A word or value that was found.
#[derive(Debug, Clone, Serialize)]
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

/// What a vector holds.
#[derive(Debug)]
pub struct Decoded {
    /// By path, and weightiest first.
    pub terms: Vec<Found>,
    /// The share of the row's squared length that the terms found do not account for.
    pub unexplained: f64,
    /// Whether the terms reproduce the row, and so are certain. Otherwise they only stand out from chance.
    pub exact: bool,
    /// The reading of the vocabulary.
    pub vocabulary: Summary,
}

/// Decodes `row`, which `encoder` made. With `path`, only terms at or under it are listed.
pub fn decode(
    encoder: &Encoder,
    row: &[f32],
    vocabulary: &Input,
    method: Method,
    path: Option<&Path>,
) -> Result<Decoded> {
    require!(row.len() == encoder.dim(), "the row has {} values, and the encoder makes {}", row.len(), encoder.dim());
    require!(row.iter().all(|x| x.is_finite()), "the row holds NaN or infinity");
    let (mut candidates, vocabulary) = Candidates::read(encoder, vocabulary)?;
    let row: Array1<f64> = row.iter().map(|&x| f64::from(x)).collect();
    let fit = match method {
        Method::Pursuit => pursuit::pursue(&mut candidates, &row)?,
        Method::Dot => pursuit::clean_up(&mut candidates, &row)?,
    };
    let walker = &candidates.lister.session.walker;
    let mut by_path = BTreeMap::<PathId, Vec<(&Meaning, f32)>>::new();
    for &least_squares::Member { index, weight, .. } in &fit.members {
        let term = candidates.terms[index];
        if path.is_none_or(|path| walker.paths.is_under(term.path, path)) {
            by_path
                .entry(term.path)
                .or_default()
                .extend(walker.glossary().get(term.symbol).map(|m| (m, weight as f32)));
        }
    }
    let mut terms = Vec::new();
    for (path, mut meanings) in by_path {
        meanings.sort_by(|a, b| b.1.total_cmp(&a.1));
        let found = |(value, weight, within)| Found { path: walker.paths.spell(path, true), value, weight, within };
        terms.extend(values(&meanings, encoder.settings().strings.trigrams > 0.0).into_iter().map(found));
    }
    terms.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(Decoded { terms, unexplained: fit.unexplained, exact: fit.exact, vocabulary })
}

/// What the terms under one path say. A number's grid points are given only if its exact value was not found.
fn values(meanings: &[(&Meaning, f32)], hide_grams: bool) -> Vec<(Value, f32, Option<f64>)> {
    let has = |test: fn(&Meaning) -> bool| meanings.iter().any(|(meaning, _)| test(meaning));
    let exact = has(|meaning| matches!(meaning, Meaning::Exact(Value::Number(_) | Value::String(_))));
    let levels = has(|meaning| matches!(meaning, Meaning::Level { .. }));
    let mut values = Vec::new();
    let mut finest: Option<(f64, f64, bool, f32)> = None;
    for &(meaning, weight) in meanings {
        match *meaning {
            Meaning::Text(ref text) => values.push((text.as_str().into(), weight, None)),
            Meaning::Gram(ref text) if !hide_grams => values.push((text.as_str().into(), weight, None)),
            Meaning::Other(ref text) if !exact && !levels => values.push((text.as_str().into(), weight, None)),
            Meaning::Exact(ref value) => values.push((value.clone(), weight, None)),
            // Of one rung's two points the heavier comes first, and the other must not displace it.
            Meaning::Level { value, span, time } if !exact && finest.is_none_or(|best| span < 0.7 * best.1) => {
                finest = Some((value, span, time, weight));
            }
            _ => {}
        }
    }
    values.extend(finest.map(|(value, span, time, weight)| {
        let value = match time {
            true => jiff::Timestamp::from_second(value as i64).map(|time| time.to_string()).ok().into(),
            false => format!("{value:.5e}").parse::<f64>().ok().into(),
        };
        (value, weight, format!("{:.1e}", 1.05 * span).parse().ok())
    }));
    values
}
