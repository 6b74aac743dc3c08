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

#![warn(missing_docs)]

const _: () = assert!(cfg!(target_endian = "little"), "hashes and rows are read and written as little-endian bytes");

// Each module imports only from those above it.
mod error;

mod hash;

pub mod settings;

pub mod input;

mod features;

mod codebook;

mod model;

mod encoder;

pub mod store;

mod pipeline;

pub mod run;

pub mod analysis;

#[doc(hidden)]
pub mod cli;

pub use codebook::{MATRIX_BUDGET, hdc};
pub use encoder::{Encoder, Item};
pub use error::{Error, Location, Result};
pub use features::{MAX_PLACES, MAX_TERMS, Notice};
pub use model::{ENCODING_VERSION, MAX_MODEL_TERMS};
pub use settings::Options;
