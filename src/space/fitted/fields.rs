//! The fields that a model was fitted on. They decide no vector: they only let an encoder notice records of another shape.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::record::Path;

/// What a value is, as the encoder reads it. So `"12"` is a number wherever quoted numbers are read as numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ValueType {
    Boolean,
    Number,
    Time,
    Text,
    Array,
    Object,
}

impl ValueType {
    pub const ALL: [Self; 6] = [Self::Boolean, Self::Number, Self::Time, Self::Text, Self::Array, Self::Object];

    /// What a field of this type holds, in words.
    pub fn plural(self) -> &'static str {
        match self {
            Self::Boolean => "booleans",
            Self::Number => "numbers",
            Self::Time => "times",
            Self::Text => "text",
            Self::Array => "arrays",
            Self::Object => "objects",
        }
    }
}

/// The commonest fields of a sample of records.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct KnownFields {
    /// The number of records in the sample.
    pub records: u64,
    /// How many thousandths of a record like these may be expected under fields that are not listed.
    pub unlisted_per_mille: u64,
    /// By the hash of the field's path.
    pub listed: BTreeMap<u64, KnownField>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct KnownField {
    /// With `[]` for any position, and `*` for keys that are data.
    pub path: String,
    /// The records that have a value here which is not blank.
    pub records: u64,
    /// The records that have a value of each type here.
    pub types: BTreeMap<ValueType, u64>,
}

impl KnownFields {
    /// Whether the model encoded something at or under `path`.
    pub fn has(&self, path: &Path) -> bool {
        self.listed.values().any(|field| field.is_under(path))
    }
}

impl KnownField {
    /// Whether `pattern` matches this field or one above it.
    pub fn is_under(&self, pattern: &Path) -> bool {
        self.path.parse().is_ok_and(|field| pattern.covers(&field))
    }
}
