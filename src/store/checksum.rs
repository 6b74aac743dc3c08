//! A writer that keeps the CRC-32 of what passes through it.

use std::io::{self, Write};

use crc32fast::Hasher;

pub(super) struct Summed<W> {
    pub inner: W,
    /// Absent if nothing will record the checksum.
    crc: Option<Hasher>,
}

impl<W> Summed<W> {
    pub fn new(inner: W, is_wanted: bool) -> Self {
        Self { inner, crc: is_wanted.then(Hasher::new) }
    }

    pub fn crc32(&self) -> u32 {
        self.crc.clone().unwrap_or_default().finalize()
    }
}

impl<W: Write> Summed<W> {
    /// Writes the bytes, and a stream's reader gets them at once.
    pub fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.write_all(bytes)?;
        self.flush()
    }
}

impl<W: Write> Write for Summed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = self.inner.write(bytes)?;
        if let Some(crc) = &mut self.crc {
            crc.update(&bytes[..taken]);
        }
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
