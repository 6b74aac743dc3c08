//! Arrow columns as JSON, read through the C stream interface, so any library's will do and the GIL is not needed.

mod cells;
mod times;

use arrow_array::ArrayReader;
use arrow_array::ffi_stream::ArrayStreamReader;
use arrow_schema::ArrowError;
use cells::Cells;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::json::{Nulls, Strings, Writer, Written};

/// A column in chunks. A table is a column of structs.
#[derive(Default)]
pub struct ArrowColumn {
    chunks: Vec<Chunk>,
    pub len: usize,
}

struct Chunk {
    first_row: usize,
    cells: Cells,
}

impl ArrowColumn {
    /// Takes every chunk of an object that has `__arrow_c_stream__`. The data are not copied.
    pub fn import(source: &Bound<'_, PyAny>, strings: Strings) -> PyResult<Self> {
        let py = source.py();
        let failed = |error: ArrowError| PyValueError::new_err(format!("cannot read the Arrow data: {error}"));
        let capsule = source.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
        let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: a capsule of this name holds an `ArrowArrayStream`, which the protocol lets its consumer move out.
        let mut reader = unsafe { ArrayStreamReader::from_raw(stream.as_ptr().cast()) }.map_err(failed)?;
        let field = reader.field().clone();
        let mut column = Self::default();
        // The producer may be waiting for threads of its own that need the GIL.
        while let Some(array) = py.detach(|| reader.next()).transpose().map_err(failed)? {
            column.chunks.push(Chunk { first_row: column.len, cells: Cells::new(&field, &array, strings)? });
            column.len += array.len();
            py.check_signals()?;
        }
        Ok(column)
    }

    pub fn write(&self, writer: &mut Writer<'_>, row: usize) -> Written {
        let chunk = self.chunk_of(row);
        chunk.cells.write(writer, row - chunk.first_row)
    }

    /// What a null that is written for this row means in a table.
    pub fn nulls(&self, row: usize) -> Nulls {
        let chunk = self.chunk_of(row);
        chunk.cells.nulls(row - chunk.first_row)
    }

    fn chunk_of(&self, row: usize) -> &Chunk {
        &self.chunks[self.chunks.partition_point(|chunk| chunk.first_row <= row) - 1]
    }
}
