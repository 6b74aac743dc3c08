//! Bytes to records: sources are cut into chunks of whole records, which any thread can then parse.

mod chunk;
mod folder;
mod format;
mod nested;
mod provenance;
mod required;
mod sequence;
mod source;
mod window;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub use chunk::Skipped;
pub(crate) use chunk::{Chunk, Origin};
pub use folder::Folders;
pub use format::InputFormat;
use nested::Nested;
pub use provenance::Provenance;
pub(crate) use provenance::{ProvenanceBatch, ProvenanceWriter, Site};
use required::Required;
use sequence::Sequence;
pub use source::Source;
pub(crate) use source::open_file;
use window::Window;

use crate::record::syntax::scan::Scanner;
pub use crate::record::{MAX_DEPTH, MAX_RECORD_BYTES, MAX_VALUES};
use crate::record::{Path, RequiredPath};
use crate::{Error, Result};

/// An array this long at the start of a `.json` file is taken to be the whole file.
const ARRAY_LOOKAHEAD: usize = 8 << 20;

/// Where records come from, and how they are read.
#[derive(Debug, Clone, Default)]
pub struct Input {
    /// Read in turn.
    pub sources: Vec<Source>,
    /// What else was in the folders that [`Self::add_path`] took sources from.
    pub folders: Folders,
    /// The form of every source. Without it a file's name decides, and the rest is JSON.
    pub format: Option<InputFormat>,
    /// Where the records are in each top-level value.
    pub records: Option<Path>,
    /// Whether to pass over bad records.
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
    pub fn file(path: impl Into<std::path::PathBuf>) -> Self {
        Self { sources: vec![Source::File(path.into())], ..Self::default() }
    }

    /// Adds a file, or the JSON, JSON Lines, CSV and TSV files at any depth in a folder.
    pub fn add_path(&mut self, path: impl Into<std::path::PathBuf>) -> Result<()> {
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

    /// The total size of the sources, unless one is a stream.
    pub fn size(&self) -> Option<u64> {
        self.sources.iter().map(Source::size).sum()
    }

    /// Chunks of about `chunk_records` records. For a `stream`, none comes out until every required path has matched.
    pub(crate) fn chunks(&self, chunk_records: usize, stream: bool) -> impl Iterator<Item = Result<Chunk>> + use<> {
        self.bytes_read.store(0, Ordering::Relaxed);
        let (input, mut sources, mut open) = (self.clone(), self.sources.clone().into_iter(), None);
        let mut next = move || loop {
            let (window, framing) = match &mut open {
                Some(open) => open,
                None => {
                    let Some(source) = sources.next() else { return Ok(None) };
                    open.insert(input.open(&source, chunk_records)?)
                }
            };
            let chunk = match framing {
                Framing::Sequence(framing) => framing.next(window)?,
                Framing::Nested(framing) => framing.next(window)?,
            };
            match chunk {
                Some(chunk) => return Ok(Some(chunk)),
                None => open = None,
            }
        };
        Required::new(std::iter::from_fn(move || next().transpose()), &self.required, self.skip_invalid, stream)
    }

    fn open(&self, source: &Source, chunk_records: usize) -> Result<(Window, Framing)> {
        let mut window = Window::new(source.open(self.bytes_read.clone())?, source.name().into(), chunk_records);
        let nested = |path, implied| Framing::Nested(Box::new(Nested::new(path, implied)));
        let lookahead = if source.is_json_file() { ARRAY_LOOKAHEAD } else { MAX_RECORD_BYTES };
        let framing = match &self.records {
            Some(path) if !path.is_root() => nested(path.clone(), false),
            None if is_lone_array(&mut window, lookahead, source.is_json_file())? => {
                if !source.is_json_file() {
                    let cause = "the only value is an array, which may be one record or many: pass --records '.[]' \
                                 for a row per element, or --records . for one row";
                    return Err(Error::file(source.name(), cause));
                }
                nested(".[]".parse()?, true)
            }
            _ => Framing::Sequence(Sequence::default()),
        };
        Ok((window, framing))
    }
}

enum Framing {
    Sequence(Sequence),
    Nested(Box<Nested>),
}

/// Whether the input starts with an array that no other value follows, or that is longer than `lookahead`.
/// An array that never closes counts as `unclosed`.
fn is_lone_array(window: &mut Window, lookahead: usize, unclosed: bool) -> Result<bool> {
    let (mut at, mut scanner, mut closed) = (0, Scanner::default(), false);
    loop {
        let bytes = window.bytes();
        if scanner.is_idle() {
            at = bytes.len() - bytes[at..].trim_ascii_start().len();
            if bytes.get(at).is_some_and(|&byte| closed || byte != b'[') {
                // After a `.json` file's array, text that starts no record is a fault of that one document.
                return Ok(closed && unclosed && !bytes[at].is_ascii_alphanumeric() && !b"\"[{-".contains(&bytes[at]));
            }
        }
        if at < bytes.len() {
            let end = scanner.value_end(bytes, at);
            (at, closed) = (end.unwrap_or(bytes.len()), end.is_some());
        } else if window.ended {
            return Ok(closed || (unclosed && !scanner.is_idle()));
        } else if at > lookahead {
            return Ok(closed || !scanner.is_idle());
        } else {
            window.read()?;
        }
    }
}
