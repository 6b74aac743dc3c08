//! What a user chose, as opposed to what a preset or a saved model fills in.

use std::mem::discriminant;
use std::path::PathBuf;

use super::settings::merge;
use super::{Binding, DictionaryFile, Field, Nonzeros, Normalize, Preset, Settings, Weight};
use crate::error::require;
use crate::record::{Path, RequiredPath};
use crate::{Error, Result, Setting};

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
    /// Paths that are encoded, and are also carried beside each row.
    pub show: Vec<Path>,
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

    /// The paths that must match some record. A mistyped exclusion would leak a label.
    pub fn required_paths(&self) -> Vec<RequiredPath> {
        let mut required = Vec::new();
        required.extend(self.only.iter().map(|path| Setting::Only.requires(path)));
        required.extend(self.exclude.iter().map(|path| Setting::Exclude.requires(path)));
        required.extend(self.weights.iter().map(|rule| Setting::Weight.requires(&rule.path)));
        required.extend(self.fields.iter().map(|rule| Setting::Field.requires(&rule.path)));
        required.extend(self.keep.iter().map(|path| Setting::Keep.requires(path)));
        required.extend(self.show.iter().map(|path| Setting::Show.requires(path)));
        required
    }
}
