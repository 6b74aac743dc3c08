//! The one saved form of a space, which a `fit` model and an output's `.meta.json` share.

use std::path::{Path as FilePath, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Fitted, Model};
use crate::space::{Preset, Settings};
use crate::{Error, Result};

/// The version of the rules in `docs/encoding.md`.
pub const ENCODING_VERSION: u32 = 1;
/// The version of the file's layout.
const FORMAT_VERSION: u32 = 1;
#[derive(Deserialize)]
struct Versions {
    jsonvec: u32,
    encoding: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File<F, O> {
    jsonvec: u32,
    encoding: u32,
    space: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<O>,
    keep: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    show: Vec<String>,
    settings: Settings,
    fitted: Option<F>,
}

/// A model file or a `.meta.json`. `O` is what the latter says about its output.
pub(crate) struct Saved<O = serde::de::IgnoredAny> {
    pub model: Model,
    pub space: String,
    pub output: Option<O>,
}

impl Model {
    /// A fingerprint of all that decides a vector.
    pub fn space(&self) -> Result<String> {
        let mut settings = Settings { preset: Preset::Default, ..self.settings.clone() };
        if let Some(file) = &mut settings.word_vectors {
            file.path = PathBuf::new();
        }
        let json = serde_json::to_vec(&(ENCODING_VERSION, settings, self.fitted.as_deref())).map_err(unsaveable)?;
        Ok(format!("{:016x}", xxh3_64(&json)))
    }

    pub fn to_json(&self, space: &str, output: Option<impl Serialize>) -> Result<String> {
        let file = File {
            jsonvec: FORMAT_VERSION,
            encoding: ENCODING_VERSION,
            space: space.to_owned(),
            output,
            keep: self.keep.iter().map(|path| format!(".{}", path.name())).collect(),
            show: self.show.iter().map(|path| format!(".{}", path.name())).collect(),
            settings: self.settings.clone(),
            fitted: self.fitted.as_deref(),
        };
        Ok(serde_json::to_string_pretty(&file).map_err(unsaveable)? + "\n")
    }
}

fn unsaveable(error: serde_json::Error) -> Error {
    Error::invalid(format!("the settings cannot be saved: {error}"))
}

impl<O: serde::de::DeserializeOwned> Saved<O> {
    pub fn parse(json: &str, name: &FilePath) -> Result<Self> {
        let damaged = |why: &dyn std::fmt::Display| Error::file(name, format!("the model is damaged: {why}"));
        let versions: Versions = serde_json::from_str(json).map_err(|error| match json.contains("\"jsonvec\"") {
            true => damaged(&error),
            false => Error::file(name, "this is not a jsonvec model or .meta.json file"),
        })?;
        if (versions.jsonvec, versions.encoding) != (FORMAT_VERSION, ENCODING_VERSION) {
            let cause = format!(
                "it has format version {} and encoding version {}, and this jsonvec reads {FORMAT_VERSION} and \
                 {ENCODING_VERSION}; it was written by a newer version, so upgrade jsonvec",
                versions.jsonvec, versions.encoding
            );
            return Err(Error::file(name, cause));
        }
        let file: File<Fitted, O> = serde_json::from_str(json).map_err(|error| damaged(&error))?;
        let keep = file.keep.iter().map(|path| path.parse()).collect::<Result<_>>().map_err(|error| damaged(&error))?;
        let show = file.show.iter().map(|path| path.parse()).collect::<Result<_>>().map_err(|error| damaged(&error))?;
        let model = Model { settings: file.settings, keep, show, fitted: file.fitted.map(Arc::new) };
        if model.space()? != file.space {
            return Err(damaged(&"its contents do not match its `space` fingerprint"));
        }
        model.settings.validate().map_err(|error| damaged(&error))?;
        if model.own_coordinates() > model.settings.most_own_coordinates() {
            return Err(damaged(&"a term's coordinate is outside the dimension"));
        }
        Ok(Self { model, space: file.space, output: file.output })
    }
}
