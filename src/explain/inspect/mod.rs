//! What the encoder will do to some data, field by field, and the flags that would suit it better.

mod advice;
mod census;

use std::collections::BTreeMap;

use census::Census;
use serde::Serialize;

use super::lister::Lister;
use crate::input::Input;
use crate::jobs::sample::{Budget, sample};
use crate::jobs::{Monitor, Summary};
use crate::parallel::thread_pool;
use crate::record::Parser;
use crate::space::{Field, Kind};
use crate::{Encoder, Result};

const BUDGET: Budget = Budget { records: 20_000, bytes: 32 << 20 };

/// A report on a sample of the input.
#[derive(Debug)]
pub struct Inspection {
    /// The records read, and as `rows` the number in the sample.
    pub summary: Summary,
    /// Largest share first.
    pub fields: Vec<FieldReport>,
    /// The median number of terms in a record, and the number that nine records in ten stay within.
    pub terms: [usize; 2],
    /// Most important first.
    pub suggestions: Vec<Suggestion>,
}

/// One field that holds values.
#[derive(Debug, Clone, Serialize)]
pub struct FieldReport {
    /// The field, with `[]` for any position and `*` for keys that are data.
    pub path: String,
    /// The JSON types found there, commonest first.
    pub types: Vec<&'static str>,
    /// The share of records that have it.
    pub present: f64,
    /// The ways in which its values are read, commonest first.
    pub encoded_as: Vec<&'static str>,
    /// Its mean share of a vector's squared length.
    pub share: f64,
    /// One of its values.
    pub example: serde_json::Value,
}

/// A flag that would suit the data.
#[derive(Debug, Clone, Serialize)]
pub struct Suggestion {
    /// The flag and its value, quoted for a shell.
    pub flag: String,
    /// Why.
    pub reason: String,
}

/// Reads all of the input, and reports on a uniform sample of it.
pub fn inspect(encoder: &Encoder, input: &Input, monitor: &dyn Monitor) -> Result<Inspection> {
    let (records, summary) = sample(input, BUDGET, &thread_pool(input.threads)?, monitor)?;
    let mut census = take_census(encoder, &records)?;
    let mut suggestions = Vec::new();
    // Keys that are data would fill the report with fields, so it describes them as the suggested `map` would.
    let mut encoder = encoder.clone();
    loop {
        let maps = advice::data_keys(&census);
        if maps.is_empty() || suggestions.len() > 100 {
            break;
        }
        let fields = maps.iter().filter_map(|(path, _)| Some(Field { path: path.parse().ok()?, kind: Kind::Map }));
        encoder = encoder.with_model(|model| model.settings.fields.extend(fields))?;
        suggestions.extend(maps.into_iter().map(|(_, suggestion)| suggestion));
        census = take_census(&encoder, &records)?;
    }
    census.terms.sort_unstable();
    let terms = [5, 9].map(|tenths| census.terms.get(census.terms.len() * tenths / 10).copied().unwrap_or(0));
    let fields = census.reports();
    suggestions.extend(advice::for_fields(&census, &fields, &encoder));
    suggestions.extend(advice::dimension(terms[1], encoder.dim()));
    Ok(Inspection { summary, fields, terms, suggestions })
}

fn take_census(encoder: &Encoder, records: &[String]) -> Result<Census> {
    let (mut lister, mut parser, mut census) = (Lister::new(encoder), Parser::default(), Census::default());
    let mut shares = hashbrown::HashMap::<u64, (String, f64)>::new();
    for json in records {
        census.records += 1;
        let terms: Vec<_> = lister.list(parser.parse(json.as_bytes())?, &mut census)?;
        let square =
            |terms: &[crate::terms::Term]| terms.iter().map(|term| f64::from(term.weight).powi(2)).sum::<f64>();
        let total = square(&terms).max(f64::MIN_POSITIVE) * records.len() as f64;
        for run in terms.chunk_by(|a, b| a.path == b.path) {
            let hash = lister.session.walker.paths[run[0].path].hash;
            shares.entry(hash).or_insert_with(|| (lister.field(run[0].path), 0.0)).1 += square(run) / total;
        }
        census.terms.push(terms.len());
    }
    let mut shares: Vec<_> = shares.into_iter().collect();
    shares.sort_unstable_by_key(|(hash, _)| *hash);
    census.shares = shares.into_iter().fold(BTreeMap::new(), |mut shares, (_, (field, share))| {
        *shares.entry(field).or_default() += share;
        shares
    });
    Ok(census)
}
