//! Rules for one path: its kind (`--field`) and its weight (`--weight`).

use std::fmt;
use std::str::FromStr;

use super::choice::saved_as_text;
use crate::error::require;
use crate::record::Path;
use crate::{Error, Result};

const MAX_GRAM: usize = 32;
const MAX_THRESHOLDS: usize = 10_000;

/// How the values under a path are encoded.
#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    /// How strings and numbers are read.
    Leaf(LeafKind),
    /// How arrays are read.
    Array(ArrayKind),
    /// An object whose keys are data: each key is a word, and the values share one path.
    Map,
}

/// Ways to read a string or a number.
#[derive(Debug, Clone, PartialEq)]
pub enum LeafKind {
    /// Words, with no reading of numbers or dates.
    Text,
    /// The whole value as one symbol.
    Category,
    /// Words at their positions.
    OrderedText,
    /// Every run of this many characters.
    Ngrams(usize),
    /// Each character at its position.
    Letters,
    /// The number ladder, for strings such as `"007"` too.
    Number,
    /// One symbol for each threshold that the number reaches.
    Thermometer(Vec<f64>),
    /// An instant.
    Time(TimeFormat),
}

/// How a `time` field is spelled.
#[derive(Debug, Clone, PartialEq)]
pub enum TimeFormat {
    /// Any spelling that cannot be misread.
    Standard,
    /// Seconds since 1970.
    EpochSeconds,
    /// Milliseconds since 1970.
    EpochMillis,
    /// A `strptime` pattern.
    Pattern(String),
}

/// Ways to read an array.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ArrayKind {
    /// As a set and as a sequence.
    Both,
    /// Without positions.
    Set,
    /// By position alone.
    Sequence,
    /// As floats, projected linearly.
    Vector,
}

const NAMED: [(&str, Kind); 12] = [
    ("text", Kind::Leaf(LeafKind::Text)),
    ("category", Kind::Leaf(LeafKind::Category)),
    ("ordered-text", Kind::Leaf(LeafKind::OrderedText)),
    ("letters", Kind::Leaf(LeafKind::Letters)),
    ("number", Kind::Leaf(LeafKind::Number)),
    ("time", Kind::Leaf(LeafKind::Time(TimeFormat::Standard))),
    ("time:epoch-s", Kind::Leaf(LeafKind::Time(TimeFormat::EpochSeconds))),
    ("time:epoch-ms", Kind::Leaf(LeafKind::Time(TimeFormat::EpochMillis))),
    ("set", Kind::Array(ArrayKind::Set)),
    ("sequence", Kind::Array(ArrayKind::Sequence)),
    ("vector", Kind::Array(ArrayKind::Vector)),
    ("map", Kind::Map),
];

impl FromStr for Kind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Some((_, kind)) = NAMED.into_iter().find(|(name, _)| *name == text) {
            return Ok(kind);
        }
        Ok(Self::Leaf(match text.split_once(':') {
            Some(("ngrams", size)) => {
                let size = size.trim().parse().unwrap_or(0);
                require!((1..=MAX_GRAM).contains(&size), "ngrams:N takes N from 1 to {MAX_GRAM}");
                LeafKind::Ngrams(size)
            }
            Some(("thermometer", list)) => {
                // Adding zero turns -0 into 0.
                let parse = |text: &str| text.trim().parse::<f64>().map_or(f64::NAN, |x| x + 0.0);
                let mut thresholds: Vec<f64> = list.split(',').map(parse).collect();
                require!(
                    thresholds.iter().all(|x| x.is_finite()) && thresholds.len() <= MAX_THRESHOLDS,
                    "thermometer takes 1 to {MAX_THRESHOLDS} numbers with commas between them, as in thermometer:15,25"
                );
                thresholds.sort_by(f64::total_cmp);
                thresholds.dedup();
                LeafKind::Thermometer(thresholds)
            }
            Some(("time", pattern)) => {
                require!(
                    pattern_gives_dates(pattern),
                    "time:{pattern} is not a date format: use epoch-s, epoch-ms, or a strptime pattern with a year, \
                     such as time:%d/%m/%Y (zone names, %Z, cannot be read)"
                );
                LeafKind::Time(TimeFormat::Pattern(pattern.to_owned()))
            }
            _ => {
                let names = NAMED.map(|(name, _)| name).join(", ");
                let others = "time:FORMAT, ngrams:N and thermometer:T1,T2,...";
                return Err(Error::invalid(format!("unknown kind {text:?}: the kinds are {names}, {others}")));
            }
        }))
    }
}

/// Whether the pattern reads back a time that it has written.
fn pattern_gives_dates(pattern: &str) -> bool {
    let sample = jiff::Timestamp::UNIX_EPOCH.to_zoned_datetime(jiff::tz::TimeZone::UTC);
    jiff::fmt::strtime::format(pattern, &sample).is_ok_and(|text| TimeFormat::read(pattern, &text).is_some())
}

impl TimeFormat {
    /// Reads `text` by a `strptime` pattern. A missing month or day is the first, and a missing offset is UTC.
    pub(crate) fn read(pattern: &str, text: &str) -> Option<jiff::Timestamp> {
        let mut parts = jiff::fmt::strtime::parse(pattern, text).ok()?;
        if parts.day().is_none() && parts.timestamp().is_none() && parts.to_date().is_err() {
            parts.set_month(parts.month().or(Some(1))).ok()?;
            parts.set_day(Some(1)).ok()?;
        }
        parts.set_offset(parts.offset().or(Some(jiff::tz::Offset::UTC)));
        // `%Y` would take the 24 of 01/02/24 for the year 24.
        parts.to_timestamp().ok().filter(|_| parts.year().is_none_or(|year| year >= 1000))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Leaf(LeafKind::Ngrams(size)) => write!(f, "ngrams:{size}"),
            Self::Leaf(LeafKind::Thermometer(thresholds)) => {
                write!(f, "thermometer:{}", thresholds.iter().map(f64::to_string).collect::<Vec<_>>().join(","))
            }
            Self::Leaf(LeafKind::Time(TimeFormat::Pattern(pattern))) => write!(f, "time:{pattern}"),
            _ => f.write_str(NAMED.into_iter().find(|(_, kind)| kind == self).map_or("both", |(name, _)| name)),
        }
    }
}

/// `PATH=KIND`.
#[derive(Debug, Clone, PartialEq)]
pub struct Field {
    /// The values that the rule covers.
    pub path: Path,
    /// How they are encoded.
    pub kind: Kind,
}

impl FromStr for Field {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (path, kind) = Path::with_value(text, "PATH=KIND")?;
        Ok(Self { path, kind: kind.parse()? })
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.path, self.kind)
    }
}

/// `PATH=W`.
#[derive(Debug, Clone, PartialEq)]
pub struct Weight {
    pub(crate) path: Path,
    pub(crate) weight: f64,
}

impl FromStr for Weight {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (path, value) = Path::with_value(text, "PATH=WEIGHT")?;
        let weight = value.parse().unwrap_or(f64::NAN) + 0.0;
        require!(weight == 0.0 || (1e-6..=1e6).contains(&weight), "a weight is 0 or from 1e-6 to 1e6, not {value:?}");
        Ok(Self { path, weight })
    }
}

impl fmt::Display for Weight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.path, self.weight)
    }
}

saved_as_text!(Field, Weight);
