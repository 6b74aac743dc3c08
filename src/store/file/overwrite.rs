//! The check that a run destroys nothing that it reads.

use std::io;
use std::path::Path;

use same_file::Handle;

use super::place::{is_same_place, is_stdout};
use crate::error::require;
use crate::input::{Input, Source};
use crate::{Encoder, Error, Result};

/// All that a job reads: its records, and the model and dictionary of its encoder.
pub(crate) fn files_read(encoder: &Encoder, input: &Input) -> Vec<Source> {
    let dictionary = encoder.settings().word_vectors.iter().map(|file| file.path.as_path());
    let files = dictionary.chain(encoder.model_file()).map(|path| Source::File(path.to_owned()));
    input.sources.iter().cloned().chain(files).collect()
}

/// Refuses outputs that are also `read`, under any name, or that are each other. `None` is standard output.
pub(crate) fn refuse_overwrite(outputs: &[Option<&Path>], read: &[Source]) -> Result<()> {
    let outputs: Vec<&Path> = outputs.iter().map(|path| path.unwrap_or(Path::new("-"))).collect();
    let existing: Vec<(&Path, Handle)> = outputs.iter().filter_map(|&path| Some((path, of_output(path)?))).collect();
    // There may be very many inputs, and none need be opened if every output is new.
    if !existing.is_empty() {
        for input in read.iter().filter_map(of_source) {
            if let Some((path, _)) = existing.iter().find(|(_, output)| *output == input) {
                return Err(Error::invalid(format!("the output {} is also an input", path.display())));
            }
        }
    }
    for (at, &path) in outputs.iter().enumerate() {
        let is_repeated = outputs[..at].iter().any(|earlier| is_same_place(earlier, path));
        require!(!is_repeated || path == Path::new("/dev/null"), "{} is given for two outputs", path.display());
    }
    Ok(())
}

fn of_output(path: &Path) -> Option<Handle> {
    if is_stdout(path) { if_regular(Handle::stdout()) } else { of_path(path) }
}

fn of_source(source: &Source) -> Option<Handle> {
    match source {
        Source::Stdin => if_regular(Handle::stdin()),
        Source::File(path) => of_path(path),
        _ => None,
    }
}

/// Only a regular file is opened, because opening a named pipe would block, or take its data.
fn of_path(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok()).flatten()
}

fn if_regular(handle: io::Result<Handle>) -> Option<Handle> {
    handle.ok().filter(|handle| handle.as_file().metadata().is_ok_and(|meta| meta.is_file()))
}
