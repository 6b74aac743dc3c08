//! The library's error type. Every error about input carries its position.

use std::fmt;
use std::io;
use std::path::Path;

/// The result of a library call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Everything that can go wrong in the library.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting or argument that is not valid, alone or beside another.
    #[error("{0}")]
    Invalid(String),
    /// A record that cannot be read. `--skip-invalid` passes over these.
    #[error("{at}: {cause}")]
    Record {
        /// Where the fault is.
        at: Box<Location>,
        /// What is wrong, and what would help.
        cause: String,
    },
    /// The failure of one record in a batch.
    #[error("record {index}: {error}")]
    Batch {
        /// The record's place in the batch, from 0.
        index: usize,
        /// Why it failed.
        error: Box<Error>,
    },
    /// A path that had to match some record and matched none.
    #[error("{0}")]
    Unmatched(String),
    /// Input past one of the stated limits.
    #[error("{0}")]
    Limit(String),
    /// A file whose contents cannot be used: damaged, foreign, ambiguous or from another run.
    #[error("{name}: {cause}")]
    File {
        /// The file.
        name: String,
        /// What is wrong, and what would help.
        cause: String,
    },
    /// A failed read or write.
    #[error("{name}: {error}")]
    Io {
        /// The file or stream.
        name: String,
        /// What the system said.
        error: io::Error,
    },
    /// The caller's monitor asked the run to stop.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub(crate) fn file(path: impl AsRef<Path>, cause: impl fmt::Display) -> Self {
        Self::File { name: path.as_ref().display().to_string(), cause: cause.to_string() }
    }

    /// For `map_err`: names the file that an I/O error is about.
    pub(crate) fn io(path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Io { name: path.as_ref().display().to_string(), error }
    }
}

/// A place in the input. Lines and columns count from 1, and columns count characters.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    /// The input's name, if the text came from one.
    pub file: Option<String>,
    /// The line.
    pub line: u64,
    /// The column.
    pub column: u64,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{file}: ")?;
        }
        write!(f, "line {}, column {}", self.line, self.column)
    }
}

/// Returns [`Error::Invalid`] with a formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        match $condition {
            true => {}
            false => return Err($crate::Error::Invalid(format!($($message)+))),
        }
    };
}
pub(crate) use require;
