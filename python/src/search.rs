//! Search on arrays and on files.

use std::path::PathBuf;

use jsonvec::analysis::rows::{Rows, View};
use jsonvec::analysis::search::{self as nearest, Hit, SearchOptions};
use jsonvec::run::{KnownFields, Monitor, Searcher, rows_where};
use jsonvec::store::Vectors;
use numpy::{PyArray1, PyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::encoder::Encoder;
use crate::errors::{exception, to_json};
use crate::lent::Lent;
use crate::records::Records;
use crate::settings::{parse, parse_all};
use crate::watch::watch;

/// A dense matrix, or a CSR matrix's width, `indptr` without its leading 0, `indices` and `data`.
pub enum Matrix {
    Dense { width: usize, values: Lent<f32> },
    Sparse { width: usize, ends: Lent<usize>, indices: Lent<u32>, values: Lent<f32> },
}

impl FromPyObject<'_, '_> for Matrix {
    type Error = PyErr;

    fn extract(matrix: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if let Ok(dense) = matrix.cast::<PyArray2<f32>>() {
            return Ok(Self::Dense { width: dense.shape()[1], values: Lent::new(&dense)? });
        }
        Ok(Self::Sparse {
            width: matrix.get_item(0)?.extract()?,
            ends: Lent::new(matrix.get_item(1)?.cast::<PyArray1<usize>>()?)?,
            indices: Lent::new(matrix.get_item(2)?.cast::<PyArray1<u32>>()?)?,
            values: Lent::new(matrix.get_item(3)?.cast::<PyArray1<f32>>()?)?,
        })
    }
}

impl Matrix {
    fn view(&self) -> jsonvec::Result<View<'_>> {
        match self {
            Self::Dense { width, values } => View::dense(*width, values.values()),
            Self::Sparse { width, ends, indices, values } => {
                View::sparse(*width, ends.values(), indices.values(), values.values())
            }
        }
    }
}

#[derive(FromPyObject)]
enum Queries {
    Vectors(Matrix),
    Records(Records),
    Texts(Vec<String>),
}

/// What a search of any rows takes.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Request {
    queries: Queries,
    k: usize,
    threshold: Option<f32>,
    scoring: Option<String>,
    /// For each row, whether it may be a hit.
    among: Option<Vec<bool>>,
    threads: usize,
}

impl Request {
    /// The hits of each query. Only records and texts need a searcher.
    fn answer<'a>(
        &self,
        rows: &'a dyn Rows,
        searcher: impl FnOnce() -> PyResult<Searcher<'a>>,
        monitor: &dyn Monitor,
    ) -> PyResult<Vec<Vec<Hit>>> {
        let options = SearchOptions { k: self.k, threshold: self.threshold, among: self.among.as_deref() };
        let answers = match &self.queries {
            Queries::Vectors(queries) => {
                let queries = queries.view().map_err(exception)?;
                let progress = |scanned: usize| monitor.progress(scanned as u64);
                return nearest::search(rows, &queries, &options, progress).map_err(exception);
            }
            Queries::Records(records) => {
                let searcher = searcher()?.with_scoring(parse(self.scoring.clone())?);
                searcher.records(&records.read_all(monitor)?.slices(), &options, monitor)
            }
            Queries::Texts(texts) => searcher()?.texts(texts, &options, monitor),
        };
        Ok(answers.map_err(exception)?.into_iter().map(|answer| answer.hits).collect())
    }
}

/// The encoder that made a matrix, and the fields of the records that it was made from.
#[pyclass(frozen, from_py_object, module = "jsonvec._native")]
#[derive(Clone)]
pub struct Origin {
    encoder: jsonvec::Encoder,
    fields: KnownFields,
}

#[pymethods]
impl Origin {
    #[new]
    fn new(py: Python<'_>, encoder: &Encoder, records: Records) -> PyResult<Self> {
        encoder.check_paths(py, &records)?;
        let encoder = encoder.core().clone();
        watch(py, 1, move |monitor| {
            let fields = KnownFields::of_records(&encoder, &records.read_all(monitor)?.slices());
            Ok(Self { encoder, fields })
        })
    }
}

/// The row and the score of each query's hits.
#[pyfunction]
pub fn search_matrix(
    py: Python<'_>,
    rows: Matrix,
    origin: Option<Origin>,
    request: Request,
) -> PyResult<Vec<Vec<(usize, f32)>>> {
    let hits = watch(py, request.threads, move |monitor| {
        let rows = rows.view().map_err(exception)?;
        let searcher = || {
            let Some(Origin { encoder, fields }) = origin else {
                return Err(PyTypeError::new_err(
                    "to search a matrix for records or words, give the encoder and the records that made it",
                ));
            };
            Ok(Searcher::new(&rows, &encoder).map_err(exception)?.with_fields(fields))
        };
        request.answer(&rows, searcher, monitor)
    })?;
    Ok(hits.iter().map(|hits| hits.iter().map(|hit| (hit.row, hit.score)).collect()).collect())
}

/// A hit's row and score, and its provenance as JSON if the file has that.
type StoredHit = (usize, f32, Option<String>);

/// The hits of each query among the rows of these files that meet every `PATH=VALUE` condition.
#[pyfunction]
pub fn search_files(
    py: Python<'_>,
    paths: Vec<PathBuf>,
    conditions: Vec<String>,
    mut request: Request,
) -> PyResult<Vec<Vec<StoredHit>>> {
    let conditions = parse_all(conditions)?;
    watch(py, request.threads, move |monitor| {
        let vectors = Vectors::open(&paths).map_err(exception)?;
        vectors.notices().iter().for_each(|notice| monitor.notice(notice));
        if !conditions.is_empty() {
            request.among = Some(rows_where(&vectors, &conditions).map_err(exception)?);
        }
        let hits = request.answer(&vectors, || Searcher::stored(&vectors, None).map_err(exception), monitor)?;
        let with_provenance = |hit: &Hit| {
            let provenance = vectors.source(hit.row).map_err(exception)?.provenance;
            Ok((hit.row, hit.score, provenance.as_ref().map(to_json).transpose()?))
        };
        hits.iter().map(|hits| hits.iter().map(with_provenance).collect()).collect()
    })
}
