//! Files and standard input as UTF-8 text, whatever their compression and byte order mark.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{Error, Result};

pub(crate) type Reader = Box<dyn Read + Send>;

/// Somewhere to read records from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    /// Standard input.
    Stdin,
    /// A file or named pipe.
    File(PathBuf),
    /// JSON Lines already in memory.
    Text(Arc<[u8]>),
}

impl Source {
    /// The name that messages and rows files use.
    pub fn name(&self) -> String {
        match self {
            Self::Stdin => "<stdin>".to_owned(),
            Self::File(path) => path.display().to_string(),
            Self::Text(_) => "<records>".to_owned(),
        }
    }

    /// The size in bytes, unless the source is a stream.
    pub fn size(&self) -> Option<u64> {
        match self {
            Self::Stdin => None,
            Self::File(path) => path.metadata().ok().filter(|meta| meta.is_file()).map(|meta| meta.len()),
            Self::Text(text) => Some(text.len() as u64),
        }
    }

    /// Whether the name ends in `.json`, before any compression suffix and in any case.
    pub(super) fn is_json_file(&self) -> bool {
        let name = self.name().to_ascii_lowercase();
        ["", ".gz", ".zst", ".zstd"].iter().any(|suffix| name.ends_with(&format!(".json{suffix}")))
    }

    /// Opens the source, adding the bytes taken from it to `progress` as they are read.
    pub(crate) fn open(&self, progress: Arc<AtomicU64>) -> Result<Reader> {
        let inner: Reader = match self {
            Self::Stdin => Box::new(io::stdin()),
            Self::File(path) => Box::new(File::open(path).map_err(Error::io(path))?),
            Self::Text(text) => Box::new(Cursor::new(text.clone())),
        };
        let bytes = decompress(Box::new(Counted { inner, progress })).map_err(Error::io(self.name()))?;
        Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)))
    }
}

/// Opens a file that may be compressed.
pub(crate) fn open_file(path: &Path) -> Result<Reader> {
    File::open(path).and_then(|file| decompress(Box::new(file))).map_err(Error::io(path))
}

/// Unpacks gzip and zstd, known by their first two bytes, which no JSON text starts with.
fn decompress(mut reader: Reader) -> io::Result<Reader> {
    let mut magic = Vec::new();
    reader.by_ref().take(2).read_to_end(&mut magic)?;
    let whole = Cursor::new(magic.clone()).chain(reader);
    Ok(match magic[..] {
        [0x1f, 0x8b] => {
            let decoder = flate2::bufread::MultiGzDecoder::new(BufReader::with_capacity(1 << 17, whole));
            Box::new(Archive { format: "gzip", decoder })
        }
        // The second is a skippable frame, with which pzstd starts.
        [0x28, 0xb5] | [0x50, 0x2a] => Box::new(Archive { format: "zstd", decoder: zstd::Decoder::new(whole)? }),
        _ => Box::new(whole),
    })
}

/// Names the cause when a decoder fails.
struct Archive<D> {
    format: &'static str,
    decoder: D,
}

impl<D: Read> Read for Archive<D> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.decoder.read(buffer).map_err(|error| match error.raw_os_error() {
            Some(_) => error,
            None => io::Error::other(format!("the {} data is cut off (truncated) or damaged: {error}", self.format)),
        })
    }
}

struct Counted {
    inner: Reader,
    progress: Arc<AtomicU64>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.progress.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}
