//! Sparse rows, and the named columns of a table, gathered into Arrow arrays until their row group is full.

use std::sync::Arc;

use arrow_array::builder::{Float32Builder, Int32Builder, ListBuilder};
use arrow_array::{ArrayRef, Float32Array};
use arrow_schema::{DataType, Field};

use crate::{Column, SparseRows};

fn element(of: DataType) -> Field {
    Field::new("element", of, false)
}

/// Two lists for each row: `indices` and `values`.
pub(super) struct SparseLists {
    indices: ListBuilder<Int32Builder>,
    values: ListBuilder<Float32Builder>,
}

impl SparseLists {
    pub fn new() -> Self {
        Self {
            indices: ListBuilder::new(Int32Builder::new()).with_field(element(DataType::Int32)),
            values: ListBuilder::new(Float32Builder::new()).with_field(element(DataType::Float32)),
        }
    }

    pub fn fields() -> Vec<Field> {
        vec![
            Field::new_list("indices", element(DataType::Int32), false),
            Field::new_list("values", element(DataType::Float32), false),
        ]
    }

    pub fn push(&mut self, rows: &SparseRows) {
        for row in rows.iter() {
            self.indices.values().append_slice(bytemuck::cast_slice(row.indices));
            self.indices.append(true);
            self.values.values().append_slice(row.values);
            self.values.append(true);
        }
    }

    pub fn bytes(&self) -> usize {
        2 * size_of_val(self.values.values_ref().values_slice())
    }

    pub fn take(&mut self) -> [ArrayRef; 2] {
        [Arc::new(self.indices.finish()), Arc::new(self.values.finish())]
    }
}

/// The values of each column of a table.
pub(super) struct NamedColumns(Vec<Vec<f32>>);

impl NamedColumns {
    pub fn new(count: usize) -> Self {
        Self(vec![Vec::new(); count])
    }

    pub fn fields(columns: &[Column]) -> Vec<Field> {
        columns.iter().map(|column| Field::new(&column.name, DataType::Float32, true)).collect()
    }

    pub fn push(&mut self, rows: &[f32]) {
        let width = self.0.len();
        for (at, column) in self.0.iter_mut().enumerate() {
            column.extend(rows.chunks_exact(width).map(|row| row[at]));
        }
    }

    pub fn bytes(&self) -> usize {
        self.0.first().map_or(0, |column| self.0.len() * size_of_val(&column[..]))
    }

    /// NaN becomes null, which is how Parquet's readers know that a number is absent.
    pub fn take(&mut self) -> impl Iterator<Item = ArrayRef> {
        self.0.iter_mut().map(|column| -> ArrayRef {
            if column.iter().any(|value| value.is_nan()) {
                Arc::new(Float32Array::from_iter(column.drain(..).map(|value| (!value.is_nan()).then_some(value))))
            } else {
                Arc::new(Float32Array::from_iter_values(column.drain(..)))
            }
        })
    }
}
