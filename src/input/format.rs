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

/// As many bytes as [`foreign_format`] looks at.
pub(super) const SIGNATURE_BYTES: usize = 265;

/// Says what a file is, if its first bytes are those of a format that holds records and is not text.
pub(super) fn foreign_format(head: &[u8]) -> Option<&'static str> {
    Some(match head {
        [b'P', b'A', b'R', b'1', 0x15, ..] | [b'P', b'A', b'R', b'E', ..=0x1f, ..] => {
            "this is a Parquet file, and jsonvec reads JSON and CSV; docs/recipes.md shows how to convert it with DuckDB"
        }
        [b'P', b'K', 3, 4, ..] => "this is a zip archive or an Excel workbook; unpack it, or save the sheet as CSV",
        [0xd0, 0xcf, 0x11, 0xe0, ..] => "this is an Excel workbook; save the sheet as CSV",
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => "this is bzip2 data; pipe it in through `bzcat`",
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => "this is xz data; pipe it in through `xzcat`",
        _ if head.starts_with(b"ARROW1\0") => "this is an Arrow file; convert it to JSON Lines or CSV",
        _ if head.starts_with(b"Obj\x01") => "this is an Avro file; convert it to JSON Lines or CSV",
        _ if head.starts_with(b"SQLite format 3\0") => {
            "this is an SQLite database; export a table as JSON Lines or CSV"
        }
        _ if head.starts_with(b"\x93NUMPY") => "this is a NumPy file of vectors, and not of records",
        _ if head.get(257..).is_some_and(|rest| rest.starts_with(b"ustar\0") || rest.starts_with(b"ustar  \0")) => {
            "this is a tar archive; unpack it, and name the folder"
        }
        _ => return None,
    })
}
