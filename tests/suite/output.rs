//! Formats, side files, and what is left after a failure.

mod dense;
mod failures;
#[cfg(feature = "parquet")]
mod parquet;
mod provenance;
mod side_files;
mod sparse;
mod table;
