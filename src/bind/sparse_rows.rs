//! Rows that list only the values that are not zero.

/// Rows in compressed sparse row form. Within a row the indices rise, and no value is zero.
///
/// ```
/// use jsonvec::{Encoder, Options};
///
/// let encoder = Encoder::new(&Options { preset: Some("sparse".parse()?), ..Options::default() })?;
/// let rows = encoder.encode_sparse(&[r#"{"colour": "red"}"#, r#"{"colour": "red", "new": true}"#])?;
/// assert_eq!(rows.len(), 2);
/// assert_eq!(rows.iter().map(|row| row.indices.len()).collect::<Vec<_>>(), [1, 2]);
/// # Ok::<(), jsonvec::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct SparseRows {
    /// Where each row ends in `indices` and `values`.
    pub ends: Vec<usize>,
    /// The coordinate of each value.
    pub indices: Vec<u32>,
    /// The values.
    pub values: Vec<f32>,
}

/// One of some [`SparseRows`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SparseRow<'a> {
    /// The coordinates that are not zero, rising.
    pub indices: &'a [u32],
    /// The value at each.
    pub values: &'a [f32],
}

impl SparseRows {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The rows, in order.
    pub fn iter(&self) -> impl Iterator<Item = SparseRow<'_>> {
        let starts = std::iter::once(0).chain(self.ends.iter().copied());
        starts
            .zip(&self.ends)
            .map(|(start, &end)| SparseRow { indices: &self.indices[start..end], values: &self.values[start..end] })
    }

    /// Forgets the rows, and keeps the memory.
    pub fn clear(&mut self) {
        self.ends.clear();
        self.indices.clear();
        self.values.clear();
    }

    /// Adds other rows after these.
    pub fn append(&mut self, rows: &Self) {
        let before = self.indices.len();
        self.ends.extend(rows.ends.iter().map(|end| before + end));
        self.indices.extend_from_slice(&rows.indices);
        self.values.extend_from_slice(&rows.values);
    }

    /// Adds a row that is given in full.
    pub(crate) fn push_dense(&mut self, row: &[f32]) {
        for (index, &value) in (0..).zip(row).filter(|&(_, &value)| value != 0.0) {
            self.indices.push(index);
            self.values.push(value);
        }
        self.ends.push(self.indices.len());
    }
}
