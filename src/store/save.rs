//! Files that are written in one piece.

use std::path::Path;

use super::file::OutputFile;
use super::npy;
use crate::{Encoder, Error, Result};

/// Writes an encoder's settings and fitted weights as a model file. A failure leaves any older file untouched.
///
/// ```
/// use jsonvec::{Encoder, Options};
///
/// # let folder = tempfile::tempdir()?;
/// let path = folder.path().join("model.json");
/// let encoder = Encoder::new(&Options { dim: Some(256), ..Options::default() })?;
/// jsonvec::store::save_model(&encoder, &path)?;
/// assert_eq!(Encoder::load(&path)?.space(), encoder.space());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn save_model(encoder: &Encoder, path: impl AsRef<Path>) -> Result<()> {
    save(path.as_ref(), &[encoder.to_json()?.as_bytes()])
}

/// Writes a vector or matrix as a `.npy` file. A failure leaves any older file untouched.
pub fn save_array(array: &ndarray::ArrayD<f32>, path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    let shape: Vec<u64> = array.shape().iter().map(|&len| len as u64).collect();
    let header = npy::header("<f4", &shape).map_err(Error::io(path))?;
    let values = array.as_standard_layout();
    save(path, &[&header, bytemuck::cast_slice(values.as_slice().unwrap_or_default())])
}

pub(crate) fn save(path: &Path, parts: &[&[u8]]) -> Result<()> {
    let mut output = OutputFile::create(Some(path), &[])?;
    parts.iter().try_for_each(|part| output.write_bytes(part))?;
    output.commit()
}
