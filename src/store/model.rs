//! Reads the files that an encoder is made from: a model or `.meta.json`, and a dictionary of word vectors.

use std::path::Path as FilePath;
use std::sync::Arc;

use crate::space::Saved;
use crate::{Error, Result};

/// Far above the largest model, and small enough to refuse a data file given by mistake.
const MAX_BYTES: u64 = 256 << 20;

impl<O: serde::de::DeserializeOwned> Saved<O> {
    pub fn load(path: &FilePath) -> Result<Self> {
        let mut json = String::new();
        let reader = crate::input::Source::File(path.into()).open(Arc::default())?;
        match std::io::Read::read_to_string(&mut std::io::Read::take(reader, MAX_BYTES), &mut json) {
            Err(error) if error.kind() != std::io::ErrorKind::InvalidData => Err(Error::io(path)(error)),
            _ => Self::parse(&json, path),
        }
    }
}
