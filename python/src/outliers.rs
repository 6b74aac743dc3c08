//! The native `Baseline`, which `jsonvec.sklearn.JsonOutlierDetector` wraps.

use std::path::PathBuf;

use jsonvec::analysis::outliers::{self, Learner};
use jsonvec::run;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::blocks;
use crate::encoder::Encoder;
use crate::errors::{exception, exception_from, refused, to_json};
use crate::records::{Records, Texts};
use crate::watch::watch;

/// Says something about each of some records.
type Judge<T> = fn(&outliers::Baseline, &[&[u8]]) -> jsonvec::Result<Vec<T>>;

#[pyclass(frozen, module = "jsonvec._native")]
pub struct Baseline(outliers::Baseline);

impl Baseline {
    /// What `judge` says of each record.
    fn each<T: Send + 'static>(
        &self,
        py: Python<'_>,
        records: Records,
        threads: usize,
        judge: Judge<T>,
    ) -> PyResult<Vec<T>> {
        let baseline = self.0.clone();
        watch(py, blocks::threads(records.len, threads), move |monitor| {
            let blocks = blocks::map(records.len, |range, texts| {
                let mut judged = Vec::new();
                records.for_each_stretch(range, texts, |first, texts| {
                    monitor.progress(0).map_err(exception)?;
                    judged.extend(judge(&baseline, texts).map_err(|error| exception_from(first, error))?);
                    Ok(())
                })?;
                Ok(judged)
            })?;
            Ok(blocks.into_iter().flatten().collect())
        })
    }
}

#[pymethods]
impl Baseline {
    /// The baseline that `to_json` described.
    #[new]
    fn new(py: Python<'_>, json: &str) -> PyResult<Self> {
        py.detach(|| outliers::Baseline::from_json(json)).map(Self).map_err(exception)
    }

    fn to_json(&self) -> PyResult<String> {
        self.0.to_json().map_err(exception)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| run::save_baseline(&self.0, path)).map_err(exception)
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| run::load_baseline(path)).map(Self).map_err(exception)
    }

    /// What pickle passes to `new`.
    fn __getnewargs__(&self) -> PyResult<(String,)> {
        Ok((self.to_json()?,))
    }

    #[staticmethod]
    fn fit(py: Python<'_>, encoder: &Encoder, records: Records, threads: usize) -> PyResult<Self> {
        let core = encoder.core().clone();
        watch(py, threads, move |monitor| {
            let mut learner = Learner::new(&core);
            records.for_each_stretch(0..records.len, &mut Texts::default(), |first, texts| {
                for (index, text) in (first..).zip(texts) {
                    learner.add(text).map_err(|error| refused(index, &error))?;
                }
                monitor.progress(0).map_err(exception)
            })?;
            learner.finish().map(Self).map_err(exception)
        })
    }

    fn scores<'py>(&self, py: Python<'py>, records: Records, threads: usize) -> PyResult<Bound<'py, PyArray1<f64>>> {
        Ok(self.each(py, records, threads, |baseline, texts| baseline.scores(texts))?.into_pyarray(py))
    }

    /// A JSON array of each record's score and reasons.
    fn explain(&self, py: Python<'_>, records: Records, threads: usize) -> PyResult<String> {
        to_json(&self.each(py, records, threads, |baseline, texts| baseline.explain(texts))?)
    }
}
