//! What a caller asks for, and the layout that it comes to.

use std::path::{Path, PathBuf};

use super::file::{follow_link, is_stream};
use super::format::{Dtype, Format, Layout, MAX_DENSE_WIDTH, refuse_wide};
use crate::error::require;
use crate::message::message;
use crate::{Encoder, Error, Result, Setting};

/// From this width, dense rows are mostly zeros, and compressing them takes no longer than writing them would.
const COMPRESSED_WIDTH: usize = 4096;

/// Where vectors go, and in what form.
#[derive(Debug, Clone, Default)]
pub struct Output {
    /// A file, or a stream such as a named pipe. `None` is standard output.
    pub path: Option<PathBuf>,
    /// By default the extension decides. A stream gets CSV, or JSON Lines if the rows are sparse.
    pub format: Option<Format>,
    /// By default `f32`.
    pub dtype: Option<Dtype>,
    /// Whether JSON Lines and Parquet hold indices and values. They do so anyway for the `sparse` preset.
    pub sparse: bool,
    /// Whether Parquet's vectors are compressed, which takes several times as long as encoding them.
    pub compress: bool,
    /// The field whose number starts each line of svmlight. It is not encoded. Without it, each line starts with 0.
    pub label: Option<crate::record::Path>,
    /// Where the rows file goes, if not beside the output. Giving it asks for one.
    pub rows: Option<PathBuf>,
    /// Where the metadata goes, if not beside the output.
    pub meta: Option<PathBuf>,
}

/// What a writer must know of the rows before the first one comes.
pub(crate) struct Rows<'a> {
    pub encoder: &'a Encoder,
    /// The names of the fields that are carried beside each row.
    pub carried: Vec<String>,
    /// The number of the one that is the label.
    pub label: Option<usize>,
    /// Whether each row says which file it is from.
    pub names_files: bool,
    /// A setting that makes the rows useless without their provenance.
    pub needs_provenance: Option<Setting>,
}

impl Output {
    /// A file in the format that its extension names.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self { path: Some(path.into()), ..Self::default() }
    }

    /// The path, unless the output is a stream.
    pub(super) fn regular_file(&self) -> Option<&Path> {
        self.path.as_deref().filter(|path| !is_stream(path))
    }

    pub(super) fn is_discarded(&self) -> bool {
        self.path.as_deref() == Some(Path::new("/dev/null"))
    }

    /// Settles each choice that was left open, and refuses those that do not go together.
    pub(super) fn layout(&self, rows: &Rows<'_>) -> Result<Layout> {
        let dim = rows.encoder.dim();
        let prefers_sparse = self.sparse || rows.encoder.is_sparse() || dim > MAX_DENSE_WIDTH;
        let format = self.format(if self.sparse || dim > MAX_DENSE_WIDTH { Format::Jsonl } else { Format::Csv })?;
        let sparse = format.holds_sparse() && (prefers_sparse || !format.holds_dense());
        let named = rows.encoder.columns().is_some();
        let dtype = self.dtype.unwrap_or(Dtype::F32);

        let sparse_formats = "write npz, svmlight, jsonl or parquet";
        if !sparse {
            refuse_wide(dim, sparse_formats)?;
        }
        let only_dense = format!("{format} holds only dense rows, so for ");
        require!(sparse || !self.sparse, message![only_dense, Setting::Sparse, " ", sparse_formats]);
        let needs_f32 = if named { "a table's columns, which hold raw numbers" } else { "sparse rows" };
        require!(
            dtype == Dtype::F32 || !(sparse || named),
            message![Setting::Dtype.with(dtype), " is for dense vectors, and not for ", needs_f32]
        );
        require!(!self.compress || format == Format::Parquet, message![Setting::Compress, " is only for parquet"]);
        require!(
            self.label.is_none() || format == Format::Svmlight,
            message![Setting::Label, " is only for svmlight; to carry a field beside the rows, use ", Setting::Keep]
        );
        // Parquet gives every small integer four bytes, which only compression takes back.
        let compress = self.compress || named || dtype == Dtype::I8 || (!sparse && dim >= COMPRESSED_WIDTH);
        Ok(Layout { format, dtype, dim, sparse, named, compress, label: rows.label, has_rows_file: false })
    }

    fn format(&self, for_stream: Format) -> Result<Format> {
        let by_name = |path| Format::from_extension(path).or_else(|| Format::from_extension(&follow_link(path)));
        match (self.format.or_else(|| self.path.as_deref().and_then(by_name)), self.regular_file()) {
            (Some(format), _) => Ok(format),
            (None, None) => Ok(for_stream),
            (None, Some(file)) => Err(Error::invalid(message![
                format!("the name {} does not say which format to write; add ", file.display()),
                Setting::Format,
                format!(", one of {}", Format::NAMES.join(", "))
            ])),
        }
    }
}
