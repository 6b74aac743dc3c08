//! A collection of Python's records, any stretch of which any thread can read as JSON text.

mod arrow;
mod json;
mod objects;

use std::ops::Range;
use std::sync::Arc;

use arrow::ArrowColumn;
use json::{Nulls, Strings, Writer, Written};
use jsonvec::run::Monitor;
use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::errors::exception;

/// One read stops after this much text: little enough to stay in cache, and enough that the GIL rarely changes hands.
const READ_BYTES: usize = 256 << 10;

/// The JSON text of some records, end to end.
#[derive(Default)]
pub struct Texts {
    bytes: Vec<u8>,
    spans: Vec<Range<usize>>,
}

impl Texts {
    pub fn slices(&self) -> Vec<&[u8]> {
        self.spans.iter().map(|span| &self.bytes[span.clone()]).collect()
    }
}

/// A list of objects or an Arrow column.
enum Column {
    /// Python's side makes this list for the call, so nothing changes its length.
    Objects {
        list: Py<PyList>,
        strings: Strings,
    },
    Arrow(ArrowColumn),
}

impl Column {
    fn new(source: &Bound<'_, PyAny>, strings: Strings) -> PyResult<Self> {
        Ok(match source.cast::<PyList>() {
            Ok(list) => Self::Objects { list: list.clone().unbind(), strings },
            Err(_) => Self::Arrow(ArrowColumn::import(source, strings)?),
        })
    }

    fn len(&self, py: Python<'_>) -> usize {
        match self {
            Self::Objects { list, .. } => list.bind(py).len(),
            Self::Arrow(column) => column.len,
        }
    }

    fn write(&self, py: Python<'_>, writer: &mut Writer<'_>, row: usize) -> Written {
        match self {
            Self::Objects { list, strings } => {
                let item = list.bind(py).get_item(row)?;
                match strings {
                    Strings::Records => objects::write_record(writer, &item),
                    Strings::Values => objects::write_value(writer, &item),
                }
            }
            Self::Arrow(column) => column.write(writer, row),
        }
    }

    fn nulls(&self, row: usize) -> Nulls {
        match self {
            Self::Objects { .. } => Nulls::Absent,
            Self::Arrow(column) => column.nulls(row),
        }
    }
}

enum Source {
    /// Each entry is a record.
    Column(Column),
    /// Each row is an object, with the columns' names as its keys.
    Table(Vec<(Py<PyAny>, Column)>),
}

/// What `jsonvec._records.collect` makes of any collection. It is cheap to clone.
#[pyclass(frozen, from_py_object, module = "jsonvec._native")]
#[derive(Clone)]
pub struct Records {
    source: Arc<Source>,
    /// The source's row for each record, unless they are the same.
    rows: Option<Arc<[usize]>>,
    struct_nulls: Nulls,
    pub len: usize,
}

#[pymethods]
impl Records {
    /// From a list or an Arrow stream of records, in which a string is JSON text.
    #[new]
    fn new(column: &Bound<'_, PyAny>) -> PyResult<Self> {
        Self::of_column(column, Strings::Records)
    }

    /// From a list or an Arrow stream of plain values, in which a string is a string.
    #[staticmethod]
    fn of_values(column: &Bound<'_, PyAny>) -> PyResult<Self> {
        Self::of_column(column, Strings::Values)
    }

    /// From named columns of `len` plain values.
    #[staticmethod]
    fn of_table(py: Python<'_>, named: Vec<(Py<PyAny>, Bound<'_, PyAny>)>, len: usize) -> PyResult<Self> {
        let mut columns = Vec::new();
        for (name, source) in named {
            let column = Column::new(&source, Strings::Values)?;
            if column.len(py) != len {
                return Err(PyValueError::new_err(format!("column {name} does not have {len} values")));
            }
            columns.push((name, column));
        }
        Ok(Self::whole(Source::Table(columns), len))
    }

    fn __len__(&self) -> usize {
        self.len
    }

    /// The records at these indices, without copying them.
    fn take(&self, indices: Vec<usize>) -> PyResult<Self> {
        if indices.iter().any(|&index| index >= self.len) {
            return Err(PyIndexError::new_err(format!("there are only {} records", self.len)));
        }
        let rows = indices.iter().map(|&index| self.row(index)).collect();
        Ok(Self { rows: Some(rows), len: indices.len(), ..self.clone() })
    }

    /// The same records, except that a struct's null fields are `null`, and not absent.
    fn with_null_fields(&self) -> Self {
        Self { struct_nulls: Nulls::Kept, ..self.clone() }
    }

    /// The JSON text of each record.
    fn texts(&self) -> PyResult<Vec<Vec<u8>>> {
        (0..self.len).map(|index| self.text(index)).collect()
    }
}

impl Records {
    fn of_column(source: &Bound<'_, PyAny>, strings: Strings) -> PyResult<Self> {
        let column = Column::new(source, strings)?;
        let len = column.len(source.py());
        Ok(Self::whole(Source::Column(column), len))
    }

    fn whole(source: Source, len: usize) -> Self {
        Self { source: Arc::new(source), rows: None, struct_nulls: Nulls::Absent, len }
    }

    fn row(&self, index: usize) -> usize {
        self.rows.as_ref().map_or(index, |rows| rows[index])
    }

    /// Shows `visit` each stretch of `range` in turn, with the index of its first record.
    /// A record that has no JSON form is an error, but only once `visit` has had those before it.
    pub fn for_each_stretch(
        &self,
        mut range: Range<usize>,
        texts: &mut Texts,
        mut visit: impl FnMut(usize, &[&[u8]]) -> PyResult<()>,
    ) -> PyResult<()> {
        while !range.is_empty() {
            texts.bytes.clear();
            texts.spans.clear();
            let read = self.append(range.clone(), texts);
            visit(range.start, &texts.slices())?;
            read?;
            range.start += texts.spans.len();
        }
        Ok(())
    }

    /// The text of one record.
    pub fn text(&self, index: usize) -> PyResult<Vec<u8>> {
        let mut texts = Texts::default();
        self.append(index..index + 1, &mut texts)?;
        Ok(texts.bytes)
    }

    /// The text of every record.
    pub fn read_all(&self, monitor: &dyn Monitor) -> PyResult<Texts> {
        let mut texts = Texts::default();
        while texts.spans.len() < self.len {
            self.append(texts.spans.len()..self.len, &mut texts)?;
            monitor.progress(0).map_err(exception)?;
        }
        Ok(texts)
    }

    /// Appends a stretch from the start of `range`. It takes the GIL if it has objects to read.
    fn append(&self, range: Range<usize>, texts: &mut Texts) -> PyResult<()> {
        match &*self.source {
            Source::Column(Column::Arrow(column)) => {
                self.append_with(range, texts, |writer, row| column.write(writer, row))
            }
            Source::Column(column) => {
                Python::attach(|py| self.append_with(range, texts, |writer, row| column.write(py, writer, row)))
            }
            Source::Table(columns) => {
                Python::attach(|py| self.append_with(range, texts, |writer, row| write_row(py, writer, columns, row)))
            }
        }
    }

    fn append_with(
        &self,
        range: Range<usize>,
        texts: &mut Texts,
        write: impl Fn(&mut Writer<'_>, usize) -> Written,
    ) -> PyResult<()> {
        let full = texts.bytes.len() + READ_BYTES;
        for index in range {
            let start = texts.bytes.len();
            let mut writer = Writer::new(&mut texts.bytes);
            writer.struct_nulls = self.struct_nulls;
            write(&mut writer, self.row(index)).map_err(|fault| fault.into_error(index))?;
            texts.spans.push(start..texts.bytes.len());
            if texts.bytes.len() >= full {
                break;
            }
        }
        Ok(())
    }
}

fn write_row(py: Python<'_>, writer: &mut Writer<'_>, columns: &[(Py<PyAny>, Column)], row: usize) -> Written {
    writer.dict_nulls = Nulls::Absent;
    writer.object(columns.iter(), |writer, (name, column)| {
        writer.member(
            column.nulls(row),
            |writer| objects::write_value(writer, name.bind(py)),
            |writer| column.write(py, writer, row),
        )
    })
}
