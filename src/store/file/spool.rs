//! Bytes that wait on the disk, because there may be too many for memory.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use positioned_io::{ReadAt, WriteAt};

use crate::{Error, Result};

const BUFFER_BYTES: usize = 256 << 10;

/// A temporary file with no name, which is gone when it is dropped or the process ends.
pub(crate) struct Spool {
    file: BufWriter<File>,
    len: u64,
    /// What messages call it.
    name: String,
}

impl Spool {
    /// A spool in `folder`, or else in the system's temporary folder. An output's own folder is the better choice,
    /// since that disk must have room for the bytes anyway, and the temporary folder may be in memory.
    pub fn new(folder: Option<&Path>) -> Result<Self> {
        let system = std::env::temp_dir();
        let name = match folder {
            Some(folder) => format!("a temporary file in {}", folder.display()),
            None => format!("a temporary file in {} (set TMPDIR to move it)", system.display()),
        };
        let file = tempfile::tempfile_in(folder.unwrap_or(&system)).map_err(Error::io(&name))?;
        Ok(Self { file: BufWriter::with_capacity(BUFFER_BYTES, file), len: 0, name })
    }

    /// The number of bytes so far, which is the offset of the next.
    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.len += bytes.len() as u64;
        self.file.write_all(bytes).map_err(Error::io(&self.name))
    }

    /// Makes all that was appended readable.
    pub fn flush(&mut self) -> Result<()> {
        self.file.flush().map_err(Error::io(&self.name))
    }

    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        self.file.get_ref().read_exact_at(offset, buffer).map_err(Error::io(&self.name))
    }

    /// Replaces some bytes, after which no more may be appended.
    pub(super) fn rewrite(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.flush()?;
        self.file.get_mut().write_all_at(offset, bytes).map_err(Error::io(&self.name))
    }

    /// Gives all the bytes to `take`, in order.
    pub fn drain(mut self, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.flush()?;
        let mut buffer = vec![0; BUFFER_BYTES];
        for offset in (0..self.len).step_by(BUFFER_BYTES) {
            let piece = &mut buffer[..(self.len - offset).min(BUFFER_BYTES as u64) as usize];
            self.read_at(offset, piece)?;
            take(piece)?;
        }
        Ok(())
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.append(bytes).map(|()| bytes.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
