//! Rules for one path: its kind, and its weight.

use std::fmt;
use std::str::FromStr;

use super::choice::saved_as_text;
use super::pattern;
use crate::error::require;
use crate::record::Path;
use crate::{Error, Result};

const MAX_GRAM: usize = 32;
const MAX_THRESHOLDS: usize = 10_000;

/// How the values under a path are encoded.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Kind {
    /// How strings and numbers are read.
    Leaf(LeafKind),
    /// How arrays are read.
    Array(ArrayKind),
    /// An object whose keys are data: each key is a word, and the values share one path.
    Map,
    /// An array of objects, each of which goes under the value of this member, as if that were its key.
    By(Path),
    /// The default way, whatever rule lies above, and whatever fitting would choose.
    Plain,
}

/// Ways to read a string or a number.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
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
    /// The same, with this mark before the decimals and the other between thousands.
    Decimal(DecimalMark),
    /// One symbol for each threshold that the number reaches.
    Thermometer(Vec<f64>),
    /// An instant.
    Time(TimeFormat),
}

/// What comes before the decimals of a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// How a `time` field is spelled.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum TimeFormat {
    /// Any spelling that cannot be misread.
    Standard,
    /// Seconds since 1970.
    EpochSeconds,
    /// Milliseconds since 1970.
    EpochMillis,
    /// Microseconds since 1970.
    EpochMicros,
    /// Nanoseconds since 1970.
    EpochNanos,
    /// A `strptime` pattern.
    Pattern(String),
}

impl TimeFormat {
    /// For a count since 1970, how many of its units make a second.
    pub(crate) fn units_per_second(&self) -> Option<i64> {
        match self {
            Self::EpochSeconds => Some(1),
            Self::EpochMillis => Some(1_000),
            Self::EpochMicros => Some(1_000_000),
            Self::EpochNanos => Some(1_000_000_000),
            Self::Standard | Self::Pattern(_) => None,
        }
    }
}

/// Ways to read an array.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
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

const NAMED: [(&str, Kind); 17] = [
    ("text", Kind::Leaf(LeafKind::Text)),
    ("category", Kind::Leaf(LeafKind::Category)),
    ("ordered-text", Kind::Leaf(LeafKind::OrderedText)),
    ("letters", Kind::Leaf(LeafKind::Letters)),
    ("number", Kind::Leaf(LeafKind::Number)),
    ("number:point", Kind::Leaf(LeafKind::Decimal(DecimalMark::Point))),
    ("number:comma", Kind::Leaf(LeafKind::Decimal(DecimalMark::Comma))),
    ("time", Kind::Leaf(LeafKind::Time(TimeFormat::Standard))),
    ("time:epoch-s", Kind::Leaf(LeafKind::Time(TimeFormat::EpochSeconds))),
    ("time:epoch-ms", Kind::Leaf(LeafKind::Time(TimeFormat::EpochMillis))),
    ("time:epoch-us", Kind::Leaf(LeafKind::Time(TimeFormat::EpochMicros))),
    ("time:epoch-ns", Kind::Leaf(LeafKind::Time(TimeFormat::EpochNanos))),
    ("set", Kind::Array(ArrayKind::Set)),
    ("sequence", Kind::Array(ArrayKind::Sequence)),
    ("vector", Kind::Array(ArrayKind::Vector)),
    ("map", Kind::Map),
    ("plain", Kind::Plain),
];

impl FromStr for Kind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Some((_, kind)) = NAMED.into_iter().find(|(name, _)| *name == text) {
            return Ok(kind);
        }
        if let Some(member) = text.strip_prefix("by:") {
            let member: Path = member.parse()?;
            require!(member.is_single() && !member.is_root(), "by:PATH takes the path of one member, as in by:.name");
            return Ok(Self::By(member));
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
                    pattern::gives_dates(pattern),
                    "time:{pattern} is not a date format: use epoch-s, -ms, -us or -ns, or a strptime pattern with a year, \
                     such as time:%d/%m/%Y (zone names, %Z, cannot be read)"
                );
                LeafKind::Time(TimeFormat::Pattern(pattern.to_owned()))
            }
            _ => {
                let names = NAMED.map(|(name, _)| name).join(", ");
                let others = "time:FORMAT, by:PATH, ngrams:N and thermometer:T1,T2,...";
                return Err(Error::invalid(format!("unknown kind {text:?}: the kinds are {names}, {others}")));
            }
        }))
    }
}

impl Kind {
    pub(super) fn is_in_encoding_1(&self) -> bool {
        use TimeFormat::{EpochMicros, EpochNanos};
        !matches!(
            self,
            Self::By(_) | Self::Plain | Self::Leaf(LeafKind::Decimal(_) | LeafKind::Time(EpochMicros | EpochNanos))
        )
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
            Self::By(member) => write!(f, "by:{member}"),
            _ => f.write_str(NAMED.into_iter().find(|(_, kind)| kind == self).map_or("both", |(name, _)| name)),
        }
    }
}

/// `PATH=KIND`.
///
/// ```
/// let field: jsonvec::settings::Field = "born = time:%d/%m/%Y".parse()?;
/// assert_eq!(field.to_string(), ".born=time:%d/%m/%Y");
/// # Ok::<(), jsonvec::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Field {
    /// The values that the rule covers.
    pub path: Path,
    /// How they are encoded.
    pub kind: Kind,
}

impl Field {
    /// A kind that was put together by hand must be one that can be saved and read again.
    pub(super) fn validate(&self, strict_patterns: bool) -> Result<()> {
        let kind = &self.kind;
        require!(kind.to_string().parse::<Kind>()? == *kind, "{self} would be read back as another kind");
        if let Kind::Leaf(LeafKind::Time(TimeFormat::Pattern(pattern))) = kind {
            require!(
                !strict_patterns || pattern::reads_every_directive(pattern),
                "time:{pattern} has a directive that cannot be read: a week (%V) needs its own year (%G), a weekday needs \
                 a day or a week, and a zone must be an offset (%z) and not a name"
            );
        }
        Ok(())
    }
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
