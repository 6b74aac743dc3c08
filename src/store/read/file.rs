//! A file that many threads read, each at a place of its own.
//!
//! It is read and not memory-mapped: if another program cuts a mapped file short, the reader dies of SIGBUS.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use positioned_io::ReadAt;

use crate::{Error, Message, Result};

#[derive(Debug)]
pub(super) struct StoredFile {
    pub file: File,
    pub path: PathBuf,
    /// Its length when it was opened.
    pub len: u64,
}

impl StoredFile {
    pub fn open(path: &Path) -> Result<Self> {
        // Checked before opening, which would wait for ever on a pipe that has no writer.
        if !path.metadata().map_err(Error::io(path))?.is_file() {
            return Err(Error::file(path, "not a regular file; stored vectors are read from disk"));
        }
        let file = File::open(path).map_err(Error::io(path))?;
        let len = file.metadata().map_err(Error::io(path))?.len();
        Ok(Self { file, path: path.to_owned(), len })
    }

    /// Fills `bytes` from a part of the file that was there when it was opened.
    pub fn read_at(&self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        self.file.read_exact_at(offset, bytes).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => self.fault("the file was cut short while it was being read"),
            _ => Error::io(&self.path)(error),
        })
    }

    /// An error about the file's contents.
    pub fn fault(&self, cause: impl Into<Message>) -> Error {
        Error::file(&self.path, cause)
    }
}

/// The error for a side file that is not the one that was written with `matrix`.
pub(super) fn mismatch(side_file: &Path, matrix: &Path) -> Error {
    let matrix = matrix.display();
    Error::file(side_file, format!("it does not belong to {matrix}: they come from different runs, or one was changed"))
}
