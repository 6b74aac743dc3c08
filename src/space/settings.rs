//! Everything that decides a vector, apart from what fitting learns.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::choice::{Binding, Nonzeros, Normalize, Preset, Repeats};
use super::field::{Field, Kind, Weight};
use super::rules::{Arrays, Blanks, Fitting, Numbers, Strings, Times, is_off};
use crate::Result;
use crate::error::require;
use crate::message::{Setting, message};
use crate::record::{IndexRule, Path, Reach, Shapes};

/// The latest version of the rules in `docs/encoding.md`. Each space carries its own.
pub const ENCODING_VERSION: u32 = 2;
/// The largest dimension of dense rows.
pub const MAX_DIM: usize = 1 << 16;
/// The largest dimension of the `sparse` preset.
pub const MAX_SPARSE_DIM: usize = 1 << 24;
/// The most rungs that one ladder may have.
const MAX_RUNGS: usize = 8;
const MIN_DIM: usize = 16;
/// One dense matrix of this size takes 64 MiB.
const MAX_DENSE_BINDING_DIM: usize = 4096;
/// Sparse rows list every entry of every term before they are merged.
const MAX_SPARSE_NONZEROS: usize = 8;

/// A complete description of an encoding, which is saved whole beside each output. `docs/encoding.md` gives the meaning
/// of each value. An encoder makes its own from [`Options`](crate::Options).
///
/// ```
/// let encoder = jsonvec::Encoder::new(&jsonvec::Options::default())?;
/// assert_eq!((encoder.settings().dim, encoder.settings().encoding), (1024, 2));
/// # Ok::<(), jsonvec::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The earliest version of the encoding that has all of these settings. A file gives it beside them.
    #[serde(skip)]
    pub encoding: u32,
    /// The preset that the values started from.
    pub preset: Preset,
    /// The length of a row, or for `table` the most columns.
    pub dim: usize,
    /// The seed of every random vector and matrix.
    pub seed: u64,
    /// The kind of matrix.
    pub binding: Binding,
    /// The kind of random word vector.
    pub nonzeros: Nonzeros,
    /// What is scaled to unit length.
    pub normalize: Normalize,
    /// Coordinates have 32 bits and not 16, and rows are made as lists of entries.
    #[serde(default, skip_serializing_if = "is_off")]
    pub(crate) wide: bool,
    pub(crate) word_vectors: Option<DictionaryFile>,
    pub(crate) centre_word_vectors: bool,
    pub(crate) repeats: Repeats,
    #[serde(default, skip_serializing_if = "is_off")]
    pub(crate) shapes: Shapes,
    pub(crate) arrays: Arrays,
    pub(crate) strings: Strings,
    /// If given, `null` and the strings that mean the same are blanks.
    #[serde(default, skip_serializing_if = "is_off")]
    pub(crate) blanks: Option<Blanks>,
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

impl Settings {
    /// Whether a row is a fitted model's named columns, between which a cosine means nothing.
    pub fn is_table(&self) -> bool {
        self.fit.columns
    }

    /// The most coordinates that single terms may own. Dense vectors and dictionaries need every coordinate they have,
    /// and wide rows have no collisions to avoid.
    pub(crate) fn most_own_coordinates(&self) -> usize {
        match (self.binding, self.nonzeros, &self.word_vectors) {
            (Binding::Permutation, Nonzeros::Count(nonzeros), None) if !self.wide => {
                ((self.dim as f64 * self.fit.own_share) as usize).min(self.dim - nonzeros.max(16))
            }
            _ => 0,
        }
    }

    /// Makes these the settings of a model fitted to labels or not. The `label` field, if any, is left out of its rows.
    pub(crate) fn prepare_fit(&mut self, is_labelled: bool, label: Option<&Path>) {
        self.numbers.ranks = self.fit.ranks[usize::from(is_labelled)].clone();
        merge(&mut self.exclude, &Vec::from_iter(label.cloned()), Path::eq);
    }

    /// Raises the version, if a field's kind came after it.
    pub(crate) fn update_encoding(&mut self) {
        if self.times.strict_patterns || self.fields.iter().any(|field| !field.kind.is_in_encoding_1()) {
            self.encoding = self.encoding.max(2);
        }
    }

    /// `path`, made to select just the values that a rule with that path would cover under these settings.
    pub(crate) fn adapt(&self, path: &Path) -> Path {
        let plain = Reach { shapes: self.shapes, indexed: Vec::new() };
        let rule = |field: &Field| match &field.kind {
            Kind::By(member) => {
                Some(IndexRule { arrays: field.path.with_reach(plain.clone()), member: member.clone() })
            }
            _ => None,
        };
        path.with_reach(Reach { shapes: self.shapes, indexed: self.fields.iter().filter_map(rule).collect() })
    }

    /// Checks that the values can work together.
    pub(crate) fn validate(&self) -> Result<()> {
        let Numbers { coarse, fine, ranks, .. } = &self.numbers;
        let rungs = (coarse.len() + fine.len()).max(ranks.len()).max(self.times.rungs.len());
        require!(rungs <= MAX_RUNGS, "a ladder can have at most {MAX_RUNGS} rungs");
        self.validate_dim()?;
        self.validate_binding()?;
        self.fields.iter().try_for_each(|field| field.validate(self.times.strict_patterns))?;
        if let Some(file) = &self.word_vectors {
            require!(
                file.path.to_str().is_some(),
                message![Setting::WordVectors, " names a file whose path is not UTF-8, and so cannot be saved"]
            );
        }
        Ok(())
    }

    fn validate_dim(&self) -> Result<()> {
        let dim = self.dim;
        let most = if self.wide { MAX_SPARSE_DIM } else { MAX_DIM };
        let mut refusal = message![Setting::Dim, format!(" must be from {MIN_DIM} to {most}, not {dim}")];
        if dim > most && !self.wide {
            refusal = message![refusal, "; ", Setting::Preset.with(Preset::Sparse), " goes further"];
        }
        require!((MIN_DIM..=most).contains(&dim), refusal);
        if let Nonzeros::Count(count) = self.nonzeros {
            require!(
                (1..=dim).contains(&count),
                message![Setting::Nonzeros, format!(" must be from 1 to the dimension, {dim}, or `all`")]
            );
        }
        Ok(())
    }

    fn validate_binding(&self) -> Result<()> {
        let dim = self.dim;
        let permutation = || Setting::Binding.with(Binding::Permutation);
        let has_few_entries = matches!(self.nonzeros, Nonzeros::Count(..=MAX_SPARSE_NONZEROS));
        require!(
            !self.wide || (self.binding == Binding::Permutation && has_few_entries && self.word_vectors.is_none()),
            message![
                "sparse rows need ",
                permutation(),
                ", ",
                Setting::Nonzeros,
                format!(" of at most {MAX_SPARSE_NONZEROS}, and no "),
                Setting::WordVectors
            ]
        );
        require!(
            self.binding != Binding::Dense || dim <= MAX_DENSE_BINDING_DIM,
            message![
                "dense binding takes ",
                Setting::Dim,
                format!(" up to {MAX_DENSE_BINDING_DIM}, as each key needs a {dim} x {dim} matrix; the default, "),
                permutation(),
                ", has no such limit"
            ]
        );
        require!(
            self.binding != Binding::Diagonal || (self.nonzeros == Nonzeros::All && self.word_vectors.is_none()),
            message!["diagonal binding multiplies dense ±1 vectors; for other word vectors add ", permutation()]
        );
        Ok(())
    }
}

/// Adds rules, each replacing an earlier one about the same thing. They are sorted, so that the order in which they
/// were given never changes the space.
pub(super) fn merge<T: Clone + ToString>(rules: &mut Vec<T>, added: &[T], same: impl Fn(&T, &T) -> bool) {
    for rule in added {
        rules.retain(|old| !same(old, rule));
        rules.push(rule.clone());
    }
    rules.sort_by_cached_key(T::to_string);
}
