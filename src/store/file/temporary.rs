//! A file that vanishes unless it is given a name for good.
//!
//! On Linux it has no name at all while it is written, so that not even a killed process leaves it behind. Where the
//! file system cannot do that, it has a hidden name, which a signal handler can find here.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

/// The hidden names that exist now. While the list is held, no signal handler ends the process.
pub(super) type HiddenNames = MutexGuard<'static, Vec<PathBuf>>;

pub(super) fn hidden_names() -> HiddenNames {
    static NAMES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    NAMES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes every unfinished output, then calls `exit`, during which no output is created or renamed.
pub fn remove_temporary_files(exit: impl FnOnce()) {
    let names = hidden_names();
    for name in names.iter() {
        let _ = fs::remove_file(name);
    }
    exit();
}

/// Calls `create` with hidden names in the folder of `path` until one is free. Dropping the name removes the file.
pub(super) fn hidden_beside<T>(path: &Path, create: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    let created = tempfile::Builder::new().prefix(".jsonvec-").suffix(".tmp").make_in(folder_of(path), create)?;
    Ok(created.into_parts())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}

pub(super) struct Temporary {
    pub file: File,
    /// The absolute path that the file is to have.
    pub destination: PathBuf,
    hidden_name: Option<TempPath>,
}

impl Temporary {
    /// The file gets the permissions of the one that it will replace, or else ordinary ones.
    pub fn create(destination: PathBuf) -> io::Result<Self> {
        let temporary = match nameless::create(folder_of(&destination)) {
            Some(file) => Self { file, destination, hidden_name: None },
            None => {
                let mut names = hidden_names();
                let (file, name) = hidden_beside(&destination, |name| File::create_new(name))?;
                names.push(name.to_path_buf());
                Self { file, destination, hidden_name: Some(name) }
            }
        };
        if let Ok(older) = temporary.destination.metadata() {
            temporary.file.set_permissions(older.permissions())?;
        }
        Ok(temporary)
    }

    /// Gives the file its name, in one step that replaces any older file.
    pub fn persist(&mut self, names: &mut HiddenNames) -> io::Result<()> {
        let name = match self.take_name(names) {
            Some(name) => name,
            None => hidden_beside(&self.destination, |name| nameless::link(&self.file, name))?.1,
        };
        name.persist(&self.destination).map_err(|failure| failure.error)
    }

    fn take_name(&mut self, names: &mut HiddenNames) -> Option<TempPath> {
        let name = self.hidden_name.take()?;
        names.retain(|listed| *listed != *name);
        Some(name)
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        if self.hidden_name.is_some() {
            let mut names = hidden_names();
            drop(self.take_name(&mut names));
        }
    }
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    /// The only path by which a file with no name can be given one.
    fn descriptor_path(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }

    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from(0o666)).ok()?);
        descriptor_path(&file).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, descriptor_path(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
