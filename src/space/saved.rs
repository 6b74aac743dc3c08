//! The one saved form of a space, which a fitted model and an output's metadata share.

use std::path::Path as FilePath;
use std::sync::Arc;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::fitted::Fitted;
use super::model::Model;
use super::settings::{ENCODING_VERSION, Settings};
use crate::message::message;
use crate::record::Path;
use crate::{Error, Message, Result};

/// The version of the file's layout. Each version only adds members to the one before.
const FORMAT_VERSION: u32 = 2;

/// All that is read of a file before it is known not to be from a newer release.
#[derive(Deserialize)]
struct Versions {
    jsonvec: u32,
    encoding: u32,
}

/// `F` is what was fitted, owned or borrowed, and `O` describes an output.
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

/// A model file or an output's metadata. `O` is what the latter says about its output.
pub(crate) struct Saved<O = IgnoredAny> {
    pub model: Model,
    pub space: String,
    pub output: Option<O>,
}

impl Model {
    /// The saved form. `space` is the model's own fingerprint, which is slow to take again.
    pub fn to_json(&self, space: &str, output: Option<impl Serialize>) -> Result<String> {
        // Carried fields are named as they were typed, so their paths are saved that way.
        let as_typed = |paths: &[Path]| paths.iter().map(|path| format!(".{}", path.name())).collect();
        let file = File {
            jsonvec: FORMAT_VERSION,
            encoding: self.settings.encoding,
            space: space.to_owned(),
            output,
            keep: as_typed(&self.keep),
            show: as_typed(&self.show),
            settings: self.settings.clone(),
            fitted: self.fitted.as_deref(),
        };
        let json = serde_json::to_string_pretty(&file);
        Ok(json.map_err(|error| Error::invalid(format!("the settings cannot be saved: {error}")))? + "\n")
    }
}

impl<O: DeserializeOwned> Saved<O> {
    /// Reads the saved form, and refuses one that is damaged or from a newer release. `name` is for messages.
    pub fn parse(json: &str, name: &FilePath) -> Result<Self> {
        let damaged = |why: Message| Error::file(name, message!["the model is damaged: ", why]);
        let versions: Versions = serde_json::from_str(json).map_err(|error| {
            if json.contains("\"jsonvec\"") {
                damaged(error.to_string().into())
            } else {
                Error::file(name, "this is not a jsonvec model or .meta.json file")
            }
        })?;
        if !(1..=FORMAT_VERSION).contains(&versions.jsonvec) || !(1..=ENCODING_VERSION).contains(&versions.encoding) {
            let cause = format!(
                "it has format version {} and encoding version {}, and this jsonvec reads up to {FORMAT_VERSION} and \
                 {ENCODING_VERSION}; it was written by a newer version, so upgrade jsonvec",
                versions.jsonvec, versions.encoding
            );
            return Err(Error::file(name, cause));
        }
        let file = serde_json::from_str(json).map_err(|error| damaged(error.to_string().into()))?;
        Self::from_file(file).map_err(|error| damaged(error.message()))
    }

    fn from_file(file: File<Fitted, O>) -> Result<Self> {
        let parse_all = |paths: &[String]| paths.iter().map(|path| path.parse()).collect::<Result<_>>();
        let model = Model {
            settings: Settings { encoding: file.encoding, ..file.settings },
            keep: parse_all(&file.keep)?,
            show: parse_all(&file.show)?,
            fitted: file.fitted.map(Arc::new),
        };
        if model.space()? != file.space {
            return Err(Error::invalid("its contents do not match its `space` fingerprint"));
        }
        model.validate()?;
        Ok(Self { model, space: file.space, output: file.output })
    }
}
