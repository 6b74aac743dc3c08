//! The library's error type. Every error about input carries its position.

use std::fmt;
use std::io;
use std::path::Path;

use crate::message::{Message, message};

/// The result of a library call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Everything that can go wrong in the library.
///
/// ```
/// use jsonvec::{Encoder, Error, Options};
///
/// let error = Encoder::new(&Options::default())?.encode(r#"{"a": 1,}"#).unwrap_err();
/// assert!(matches!(error, Error::Record { at, .. } if at.column == 9));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// A setting or argument that is not valid, alone or beside another.
    Invalid(Message),
    /// A record that cannot be read. A job that skips invalid records passes over these.
    Record {
        /// Where the fault is.
        at: Box<Location>,
        /// What is wrong, and what would help.
        cause: Message,
    },
    /// The failure of one record in a batch.
    Batch {
        /// The record's place in the batch, from 0.
        index: usize,
        /// Why it failed.
        error: Box<Error>,
    },
    /// The records lack what the job needs, such as a path that had to match one of them.
    Unmatched(Message),
    /// Input past one of the stated limits.
    Limit(Message),
    /// A file whose contents cannot be used: damaged, foreign, ambiguous or from another run.
    File {
        /// The file.
        name: String,
        /// What is wrong, and what would help.
        cause: Message,
    },
    /// A failed read or write.
    Io {
        /// The file or stream.
        name: String,
        /// What the system said.
        error: io::Error,
    },
    /// The caller asked the job to stop.
    Interrupted,
}

impl Error {
    /// What went wrong, with the settings that it mentions kept apart for an interface to spell.
    pub fn message(&self) -> Message {
        match self {
            Self::Invalid(cause) | Self::Unmatched(cause) | Self::Limit(cause) => cause.clone(),
            Self::Record { at, cause } => message![format!("{at}: "), cause.clone()],
            Self::Batch { index, error } => message![format!("record {index}: "), error.message()],
            Self::File { name, cause } => message![format!("{name}: "), cause.clone()],
            Self::Io { name, error } => format!("{name}: {error}").into(),
            Self::Interrupted => "interrupted".into(),
        }
    }

    pub(crate) fn invalid(cause: impl Into<Message>) -> Self {
        Self::Invalid(cause.into())
    }

    pub(crate) fn unmatched(cause: impl Into<Message>) -> Self {
        Self::Unmatched(cause.into())
    }

    pub(crate) fn limit(cause: impl Into<Message>) -> Self {
        Self::Limit(cause.into())
    }

    pub(crate) fn file(path: impl AsRef<Path>, cause: impl Into<Message>) -> Self {
        Self::File { name: path.as_ref().display().to_string(), cause: cause.into() }
    }

    /// For `map_err`: names the file that an I/O error is about.
    pub(crate) fn io(path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Io { name: path.as_ref().display().to_string(), error }
    }

    /// For `map_err`: names the record of a batch that an error is about.
    pub(crate) fn in_batch(index: usize) -> impl FnOnce(Self) -> Self {
        move |error| Self::Batch { index, error: error.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message().fmt(f)
    }
}

impl std::error::Error for Error {}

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

/// Returns [`Error::Invalid`] unless the condition holds. The message is a format string, or a `message![…]`.
macro_rules! require {
    ($condition:expr, $format:literal $($arguments:tt)*) => {
        $crate::error::require!($condition, format!($format $($arguments)*))
    };
    ($condition:expr, $message:expr $(,)?) => {
        match $condition {
            true => {}
            false => return Err($crate::Error::invalid($message)),
        }
    };
}
pub(crate) use require;
