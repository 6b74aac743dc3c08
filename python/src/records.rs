//! A batch of records, and reading any stretch of it as JSON text from any thread.

use std::ops::Range;

use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::errors::RecordError;
use crate::json::write_record;

/// One read stops after this much text: little enough to stay in cache, and enough that the GIL rarely changes hands.
const READ_BYTES: usize = 512 << 10;
/// The most records that are handled together. The library's check of paths looks no further than 10,000.
pub const MAX_STRETCH: usize = 2048;

/// What `jsonvec._records.native` gives.
#[derive(FromPyObject)]
pub enum Batch<'py> {
    Objects(Py<PyList>),
    /// The offsets and data of an Arrow array that has no nulls.
    Arrow(PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, u8>),
}

impl Batch<'_> {
    pub fn records(&self, py: Python<'_>) -> PyResult<Records<'_>> {
        Ok(match self {
            Self::Objects(list) => Records { len: list.bind(py).len(), source: Source::Objects(list) },
            Self::Arrow(offsets, data) => {
                let (offsets, data) = (offsets.as_slice()?, data.as_slice()?);
                Records { len: offsets.len().saturating_sub(1), source: Source::Arrow { offsets, data } }
            }
        })
    }
}

pub struct Records<'a> {
    pub len: usize,
    source: Source<'a>,
}

enum Source<'a> {
    Objects(&'a Py<PyList>),
    Arrow { offsets: &'a [i64], data: &'a [u8] },
}

impl Records<'_> {
    /// The text of the first records of `range`, and of at least one. Only objects need the GIL, and use `buffer`.
    pub fn read<'a>(&'a self, range: Range<usize>, buffer: &'a mut Vec<u8>) -> PyResult<Vec<&'a [u8]>> {
        match self.source {
            Source::Arrow { offsets, data } => {
                let fits = |&index: &usize| offsets[index].abs_diff(offsets[range.start]) < READ_BYTES as u64;
                let text = |index: usize| data.get(offsets[index] as usize..offsets[index + 1] as usize);
                let texts: Option<_> = range.clone().take_while(fits).map(text).collect();
                texts.ok_or_else(|| PyValueError::new_err("the Arrow array's offsets are damaged"))
            }
            Source::Objects(list) => {
                let spans = Python::attach(|py| write_objects(list.bind(py), range, buffer))?;
                Ok(spans.into_iter().map(|span| &buffer[span]).collect())
            }
        }
    }

    /// Calls `visit` with each stretch of the records in turn, and the index of its first.
    pub fn each(&self, mut visit: impl FnMut(usize, &[&[u8]]) -> PyResult<()>) -> PyResult<()> {
        let (mut start, mut buffer) = (0, Vec::new());
        while start < self.len {
            let texts = self.read(start..self.len.min(start + MAX_STRETCH), &mut buffer)?;
            visit(start, &texts)?;
            start += texts.len();
            Python::attach(|py| py.check_signals())?;
        }
        Ok(())
    }
}

fn write_objects(list: &Bound<'_, PyList>, range: Range<usize>, buffer: &mut Vec<u8>) -> PyResult<Vec<Range<usize>>> {
    let mut spans = Vec::with_capacity(range.len());
    buffer.clear();
    for index in range {
        let start = buffer.len();
        match write_record(&list.get_item(index)?, index, buffer) {
            Ok(()) => spans.push(start..buffer.len()),
            // The next read starts at this record and fails again, unless one before it turns out to be bad.
            Err(error) if !spans.is_empty() && error.is_instance_of::<RecordError>(list.py()) => break,
            Err(error) => return Err(error),
        }
        if buffer.len() >= READ_BYTES {
            break;
        }
    }
    Ok(spans)
}
