//! What a user chose, as opposed to what a preset or a saved model fills in.

use std::mem::discriminant;
use std::path::PathBuf;

use super::choice::{Binding, Nonzeros, Normalize, Preset};
use super::field::{Field, Kind, LeafKind, TimeFormat, Weight};
use super::model::Model;
use super::settings::{DictionaryFile, ENCODING_VERSION, Settings, merge};
use crate::error::require;
use crate::message::{Setting, message};
use crate::record::{Path, RequiredPath};
use crate::{Error, Result};

/// The choices that make an encoder. What is left unset comes from the preset, or from `model`.
///
/// Later releases add fields, so end with `..Options::default()`.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// A fitted model, or an output's metadata. The other options must then leave its space as it is.
    pub model: Option<PathBuf>,
    /// The values to start from.
    pub preset: Option<Preset>,
    /// Start from the preset as this version of the encoding defined it, and not as the latest does.
    pub encoding: Option<u32>,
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
    /// The model that these choices make of their preset.
    pub(crate) fn new_model(&self) -> Result<Model> {
        let encoding = self.encoding.unwrap_or(ENCODING_VERSION);
        let mut settings = self.preset.unwrap_or(Preset::Default).settings_in(encoding)?;
        // The papers' presets stay in encoding 1, but have no reason to misread a pattern.
        let has_pattern = |field: &Field| matches!(field.kind, Kind::Leaf(LeafKind::Time(TimeFormat::Pattern(_))));
        settings.times.strict_patterns |= encoding > 1 && self.fields.iter().any(has_pattern);
        Ok(Model { settings: self.apply(settings)?, keep: self.keep.clone(), show: self.show.clone(), fitted: None })
    }

    /// A saved model with the carried fields added. The other choices must leave its `space` as it is.
    pub(crate) fn extend_model(&self, saved: Model, space: &str) -> Result<Model> {
        let mut model = Model { settings: self.apply(saved.settings.clone())?, ..saved };
        // Taking the fingerprint again is slow, and is needed only if something has changed.
        let same_space = model.settings == saved.settings || model.space()? == space;
        require!(
            same_space && self.preset.is_none_or(|preset| preset == saved.settings.preset),
            message![
                Setting::Model,
                format!(" fixes every setting, and these would change its space ({space}); only "),
                Setting::Keep,
                " and ",
                Setting::Show,
                " may be added"
            ]
        );
        model.keep.extend_from_slice(&self.keep);
        model.show.extend_from_slice(&self.show);
        Ok(model)
    }

    /// Lays the choices over `settings`.
    fn apply(&self, mut settings: Settings) -> Result<Settings> {
        require!(
            self.binding != Some(Binding::Diagonal) || settings.binding == Binding::Diagonal,
            message![
                "diagonal binding confuses .a.b with .b.a, so only ",
                Setting::Preset.with(Preset::Kanerva),
                " uses it"
            ]
        );
        let shapes_vectors = self.binding.is_some()
            || self.nonzeros.is_some()
            || self.word_vectors.is_some()
            || self.normalize.is_some_and(|normalize| normalize.records);
        require!(
            !(settings.is_table() && shapes_vectors),
            message![
                "a table's columns are not bound or normalised, so ",
                Setting::Binding,
                ", ",
                Setting::Nonzeros,
                ", ",
                Setting::WordVectors,
                " and ",
                Setting::Normalize.with("records"),
                " do not apply"
            ]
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
