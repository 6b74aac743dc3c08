//! What a user chose, as opposed to what a preset or a saved model fills in.

use std::mem::discriminant;
use std::path::PathBuf;

use super::{Binding, DictionaryFile, Field, Nonzeros, Normalize, Path, Preset, Settings, Weight};
use crate::error::require;
use crate::{Error, Result};

/// The settings flags of the command line. What is left unset comes from the preset, or from `model`.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// A `fit` model or an output's `.meta.json`. The other options must then leave its space as it is.
    pub model: Option<PathBuf>,
    /// The values to start from.
    pub preset: Option<Preset>,
    /// The length of a row.
    pub dim: Option<usize>,
    /// The seed of the codebook.
    pub seed: Option<u64>,
    /// The kind of matrix.
    pub binding: Option<Binding>,
    /// The kind of random word vector.
    pub nonzeros: Option<Nonzeros>,
    /// A GloVe, word2vec or fastText file.
    pub word_vectors: Option<PathBuf>,
    /// What is scaled to unit length.
    pub normalize: Option<Normalize>,
    /// If there are any, only these paths are encoded.
    pub only: Vec<Path>,
    /// Paths that are not encoded.
    pub exclude: Vec<Path>,
    /// Weights of paths.
    pub weights: Vec<Weight>,
    /// Kinds of paths.
    pub fields: Vec<Field>,
    /// Paths that are not encoded, and are carried beside each row.
    pub keep: Vec<Path>,
}

impl Options {
    /// Lays the choices over `settings`. Rules are sorted, so the order of flags never changes the space.
    pub(crate) fn apply(&self, mut settings: Settings) -> Result<Settings> {
        require!(
            self.binding != Some(Binding::Diagonal) || settings.binding == Binding::Diagonal,
            "diagonal binding confuses .a.b with .b.a, so only --preset kanerva uses it"
        );
        settings.dim = self.dim.unwrap_or(settings.dim);
        settings.seed = self.seed.unwrap_or(settings.seed);
        settings.binding = self.binding.unwrap_or(settings.binding);
        settings.nonzeros = self.nonzeros.unwrap_or(settings.nonzeros);
        settings.normalize = self.normalize.unwrap_or(settings.normalize);
        if let Some(path) = &self.word_vectors {
            let digest = settings.word_vectors.and_then(|file| file.digest);
            let path = std::path::absolute(path).map_err(Error::io(path))?;
            settings.word_vectors = Some(DictionaryFile { path, digest });
        }
        merge(&mut settings.only, &self.only, Path::eq);
        merge(&mut settings.exclude, &self.exclude, Path::eq);
        merge(&mut settings.weights, &self.weights, |a, b| a.path == b.path);
        merge(&mut settings.fields, &self.fields, |a, b| {
            a.path == b.path && discriminant(&a.kind) == discriminant(&b.kind)
        });
        settings.validate()?;
        Ok(settings)
    }

    /// The paths that must match some record, each with its flag. A mistyped `--exclude` would leak a label.
    pub fn required_paths(&self) -> Vec<(&'static str, Path)> {
        let flags: [(&str, Vec<&Path>); 5] = [
            ("--only", self.only.iter().collect()),
            ("--exclude", self.exclude.iter().collect()),
            ("--weight", self.weights.iter().map(|rule| &rule.path).collect()),
            ("--field", self.fields.iter().map(|rule| &rule.path).collect()),
            ("--keep", self.keep.iter().collect()),
        ];
        flags.into_iter().flat_map(|(flag, paths)| paths.into_iter().map(move |path| (flag, path.clone()))).collect()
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
