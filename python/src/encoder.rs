//! The native `Encoder`, which `jsonvec.Encoder` wraps.

use std::path::PathBuf;
use std::sync::OnceLock;

use jsonvec::run::{self, Fit};
use jsonvec::settings::RequiredPath;
use jsonvec::store::{self, Sink};
use jsonvec::{Setting, SparseRows};
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::{PathError, exception, warn, warn_of_skipped};
use crate::fitting;
use crate::growing::GrowingMatrix;
use crate::records::Records;
use crate::rows::{Csr, Job, Skipped, csr};
use crate::settings::{File, Settings, parse};
use crate::spelling::keyword;
use crate::watch::watch;

/// The settings whose paths must match some record.
const PATH_SETTINGS: [Setting; 4] = [Setting::Only, Setting::Exclude, Setting::Weight, Setting::Field];

#[pyclass(frozen, module = "jsonvec._native")]
pub struct Encoder {
    first: jsonvec::Encoder,
    /// The same encoder, once its paths have matched in a file.
    checked: OnceLock<jsonvec::Encoder>,
}

impl From<jsonvec::Encoder> for Encoder {
    fn from(first: jsonvec::Encoder) -> Self {
        Self { first, checked: OnceLock::new() }
    }
}

impl Encoder {
    pub fn core(&self) -> &jsonvec::Encoder {
        self.checked.get().unwrap_or(&self.first)
    }

    /// Checks the paths against all the records at once. The library would check each block that it is given apart.
    pub fn check_paths(&self, py: Python<'_>, records: &Records) -> PyResult<()> {
        let mut failure = Ok(());
        let texts = (0..records.len).map(|index| py.check_signals().and_then(|()| records.text(index)));
        let checked = self.core().check_paths(texts.map_while(|text| text.map_err(|error| failure = Err(error)).ok()));
        failure?;
        checked.map_err(exception)
    }

    fn job(&self, py: Python<'_>, records: &Records, threads: usize, skip_invalid: bool) -> PyResult<Job> {
        self.check_paths(py, records)?;
        Ok(Job { encoder: self.core().clone(), records: records.clone(), threads, skip_invalid })
    }

    fn encode_file_into<S: Sink + Default + 'static>(&self, py: Python<'_>, file: File) -> PyResult<S> {
        let core = self.core().clone();
        let (sink, summary) = watch(py, 1, move |monitor| {
            let mut sink = S::default();
            let summary = run::encode_into(&core, &file.into_input()?, &[], &mut sink, monitor).map_err(exception)?;
            Ok((sink, summary))
        })?;
        if summary.records > 0 {
            let _ = self.checked.set(self.first.with_unchecked_paths(Vec::new()));
        }
        warn_of_skipped(py, &summary.skipped)?;
        Ok(sink)
    }
}

#[pymethods]
impl Encoder {
    #[new]
    fn new(py: Python<'_>, settings: Settings) -> PyResult<Self> {
        let options = settings.into_options()?;
        Ok(py.detach(|| jsonvec::Encoder::new(&options)).map_err(exception)?.into())
    }

    /// The encoder that `to_json` and `unchecked` described.
    #[staticmethod]
    fn from_json(py: Python<'_>, json: &str, unchecked: Vec<(String, String)>) -> PyResult<Self> {
        let mut required = Vec::new();
        for (name, path) in unchecked {
            let setting = PATH_SETTINGS.into_iter().find(|&setting| keyword(setting) == name);
            let setting = setting.ok_or_else(|| PyValueError::new_err(format!("{name} holds no paths")))?;
            required.push(RequiredPath { setting, path: path.parse().map_err(exception)? });
        }
        let core = py.detach(|| jsonvec::Encoder::from_json(json)).map_err(exception)?;
        Ok(core.with_unchecked_paths(required).into())
    }

    fn to_json(&self) -> PyResult<String> {
        self.core().to_json().map_err(exception)
    }

    /// Each path that has yet to match a record, after the name of its setting.
    fn unchecked(&self) -> Vec<(&'static str, String)> {
        let required = self.core().unchecked_paths().into_iter();
        required.map(|required| (keyword(required.setting), required.path.to_string())).collect()
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| store::save_model(self.core(), path)).map_err(exception)
    }

    #[getter]
    fn dim(&self) -> usize {
        self.core().dim()
    }

    #[getter]
    fn space(&self) -> &str {
        self.core().space()
    }

    #[getter]
    fn is_sparse(&self) -> bool {
        self.core().is_sparse()
    }

    /// The name and the field of each column of a table, and whether it is a score.
    fn columns(&self) -> Option<Vec<(&str, &str, bool)>> {
        let columns = self.core().columns()?.iter();
        Some(columns.map(|column| (&*column.name, &*column.field, column.is_score)).collect())
    }

    fn without_own_coordinates(&self) -> PyResult<Self> {
        Ok(self.core().without_own_coordinates().map_err(exception)?.into())
    }

    fn check(&self, py: Python<'_>, records: &Records) -> PyResult<()> {
        self.check_paths(py, records)?;
        if records.len > 0 && !self.core().unchecked_paths().is_empty() {
            return Err(PathError::new_err("the paths cannot be checked, since none of the records is JSON"));
        }
        Ok(())
    }

    fn encode<'py>(
        &self,
        py: Python<'py>,
        records: &Records,
        threads: usize,
        skip_invalid: bool,
    ) -> PyResult<(Bound<'py, PyArray2<f32>>, Skipped)> {
        let encoded = self.job(py, records, threads, skip_invalid)?.dense(py)?;
        warn(py, &self.core().take_notices())?;
        Ok(encoded)
    }

    fn encode_sparse<'py>(
        &self,
        py: Python<'py>,
        records: &Records,
        threads: usize,
        skip_invalid: bool,
    ) -> PyResult<(Csr<'py>, Skipped)> {
        let (rows, skipped) = self.job(py, records, threads, skip_invalid)?.sparse(py)?;
        warn(py, &self.core().take_notices())?;
        Ok((csr(py, rows), skipped))
    }

    /// The rows, end to end.
    fn encode_file<'py>(&self, py: Python<'py>, file: File) -> PyResult<Bound<'py, PyArray1<f32>>> {
        Ok(self.encode_file_into::<GrowingMatrix>(py, file)?.values.into_pyarray(py))
    }

    fn encode_file_sparse<'py>(&self, py: Python<'py>, file: File) -> PyResult<Csr<'py>> {
        Ok(csr(py, self.encode_file_into::<SparseRows>(py, file)?))
    }

    fn fit(
        &self,
        py: Python<'_>,
        records: &Records,
        label: Option<String>,
        labels: Option<&Records>,
        threads: usize,
    ) -> PyResult<Self> {
        let job = fitting::Job {
            encoder: self.core().clone(),
            records: records.clone(),
            label: parse(label)?,
            labels: labels.cloned(),
        };
        Ok(watch(py, threads, move |monitor| job.run(monitor))?.into())
    }

    fn fit_file(&self, py: Python<'_>, file: File, label: Option<String>) -> PyResult<Self> {
        let core = self.core().clone();
        let (fitted, summary) = watch(py, 1, move |monitor| {
            let job = Fit { input: file.into_input()?, label: parse(label)? };
            run::fit(&core, &job, monitor).map_err(exception)
        })?;
        warn_of_skipped(py, &summary.skipped)?;
        Ok(fitted.into())
    }
}
