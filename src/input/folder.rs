//! Finds the files of records in a folder.

use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::format::Extension;
use crate::{Error, Result};

/// What jsonvec adds to the name of an output for the files that it writes beside it.
const SIDE_FILE_SUFFIXES: [&str; 2] = [".meta.json", ".rows.jsonl"];

/// What was in the folders of an input, apart from the files that are read.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Folders {
    /// How many folders were given.
    pub count: usize,
    /// How many files in them are not read. A hidden folder counts as one.
    pub passed_over: u64,
    /// The first of those.
    pub first_passed_over: Option<PathBuf>,
}

impl Folders {
    /// The JSON, JSON Lines, CSV and TSV files at any depth in `folder`, sorted by name within each folder.
    pub(super) fn list(&mut self, folder: &Path) -> Result<Vec<PathBuf>> {
        self.count += 1;
        let mut files = Vec::new();
        // The entries of one folder differ only in their names, and whole paths are quicker to compare as bytes.
        let by_name = |a: &DirEntry, b: &DirEntry| a.path().as_os_str().cmp(b.path().as_os_str());
        let mut entries = WalkDir::new(folder).min_depth(1).follow_links(true).sort_by(by_name).into_iter();
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    self.pass_over_link(error, folder)?;
                    continue;
                }
            };
            let is_folder = entry.file_type().is_dir();
            if is_hidden(entry.path()) {
                self.pass_over(entry.path());
                if is_folder {
                    entries.skip_current_dir();
                }
            } else if entry.file_type().is_file() && holds_records(entry.path()) {
                files.push(entry.into_path());
            } else if !is_folder {
                self.pass_over(entry.path());
            }
        }
        if files.is_empty() {
            return Err(Error::file(folder, "the folder has no .json, .jsonl, .ndjson, .csv or .tsv file"));
        }
        Ok(files)
    }

    fn pass_over(&mut self, path: &Path) {
        self.passed_over += 1;
        self.first_passed_over.get_or_insert_with(|| path.into());
    }

    /// No records are behind a link back to a folder above, or a broken link that would not be read. Any other failure
    /// may hide some.
    fn pass_over_link(&mut self, error: walkdir::Error, folder: &Path) -> Result<()> {
        let path = error.path().unwrap_or(folder).to_owned();
        let is_broken = error.io_error().is_some_and(|error| error.kind() == io::ErrorKind::NotFound);
        if error.loop_ancestor().is_some() || is_hidden(&path) || (is_broken && !holds_records(&path)) {
            self.pass_over(&path);
            return Ok(());
        }
        Err(Error::io(path)(error.into_io_error().unwrap_or_else(|| io::ErrorKind::Other.into())))
    }
}

/// Tools keep their own files and copies under such names: `.git`, `.ipynb_checkpoints`, `._a.json`.
fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn holds_records(file: &Path) -> bool {
    let name = file.to_string_lossy();
    let is_beside_output = |suffix: &&str| name.strip_suffix(suffix).is_some_and(|output| Path::new(output).is_file());
    Extension::of(&name).is_some() && !SIDE_FILE_SUFFIXES.iter().any(is_beside_output)
}
