//! Makes an encoder from the files that describe one: a model or an output's metadata, and a dictionary.

mod word_vectors;

use std::io::{ErrorKind, Read};
use std::path::Path as FilePath;
use std::sync::Arc;

use fearless_simd::Level;
use serde::de::DeserializeOwned;

use super::metadata::{Written, refuse_kept};
use crate::encoder::{Encoder, Ingredients};
use crate::input::Source;
use crate::space::{Model, Options, Saved};
use crate::{Error, Result};

/// Far above the largest model, and small enough to refuse a data file given by mistake.
const MAX_BYTES: u64 = 256 << 20;

impl<O: DeserializeOwned> Saved<O> {
    pub fn load(path: &FilePath) -> Result<Self> {
        if let Some(json) = super::parquet::saved_json(path)? {
            return Self::parse(&json, path);
        }
        let mut json = String::new();
        let reader = Source::File(path.into()).open(Arc::default())?;
        match reader.take(MAX_BYTES).read_to_string(&mut json) {
            // Parsing says that what is not text is not a model.
            Err(error) if error.kind() != ErrorKind::InvalidData => Err(Error::io(path)(error)),
            _ => Self::parse(&json, path),
        }
    }
}

impl Encoder {
    /// An encoder with the chosen settings.
    ///
    /// ```
    /// use jsonvec::{Encoder, Options};
    ///
    /// let options = Options { dim: Some(256), fields: vec![".zip=category".parse()?], ..Options::default() };
    /// assert_eq!(Encoder::new(&options)?.dim(), 256);
    /// # Ok::<(), jsonvec::Error>(())
    /// ```
    pub fn new(options: &Options) -> Result<Self> {
        let encoder = match &options.model {
            Some(path) => {
                let saved = Saved::<Written>::load(path)?;
                refuse_kept(&saved, &options.keep, path)?;
                Self::from_model(options.extend_model(saved.model, &saved.space)?, Some(path))?
            }
            None => Self::from_model(options.new_model()?, None)?,
        };
        Ok(encoder.with_unchecked_paths(options.required_paths()))
    }

    /// The encoder saved in a fitted model, or in an output's metadata.
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("model.json");
    /// let encoder = jsonvec::Encoder::new(&jsonvec::Options::default())?;
    /// jsonvec::store::save_model(&encoder, &path)?;
    /// assert_eq!(jsonvec::Encoder::load(&path)?.space(), encoder.space());
    /// # Ok::<(), jsonvec::Error>(())
    /// ```
    pub fn load(path: impl AsRef<FilePath>) -> Result<Self> {
        Self::new(&Options { model: Some(path.as_ref().into()), ..Options::default() })
    }

    /// The encoder that [`Self::to_json`] described.
    ///
    /// ```
    /// let encoder = jsonvec::Encoder::new(&jsonvec::Options::default())?;
    /// assert_eq!(jsonvec::Encoder::from_json(&encoder.to_json()?)?.space(), encoder.space());
    /// # Ok::<(), jsonvec::Error>(())
    /// ```
    pub fn from_json(json: &str) -> Result<Self> {
        Self::from_saved(Saved::parse(json, FilePath::new("<model>"))?, &Options::default())
    }

    /// The saved encoder, with what `options` may add to it.
    pub(crate) fn from_saved(saved: Saved, options: &Options) -> Result<Self> {
        Self::from_model(options.extend_model(saved.model, &saved.space)?, options.model.as_deref())
    }

    fn from_model(mut model: Model, model_file: Option<&FilePath>) -> Result<Self> {
        let mut dictionary = None;
        if let Some(mut file) = model.settings.word_vectors.clone() {
            let loaded = word_vectors::read(&file.path, &model.settings)?;
            if *file.digest.get_or_insert_with(|| loaded.digest.clone()) != loaded.digest {
                return Err(Error::file(file.path, "the word vectors have changed since the settings were saved"));
            }
            model.settings.word_vectors = Some(file);
            dictionary = Some(Arc::new(loaded));
        }
        let model_file = model_file.map(FilePath::to_owned);
        Self::from_ingredients(Ingredients { model, dictionary, model_file, level: Level::new() })
    }
}
