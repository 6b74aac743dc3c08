//! Gives several finished files their names, as if in one step.
//!
//! A rename replaces only one file. So runs take turns under a lock, and each older file is set aside until the last
//! rename has succeeded, to be put back if it does not.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use same_file::Handle;
use tempfile::TempPath;

use super::temporary::{Temporary, hidden_beside, hidden_names};
use crate::{Error, Result};

/// Names the `files` in order, and removes the `stale` ones. After an error, all is as it was.
pub(super) fn commit(files: &mut [Temporary], stale: &[PathBuf]) -> Result<()> {
    let Some((last, earlier)) = files.split_last_mut() else { return Ok(()) };
    // Locals are dropped last first: older files are put back under the lock, and no signal is served until then.
    let mut names = hidden_names();
    // A file system that has no locks is no reason to lose a finished run.
    let _lock = (earlier.len() + stale.len() > 0).then(|| Lock::take(&last.destination).ok());
    let mut undo = Undo::default();
    for path in stale.iter().filter(|path| path.is_file()) {
        undo.remove(path).map_err(Error::io(path))?;
    }
    for file in earlier {
        let path = file.destination.clone();
        undo.remember(&path).and_then(|()| file.persist(&mut names)).map_err(Error::io(path))?;
    }
    last.persist(&mut names).map_err(Error::io(&last.destination))?;
    undo.changes.clear();
    Ok(())
}

/// Reverses its changes when it is dropped.
#[derive(Default)]
struct Undo {
    changes: Vec<Change>,
}

struct Change {
    path: PathBuf,
    /// What was at the path, if anything.
    older: Option<TempPath>,
}

impl Undo {
    /// Call it before `path` is replaced. A second link keeps the older file in place meanwhile, if links can be made.
    fn remember(&mut self, path: &Path) -> io::Result<()> {
        let keep = |aside: &Path| match fs::hard_link(path, aside) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => fs::rename(path, aside),
            linked => linked,
        };
        let older = if path.is_file() { Some(hidden_beside(path, keep)?.1) } else { None };
        self.changes.push(Change { path: path.to_owned(), older });
        Ok(())
    }

    fn remove(&mut self, path: &Path) -> io::Result<()> {
        self.remember(path)?;
        fs::remove_file(path).or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
    }
}

impl Drop for Undo {
    fn drop(&mut self) {
        for Change { path, older } in self.changes.drain(..).rev() {
            // The error that caused the undoing is the one to report.
            let _ = match &older {
                Some(older) => fs::rename(older, path),
                None => fs::remove_file(path),
            };
        }
    }
}

/// The sole right to replace one output and its side files. It is a hidden file that exists only while it is held.
struct Lock {
    path: PathBuf,
    held: Handle,
}

impl Lock {
    fn take(output: &Path) -> io::Result<Self> {
        let name = crc32fast::hash(output.file_name().unwrap_or_default().as_encoded_bytes());
        let path = output.with_file_name(format!(".jsonvec-{name:08x}.lock"));
        loop {
            let file = File::options().create(true).append(true).open(&path)?;
            file.lock().inspect_err(|_| drop(fs::remove_file(&path)))?;
            let held = Handle::from_file(file)?;
            // The run before this one removes the file that it locked, and a lock on that file excludes nobody.
            match Handle::from_path(&path) {
                Ok(present) if present == held => return Ok(Self { path, held }),
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
        let _ = self.held.as_file().unlock();
    }
}
