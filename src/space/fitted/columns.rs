//! The columns of a `table` model.
//!
//! A row holds, in this order: summaries of the record's values, contrasts of two summaries, flags of single terms,
//! and projections of its terms, which are topics and then the label's scores.

use std::ops::Range;

use half::f16;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::packed::Packed;
use super::weights::TermWeights;

/// The most terms in a table's vocabulary. An entry of [`TermWeights`] has room to number this many.
pub(crate) const MAX_VOCABULARY: usize = u16::MAX as usize;
/// The most columns in one [`Projection`], all of which are worked out at once.
pub(crate) const LANES: usize = 16;

/// One column of a `table` model's rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Column {
    /// Shows the column's path and what it holds. No two differ only in case, and none has a space, quote, bracket or
    /// comma.
    pub name: String,
    /// The path that it comes from, with `[]` for every position, or `.` for the whole record.
    pub field: String,
    /// Whether its values were learned from the label.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_score: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields)]
pub(crate) struct Columns {
    pub columns: Vec<Column>,
    pub summaries: Vec<Summary>,
    pub contrasts: Vec<Contrast>,
    /// The index of each flag's term in the vocabulary.
    pub flags: Packed<u16>,
    pub projections: Vec<Projection>,
    pub held_out: HeldOut,
    /// The terms that columns use, each with its IDF, and with its index in place of a coordinate. The terms of one
    /// field have consecutive indices.
    pub vocabulary: TermWeights,
    /// The share of the records in which each whole string was seen, times [`Self::FREQUENCY_SCALE`].
    pub frequencies: TermWeights,
}

/// A column that sums up a series: the measurements of one kind that a record has at one field.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Summary {
    pub series: u64,
    pub statistic: Statistic,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Statistic {
    First,
    Mean,
    Least,
    Greatest,
    Sum,
    Count,
    /// These three are of the first time, in UTC.
    Month,
    Weekday,
    Hour,
}

/// A column that is the sum, or the difference, of two summaries on one scale.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Contrast {
    pub first: Addend,
    pub second: Addend,
}

/// `weight · (summary - mean)`.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Addend {
    pub summary: Summary,
    pub mean: f64,
    pub weight: f64,
}

/// Columns that are linear in some of the record's terms, once those are scaled to unit length.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Projection {
    /// Which of the vocabulary.
    pub terms: Range<u32>,
    /// A column is its offset, plus its scale times the sum over the terms.
    pub offsets: Packed<f32>,
    pub scales: Packed<f32>,
    /// Each term's weight in each column, term by term. [`LANES`] zeros follow, so that every term can be read at that
    /// width.
    pub weights: Packed<i16>,
}

/// The scores of the records that were fitted on, each from a model that never saw its label.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct HeldOut {
    /// Hashes of the records' known terms, rising.
    pub keys: Packed<u64>,
    /// For each key, the last columns of its row.
    pub scores: Packed<f16>,
}

impl Columns {
    /// Brings shares into the range of a term's weight.
    pub const FREQUENCY_SCALE: f32 = 60.0;

    fn is_consistent(&self) -> bool {
        let projected: usize = self.projections.iter().map(Projection::width).sum();
        let HeldOut { keys, scores } = &self.held_out;
        !self.columns.is_empty()
            && self.columns.len() == self.summaries.len() + self.contrasts.len() + self.flags.len() + projected
            && self.projections.iter().all(Projection::is_consistent)
            && scores.len() <= keys.len() * projected
    }
}

impl Projection {
    /// Each column is an offset, and a weight for each of `terms`.
    pub fn new(terms: Range<u32>, columns: &[(f32, &[f32])]) -> Self {
        let largest = |weights: &[f32]| weights.iter().fold(f32::MIN_POSITIVE, |most, weight| most.max(weight.abs()));
        let scales: Vec<f32> = columns.iter().map(|(_, weights)| largest(weights) / f32::from(i16::MAX)).collect();
        let mut packed = Vec::with_capacity(terms.len() * columns.len() + LANES);
        for term in 0..terms.len() {
            let scaled = columns.iter().zip(&scales).map(|((_, weights), scale)| weights[term] / scale);
            packed.extend(scaled.map(|weight| (weight + 0.5f32.copysign(weight)) as i16));
        }
        packed.extend([0; LANES]);
        let offsets = columns.iter().map(|&(offset, _)| offset).collect();
        Self { terms, offsets: Packed(offsets), scales: Packed(scales), weights: Packed(packed) }
    }

    /// The number of columns.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.scales.len()
    }

    fn is_consistent(&self) -> bool {
        self.width() <= LANES
            && self.terms.start <= self.terms.end
            && self.offsets.len() == self.width()
            && self.weights.len() == self.terms.len() * self.width() + LANES
    }
}

impl HeldOut {
    /// The scores of the record with this key, if it was fitted on.
    #[inline]
    pub fn scores_of(&self, key: u64) -> Option<&[f16]> {
        let at = self.keys.binary_search(&key).ok()?;
        let width = self.scores.len() / self.keys.len();
        Some(&self.scores[at * width..][..width])
    }
}

impl Serialize for Columns {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Columns {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let columns = Some(Self::deserialize(deserializer)?).filter(Self::is_consistent);
        columns.ok_or_else(|| serde::de::Error::custom("the parts of its table do not fit together"))
    }
}
