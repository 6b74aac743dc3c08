//! Vectors on disk: the formats, the side files, and writing that leaves either everything or nothing.
//!
//! A job gives each [`Batch`] of rows to a [`Sink`]. For an [`Output`], the worker that made a batch also turns it into
//! bytes (`render`), and the `writer` puts those in order between the format's header and its end.

mod checksum;
mod encoded_fields;
mod file;
mod format;
pub(crate) mod metadata;
mod model;
mod npy;
mod npz;
mod output;
#[cfg_attr(not(feature = "parquet"), path = "no_parquet.rs")]
mod parquet;
pub(crate) mod read;
mod render;
mod save;
mod side_files;
mod sink;
mod spreadsheet;
mod writer;

pub use file::remove_temporary_files;
pub(crate) use file::{OutputFile, Spool, files_read, refuse_overwrite};
pub(crate) use format::refuse_wide;
pub use format::{Dtype, Format, MAX_DENSE_WIDTH};
pub use output::Output;
pub(crate) use output::Rows;
pub use read::*;
pub(crate) use render::Renderer;
pub(crate) use save::save;
pub use save::{save_array, save_model};
pub use sink::{Batch, Sink};
pub(crate) use spreadsheet::spreadsheet_text;
pub(crate) use writer::{Destination, Writer};
