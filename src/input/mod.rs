//! Bytes to records: sources are cut into chunks of whole records, which any thread can then parse.
//!
//! A [`Source`] gives bytes, and a window holds those that are not yet handed on. A framer for the source's form
//! (`json`, `csv`) finds where records end and takes a text from the window. A chunk is one such text, or a batch of
//! small files that the thread which takes it reads for itself.

mod chunk;
mod compression;
mod csv;
mod folder;
mod format;
mod framer;
mod json;
mod origin;
mod provenance;
mod required;
mod schedule;
mod sorter;
mod source;
mod tally;
mod text;
mod visit;
mod window;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub(crate) use chunk::Chunk;
pub(crate) use compression::open_file;
pub use folder::Folders;
pub use format::InputFormat;
use framer::Reading;
use json::survey::Collection;
pub use provenance::Provenance;
pub(crate) use provenance::{ProvenanceBatch, ProvenanceWriter, Site};
use required::Required;
use schedule::Schedule;
pub use source::Source;
pub use tally::Skipped;

pub use crate::record::{MAX_DEPTH, MAX_RECORD_BYTES, MAX_VALUES};
use crate::record::{Path, RequiredPath};
use crate::{Error, Result};

/// Where records come from, and how they are read.
///
/// ```
/// use jsonvec::input::Input;
///
/// let mut input = Input { skip_invalid: true, ..Input::default() };
/// input.add_path("fixtures/customers.jsonl")?;
/// assert!(!input.names_files());
/// # Ok::<(), jsonvec::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Input {
    /// Read in turn.
    pub sources: Vec<Source>,
    /// What else was in the folders that [`Self::add_path`] took sources from.
    pub folders: Folders,
    /// The form of every source. Without it a file's name decides, and the rest is JSON.
    pub format: Option<InputFormat>,
    /// Where the records are in each top-level JSON value.
    pub records: Option<Path>,
    /// Whether to pass over bad records. It is still an error if every record is bad.
    pub skip_invalid: bool,
    /// The number of worker threads, or 0 for one on each core.
    pub threads: usize,
    /// Paths that must match some record, beside those that the encoder requires.
    pub required: Vec<RequiredPath>,
    /// Counts the bytes taken from the sources, for a progress display.
    pub bytes_read: Arc<AtomicU64>,
}

impl Input {
    /// Reads one file.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self { sources: vec![Source::File(path.into())], ..Self::default() }
    }

    /// Adds a file, or the JSON, JSON Lines, CSV and TSV files at any depth in a folder.
    pub fn add_path(&mut self, path: impl Into<PathBuf>) -> Result<()> {
        let path = path.into();
        if path.metadata().map_err(Error::io(&path))?.is_dir() {
            self.sources.extend(self.folders.list(&path)?.into_iter().map(Source::File));
        } else {
            self.sources.push(Source::File(path));
        }
        Ok(())
    }

    /// Whether results must say which file a record is in.
    pub fn names_files(&self) -> bool {
        self.sources.len() > 1 || self.folders.count > 0
    }

    /// The total size of the sources, unless one is a stream. It asks the system about each file.
    pub fn size(&self) -> Option<u64> {
        self.sources.iter().map(Source::size).sum()
    }

    /// The same input, in which these paths must match too.
    pub(crate) fn requiring(&self, paths: impl IntoIterator<Item = RequiredPath>) -> Self {
        let mut input = self.clone();
        for path in paths {
            if !input.required.contains(&path) {
                input.required.push(path);
            }
        }
        input
    }

    /// Chunks of about `chunk_records` records. For a `stream`, none comes out until every required path has matched.
    pub(crate) fn chunks(&self, chunk_records: usize, stream: bool) -> impl Iterator<Item = Result<Chunk>> + use<> {
        self.bytes_read.store(0, Ordering::Relaxed);
        let reading = Reading {
            format: self.format,
            records: self.records.clone(),
            skip_invalid: self.skip_invalid,
            chunk_records,
            collection: Collection::of(&self.sources),
        };
        let schedule = Schedule::new(self.sources.clone(), reading, self.bytes_read.clone());
        Required::new(schedule, &self.required, self.skip_invalid, stream)
    }
}
