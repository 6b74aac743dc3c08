//! Everything that decides a vector, apart from what `fit` learns.
//!
//! [`Settings`] spells out every value, and is saved whole beside each output. The space fingerprint hashes that saved
//! form, so a field added after a release must be left out of it while it holds the value that older files imply.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::choice::{Binding, Nonzeros, Normalize, Preset, Repeats};
use super::field::{ArrayKind, Field, Weight};
use crate::Result;
use crate::error::require;
use crate::record::Path;

/// The largest dimension.
pub const MAX_DIM: usize = 65_536;
/// The most rungs that one ladder may have.
pub(crate) const MAX_RUNGS: usize = 8;
const MIN_DIM: usize = 16;
/// One dense matrix of this size takes 64 MiB.
const MAX_DENSE_DIM: usize = 4096;

/// A complete description of an encoding. `docs/encoding.md` gives the meaning of each value.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The preset that the values started from. Nothing reads it but people.
    pub preset: Preset,
    /// The length of a row.
    pub dim: usize,
    /// The seed of every random vector and matrix.
    pub seed: u64,
    /// The kind of matrix.
    pub binding: Binding,
    /// The kind of random word vector.
    pub nonzeros: Nonzeros,
    /// What is scaled to unit length.
    pub normalize: Normalize,
    pub(crate) word_vectors: Option<DictionaryFile>,
    pub(crate) centre_word_vectors: bool,
    pub(crate) repeats: Repeats,
    pub(crate) arrays: Arrays,
    pub(crate) strings: Strings,
    pub(crate) numbers: Numbers,
    pub(crate) times: Times,
    pub(crate) fit: Fitting,
    pub(crate) only: Vec<Path>,
    pub(crate) exclude: Vec<Path>,
    pub(crate) weights: Vec<Weight>,
    pub(crate) fields: Vec<Field>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DictionaryFile {
    pub path: PathBuf,
    /// Of the words and vectors. Unknown until the file is loaded.
    pub digest: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arrays {
    pub kind: ArrayKind,
    /// The weights of a leaf's set copy and sequence copy.
    pub weights: [f64; 2],
    /// The same for a number that is itself an element, and for the words of `ordered-text`.
    pub ordered_weights: [f64; 2],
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
}

/// A grid's width and weight.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rung(pub f64, pub f64);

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
}

impl Settings {
    /// The most coordinates that single terms may own. Dense vectors and dictionaries need every coordinate they have.
    pub(crate) fn most_own_coordinates(&self) -> usize {
        match (self.binding, self.nonzeros, &self.word_vectors) {
            (Binding::Permutation, Nonzeros::Count(nonzeros), None) => {
                ((self.dim as f64 * self.fit.own_share) as usize).min(self.dim - nonzeros.max(16))
            }
            _ => 0,
        }
    }

    /// Makes these the settings of a model fitted to `label`.
    pub(crate) fn prepare_fit(&mut self, label: Option<&Path>) {
        self.numbers.ranks = self.fit.ranks[usize::from(label.is_some())].clone();
        merge(&mut self.exclude, &Vec::from_iter(label.cloned()), Path::eq);
    }

    /// Checks that the values can work together.
    pub(crate) fn validate(&self) -> Result<()> {
        let (dim, Numbers { coarse, fine, ranks, .. }) = (self.dim, &self.numbers);
        let rungs = (coarse.len() + fine.len()).max(ranks.len()).max(self.times.rungs.len());
        require!(rungs <= MAX_RUNGS, "a ladder can have at most {MAX_RUNGS} rungs");
        require!((MIN_DIM..=MAX_DIM).contains(&dim), "--dim must be from {MIN_DIM} to {MAX_DIM}, not {dim}");
        if let Nonzeros::Count(count) = self.nonzeros {
            require!((1..=dim).contains(&count), "--nonzeros must be from 1 to the dimension, {dim}, or `all`");
        }
        require!(
            self.binding != Binding::Dense || dim <= MAX_DENSE_DIM,
            "dense binding takes --dim up to {MAX_DENSE_DIM}, as each key needs a {dim} x {dim} matrix; \
             the default, --binding permutation, has no such limit"
        );
        require!(
            self.binding != Binding::Diagonal || (self.nonzeros == Nonzeros::All && self.word_vectors.is_none()),
            "diagonal binding multiplies dense ±1 vectors; for other word vectors add --binding permutation"
        );
        Ok(())
    }
}

/// Adds rules, each replacing an earlier one about the same thing.
pub(super) fn merge<T: Clone + ToString>(rules: &mut Vec<T>, added: &[T], same: impl Fn(&T, &T) -> bool) {
    for rule in added {
        rules.retain(|old| !same(old, rule));
        rules.push(rule.clone());
    }
    rules.sort_by_cached_key(T::to_string);
}
