//! An inverted index of some sparse vectors: for each column, the vectors that use it.
//!
//! The index is of the queries, not of the rows, so it takes no time to build and nothing need be stored.

use crate::SparseRows;
use crate::vectors::rows::Row;

/// The filter has this many places for each column in use, so it passes about one unused column in this many.
const FILTER_PLACES: usize = 512;

/// One vector's value in a column.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub vector: u32,
    pub value: f32,
}

pub(super) struct ColumnIndex {
    /// The columns in use, rising.
    columns: Vec<u32>,
    /// The entries of the column at place `i` of `columns` are `entries[starts[i]..starts[i + 1]]`.
    starts: Vec<usize>,
    entries: Vec<Entry>,
    /// For each column of a row, 1 more than its place in `columns`, or 0. Pages that are never written take no memory.
    places: Vec<u32>,
    /// Whether any column in use has these low bits. Unlike `places`, it stays in the cache when columns are few.
    filter: Vec<bool>,
}

impl ColumnIndex {
    pub fn new(vectors: &SparseRows, width: usize) -> Self {
        let mut by_column = Vec::with_capacity(vectors.indices.len());
        for (vector, row) in (0..).zip(vectors.iter()) {
            by_column
                .extend(row.indices.iter().zip(row.values).map(|(&column, &value)| (column, Entry { vector, value })));
        }
        by_column.sort_by_key(|&(column, _)| column);
        let mut columns = Vec::new();
        let mut starts = vec![0];
        for entries in by_column.chunk_by(|a, b| a.0 == b.0) {
            columns.push(entries[0].0);
            starts.push(starts[starts.len() - 1] + entries.len());
        }

        let mut places = vec![0; width];
        let mut filter = vec![false; (columns.len() * FILTER_PLACES).min(width).next_power_of_two()];
        let mask = filter.len() - 1;
        for (place, &column) in (1..).zip(&columns) {
            places[column as usize] = place;
            filter[column as usize & mask] = true;
        }
        Self { columns, starts, entries: by_column.into_iter().map(|(_, entry)| entry).collect(), places, filter }
    }

    /// Calls `visit` with the row's value and the column's entries, for each column that both use, in rising order.
    /// `passed` is scratch.
    #[inline(always)]
    pub fn for_each_shared(&self, row: Row<'_>, passed: &mut Vec<u32>, mut visit: impl FnMut(f32, &[Entry])) {
        let entries = |place: usize| &self.entries[self.starts[place]..self.starts[place + 1]];
        match row {
            Row::Dense(values) => {
                for (place, &column) in self.columns.iter().enumerate() {
                    if values[column as usize] != 0.0 {
                        visit(values[column as usize], entries(place));
                    }
                }
            }
            Row::Sparse(row) => {
                for &at in self.pass(row.indices, passed) {
                    if let Some(place) = self.places[row.indices[at as usize] as usize].checked_sub(1) {
                        visit(row.values[at as usize], entries(place as usize));
                    }
                }
            }
        }
    }

    /// The positions of the indices that pass the filter. No branch depends on one, since none could be predicted.
    #[inline(always)]
    fn pass<'a>(&self, indices: &[u32], passed: &'a mut Vec<u32>) -> &'a [u32] {
        if passed.len() < indices.len() {
            passed.resize(indices.len(), 0);
        }
        let Some(mask) = self.filter.len().checked_sub(1) else { return &[] };
        let filter = &self.filter[..=mask];
        let positions = passed.as_mut_slice();
        let mut count = 0;
        for (at, &index) in (0..).zip(indices) {
            positions[count] = at;
            count += usize::from(filter[index as usize & mask]);
        }
        &positions[..count]
    }
}
