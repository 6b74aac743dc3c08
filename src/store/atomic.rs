//! Where bytes go. A regular file is written under a temporary name and renamed when whole; anything else is a stream,
//! and is never replaced.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use same_file::Handle;
use tempfile::TempPath;

use crate::error::require;
use crate::input::Source;
use crate::{Error, Result};

/// Files are written in whole, aligned blocks of this size. The kernel then caches them in large pages, which makes both
/// this writing and a later search faster.
const BLOCK: usize = 2 << 20;
/// The disk is asked to catch up after this many blocks, so that it works while rows are still being made.
const BLOCKS_PER_SYNC: u64 = 16;

/// The temporary files that exist now, for a signal handler to remove.
static TEMPORARY: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn temporary_files() -> MutexGuard<'static, Vec<PathBuf>> {
    TEMPORARY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes every unfinished output, then calls `exit`, during which no output is created or renamed.
pub fn remove_temporary_files(exit: impl FnOnce()) {
    let paths = temporary_files();
    paths.iter().for_each(|path| drop(fs::remove_file(path)));
    exit();
}

struct Pending {
    temporary: Option<TempPath>,
    destination: PathBuf,
    block: Vec<u8>,
    blocks: u64,
    syncer: Option<(SyncSender<()>, JoinHandle<io::Result<()>>)>,
}

impl Drop for Pending {
    fn drop(&mut self) {
        if let Some(temporary) = self.temporary.take() {
            let mut paths = temporary_files();
            paths.retain(|path| *path != *temporary);
            drop(temporary);
        }
    }
}

pub(crate) struct Target {
    pub name: PathBuf,
    handle: Handle,
    pending: Option<Pending>,
}

impl Target {
    /// Whether `path` is something other than a regular file or a new one. `None` and `-` are standard output.
    pub fn is_stream(path: Option<&Path>) -> bool {
        // When standard output is redirected, /dev/stdout leads to a regular file that is not ours to replace.
        let descriptor = |path: &Path| {
            ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|prefix| path.starts_with(prefix))
        };
        path.is_none_or(|path| {
            path == Path::new("-") || descriptor(path) || path.metadata().is_ok_and(|meta| !meta.is_file())
        })
    }

    pub fn open(path: Option<&Path>) -> Result<Self> {
        let path = path.filter(|path| !is_stdout(path));
        let name = path.unwrap_or(Path::new("<stdout>")).to_owned();
        let opened = match path {
            None => Handle::stdout().map(|handle| (handle, None)),
            Some(path) if Self::is_stream(Some(path)) => {
                File::options().append(true).open(path).and_then(Handle::from_file).map(|handle| (handle, None))
            }
            Some(path) => create_temporary(path),
        };
        let (handle, pending) = opened.map_err(Error::io(&name))?;
        Ok(Self { name, handle, pending })
    }

    pub fn is_file(&self) -> bool {
        self.pending.is_some()
    }

    pub fn is_terminal(&self) -> bool {
        self.handle.as_file().is_terminal()
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let file = self.handle.as_file_mut();
        match &mut self.pending {
            Some(pending) => pending.write(file, bytes),
            None => file.write_all(bytes),
        }
        .map_err(Error::io(&self.name))
    }

    /// Replaces the first bytes of a file, after which nothing more may be written.
    pub fn rewrite_start(&mut self, bytes: &[u8]) -> Result<()> {
        let mut file = self.handle.as_file();
        let rest = self.pending.as_mut().map(|pending| std::mem::take(&mut pending.block)).unwrap_or_default();
        file.write_all(&rest)
            .and_then(|()| file.rewind())
            .and_then(|()| file.write_all(bytes))
            .map_err(Error::io(&self.name))
    }

    fn sync(&mut self) -> io::Result<()> {
        let (Some(pending), mut file) = (&mut self.pending, self.handle.as_file()) else { return Ok(()) };
        file.write_all(&pending.block)?;
        if let Some((requests, thread)) = pending.syncer.take() {
            drop(requests);
            thread.join().unwrap_or_else(|_| Err(io::Error::other("syncing failed")))?;
        }
        file.sync_data()
    }
}

fn is_stdout(path: &Path) -> bool {
    ["-", "/dev/stdout"].iter().any(|name| path == Path::new(name))
}

impl Pending {
    fn write(&mut self, file: &mut File, mut bytes: &[u8]) -> io::Result<()> {
        while self.block.len() + bytes.len() >= BLOCK {
            let head;
            (head, bytes) = bytes.split_at(BLOCK - self.block.len());
            self.block.extend_from_slice(head);
            reserve_block(file, self.blocks);
            file.write_all(&self.block)?;
            self.block.clear();
            self.blocks += 1;
            if self.blocks.is_multiple_of(BLOCKS_PER_SYNC) {
                self.request_sync(file)?;
            }
        }
        self.block.extend_from_slice(bytes);
        Ok(())
    }

    fn request_sync(&mut self, file: &File) -> io::Result<()> {
        let (requests, _) = match &self.syncer {
            Some(syncer) => syncer,
            None => {
                let ((requests, received), file) = (sync_channel(1), file.try_clone()?);
                let sync = move || received.iter().try_for_each(|()| file.sync_data());
                self.syncer.insert((requests, std::thread::Builder::new().spawn(sync)?))
            }
        };
        // A full channel already holds a request, and a closed one has an error that joining will report.
        let _ = requests.try_send(());
        Ok(())
    }
}

/// Allocating a block at once spares the file system an account of each page. Only a hint: the write reports any fault.
#[cfg(target_os = "linux")]
fn reserve_block(file: &File, number: u64) {
    let _ = rustix::fs::fallocate(file, rustix::fs::FallocateFlags::KEEP_SIZE, number * BLOCK as u64, BLOCK as u64);
}

#[cfg(not(target_os = "linux"))]
fn reserve_block(_: &File, _: u64) {}

fn create_temporary(path: &Path) -> io::Result<(Handle, Option<Pending>)> {
    let destination = resolve(path)?;
    let existing = destination.metadata().ok().map(|meta| meta.permissions());
    let mut paths = temporary_files();
    // `create_new` gives the file ordinary permissions, where tempfile's own are private.
    let folder = destination.parent().unwrap_or(Path::new("."));
    let created =
        tempfile::Builder::new().prefix(".jsonvec-").suffix(".tmp").make_in(folder, |path| File::create_new(path))?;
    let (file, temporary) = created.into_parts();
    existing.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
    let handle = Handle::from_file(file)?;
    paths.push(temporary.to_path_buf());
    Ok((handle, Some(Pending { temporary: Some(temporary), destination, block: Vec::new(), blocks: 0, syncer: None })))
}

/// The file that writing to `path` would reach, so that a symbolic link is followed and not replaced.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path).canonicalize()?;
    let error = match path.canonicalize() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => error,
        result => return result,
    };
    match fs::read_link(&path) {
        Ok(link) => resolve(&folder.join(link)),
        Err(_) => Ok(folder.join(path.file_name().ok_or(error)?)),
    }
}

/// Makes every target durable, then gives each its name and removes the `stale` files.
pub(super) fn commit(mut targets: Vec<Target>, stale: &[PathBuf]) -> Result<()> {
    for target in &mut targets {
        target.sync().map_err(Error::io(&target.name))?;
    }
    // While this is held, a signal cannot come between two renames.
    let mut paths = temporary_files();
    for Target { name, pending, .. } in &mut targets {
        if let Some((temporary, pending)) =
            pending.as_mut().and_then(|pending| Some((pending.temporary.take()?, pending)))
        {
            paths.retain(|path| *path != *temporary);
            temporary.persist(&pending.destination).map_err(|failure| Error::io(name)(failure.error))?;
        }
    }
    stale.iter().filter(|path| path.is_file()).try_for_each(|path| fs::remove_file(path).map_err(Error::io(path)))
}

/// Refuses outputs that are also inputs, or each other. `None` is standard output.
pub(crate) fn refuse_overwrite(outputs: &[Option<&Path>], inputs: &[Source]) -> Result<()> {
    let regular =
        |handle: io::Result<Handle>| handle.ok().filter(|h| h.as_file().metadata().is_ok_and(|m| m.is_file()));
    // Opening a named pipe would block, or take its data.
    let file = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let inputs = inputs.iter().filter_map(|source| match source {
        Source::Stdin => regular(Handle::stdin()),
        Source::File(path) => file(path),
        Source::Text(_) => None,
    });
    let outputs: Vec<&Path> = outputs.iter().map(|path| path.unwrap_or(Path::new("-"))).collect();
    let handles: Vec<_> =
        outputs.iter().map(|path| if is_stdout(path) { regular(Handle::stdout()) } else { file(path) }).collect();
    for input in inputs {
        if let Some(at) = handles.iter().position(|handle| handle.as_ref() == Some(&input)) {
            return Err(Error::invalid(format!("the output {} is also an input", outputs[at].display())));
        }
    }
    let places: Vec<_> =
        outputs.iter().map(|path| if is_stdout(path) { Some("-".into()) } else { resolve(path).ok() }).collect();
    for (at, place) in
        places.iter().enumerate().filter(|(_, place)| place.as_ref().is_some_and(|path| path != "/dev/null"))
    {
        require!(!places[..at].contains(place), "{} is given for two outputs", outputs[at].display());
    }
    Ok(())
}
