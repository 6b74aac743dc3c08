//! Vectors on disk: the formats, the side files, and writing that leaves either everything or nothing.

mod csv;
mod encoded_fields;
mod file;
mod format;
mod jsonl;
pub(crate) mod metadata;
mod model;
mod npy;
mod parquet;
pub(crate) mod read;
mod spreadsheet;
mod writer;

pub use file::remove_temporary_files;
pub(crate) use file::{OutputFile, Spool, files_read, refuse_overwrite};
pub(crate) use format::{Batch, Layout};
pub use format::{Dtype, Format};
pub use read::*;
pub(crate) use spreadsheet::spreadsheet_text;
pub use writer::Output;
pub(crate) use writer::Writer;

use std::path::Path;

use crate::{Encoder, Result};

/// Writes an encoder's settings and fitted weights as a model file. A failure leaves any older file untouched.
pub fn save_model(encoder: &Encoder, path: impl AsRef<Path>) -> Result<()> {
    save(path.as_ref(), &[encoder.to_json()?.as_bytes()])
}

/// Writes a vector or matrix as a `.npy` file. A failure leaves any older file untouched.
pub fn save_array(array: &ndarray::ArrayD<f32>, path: impl AsRef<Path>) -> Result<()> {
    let shape: Vec<u64> = array.shape().iter().map(|&len| len as u64).collect();
    let (path, values) = (path.as_ref(), array.as_standard_layout());
    let header = npy::header(Dtype::F32, &shape).map_err(crate::Error::io(path))?;
    save(path, &[&header, bytemuck::cast_slice(values.as_slice().unwrap_or_default())])
}

pub(crate) fn save(path: &Path, parts: &[&[u8]]) -> Result<()> {
    let mut output = OutputFile::create(Some(path), &[])?;
    parts.iter().try_for_each(|part| output.write_bytes(part))?;
    output.commit()
}
