//! The output formats, and what each can hold.

use std::path::Path;

use crate::error::require;
use crate::message::{Message, message};
use crate::space::named_enum;
use crate::{Result, Setting};

/// The widest dense row that is written. It takes 256 KB, and wider rows are nearly all zeros.
pub const MAX_DENSE_WIDTH: usize = 1 << 16;

named_enum! {
    /// A format for vectors.
    Format {
        /// A NumPy matrix.
        Npy = "npy",
        /// Text, with a header row only if the columns have names.
        Csv = "csv",
        /// An object for each row, with its provenance.
        Jsonl = "jsonl",
        /// Little-endian values and nothing else.
        Raw = "raw",
        /// Columns for the provenance and for the row.
        Parquet = "parquet",
        /// A SciPy sparse matrix, in compressed sparse row form.
        Npz = "npz",
        /// Sparse text, as LIBSVM and LIBLINEAR read it.
        Svmlight = "svmlight",
    }
}

named_enum! {
    /// The precision of stored values.
    Dtype {
        /// Single precision.
        F32 = "f32",
        /// Half precision.
        F16 = "f16",
        /// Whole numbers from -127 to 127. Each row has a scale of its own, so it keeps its direction but not its length.
        I8 = "i8",
    }
}

impl Format {
    pub(super) fn from_extension(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "ndjson" => Some(Self::Jsonl),
            "bin" => Some(Self::Raw),
            "svm" | "libsvm" => Some(Self::Svmlight),
            extension => extension.parse().ok(),
        }
    }

    /// Whether the format says which record each row is, and so needs no rows file.
    pub(super) fn holds_provenance(self) -> bool {
        matches!(self, Self::Jsonl | Self::Parquet)
    }

    pub(super) fn holds_dense(self) -> bool {
        !matches!(self, Self::Npz | Self::Svmlight)
    }

    pub(super) fn holds_sparse(self) -> bool {
        !matches!(self, Self::Npy | Self::Csv | Self::Raw)
    }

    pub(super) fn is_text(self) -> bool {
        matches!(self, Self::Csv | Self::Jsonl | Self::Svmlight)
    }
}

impl Dtype {
    /// NumPy's name for the type.
    pub(super) fn descr(self) -> &'static str {
        match self {
            Self::F32 => "<f4",
            Self::F16 => "<f2",
            Self::I8 => "|i1",
        }
    }
}

/// Refuses dense rows that are too wide, and says what to do `instead`.
pub(crate) fn refuse_wide(dim: usize, instead: impl Into<Message>) -> Result<()> {
    let size = format!("a dense row of {dim} values takes {} KB, and nearly all of them are zeros; ", dim / 256);
    let narrower = format!(" of at most {MAX_DENSE_WIDTH}");
    require!(dim <= MAX_DENSE_WIDTH, message![size, instead, ", or choose a ", Setting::Dim, narrower]);
    Ok(())
}

/// How rows become bytes.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub format: Format,
    pub dtype: Dtype,
    pub dim: usize,
    pub sparse: bool,
    /// Whether each column has a name, as those of a table do.
    pub named: bool,
    /// Whether Parquet's vectors are compressed.
    #[cfg_attr(not(feature = "parquet"), expect(dead_code))]
    pub compress: bool,
    /// The number of the carried field that svmlight writes as each row's label.
    pub label: Option<usize>,
    pub has_rows_file: bool,
}
