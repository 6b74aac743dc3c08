//! One output: a file that appears when it is whole, or a stream.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::blocks::BlockWriter;
use super::commit::commit;
use super::overwrite::refuse_overwrite;
use super::place::{is_stdout, is_stream, resolve};
use super::temporary::Temporary;
use crate::input::Source;
use crate::{Error, Result};

/// Somewhere to write, with a buffer. If it is dropped before [`Self::commit`], any older file stays as it was.
pub(crate) struct OutputFile {
    name: PathBuf,
    pub(super) kind: Kind,
}

pub(super) enum Kind {
    File(BlockWriter),
    Stream(BufWriter<File>),
}

impl OutputFile {
    /// Starts an output, unless it is one of the files that the job has `read`. `None` and `-` are standard output.
    pub fn create(path: Option<&Path>, read: &[Source]) -> Result<Self> {
        refuse_overwrite(&[path], read)?;
        Self::create_unchecked(path)
    }

    /// The same, for a caller that has checked several outputs together.
    pub(in crate::store) fn create_unchecked(path: Option<&Path>) -> Result<Self> {
        let path = path.filter(|path| !is_stdout(path));
        let stream = |file| Kind::Stream(BufWriter::with_capacity(1 << 16, file));
        let kind = match path {
            None => Handle::stdout().and_then(|stdout| stdout.as_file().try_clone()).map(stream),
            Some(path) if is_stream(path) => File::options().append(true).open(path).map(stream),
            Some(path) => resolve(path).and_then(Temporary::create).map(BlockWriter::new).map(Kind::File),
        };
        let name = path.unwrap_or(Path::new("<stdout>")).to_owned();
        Ok(Self { kind: kind.map_err(Error::io(&name))?, name })
    }

    /// What messages call it.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// Whether what is written can still be taken back.
    pub fn is_file(&self) -> bool {
        matches!(self.kind, Kind::File(_))
    }

    pub fn is_terminal(&self) -> bool {
        matches!(&self.kind, Kind::Stream(stream) if stream.get_ref().is_terminal())
    }

    /// The folder that the file will be in, unless this is a stream.
    pub(in crate::store) fn folder(&self) -> Option<&Path> {
        match &self.kind {
            Kind::File(writer) => writer.temporary.destination.parent(),
            Kind::Stream(_) => None,
        }
    }

    /// [`Write::write_all`], with an error that names the output.
    pub fn write_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(bytes).map_err(Error::io(&self.name))
    }

    /// The same, and a stream's reader gets the bytes at once.
    pub fn send(&mut self, bytes: &[u8]) -> Result<()> {
        self.write_bytes(bytes)?;
        self.flush().map_err(Error::io(&self.name))
    }

    /// Makes the file durable, and gives it its name.
    pub fn commit(self) -> Result<()> {
        Self::commit_together([self], &[])
    }

    /// Commits all of the `outputs` and removes the `stale` files, or does none of that. Runs whose last outputs are
    /// the same take turns.
    pub(in crate::store) fn commit_together(outputs: impl IntoIterator<Item = Self>, stale: &[PathBuf]) -> Result<()> {
        let mut files = Vec::new();
        for Self { name, kind } in outputs {
            match kind {
                Kind::File(writer) => files.push(writer.finish().map_err(Error::io(name))?),
                Kind::Stream(mut stream) => stream.flush().map_err(Error::io(name))?,
            }
        }
        commit(&mut files, stale)
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.kind {
            Kind::File(writer) => writer.write(bytes),
            Kind::Stream(stream) => stream.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match &mut self.kind {
            // Nobody can read the file before it is committed.
            Kind::File(_) => Ok(()),
            Kind::Stream(stream) => stream.flush(),
        }
    }
}
