//! One stored matrix with its side files, and the checks that it may be used beside another.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::file::mismatch;
use super::matrix::Matrix;
use super::rows_file::RowsIndex;
use crate::message::message;
use crate::space::Saved;
use crate::store::metadata::{EncodedFields, META_SUFFIX, Written, side_file};
use crate::vectors::rows::Rows;
use crate::vectors::search::refuse_table;
use crate::{Error, Result, Setting};

pub(super) struct Part {
    pub matrix: Matrix,
    /// The number of its first row among those of all the files.
    pub first_row: usize,
    pub meta_path: PathBuf,
    pub saved: Option<Saved<Written>>,
    rows_index: OnceLock<RowsIndex>,
}

impl Part {
    pub fn open(path: &Path, first_row: usize) -> Result<Self> {
        let matrix = Matrix::open(path)?;
        let meta_path = side_file(path, META_SUFFIX);
        let saved = meta_path.exists().then(|| Saved::<Written>::load(&meta_path)).transpose()?;
        if let Some(saved) = &saved {
            refuse_table(&saved.model.settings).map_err(|error| Error::file(path, error.message()))?;
            let rows = saved.output.as_ref().map(|written| written.rows);
            if rows != Some(matrix.rows() as u64) || saved.model.settings.dim != matrix.width() {
                return Err(mismatch(&meta_path, path));
            }
        }
        Ok(Self { matrix, first_row, meta_path, saved, rows_index: OnceLock::new() })
    }

    pub fn written(&self) -> Option<&Written> {
        self.saved.as_ref()?.output.as_ref()
    }

    pub fn encoded_fields(&self) -> Option<&EncodedFields> {
        self.written()?.fields.as_ref()
    }

    fn space(&self) -> &str {
        self.saved.as_ref().map_or("unknown", |saved| &saved.space)
    }

    /// Refuses rows that cannot be compared with those of `first`.
    pub fn check_beside(&self, first: &Self) -> Result<()> {
        let other = first.matrix.path().display();
        let form = |part: &Self| {
            format!("{} {} columns", part.matrix.width(), if part.matrix.is_sparse() { "sparse" } else { "dense" })
        };
        let cause = if self.space() != first.space() {
            let spaces = format!("its space is {} and that of {other} is {}", self.space(), first.space());
            let model = Setting::Model.with(first.meta_path.display());
            message![spaces, ", so their rows cannot be compared; encode both with ", model]
        } else if form(self) != form(first) {
            format!("it has {} and {other} has {}; write both in one format", form(self), form(first)).into()
        } else {
            return Ok(());
        };
        Err(Error::file(self.matrix.path(), cause))
    }

    /// Checks the matrix's checksum against its metadata.
    pub fn check_sum(&self, crc32: u32) -> Result<()> {
        match self.written() {
            Some(written) if written.crc32 != crc32 => Err(mismatch(&self.meta_path, self.matrix.path())),
            _ => Ok(()),
        }
    }

    /// Where the rows file is, if one was written.
    pub fn rows_path(&self) -> Option<PathBuf> {
        Some(self.written()?.rows_file.as_ref()?.locate(self.matrix.path()))
    }

    /// The rows file, if one was written. The first call reads it through.
    pub fn rows_index(&self) -> Result<Option<&RowsIndex>> {
        if let Some(rows_file) = self.written().and_then(|written| written.rows_file.as_ref())
            && self.rows_index.get().is_none()
        {
            let matrix = self.matrix.path();
            let index = RowsIndex::open(&rows_file.locate(matrix), rows_file.crc32, self.matrix.rows(), matrix)?;
            self.rows_index.get_or_init(|| index);
        }
        Ok(self.rows_index.get())
    }
}
