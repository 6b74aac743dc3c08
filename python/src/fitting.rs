//! Feeds Python's records, with any labels, to the library's [`Fitter`].

use jsonvec::run::Monitor;
use jsonvec::settings::Path;
use jsonvec::{Encoder, Fitter};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::{exception, refused};
use crate::records::{Records, Texts};

pub struct Job {
    pub encoder: Encoder,
    pub records: Records,
    /// Where the label is in each record.
    pub label: Option<Path>,
    /// A label for each record, given apart.
    pub labels: Option<Records>,
}

impl Job {
    pub fn run(self, monitor: &dyn Monitor) -> PyResult<Encoder> {
        let labels = self.labels.map(|labels| labels.read_all(monitor)).transpose()?;
        let labels = labels.as_ref().map(Texts::slices);
        if let Some(count) = labels.as_ref().map(Vec::len).filter(|&count| count != self.records.len) {
            return Err(PyValueError::new_err(format!("there are {} records and {count} labels", self.records.len)));
        }
        let mut fitter = match self.label {
            Some(path) => Fitter::with_label(&self.encoder, path),
            None => Fitter::new(&self.encoder),
        };
        self.records.for_each_stretch(0..self.records.len, &mut Texts::default(), |first, texts| {
            for (index, text) in (first..).zip(texts) {
                let added = match &labels {
                    Some(labels) => fitter.add_with_target(text, labels[index]),
                    None => fitter.add(text),
                };
                added.map_err(|error| refused(index, &error))?;
            }
            monitor.progress(fitter.records()).map_err(exception)
        })?;
        let outcome = fitter.finish_with(&|| monitor.progress(self.records.len as u64)).map_err(exception)?;
        outcome.notices.iter().for_each(|notice| monitor.notice(notice));
        Ok(outcome.encoder)
    }
}
