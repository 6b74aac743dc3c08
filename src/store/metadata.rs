//! What a `.meta.json` says about its output, beside the space, and where an output's side files are.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::encoded_fields::kept_but_encoded;
pub(crate) use super::encoded_fields::{EncodedFields, FieldCollector, Sighting};
use super::file::{follow_link, resolve};
use crate::space::Saved;
use crate::{Column, Result};

pub(crate) const META_SUFFIX: &str = ".meta.json";
pub(crate) const ROWS_SUFFIX: &str = ".rows.jsonl";

/// The output that some metadata belongs to. Members that this version does not know are ignored, so that more can be
/// added.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Written {
    pub format: String,
    pub dtype: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sparse: bool,
    pub rows: u64,
    /// Of the output's bytes, less a `.npy` file's header or a Parquet file's footer. For `.npz`, see [`npz_checksum`].
    pub crc32: u32,
    pub rows_file: Option<RowsFile>,
    /// Only the rows of a table have named columns.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<Column>,
    /// Version 0.1 kept no such list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fields: Option<EncodedFields>,
}

/// Refuses to keep a field out of new rows if the model or the output that is `saved` in `file` encoded it.
pub(super) fn refuse_kept(saved: &Saved<Written>, kept: &[crate::record::Path], file: &Path) -> Result<()> {
    let added = kept.iter().filter(|path| !saved.model.keep.contains(path));
    let added: Vec<_> = added.map(|path| saved.model.settings.adapt(path)).collect();
    let fitted = saved.model.fitted.as_ref().and_then(|fitted| fitted.fields.as_ref());
    if let Some(path) = added.iter().find(|path| fitted.is_some_and(|fields| fields.has(path))) {
        return Err(kept_but_encoded(path, file));
    }
    let written = saved.output.as_ref().and_then(|written| written.fields.as_ref());
    written.map_or(Ok(()), |fields| fields.refuse_kept(&added, file))
}

/// The checksum of an `.npz`, from those that the archive holds for its `data`, `indices` and `indptr`.
pub(crate) fn npz_checksum(members: [u32; 3]) -> u32 {
    crc32fast::hash(bytemuck::bytes_of(&members))
}

/// The file that says which record each row is. It has paths only if it is not the usual one beside the output.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct RowsFile {
    /// Its absolute path, which still holds if the output is moved without it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
    /// Its path from the output's folder, which still holds if the two are moved or copied together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relative_path: Option<PathBuf>,
    pub crc32: u32,
}

impl RowsFile {
    /// A rows file at `path`, for an output in `folder`, whose own path must be resolved.
    pub(super) fn elsewhere(path: &Path, folder: Option<&Path>) -> Self {
        let path = resolve(path).ok();
        let relative_path = path.as_deref().zip(folder).and_then(|(path, folder)| relative(path, folder));
        // JSON cannot hold a name that is not Unicode.
        let is_unicode = |path: &PathBuf| path.to_str().is_some();
        Self { path: path.filter(is_unicode), relative_path: relative_path.filter(is_unicode), crc32: 0 }
    }

    /// Where the rows file of `output` is now.
    pub fn locate(&self, output: &Path) -> PathBuf {
        let nearby = self.relative_path.as_ref().map(|path| follow_link(output).with_file_name(path));
        let recorded = nearby.into_iter().chain(self.path.clone()).find(|path| path.exists());
        recorded.unwrap_or_else(|| side_file(output, ROWS_SUFFIX))
    }
}

/// The way from `folder` to `path`, unless they are on different drives.
fn relative(path: &Path, folder: &Path) -> Option<PathBuf> {
    folder.ancestors().enumerate().find_map(|(levels_up, ancestor)| {
        let below = path.strip_prefix(ancestor).ok()?;
        Some(PathBuf::from_iter(vec![".."; levels_up]).join(below))
    })
}

/// `path` with a suffix after its whole name.
pub(crate) fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Where to read a side file of `output`. It lies beside the file that a link leads to, or else beside the link, where
/// version 0.1 put it.
pub(crate) fn side_file(output: &Path, suffix: &str) -> PathBuf {
    let beside_target = beside(&follow_link(output), suffix);
    if beside_target.exists() { beside_target } else { beside(output, suffix) }
}
