//! The saved form of a baseline: one JSON object, whose `contents` are covered by a checksum of their text.

use std::path::Path as FilePath;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use xxhash_rust::xxh3::xxh3_64;

use super::model::Model;
use crate::space::Saved;
use crate::{Encoder, Error, Options, Result};

/// The version of the layout, and of the rules by which a record is judged against it.
const FORMAT_VERSION: u32 = 1;

#[derive(Deserialize)]
struct Version {
    jsonvec_baseline: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Envelope<'a> {
    jsonvec_baseline: u32,
    checksum: String,
    #[serde(borrow)]
    contents: &'a RawValue,
}

#[derive(Serialize, Deserialize)]
struct Contents<M> {
    /// The text of a model file.
    encoder: Box<RawValue>,
    model: M,
}

/// Whether a file that starts with these bytes is meant as a saved baseline, and not as records.
pub(crate) fn is_saved_baseline(start: &[u8]) -> bool {
    let after_brace = start.trim_ascii_start().strip_prefix(b"{");
    after_brace.is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\"jsonvec_baseline\""))
}

fn checksum(contents: &RawValue) -> String {
    format!("{:016x}", xxh3_64(contents.get().as_bytes()))
}

pub(super) fn to_json(encoder: &Encoder, model: &Model) -> Result<String> {
    // On one line, so that a change of line endings does no harm.
    let settings: String = encoder.to_json()?.lines().map(str::trim).collect();
    let write = || {
        let contents = serde_json::value::to_raw_value(&Contents { encoder: RawValue::from_string(settings)?, model })?;
        serde_json::to_string(&Envelope {
            jsonvec_baseline: FORMAT_VERSION,
            checksum: checksum(&contents),
            contents: &contents,
        })
    };
    Ok(write().map_err(|error| Error::invalid(format!("the baseline cannot be saved: {error}")))? + "\n")
}

/// `name` is for messages.
pub(super) fn parse(json: &[u8], name: &FilePath) -> Result<(Encoder, Model)> {
    let damaged = |why: &dyn std::fmt::Display| Error::file(name, format!("the saved baseline is damaged: {why}"));
    if !is_saved_baseline(json) {
        return Err(Error::file(name, "this is not a saved jsonvec baseline"));
    }
    let Version { jsonvec_baseline: version } = serde_json::from_slice(json).map_err(|error| damaged(&error))?;
    if version != FORMAT_VERSION {
        let cause = format!(
            "the baseline has format version {version}, and this jsonvec reads {FORMAT_VERSION}; \
             it was written by a newer version, so upgrade jsonvec"
        );
        return Err(Error::file(name, cause));
    }
    let envelope: Envelope<'_> = serde_json::from_slice(json).map_err(|error| damaged(&error))?;
    if checksum(envelope.contents) != envelope.checksum {
        return Err(damaged(&"its contents do not match their checksum"));
    }
    let Contents::<Model> { encoder, mut model } =
        serde_json::from_str(envelope.contents.get()).map_err(|error| damaged(&error))?;
    if !model.is_sound() {
        return Err(damaged(&"it refers to a field or a kind that it does not hold"));
    }
    model.index();
    Ok((Encoder::from_saved(Saved::parse(encoder.get(), name)?, &Options::default())?, model))
}
