//! What an output's path leads to.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// When a descriptor is redirected, its path under one of these leads to a regular file that is not ours to replace.
const DESCRIPTORS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];

pub(super) fn is_stdout(path: &Path) -> bool {
    path == Path::new("-") || path == Path::new("/dev/stdout")
}

/// Whether `path` is something other than a regular file or a new one.
pub(crate) fn is_stream(path: &Path) -> bool {
    is_stdout(path)
        || DESCRIPTORS.iter().any(|prefix| path.starts_with(prefix))
        || path.metadata().is_ok_and(|meta| !meta.is_file())
}

/// The absolute path of the file that writing to `path` would reach. The file need not exist, but its folder must.
pub(crate) fn resolve(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path).canonicalize()?;
    let not_found = match path.canonicalize() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => error,
        result => return result,
    };
    match fs::read_link(&path) {
        Ok(link) => resolve(&folder.join(link)),
        Err(_) => Ok(folder.join(path.file_name().ok_or(not_found)?)),
    }
}

/// The file that a symbolic link leads to. Any other path stays as the user wrote it, for messages.
pub(crate) fn follow_link(path: &Path) -> PathBuf {
    let target = path.is_symlink().then(|| resolve(path).ok()).flatten();
    target.unwrap_or_else(|| path.to_owned())
}

/// Whether writing to the two paths would reach one file or stream.
pub(crate) fn is_same_place(a: &Path, b: &Path) -> bool {
    if is_stdout(a) || is_stdout(b) {
        return is_stdout(a) && is_stdout(b);
    }
    matches!((resolve(a), resolve(b)), (Ok(a), Ok(b)) if a == b)
}
