//! Files and standard input as UTF-8 text, whatever their compression and byte order mark.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::compression::{Reader, decompress};
use crate::{Error, Result};

/// Somewhere to read records from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    /// Standard input.
    Stdin,
    /// A file or named pipe.
    File(PathBuf),
    /// Records already in memory.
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

    /// Opens the source, adding the bytes taken from it to `progress` as they are read.
    pub(crate) fn open(&self, progress: Arc<AtomicU64>) -> Result<Reader> {
        let inner: Reader = match self {
            Self::Stdin => Box::new(io::stdin()),
            Self::File(path) => Box::new(File::open(path).map_err(Error::io(path))?),
            Self::Text(text) => Box::new(Cursor::new(text.clone())),
        };
        // The buffer lets the looks for compression and for a byte order mark share one call to the system.
        let buffered = BufReader::new(Counted { inner, progress });
        let bytes = decompress(Box::new(buffered)).map_err(Error::io(self.name()))?;
        Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)))
    }
}

/// Counts the bytes that pass.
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
