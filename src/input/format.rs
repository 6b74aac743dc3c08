//! The forms that records are saved in, and what a file's name says about its form.

use std::str::FromStr;

use crate::message::{Setting, message};
use crate::{Error, Result};

/// The form of an input's text.
///
/// ```
/// use jsonvec::input::InputFormat;
///
/// assert_eq!("tsv".parse::<InputFormat>()?, InputFormat::Tsv);
/// # Ok::<(), jsonvec::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum InputFormat {
    /// JSON values, on one line each or not.
    Json,
    /// A header and rows, with commas, semicolons, tabs or bars between the cells.
    Csv,
    /// CSV with semicolons and decimal commas, which R calls `csv2`.
    Csv2,
    /// A header and rows, with tabs between the cells.
    Tsv,
}

impl FromStr for InputFormat {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "json" | "jsonl" => Ok(Self::Json),
            "csv" => Ok(Self::Csv),
            "csv2" => Ok(Self::Csv2),
            "tsv" => Ok(Self::Tsv),
            _ => Err(Error::invalid(message![Setting::InputFormat, " must be json, jsonl, csv, csv2 or tsv"])),
        }
    }
}

/// How the name of a file of records ends, before any suffix for compression.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extension {
    /// One document, so that a lone array is a list of records.
    Json,
    /// JSON in any other layout.
    OtherJson,
    Csv,
    Tsv,
}

impl Extension {
    pub fn of(file_name: &str) -> Option<Self> {
        let is_compression = |suffix: &&str| ["gz", "zst", "zstd"].iter().any(|name| suffix.eq_ignore_ascii_case(name));
        let (_, suffixes) = file_name.split_once('.')?;
        match suffixes.rsplit('.').find(|suffix| !is_compression(suffix))?.to_ascii_lowercase().as_str() {
            "json" => Some(Self::Json),
            "jsonl" | "ndjson" | "jsonlines" | "geojson" | "json-seq" => Some(Self::OtherJson),
            "csv" => Some(Self::Csv),
            "tsv" => Some(Self::Tsv),
            _ => None,
        }
    }

    pub fn format(self) -> InputFormat {
        match self {
            Self::Json | Self::OtherJson => InputFormat::Json,
            Self::Csv => InputFormat::Csv,
            Self::Tsv => InputFormat::Tsv,
        }
    }
}
