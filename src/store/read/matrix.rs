//! A `.npy` matrix of vectors, memory-mapped so that it may be larger than memory.
//!
//! Only what jsonvec writes is accepted: two dimensions, C order, little-endian `f32` or `f16`.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crc32fast::Hasher;
use half::f16;
use half::slice::HalfFloatSliceExt;
use memmap2::Mmap;
use npyz::{DType, NpyHeader, Order};
use rayon::prelude::*;

/// The widest row accepted. It keeps a row's buffers small and the search kernel's integer sums in range.
const MAX_DIM: u64 = 1 << 20;
/// Bytes that one task of a parallel pass reads in sequence.
const SPAN_BYTES: usize = 8 << 20;
const MAGIC: &[u8] = b"\x93NUMPY";

/// A file that cannot be used as a matrix of vectors.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct MatrixError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub problem: MatrixProblem,
}

/// The cause of a [`MatrixError`].
#[derive(Debug, thiserror::Error)]
pub enum MatrixProblem {
    /// The file could not be opened or mapped.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// A directory, a pipe or a device, none of which can be mapped.
    #[error("not a regular file; vectors are read from a .npy file on disk")]
    NotAFile,
    /// The file does not start as a `.npy` file does.
    #[error("not a .npy file")]
    Foreign,
    /// The file ends inside its header.
    #[error("the file is cut off inside its .npy header")]
    CutOffHeader,
    /// The header cannot be parsed.
    #[error("the .npy header is damaged, or does not describe a plain matrix")]
    Header,
    /// The values are of another type, given in NumPy's spelling.
    #[error("the values are {0}, not little-endian float32 or float16; convert them with astype('<f4')")]
    Dtype(String),
    /// The array has this many dimensions instead of two.
    #[error("the array is {0}-dimensional, not a matrix with one row per vector")]
    Rank(usize),
    /// The matrix is stored column by column.
    #[error("the matrix is in Fortran order; convert it with numpy.ascontiguousarray")]
    FortranOrder,
    /// The rows have this many columns: none, or too many.
    #[error("the rows have {0} columns; from 1 to {MAX_DIM} are supported")]
    Width(u64),
    /// There is less data than the header promises.
    #[error("the file is cut off: it holds {found} of its {expected} rows")]
    CutOff {
        /// Rows according to the header.
        expected: u64,
        /// Whole rows present.
        found: u64,
    },
    /// This many bytes follow the last row.
    #[error("the file has {0} extra bytes after its last row")]
    ExtraBytes(u64),
}

/// A read-only matrix with one vector per row.
#[derive(Debug)]
pub struct Matrix {
    path: PathBuf,
    map: Mmap,
    data_start: usize,
    rows: usize,
    dim: usize,
    value_bytes: usize,
}

impl Matrix {
    /// Maps the file and checks its header and length. No row is read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, MatrixError> {
        let path = path.as_ref();
        Self::map(path).map_err(|problem| MatrixError { path: path.to_owned(), problem })
    }

    fn map(path: &Path) -> Result<Self, MatrixProblem> {
        // Checked before opening, which would wait for ever on a pipe that has no writer.
        if !path.metadata()?.is_file() {
            return Err(MatrixProblem::NotAFile);
        }
        // SAFETY: the map is only read, and every bit pattern is a valid float. As with any map, the file must not be
        // changed in place while it is open; jsonvec replaces its outputs by renaming.
        let map = unsafe { Mmap::map(&File::open(path)?)? };
        let (header, data_start) = read_header(&map)?;
        let value_bytes = match header.dtype() {
            DType::Plain(name) if name.to_string() == "<f4" => 4,
            DType::Plain(name) if name.to_string() == "<f2" => 2,
            DType::Plain(name) => return Err(MatrixProblem::Dtype(format!("'{name}'"))),
            _ => return Err(MatrixProblem::Dtype("structured".into())),
        };
        let &[rows, dim] = header.shape() else { return Err(MatrixProblem::Rank(header.shape().len())) };
        if header.order() == Order::Fortran {
            return Err(MatrixProblem::FortranOrder);
        }
        if !(1..=MAX_DIM).contains(&dim) {
            return Err(MatrixProblem::Width(dim));
        }
        let (data_bytes, row_bytes) = ((map.len() - data_start) as u64, dim * value_bytes as u64);
        if data_bytes / row_bytes < rows {
            return Err(MatrixProblem::CutOff { expected: rows, found: data_bytes / row_bytes });
        }
        if data_bytes > rows * row_bytes {
            return Err(MatrixProblem::ExtraBytes(data_bytes - rows * row_bytes));
        }
        Ok(Self { path: path.to_owned(), map, data_start, rows: rows as usize, dim: dim as usize, value_bytes })
    }

    /// The path that was opened.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The number of rows, which may be zero.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of values in a row, at least one.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// A copy of one row, or `None` past the end.
    pub fn row(&self, row: usize) -> Option<Vec<f32>> {
        (row < self.rows).then(|| self.block(row..row + 1, &mut Vec::new()).to_vec())
    }

    /// The values of consecutive rows; any past the end are left out.
    ///
    /// `f32` values are borrowed from the file where possible. Otherwise they are converted into `buffer`.
    pub fn block<'a>(&'a self, rows: Range<usize>, buffer: &'a mut Vec<f32>) -> &'a [f32] {
        let bytes = self.bytes(rows);
        let native = cfg!(target_endian = "little");
        if let (4, true, Ok(values)) = (self.value_bytes, native, bytemuck::try_cast_slice(bytes)) {
            return values;
        }
        buffer.resize(bytes.len() / self.value_bytes, 0.0);
        if let (2, true, Ok(bits)) = (self.value_bytes, native, bytemuck::try_cast_slice::<u8, f16>(bytes)) {
            bits.convert_to_f32_slice(buffer);
        } else if self.value_bytes == 2 {
            buffer.iter_mut().zip(bytes.as_chunks().0).for_each(|(x, &b)| *x = f16::from_le_bytes(b).to_f32());
        } else {
            buffer.iter_mut().zip(bytes.as_chunks().0).for_each(|(x, &b)| *x = f32::from_le_bytes(b));
        }
        buffer
    }

    /// The values of the chosen rows, one row after another; any past the end are left out.
    pub fn gather(&self, rows: &[usize]) -> Vec<f32> {
        let (mut values, mut buffer) = (Vec::with_capacity(rows.len() * self.dim), Vec::new());
        for &row in rows {
            values.extend_from_slice(self.block(row..row.saturating_add(1), &mut buffer));
        }
        values
    }

    /// The CRC-32 of the bytes after the header, computed on the current rayon pool.
    pub fn checksum(&self) -> u32 {
        self.visit_blocks(self.rows, || (), |_| (), |(), _| ())
    }

    /// Calls `visit` in parallel on every block of at most `block_rows` rows, and returns [`Self::checksum`].
    ///
    /// Each block is summed while it is in cache, so the check costs no second trip through memory.
    /// `progress` is told the number of rows in each finished run of blocks.
    pub(crate) fn visit_blocks<T>(
        &self,
        block_rows: usize,
        scratch: impl Fn() -> T + Sync + Send,
        progress: impl Fn(usize) + Sync + Send,
        visit: impl Fn(&mut T, Range<usize>) + Sync + Send,
    ) -> u32 {
        // Pages read in from disk then stay cached as huge pages, which cost far less to map and unmap. Only a hint.
        #[cfg(target_os = "linux")]
        let _ = self.map.advise(memmap2::Advice::HugePage);
        let span_rows = (SPAN_BYTES / (self.dim * self.value_bytes)).min(self.rows / 16).max(1);
        let block_rows = block_rows.clamp(1, span_rows);
        let spans: Vec<_> = split(0..self.rows, span_rows.next_multiple_of(block_rows)).collect();
        let sums = spans.into_par_iter().map_init(scratch, |scratch, span| {
            let mut sum = Hasher::new();
            for block in split(span.clone(), block_rows) {
                sum.update(self.bytes(block.clone()));
                visit(scratch, block);
            }
            progress(span.len());
            sum
        });
        let join = |mut left: Hasher, right: Hasher| {
            left.combine(&right);
            left
        };
        sums.reduce(Hasher::new, join).finalize()
    }

    fn bytes(&self, rows: Range<usize>) -> &[u8] {
        let offset = |row: usize| self.data_start + row.min(self.rows) * self.dim * self.value_bytes;
        &self.map[offset(rows.start.min(rows.end))..offset(rows.end)]
    }
}

/// Consecutive ranges of at most `size` rows.
pub(crate) fn split(rows: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(size).map(move |start| start..rows.end.min(start + size))
}

/// The header, and the offset of the data after it.
fn read_header(file: &[u8]) -> Result<(NpyHeader, usize), MatrixProblem> {
    let (length, rest) = match file.strip_prefix(MAGIC).ok_or(MatrixProblem::Foreign)? {
        [1, _, a, b, rest @ ..] => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        [_, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => return Err(MatrixProblem::CutOffHeader),
    };
    let (text, data) = rest.split_at_checked(length as usize).ok_or(MatrixProblem::CutOffHeader)?;
    // npyz recurses on brackets and multiplies out the shape unchecked, so both are bounded before it sees them.
    let brackets = text.iter().filter(|byte| b"([{".contains(byte)).count();
    let product = String::from_utf8_lossy(text)
        .split(|c: char| !c.is_ascii_digit())
        .filter(|digits| !digits.is_empty())
        .try_fold(1u64, |product, digits| product.checked_mul(digits.parse::<u64>().ok()?.max(1)));
    let other_radix = text.windows(2).any(|pair| pair[0].is_ascii_digit() && b"xXoObB_".contains(&pair[1]));
    if brackets > 8 || other_radix || product.is_none() {
        return Err(MatrixProblem::Header);
    }
    let header = NpyHeader::from_reader(file).map_err(|_| MatrixProblem::Header)?;
    Ok((header, file.len() - data.len()))
}
