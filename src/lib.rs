//! Turns any JSON record into one fixed-length vector, so that similar records get similar vectors.
//!
//! ```
//! use jsonvec::{Encoder, Options};
//!
//! let encoder = Encoder::new(&Options { exclude: vec![".id".parse()?], ..Options::default() })?;
//! let rows = encoder.encode_batch(&[
//!     r#"{"id": 1, "name": "Molecule Man", "age": 29}"#,
//!     r#"{"id": 2, "name": "molecule man", "age": 30}"#,
//!     r#"{"id": 3, "name": "Madame Uppercut", "age": 39}"#,
//! ])?;
//! assert_eq!(rows.dim(), (3, 1024));
//! assert!(rows.row(0).dot(&rows.row(1)) > rows.row(0).dot(&rows.row(2)));
//! # Ok::<(), jsonvec::Error>(())
//! ```
//!
//! [`Encoder`] encodes records in memory, [`run`] encodes and fits whole files, and [`analysis`] uses the vectors.

// A few private helpers have no caller but the command line.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
#![warn(missing_docs)]

const _: () = assert!(cfg!(target_endian = "little"), "hashes and rows are read and written as little-endian bytes");

// Each module imports only from those above it. docs/architecture.md has the map.

// In memory: no files, flags or printing.
mod message;

mod error;

mod hash;

mod parallel;

mod record;

mod space;

mod terms;

mod bind;

mod encoder;

mod fit;

mod vectors;

mod explain;

// Files.
pub mod input;

pub mod store;

mod jobs;

// People.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

/// All that decides a vector, apart from what fitting learns.
pub mod settings {
    pub use crate::record::{Path, PathCheck, RequiredPath};
    pub use crate::space::{
        ArrayKind, Binding, DecimalMark, Field, Kind, LeafKind, MAX_DIM, MAX_SPARSE_DIM, Nonzeros, Normalize, Options,
        Preset, Repeats, Settings, TimeFormat, Weight,
    };
}

/// Whole jobs over files and streams.
pub mod run {
    pub use crate::jobs::*;
}

/// Using vectors, and seeing what the encoder does with records.
pub mod analysis {
    pub use crate::explain::{cosine as explain, decode, inspect};
    pub use crate::vectors::*;
}

pub use bind::{MATRIX_BUDGET, SparseRow, SparseRows, hdc};
pub use encoder::{Encoder, Item};
pub use error::{Error, Location, Result};
pub use fit::*;
pub use message::{Message, Part, Setting};
pub use space::{ENCODING_VERSION, MAX_MODEL_TERMS, Options};
pub use terms::{MAX_PLACES, MAX_TERMS, MAX_UNICODE_BYTES, Notice};
