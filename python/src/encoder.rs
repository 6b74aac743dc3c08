//! The native `Encoder`, which `jsonvec.Encoder` wraps. Settings arrive in the command line's spelling.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, Ordering};

use jsonvec::input::{Input, Source};
use jsonvec::run::{self, Encode, Fit};
use jsonvec::settings::Path;
use jsonvec::store::{self, Output};
use jsonvec::{Error, Options};
use numpy::{PyArray2, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyList;

use crate::batch::Job;
use crate::errors::{exception, warn};
use crate::fitting;
use crate::jobs::watch;
use crate::paths::{PathCheck, Required};
use crate::records::Batch;

/// The settings that hold paths, by the library's name and by Python's.
const PATH_SETTINGS: [(&str, &str); 4] =
    [("--only", "only"), ("--exclude", "exclude"), ("--weight", "weights"), ("--field", "fields")];

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    model: Option<PathBuf>,
    preset: Option<String>,
    dim: Option<usize>,
    seed: Option<u64>,
    binding: Option<String>,
    nonzeros: Option<String>,
    word_vectors: Option<PathBuf>,
    normalize: Option<String>,
    only: Vec<String>,
    exclude: Vec<String>,
    weights: Vec<String>,
    fields: Vec<String>,
}

fn parse_all<T: FromStr<Err = Error>>(texts: impl IntoIterator<Item = String>) -> PyResult<Vec<T>> {
    texts.into_iter().map(|text| text.parse().map_err(exception)).collect()
}

fn parse<T: FromStr<Err = Error>>(text: Option<String>) -> PyResult<Option<T>> {
    Ok(parse_all(text)?.pop())
}

/// The name that Python gives a setting, given either name.
fn setting_name(name: &str) -> PyResult<&'static str> {
    let found = PATH_SETTINGS.into_iter().find(|(flag, keyword)| name == *flag || name == *keyword);
    found.map(|(_, keyword)| keyword).ok_or_else(|| PyValueError::new_err(format!("{name} holds no paths")))
}

#[pyclass(frozen, module = "jsonvec._native")]
pub struct Encoder {
    core: jsonvec::Encoder,
    typed: Vec<(&'static str, Path)>,
    /// Whether every typed path has matched a record.
    checked: AtomicBool,
}

impl Encoder {
    fn with_paths(core: jsonvec::Encoder, mut typed: Vec<(&'static str, Path)>) -> Self {
        typed.retain(|(_, path)| !path.is_optional());
        Self { core, typed, checked: AtomicBool::new(false) }
    }

    fn required(&self) -> &Required {
        if self.checked.load(Ordering::Relaxed) { &[] } else { &self.typed }
    }

    /// Notes that the required paths have been checked against this many records.
    fn passed(&self, records: u64) {
        self.checked.fetch_or(records > 0, Ordering::Relaxed);
    }

    fn input(&self, source: Source, records: Option<Path>, threads: usize) -> Input {
        Input { sources: vec![source], records, threads, required: self.required().into(), ..Input::default() }
    }

    fn fit_on(&self, py: Python<'_>, input: Input, label: Option<Path>, failure: fn(Error) -> PyErr) -> PyResult<Self> {
        let (core, job) = (self.core.clone(), Fit { input, label });
        let (fitted, _) = watch(py, move |monitor| run::fit(&core, &job, monitor))?.map_err(failure)?;
        Ok(Self::with_paths(fitted, Vec::new()))
    }
}

#[pymethods]
impl Encoder {
    #[new]
    fn new(py: Python<'_>, settings: Settings) -> PyResult<Self> {
        let options = Options {
            model: settings.model,
            preset: parse(settings.preset)?,
            dim: settings.dim,
            seed: settings.seed,
            binding: parse(settings.binding)?,
            nonzeros: parse(settings.nonzeros)?,
            word_vectors: settings.word_vectors,
            normalize: parse(settings.normalize)?,
            only: parse_all(settings.only)?,
            exclude: parse_all(settings.exclude)?,
            weights: parse_all(settings.weights)?,
            fields: parse_all(settings.fields)?,
            ..Options::default()
        };
        let core = py.detach(|| jsonvec::Encoder::new(&options)).map_err(exception)?;
        let typed = options.required_paths().into_iter().map(|(flag, path)| Ok((setting_name(flag)?, path)));
        Ok(Self::with_paths(core, typed.collect::<PyResult<_>>()?))
    }

    /// The encoder that `to_json` and `unchecked` described.
    #[staticmethod]
    fn from_json(py: Python<'_>, json: &str, unchecked: Vec<(String, String)>) -> PyResult<Self> {
        let core = py.detach(|| jsonvec::Encoder::from_json(json)).map_err(exception)?;
        let typed = unchecked.iter().map(|(name, path)| Ok((setting_name(name)?, path.parse().map_err(exception)?)));
        Ok(Self::with_paths(core, typed.collect::<PyResult<_>>()?))
    }

    fn to_json(&self) -> PyResult<String> {
        self.core.to_json().map_err(exception)
    }

    /// Each path that has yet to match a record, after the name of its setting.
    fn unchecked(&self) -> Vec<(&'static str, String)> {
        self.required().iter().map(|(name, path)| (*name, path.to_string())).collect()
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| store::save_model(&self.core, path)).map_err(exception)
    }

    #[getter]
    fn dim(&self) -> usize {
        self.core.dim()
    }

    #[getter]
    fn space(&self) -> &str {
        self.core.space()
    }

    fn without_own_coordinates(&self) -> PyResult<Self> {
        Ok(Self::with_paths(self.core.without_own_coordinates().map_err(exception)?, self.required().into()))
    }

    fn check(&self, py: Python<'_>, batch: Batch<'_>) -> PyResult<()> {
        if self.required().is_empty() {
            return Ok(());
        }
        let (records, paths) = (batch.records(py)?, PathCheck::new(self.required()));
        let observe = |start, texts: &[&[u8]]| {
            paths.observe(start, texts);
            Ok(())
        };
        py.detach(|| records.each(observe))?;
        paths.finish().map(|()| self.passed(records.len as u64))
    }

    /// The rows, and with `lenient` the indices of the bad records, whose rows are zeros.
    fn encode<'py>(
        &self,
        py: Python<'py>,
        batch: Batch<'py>,
        threads: usize,
        lenient: bool,
    ) -> PyResult<(Bound<'py, PyArray2<f32>>, Vec<usize>)> {
        static EMPTY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let (records, paths) = (batch.records(py)?, PathCheck::new(self.required()));
        // NumPy asks for huge pages, and raises MemoryError where its Rust wrapper would panic.
        let shape = (records.len, self.core.dim());
        let array = EMPTY.import(py, "numpy", "empty")?.call1((shape, numpy::dtype::<f32>(py)))?;
        let array = array.cast_into::<PyArray2<f32>>()?;
        // SAFETY: the array is new, and nothing else can reach it until this call returns.
        let rows = unsafe { array.as_slice_mut()? };
        let job = Job { encoder: &self.core, records: &records, paths: &paths, threads, lenient };
        let bad = py.detach(|| job.run(rows))?;
        paths.finish()?;
        self.passed(records.len as u64);
        warn(py, &self.core.take_notices())?;
        Ok((array, bad))
    }

    fn encode_file(
        &self,
        py: Python<'_>,
        path: PathBuf,
        records: Option<String>,
        output: PathBuf,
        threads: usize,
    ) -> PyResult<()> {
        let (core, input) = (self.core.clone(), self.input(Source::File(path), parse(records)?, threads));
        let job = Encode { input, output: Output::file(output), ..Encode::default() };
        let summary = watch(py, move |monitor| run::encode(&core, &job, monitor))?;
        summary.map(|summary| self.passed(summary.records)).map_err(exception)
    }

    fn fit(
        &self,
        py: Python<'_>,
        batch: Batch<'_>,
        label: Option<String>,
        labels: Option<Bound<'_, PyList>>,
        threads: usize,
    ) -> PyResult<Self> {
        let label = parse(labels.as_ref().map(|_| fitting::LABEL_KEY.to_owned()).or(label))?;
        let lines = fitting::lines(&batch.records(py)?, labels.as_ref())?;
        // Saying where the records are keeps a lone array from being ambiguous.
        self.fit_on(py, self.input(lines, parse(Some(".".into()))?, threads), label, fitting::failure)
    }

    fn fit_file(
        &self,
        py: Python<'_>,
        path: PathBuf,
        records: Option<String>,
        label: Option<String>,
        threads: usize,
    ) -> PyResult<Self> {
        self.fit_on(py, self.input(Source::File(path), parse(records)?, threads), parse(label)?, exception)
    }
}
