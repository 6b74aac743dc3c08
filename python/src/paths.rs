//! Checks that each path the user typed matches some record of a batch, which arrives a stretch at a time.

use std::sync::Mutex;

use jsonvec::input::Input;
use jsonvec::settings::Path;
use pyo3::prelude::*;

use crate::errors::exception;

/// Paths, each with the name of its setting.
pub type Required = [(&'static str, Path)];

pub struct PathCheck {
    /// Each path that has not matched, with the index of the earliest stretch that lacked it and that stretch's error.
    unmatched: Mutex<Vec<Unmatched>>,
}

struct Unmatched {
    path: (&'static str, Path),
    earliest: Option<(usize, String)>,
}

impl PathCheck {
    pub fn new(paths: &Required) -> Self {
        let unmatched = paths.iter().map(|path| Unmatched { path: path.clone(), earliest: None });
        Self { unmatched: Mutex::new(unmatched.collect()) }
    }

    /// Looks through the stretch of records that starts at index `start`. Bad records match nothing.
    pub fn observe(&self, start: usize, texts: &[&[u8]]) {
        let Ok(mut unmatched) = self.unmatched.lock() else { return };
        unmatched.retain_mut(|Unmatched { path, earliest }| {
            // The library passes a check that saw no good record, so this gives it one.
            let Err(error) = Input::check_paths(&[texts, &[b"null"]].concat(), std::slice::from_ref(path)) else {
                return false;
            };
            if earliest.as_ref().is_none_or(|(earliest, _)| start < *earliest) {
                *earliest = Some((start, error.to_string()));
            }
            true
        });
    }

    /// Fails if records were observed and some path matched none of them.
    pub fn finish(self) -> PyResult<()> {
        let unmatched = self.unmatched.into_inner().unwrap_or_else(std::sync::PoisonError::into_inner);
        let messages: Vec<String> = unmatched.into_iter().filter_map(|path| Some(path.earliest?.1)).collect();
        if messages.is_empty() { Ok(()) } else { Err(exception(jsonvec::Error::Unmatched(messages.join("\n")))) }
    }
}
