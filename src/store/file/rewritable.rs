//! For formats whose header holds a count that is known only at the end.

use std::io::{self, Write};

use super::output_file::{Kind, OutputFile};
use super::spool::Spool;
use crate::{Error, Result};

/// An output in which room can be left for a header. A stream cannot go back, so its bytes wait in a spool.
pub(crate) struct Rewritable<'a> {
    output: &'a mut OutputFile,
    spool: Option<Spool>,
}

impl<'a> Rewritable<'a> {
    pub fn new(output: &'a mut OutputFile) -> Result<Self> {
        let spool = if output.is_file() { None } else { Some(Spool::new(None)?) };
        Ok(Self { output, spool })
    }

    /// Puts the header in the room that was left for it at `offset`.
    pub fn finish(self, offset: u64, header: &[u8]) -> Result<()> {
        if let Some(mut spool) = self.spool {
            spool.rewrite(offset, header)?;
            spool.drain(|bytes| self.output.write_bytes(bytes))?;
        } else if let Kind::File(writer) = &mut self.output.kind {
            writer.rewrite(offset, header).map_err(Error::io(self.output.name()))?;
        }
        Ok(())
    }
}

impl Write for Rewritable<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.spool {
            Some(spool) => spool.write(bytes),
            None => self.output.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
