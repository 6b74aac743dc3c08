//! Python's keyword arguments as the library's options. They arrive as dicts of text that the library parses.

use std::path::PathBuf;
use std::str::FromStr;

use jsonvec::input::Input;
use jsonvec::{Error, Options};
use pyo3::prelude::*;

use crate::errors::exception;

pub fn parse_all<T: FromStr<Err = Error>>(texts: impl IntoIterator<Item = String>) -> PyResult<Vec<T>> {
    texts.into_iter().map(|text| text.parse().map_err(exception)).collect()
}

pub fn parse<T: FromStr<Err = Error>>(text: Option<String>) -> PyResult<Option<T>> {
    Ok(parse_all(text)?.pop())
}

/// The arguments of `jsonvec.Encoder`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    #[pyo3(default)]
    model: Option<PathBuf>,
    #[pyo3(default)]
    preset: Option<String>,
    #[pyo3(default)]
    encoding: Option<u32>,
    #[pyo3(default)]
    dim: Option<usize>,
    #[pyo3(default)]
    seed: Option<u64>,
    #[pyo3(default)]
    binding: Option<String>,
    #[pyo3(default)]
    nonzeros: Option<String>,
    #[pyo3(default)]
    word_vectors: Option<PathBuf>,
    #[pyo3(default)]
    normalize: Option<String>,
    only: Vec<String>,
    exclude: Vec<String>,
    weights: Vec<String>,
    fields: Vec<String>,
}

impl Settings {
    pub fn into_options(self) -> PyResult<Options> {
        Ok(Options {
            model: self.model,
            preset: parse(self.preset)?,
            encoding: self.encoding,
            dim: self.dim,
            seed: self.seed,
            binding: parse(self.binding)?,
            nonzeros: parse(self.nonzeros)?,
            word_vectors: self.word_vectors,
            normalize: parse(self.normalize)?,
            only: parse_all(self.only)?,
            exclude: parse_all(self.exclude)?,
            weights: parse_all(self.weights)?,
            fields: parse_all(self.fields)?,
            ..Options::default()
        })
    }
}

/// The arguments that say how to read a file or a folder.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct File {
    path: PathBuf,
    records: Option<String>,
    input_format: Option<String>,
    skip_invalid: bool,
    threads: usize,
}

impl File {
    pub fn into_input(self) -> PyResult<Input> {
        let mut input = Input {
            records: parse(self.records)?,
            format: parse(self.input_format)?,
            skip_invalid: self.skip_invalid,
            threads: self.threads,
            ..Input::default()
        };
        input.add_path(self.path).map_err(exception)?;
        Ok(input)
    }
}
