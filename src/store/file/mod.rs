//! Writing that leaves either everything or nothing.
//!
//! A regular file is written as a temporary one, and takes its name when it is whole. Anything else is a stream, which
//! is written to and never replaced.

mod blocks;
mod commit;
mod output_file;
mod overwrite;
mod place;
mod rewritable;
mod spool;
mod temporary;

pub(crate) use output_file::OutputFile;
pub(crate) use overwrite::{files_read, refuse_overwrite};
pub(super) use place::{follow_link, is_same_place, is_stream, resolve};
pub(super) use rewritable::Rewritable;
pub(crate) use spool::Spool;
pub use temporary::remove_temporary_files;
