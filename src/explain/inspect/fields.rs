//! The table of fields.

use serde::Serialize;

use super::shares::Shares;
use crate::explain::lister::ANY_KEY;
use crate::fit::fields::{Census, FieldCensus};

/// One field that holds values.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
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

/// The fields that hold values, largest share first.
pub(super) fn describe(census: &Census, shares: &Shares) -> Vec<FieldReport> {
    let fields = census.fields.iter().zip(&shares.own);
    let mut reports: Vec<_> = fields.filter_map(|(field, &share)| report(field, share, census.records)).collect();
    if shares.keyless > 0.0 {
        reports.push(FieldReport {
            path: ANY_KEY.to_owned(),
            types: vec!["string"],
            present: 1.0,
            encoded_as: vec!["words"],
            share: shares.keyless,
            example: serde_json::Value::Null,
        });
    }
    // The light marks of containers that are not listed are spread over the fields that are.
    let total = reports.iter().map(|report| report.share).sum::<f64>().max(f64::MIN_POSITIVE);
    reports.iter_mut().for_each(|report| report.share /= total);
    reports.sort_by(|a, b| b.share.total_cmp(&a.share).then_with(|| a.path.cmp(&b.path)));
    reports
}

fn report(field: &FieldCensus, share: f64, records: usize) -> Option<FieldReport> {
    let mut report = FieldReport {
        path: field.path.clone().unwrap_or_else(|| "(a very long path)".to_owned()),
        types: field.types.commonest_first(),
        present: field.leaf_records.count as f64 / records as f64,
        encoded_as: field.readings.commonest_first(),
        share,
        example: field.example.clone(),
    };
    if field.leaves > 0 {
        return Some(report);
    }
    // Other containers are described by what they hold.
    let is_vector = field.arrays > 0 && field.elements.is_none() && field.members.is_empty() && share > 0.0;
    report.present = field.container_records.count as f64 / records as f64;
    report.types = vec![if field.objects > 0 { "object" } else { "array" }];
    report.encoded_as = vec![if field.is_map { "map keys" } else { "vector" }];
    (field.is_map || is_vector).then_some(report)
}
