//! Encodes records into a NumPy matrix, or into the three arrays of a CSR matrix.

use std::ops::Range;

use jsonvec::run::Monitor;
use jsonvec::{Encoder, Error, SparseRows};
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use rayon::prelude::*;

use crate::blocks;
use crate::errors::{exception, exception_from};
use crate::lent::Lent;
use crate::records::{Records, Texts};
use crate::watch::watch;

/// Bounds the work between two looks for a signal when rows are long.
const MAX_BLOCK_VALUES: usize = 2 << 20;

/// A CSR matrix's `data`, `indices` and `indptr`.
pub type Csr<'py> = (Bound<'py, PyArray1<f32>>, Bound<'py, PyArray1<u32>>, Bound<'py, PyArray1<usize>>);

/// The indices of the records that were passed over, rising.
pub type Skipped = Vec<usize>;

pub fn csr(py: Python<'_>, rows: SparseRows) -> Csr<'_> {
    let starts = std::iter::once(0).chain(rows.ends);
    (rows.values.into_pyarray(py), rows.indices.into_pyarray(py), PyArray1::from_iter(py, starts))
}

pub struct Job {
    pub encoder: Encoder,
    pub records: Records,
    /// At most this many, or one for each core if it is 0.
    pub threads: usize,
    /// Whether a record that the library refuses gives a row of zeros in place of an error.
    pub skip_invalid: bool,
}

impl Job {
    pub fn dense(self, py: Python<'_>) -> PyResult<(Bound<'_, PyArray2<f32>>, Skipped)> {
        static EMPTY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let dim = self.encoder.dim();
        // NumPy asks for huge pages, and raises MemoryError where its Rust wrapper would panic.
        let array = EMPTY.import(py, "numpy", "empty")?.call1(((self.records.len, dim), numpy::dtype::<f32>(py)))?;
        let array = array.cast_into::<PyArray2<f32>>()?;
        let mut matrix = Lent::new(&array)?;
        let is_small = blocks::is_small(self.records.len);
        let threads = blocks::threads(self.records.len, self.threads);
        let mut fill_all = move |monitor: &dyn Monitor| {
            // SAFETY: the array is new, and Python is given it only after this has ended.
            let rows = unsafe { matrix.values_mut() };
            if is_small {
                return self.fill(0, rows, &mut Texts::default(), monitor);
            }
            let block = blocks::size(self.records.len, MAX_BLOCK_VALUES / dim);
            let blocks = rows.par_chunks_mut(block * dim).enumerate();
            let fill = |texts: &mut Texts, (at, rows)| self.fill(at * block, rows, texts, monitor);
            Ok(blocks::until_first_error(blocks.map_init(Texts::default, fill))?.concat())
        };
        let skipped = if is_small { py.detach(|| fill_all(&()))? } else { watch(py, threads, fill_all)? };
        Ok((array, skipped))
    }

    pub fn sparse(self, py: Python<'_>) -> PyResult<(SparseRows, Skipped)> {
        let len = self.records.len;
        if blocks::is_small(self.records.len) {
            return py.detach(|| self.list(0..len, &mut Texts::default(), &()));
        }
        watch(py, blocks::threads(self.records.len, self.threads), move |monitor| {
            let blocks = blocks::map(len, |range, texts| self.list(range, texts, monitor))?;
            let mut rows = SparseRows::default();
            let mut skipped = Skipped::new();
            for (block_rows, block_skipped) in blocks {
                rows.append(&block_rows);
                skipped.extend(block_skipped);
            }
            Ok((rows, skipped))
        })
    }

    /// Fills `rows` from the records that start at index `start`.
    fn fill(&self, start: usize, rows: &mut [f32], texts: &mut Texts, monitor: &dyn Monitor) -> PyResult<Skipped> {
        let dim = self.encoder.dim();
        self.encode(start..start + rows.len() / dim, texts, monitor, |first, records| {
            let rows = &mut rows[(first - start) * dim..][..records.len() * dim];
            self.encoder.encode_batch_into(records, rows).inspect_err(|_| rows.fill(0.0))
        })
    }

    /// The sparse rows of the records in `range`.
    fn list(&self, range: Range<usize>, texts: &mut Texts, monitor: &dyn Monitor) -> PyResult<(SparseRows, Skipped)> {
        let mut rows = SparseRows::default();
        let mut made = SparseRows::default();
        let start = range.start;
        let len = range.len();
        let skipped = self.encode(range, texts, monitor, |first, records| {
            made.clear();
            self.encoder.encode_sparse_into(records, &mut made)?;
            pad(&mut rows, first - start);
            rows.append(&made);
            Ok(())
        })?;
        pad(&mut rows, len);
        Ok((rows, skipped))
    }

    /// Gives `make_rows` each stretch of `range`, with the index of its first record. To skip invalid records, a
    /// stretch that fails is given again one record at a time.
    fn encode(
        &self,
        range: Range<usize>,
        texts: &mut Texts,
        monitor: &dyn Monitor,
        mut make_rows: impl FnMut(usize, &[&[u8]]) -> jsonvec::Result<()>,
    ) -> PyResult<Skipped> {
        let mut skipped = Skipped::new();
        monitor.progress(0).map_err(exception)?;
        self.records.for_each_stretch(range, texts, |first, records| {
            match make_rows(first, records) {
                Err(Error::Batch { .. }) if self.skip_invalid => {
                    let numbered = (first..).zip(records);
                    let refused = numbered.filter(|&(index, &record)| make_rows(index, &[record]).is_err());
                    skipped.extend(refused.map(|(index, _)| index));
                }
                result => result.map_err(|error| exception_from(first, error))?,
            }
            monitor.progress(0).map_err(exception)
        })?;
        Ok(skipped)
    }
}

/// Adds empty rows, for skipped records, until there are `len`.
fn pad(rows: &mut SparseRows, len: usize) {
    rows.ends.resize(len, rows.indices.len());
}
