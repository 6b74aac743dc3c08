//! Consecutive rows in memory: borrowed as a [`View`], or owned as a [`Buffer`].

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use crate::error::require;
use crate::{Result, SparseRow, SparseRows};

/// The widest dense row. It keeps a row's buffers small, and the integer sums of a search in range.
const MAX_DENSE_WIDTH: usize = 1 << 20;
/// The widest sparse row. A search holds a table with an entry for each column.
const MAX_SPARSE_WIDTH: usize = 1 << 24;

/// Borrowed rows, dense or sparse, whose layout has been checked.
///
/// ```
/// use jsonvec::analysis::rows::{Rows, View};
///
/// let dense = View::dense(3, &[1.0, 0.0, 2.0, 0.0, 5.0, 0.0])?;
/// let sparse = View::sparse(3, &[2, 3], &[0, 2, 1], &[1.0, 2.0, 5.0])?;
/// assert_eq!((dense.count(), sparse.count()), (2, 2));
/// assert_eq!(dense.to_sparse(), sparse.to_sparse());
/// # Ok::<(), jsonvec::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct View<'a> {
    pub(super) width: usize,
    values: &'a [f32],
    sparse: Option<Layout<'a>>,
}

/// Where the values of sparse rows belong.
#[derive(Debug, Clone, Copy)]
struct Layout<'a> {
    /// Where the first row starts in `indices` and the values. Each later row starts where the one before it ends.
    start: usize,
    ends: &'a [usize],
    indices: &'a [u32],
}

impl Layout<'_> {
    #[inline(always)]
    fn start_of(&self, row: usize) -> usize {
        row.checked_sub(1).map_or(self.start, |before| self.ends[before])
    }
}

/// One row of a view.
#[derive(Clone, Copy)]
pub(crate) enum Row<'a> {
    Dense(&'a [f32]),
    Sparse(SparseRow<'a>),
}

impl<'a> Row<'a> {
    /// All of a dense row's values, or those that a sparse row lists.
    #[inline(always)]
    pub fn values(self) -> &'a [f32] {
        match self {
            Self::Dense(values) => values,
            Self::Sparse(row) => row.values,
        }
    }

    /// Whether the row can have a cosine: it is not all zeros, and holds no NaN or infinity.
    pub fn has_direction(self) -> bool {
        // Floats without their sign order as their bits do, with NaN above infinity, and integer maxima vectorise.
        let largest = self.values().iter().fold(0, |largest, x| x.abs().to_bits().max(largest));
        largest > 0 && largest < f32::INFINITY.to_bits()
    }
}

impl<'a> View<'a> {
    /// Rows of `width` values, one after another.
    pub fn dense(width: usize, values: &'a [f32]) -> Result<Self> {
        check_width(width, MAX_DENSE_WIDTH)?;
        require!(values.len().is_multiple_of(width), "{} values are not whole rows of {width}", values.len());
        Ok(Self { width, values, sparse: None })
    }

    /// Rows in compressed sparse row form, as in [`SparseRows`]. `ends` is SciPy's `indptr` without its leading 0.
    pub fn sparse(width: usize, ends: &'a [usize], indices: &'a [u32], values: &'a [f32]) -> Result<Self> {
        check_width(width, MAX_SPARSE_WIDTH)?;
        let count = ends.last().copied().unwrap_or(0);
        require!(
            ends.is_sorted() && count == indices.len() && count == values.len(),
            "the ends of the sparse rows do not fit their indices and values"
        );
        let layout = Layout { start: 0, ends, indices };
        require!(
            dispatch!(Level::new(), _ => indices_are_canonical(layout, width)),
            "the indices of a sparse row must rise, and be less than {width}; SciPy's sum_duplicates() sorts them"
        );
        Ok(Self { width, values, sparse: Some(layout) })
    }

    /// A copy of the rows that lists only the values that are not zero.
    pub fn to_sparse(&self) -> SparseRows {
        let mut copy = Buffer::default();
        copy.reset(self.width, true);
        self.iter().for_each(|row| copy.push(row));
        copy.sparse
    }

    /// A copy of the rows in full, one after another.
    pub fn to_dense(&self) -> Vec<f32> {
        let mut copy = Buffer::default();
        copy.reset(self.width, false);
        self.iter().for_each(|row| copy.push(row));
        copy.dense
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.sparse.map_or(self.values.len() / self.width, |layout| layout.ends.len())
    }

    /// The values of the rows, one row after another, unless they are sparse.
    pub(crate) fn as_dense(&self) -> Option<&'a [f32]> {
        self.sparse.is_none().then_some(self.values)
    }

    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> Row<'a> {
        match self.sparse {
            None => Row::Dense(&self.values[row * self.width..][..self.width]),
            Some(layout) => {
                let range = layout.start_of(row)..layout.ends[row];
                Row::Sparse(SparseRow { indices: &layout.indices[range.clone()], values: &self.values[range] })
            }
        }
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = Row<'a>> {
        (0..self.len()).map(move |row| self.row(row))
    }

    pub(crate) fn slice(&self, rows: Range<usize>) -> Self {
        match self.sparse {
            None => Self { values: &self.values[rows.start * self.width..rows.end * self.width], ..*self },
            Some(layout) => {
                let layout = Layout { start: layout.start_of(rows.start), ends: &layout.ends[rows], ..layout };
                Self { sparse: Some(layout), ..*self }
            }
        }
    }
}

impl SparseRows {
    /// The rows as search, dedup and plot take them. `width` is the dimension of the encoder that made them.
    pub fn view(&self, width: usize) -> Result<View<'_>> {
        View::sparse(width, &self.ends, &self.indices, &self.values)
    }
}

fn check_width(width: usize, most: usize) -> Result<()> {
    require!((1..=most).contains(&width), "the rows have {width} columns; from 1 to {most} are supported");
    Ok(())
}

/// Whether the indices rise within each row, and are all less than `width`.
#[inline(always)]
fn indices_are_canonical(layout: Layout<'_>, width: usize) -> bool {
    // One long loop vectorises better than one for each row. So every fall from an index to the next is counted, and
    // those that lie between two rows must account for all of them.
    let indices = layout.indices;
    let mut falls = 0;
    for (earlier, later) in indices.chunks(1 << 16).zip(indices.get(1..).unwrap_or_default().chunks(1 << 16)) {
        falls += earlier.iter().zip(later).map(|(earlier, later)| u32::from(earlier >= later)).sum::<u32>() as usize;
    }
    let mut start = 0;
    for &end in layout.ends {
        if end > start {
            if indices[end - 1] as usize >= width {
                return false;
            }
            falls -= usize::from(indices.get(end).is_some_and(|&next| indices[end - 1] >= next));
        }
        start = end;
    }
    falls == 0
}

/// Owned rows: the room into which rows are read when they cannot be borrowed.
#[derive(Debug, Clone)]
pub struct Buffer {
    width: usize,
    is_sparse: bool,
    pub(crate) dense: Vec<f32>,
    pub(crate) sparse: SparseRows,
    /// Stored values on their way to being `f32`. It holds words so that it is aligned for any type.
    pub(crate) raw: Vec<u64>,
}

impl Default for Buffer {
    fn default() -> Self {
        Self { width: 1, is_sparse: false, dense: Vec::new(), sparse: SparseRows::default(), raw: Vec::new() }
    }
}

impl Buffer {
    /// The rows that were gathered.
    pub fn view(&self) -> View<'_> {
        let layout = Layout { start: 0, ends: &self.sparse.ends, indices: &self.sparse.indices };
        match self.is_sparse {
            true => View { width: self.width, values: &self.sparse.values, sparse: Some(layout) },
            false => View { width: self.width, values: &self.dense, sparse: None },
        }
    }

    /// Forgets the rows, keeps the memory, and says what form the next rows will take.
    pub(crate) fn reset(&mut self, width: usize, is_sparse: bool) {
        self.width = width.max(1);
        self.is_sparse = is_sparse;
        self.dense.clear();
        self.sparse.clear();
    }

    /// Adds a row of this width, in either form.
    pub(crate) fn push(&mut self, row: Row<'_>) {
        match row {
            Row::Dense(values) if self.is_sparse => self.sparse.push_dense(values),
            Row::Dense(values) => self.dense.extend_from_slice(values),
            Row::Sparse(row) if self.is_sparse => {
                self.sparse.indices.extend_from_slice(row.indices);
                self.sparse.values.extend_from_slice(row.values);
                self.sparse.ends.push(self.sparse.indices.len());
            }
            Row::Sparse(row) => {
                let start = self.dense.len();
                self.dense.resize(start + self.width, 0.0);
                for (&index, &value) in row.indices.iter().zip(row.values) {
                    self.dense[start + index as usize] = value;
                }
            }
        }
    }
}
