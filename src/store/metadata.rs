//! What a `.meta.json` says about its output, beside the space.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// The output that a `.meta.json` belongs to.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Written {
    pub format: String,
    pub dtype: String,
    pub rows: u64,
    /// Of the output's bytes, less any `.npy` header.
    pub crc32: u32,
    pub rows_file: Option<RowsFile>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RowsFile {
    /// Given only if the file is not the usual one beside the output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
    pub crc32: u32,
}
