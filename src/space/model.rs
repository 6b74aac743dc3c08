//! A model: a space, and the fields that are carried beside its rows.

use std::path::PathBuf;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use super::canonical::canonical_form;
use super::choice::Preset;
use super::fitted::Fitted;
use super::settings::Settings;
use crate::error::require;
use crate::record::Path;
use crate::{Error, Result};

#[derive(Clone)]
pub(crate) struct Model {
    pub settings: Settings,
    /// Kept fields are treated as absent, and so are no part of the space.
    pub keep: Vec<Path>,
    /// Shown fields are encoded as any other, and so are no part of it either.
    pub show: Vec<Path>,
    pub fitted: Option<Arc<Fitted>>,
}

impl Model {
    /// How many of a row's coordinates, at its end, belong to single terms.
    pub fn own_coordinates(&self) -> usize {
        self.fitted.as_ref().map_or(0, |fitted| fitted.terms.own_coordinates)
    }

    /// A fingerprint of all that decides a vector: XXH3-64 of the canonical form of `[encoding, settings, fitted]`.
    pub fn space(&self) -> Result<String> {
        // Neither the name of the preset nor the place of the dictionary decides anything.
        let mut settings = Settings { preset: Preset::Default, ..self.settings.clone() };
        if let Some(file) = &mut settings.word_vectors {
            file.path = PathBuf::new();
        }
        let form = canonical_form(&(settings.encoding, &settings, self.fitted.as_deref()))
            .map_err(|error| Error::invalid(format!("the space has no fingerprint: {error}")))?;
        Ok(format!("{:016x}", xxh3_64(form.as_bytes())))
    }

    /// Checks what loading checks, so that no model can be made that could not be loaded again.
    pub fn validate(&self) -> Result<()> {
        self.settings.validate()?;
        require!(
            self.own_coordinates() <= self.settings.most_own_coordinates(),
            "a term's coordinate is outside the dimension"
        );
        Ok(())
    }
}
