//! One file of rows, dense or sparse, which is read a block at a time and so may be larger than memory.

use std::ops::Range;
use std::path::Path;

use super::dense::DenseLayout;
use super::file::StoredFile;
use super::sparse::{SparseLayout, Sums};
use crate::Result;
use crate::vectors::rows::{Buffer, Rows, View, Visitor, scan_spans};

const ZIP_MAGIC: [u8; 2] = *b"PK";
/// A block of sparse rows has fewer rows than were asked for, if that keeps it near this size.
const SPARSE_BLOCK_BYTES: usize = 1 << 20;

#[derive(Debug)]
enum Layout {
    Dense(DenseLayout),
    Sparse(Box<SparseLayout>),
}

/// A `.npy` file of dense rows or an `.npz` file of sparse ones, without its side files.
///
/// ```
/// use jsonvec::store::matrix::Matrix;
///
/// let folder = tempfile::tempdir()?;
/// jsonvec::store::save_array(&ndarray::array![[1.0, 2.0]].into_dyn(), folder.path().join("rows.npy"))?;
/// assert_eq!(Matrix::open(folder.path().join("rows.npy"))?.row(0)?, [1.0, 2.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Matrix {
    file: StoredFile,
    layout: Layout,
}

impl Matrix {
    /// Opens the file, and checks its headers and length. No row is read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let file = StoredFile::open(path.as_ref())?;
        let mut magic = [0; 2];
        file.read_at(0, &mut magic[..file.len.min(2) as usize])?;
        let layout = match magic {
            ZIP_MAGIC => Layout::Sparse(SparseLayout::open(&file)?.into()),
            _ => Layout::Dense(DenseLayout::open(&file)?),
        };
        Ok(Self { file, layout })
    }

    /// The path that was opened.
    pub fn path(&self) -> &Path {
        &self.file.path
    }

    /// The number of rows, which may be zero.
    pub fn rows(&self) -> usize {
        match &self.layout {
            Layout::Dense(layout) => layout.rows,
            Layout::Sparse(layout) => layout.rows,
        }
    }

    /// One row in full.
    pub fn row(&self, row: usize) -> Result<Vec<f32>> {
        Ok(self.gather(&[row])?.view().to_dense())
    }

    fn read_summed<'a>(&self, rows: Range<usize>, buffer: &'a mut Buffer, sums: Option<&mut Sums>) -> Result<View<'a>> {
        <dyn Rows>::check_range(self, &rows)?;
        match &self.layout {
            Layout::Dense(layout) => layout.read(&self.file, rows, buffer, sums.map(|sums| &mut sums.values)),
            Layout::Sparse(layout) => layout.read(&self.file, rows, buffer, sums),
        }
    }

    /// [`Rows::scan`], which also returns the checksum that the file's metadata should hold.
    ///
    /// Each block is summed while it is in the cache, so the check costs no second trip through memory.
    pub(super) fn scan_summed<'v>(&self, block_rows: usize, visitor: &(dyn Fn() -> Visitor<'v> + Sync)) -> Result<u32> {
        let block_rows = match &self.layout {
            Layout::Dense(_) => block_rows,
            Layout::Sparse(layout) => block_rows.min(SPARSE_BLOCK_BYTES / layout.row_bytes().max(1)),
        };
        let step = |rows: Range<usize>, buffer: &mut Buffer, sums: &mut Sums, visit: &mut Visitor<'v>| {
            visit(rows.start, self.read_summed(rows, buffer, Some(sums))?)
        };
        let mut sums = Sums::default();
        scan_spans(self.rows(), block_rows, visitor, step)?.iter().for_each(|span| sums.extend(span));
        match &self.layout {
            Layout::Dense(_) => Ok(sums.values.finalize()),
            Layout::Sparse(layout) => layout.checksum(&self.file, &sums),
        }
    }
}

impl Rows for Matrix {
    fn count(&self) -> usize {
        self.rows()
    }

    fn width(&self) -> usize {
        match &self.layout {
            Layout::Dense(layout) => layout.width,
            Layout::Sparse(layout) => layout.width,
        }
    }

    fn is_sparse(&self) -> bool {
        matches!(self.layout, Layout::Sparse(_))
    }

    fn read<'a>(&'a self, rows: Range<usize>, buffer: &'a mut Buffer) -> Result<View<'a>> {
        self.read_summed(rows, buffer, None)
    }

    fn scan<'v>(&self, block_rows: usize, visitor: &(dyn Fn() -> Visitor<'v> + Sync)) -> Result<()> {
        self.scan_summed(block_rows, visitor).map(drop)
    }
}
