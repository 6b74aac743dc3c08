//! The settings for each type of value. `docs/encoding.md` gives the exact meaning of each.
//!
//! A setting that came after encoding 1 is off by default, and is left out of the saved form while it is. So older
//! files read as having it off, and keep their fingerprints.

use serde::{Deserialize, Serialize};

use super::field::ArrayKind;

pub(super) fn is_off<T: Default + PartialEq>(setting: &T) -> bool {
    *setting == T::default()
}

/// Gives a struct of two fields the saved form of an array of the two.
macro_rules! saved_as_pair {
    ($name:ident { $first:ident, $second:ident }) => {
        impl Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                [&self.$first, &self.$second].serialize(serializer)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let [$first, $second] = <[_; 2]>::deserialize(deserializer)?;
                Ok(Self { $first, $second })
            }
        }
    };
}

/// One grid of a ladder: the distance between its points, and its weight.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Rung {
    pub width: f64,
    pub weight: f64,
}
saved_as_pair!(Rung { width, weight });

/// The weights of the two copies of a leaf under an array: without its positions, and with them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct CopyWeights {
    pub set: f64,
    pub sequence: f64,
}
saved_as_pair!(CopyWeights { set, sequence });

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arrays {
    pub kind: ArrayKind,
    pub weights: CopyWeights,
    /// For a number that is itself an element, and for the words of `ordered-text`.
    pub ordered_weights: CopyWeights,
    /// The set copy takes no step into an array, so that a value meets the same value as an element.
    #[serde(default, skip_serializing_if = "is_off")]
    pub flat_sets: bool,
    /// If not 0, an array of one element reads as that element, and a mark of this weight.
    #[serde(default, skip_serializing_if = "is_off")]
    pub lone_mark: f64,
    #[serde(default, skip_serializing_if = "is_off")]
    pub positions: Option<PositionLimits>,
}

/// How many of an array's first elements have a sequence copy.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PositionLimits {
    /// For a number that is itself an element, as in a series of measurements.
    pub numbers: u32,
    pub others: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Strings {
    /// False makes each string one symbol.
    pub split: bool,
    pub read_numbers: bool,
    pub read_times: bool,
    /// Each of n words weighs n to this power.
    pub length_power: f64,
    /// The weight of the whole value, for strings of up to `whole_limit` characters.
    pub whole: f64,
    pub whole_limit: usize,
    /// Whether words that only punctuation parts are joined into one.
    pub join: bool,
    /// The weight of each trigram of a word, relative to the word. Trigrams sit under no key.
    pub trigrams: f64,
    /// The weights of text under its key and under no key.
    pub keyed: f64,
    pub keyless: f64,
    /// If not 0, numbers are read as people write them, and a currency or unit is a word of this weight.
    #[serde(default, skip_serializing_if = "is_off")]
    pub unit: f64,
    /// `"true"` and `"false"` are booleans.
    #[serde(default, skip_serializing_if = "is_off")]
    pub read_booleans: bool,
    /// Words lose the accents of their Latin letters.
    #[serde(default, skip_serializing_if = "is_off")]
    pub strip_accents: bool,
    /// The weight of a string's exact spelling, relative to all its words, where nothing else gives that spelling.
    #[serde(default, skip_serializing_if = "is_off")]
    pub spelling: f64,
}

/// The weights of a blank's two symbols.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Blanks {
    /// The one that all blanks share.
    pub shared: f64,
    /// The one that tells `null` from `""` and from `"N/A"`.
    pub own: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Numbers {
    /// False makes each number one symbol, unless its field says otherwise.
    pub ladder: bool,
    pub length: f64,
    /// Rungs on `sign(x)·log2(1 + 16|x|)`.
    pub coarse: Vec<Rung>,
    /// Rungs on sign and `log2|x|`.
    pub fine: Vec<Rung>,
    pub exact: f64,
    /// In a field whose quantiles are fitted: rungs on the rank, each at its weight, and the ladder's length beside them.
    pub ranks: Vec<Rung>,
    pub ranked_length: f64,
    /// Integers past 64 bits are told apart by their digits.
    #[serde(default, skip_serializing_if = "is_off")]
    pub long_integers: bool,
    /// A number is also text, so that a postcode or a phone number matches by its spelling, quoted or not.
    #[serde(default, skip_serializing_if = "is_off")]
    pub as_text: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Times {
    pub length: f64,
    /// Rungs on seconds since 1970.
    pub rungs: Vec<Rung>,
    pub hour_of_day: f64,
    pub day_of_week: f64,
    pub exact: f64,
    /// The grammar also has zone names, and the spellings of programs such as git, Go and JavaScript.
    #[serde(default, skip_serializing_if = "is_off")]
    pub more_spellings: bool,
    /// Every directive of a `strptime` pattern is either read or refused.
    #[serde(default, skip_serializing_if = "is_off")]
    pub strict_patterns: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Fitting {
    /// Without a label, terms weigh their IDF to this power.
    pub idf_power: f64,
    /// Whether terms seen in very few records fade.
    pub fade_rare: bool,
    /// The most of the dimension that goes to coordinates of single terms.
    pub own_share: f64,
    /// The rank rungs that fitting gives numbers, without a label and with one.
    pub ranks: [Vec<Rung>; 2],
    /// Whether fitting chooses named columns, which then make the row in place of the binding.
    #[serde(default, skip_serializing_if = "is_off")]
    pub columns: bool,
}
