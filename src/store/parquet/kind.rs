//! The column type that holds all of a carried field's values exactly.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array, StringArray};
use arrow_schema::DataType;

/// The type of a column of carried values.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    String,
    Bool,
    Integer,
    Double,
    /// The value's JSON text.
    Json,
    /// JSON text that is not marked as JSON, because some readers would then refuse the file.
    Text,
}

impl Kind {
    /// In order of preference.
    pub const ALL: [Self; 6] = [Self::String, Self::Bool, Self::Integer, Self::Double, Self::Json, Self::Text];

    /// Whether a column of this kind holds the JSON value without loss.
    pub fn holds(self, json: &str) -> bool {
        // A lone surrogate has no UTF-8 form.
        let is_unicode = || !json.contains("\\u") || serde_json::from_str::<serde_json::Value>(json).is_ok();
        match self {
            Self::String => json.starts_with('"') && is_unicode(),
            Self::Bool => json == "true" || json == "false",
            Self::Integer => json.parse::<i64>().is_ok() && json != "-0",
            Self::Double => is_exact_double(json),
            Self::Json => is_unicode(),
            Self::Text => true,
        }
    }

    pub fn data_type(self) -> DataType {
        match self {
            Self::String | Self::Json | Self::Text => DataType::Utf8,
            Self::Bool => DataType::Boolean,
            Self::Integer => DataType::Int64,
            Self::Double => DataType::Float64,
        }
    }

    /// An array of JSON values. This kind must hold them all, so that none fails to parse.
    pub fn array<'a>(self, values: impl Iterator<Item = Option<&'a str>>) -> ArrayRef {
        let unquote = |json: Option<&str>| serde_json::from_str::<String>(json?).ok();
        match self {
            Self::String => Arc::new(StringArray::from_iter(values.map(unquote))),
            Self::Bool => Arc::new(BooleanArray::from_iter(values.map(|json| json.map(|json| json == "true")))),
            Self::Integer => Arc::new(Int64Array::from_iter(values.map(|json| json?.parse::<i64>().ok()))),
            Self::Double => Arc::new(Float64Array::from_iter(values.map(|json| json?.parse::<f64>().ok()))),
            Self::Json | Self::Text => Arc::new(StringArray::from_iter(values)),
        }
    }
}

/// Whether the nearest double gives back every digit that was written. Integers past 2^53 are ids, not quantities.
fn is_exact_double(json: &str) -> bool {
    let Some(value) = json.parse::<f64>().ok().filter(|value| value.is_finite()) else { return false };
    if !json.contains(['.', 'e', 'E']) {
        return json.parse::<i64>().is_ok_and(|integer| integer.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS);
    }
    if json.len() <= f64::DIGITS as usize && value.is_normal() {
        return true;
    }
    let digits = |number: &str| {
        let mantissa = number.split(['e', 'E']).next().unwrap_or_default();
        mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
    };
    // Either the double's shortest digits or its exact ones, to as many places, must be those that were written.
    let written = digits(json);
    let places = written.len().clamp(1, 1 << 10) - 1;
    written == digits(&format!("{value:e}")) || written == digits(&format!("{value:.places$e}"))
}

#[cfg(test)]
mod tests {
    use super::Kind;

    #[test]
    fn a_column_takes_the_first_kind_that_loses_nothing() {
        let cases: [(&[&str], Kind); 13] = [
            (&[r#""a""#, r#""\u00e9\ud83d\ude00""#], Kind::String),
            (&[r#""\ud800""#], Kind::Text),
            (&["true", "false"], Kind::Bool),
            (&["1", "-9223372036854775808"], Kind::Integer),
            (&["18446744073709551616"], Kind::Json),
            (&["1", "2.50", "-0", "0.0", "1e300", "5e-324"], Kind::Double),
            (&["0.30000000000000004", "0.10000000000000001"], Kind::Double),
            (&["0.5", "9007199254740993"], Kind::Json),
            (&["0.12345678901234567890123"], Kind::Json),
            (&["1e999"], Kind::Json),
            (&["1e-999"], Kind::Json),
            (&["1", r#""1""#], Kind::Json),
            (&["[1]"], Kind::Json),
        ];
        for (values, expected) in cases {
            let kind = Kind::ALL.into_iter().find(|kind| values.iter().all(|json| kind.holds(json)));
            assert_eq!(kind, Some(expected), "{values:?}");
        }
    }
}
