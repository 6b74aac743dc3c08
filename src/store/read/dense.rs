//! Dense rows in a `.npy` file: two dimensions, C order, and little-endian `f32` or `f16`, or `i8`.

use std::ops::Range;

use bytemuck::Pod;
use crc32fast::Hasher;
use fearless_simd::{Level, dispatch};
use half::f16;
use half::slice::HalfFloatSliceExt;

use super::array::Array;
use super::file::StoredFile;
use crate::Result;
use crate::vectors::rows::{Buffer, View};

#[derive(Debug, Clone, Copy)]
enum Values {
    F32,
    F16,
    /// Each row has a scale of its own, which is not stored: only its direction counts.
    I8,
}

#[derive(Debug)]
pub(super) struct DenseLayout {
    array: Array,
    values: Values,
    pub rows: usize,
    pub width: usize,
}

impl DenseLayout {
    /// Checks the file's header and length.
    pub fn open(file: &StoredFile) -> Result<Self> {
        let array = Array::open(file, 0..file.len)?;
        let (values, value_bytes) = match array.dtype.as_str() {
            "<f4" => (Values::F32, 4),
            "<f2" => (Values::F16, 2),
            "|i1" => (Values::I8, 1),
            other => {
                let expected = "little-endian float32 or float16, or int8; convert them with astype('<f4')";
                return Err(file.fault(format!("the values are '{other}', not {expected}")));
            }
        };
        let &[rows, width] = array.shape.as_slice() else {
            let rank = array.shape.len();
            return Err(file.fault(format!("the array is {rank}-dimensional, not a matrix with one row per vector")));
        };
        if array.is_fortran_order {
            return Err(file.fault("the matrix is in Fortran order; convert it with numpy.ascontiguousarray"));
        }
        View::dense(width as usize, &[]).map_err(|error| file.fault(error.message()))?;
        let whole_rows = array.data_len() / (width * value_bytes);
        if whole_rows < rows {
            return Err(file.fault(format!("the file is cut off: it holds {whole_rows} of its {rows} rows")));
        }
        match array.data_len() - rows * width * value_bytes {
            0 => Ok(Self { array, values, rows: rows as usize, width: width as usize }),
            extra => Err(file.fault(format!("the file has {extra} extra bytes after its last row"))),
        }
    }

    /// Reads rows that the file has, and adds their bytes to `sum`. Rows of bytes are scaled to unit length.
    pub fn read<'a>(
        &self,
        file: &StoredFile,
        rows: Range<usize>,
        buffer: &'a mut Buffer,
        sum: Option<&mut Hasher>,
    ) -> Result<View<'a>> {
        let first = rows.start * self.width;
        let len = rows.len() * self.width;
        let Buffer { dense, raw, .. } = buffer;
        dense.resize(len, 0.0);
        match self.values {
            Values::F32 => self.array.read(file, first, dense, sum)?,
            Values::F16 => {
                let halves = room::<f16>(raw, len);
                self.array.read(file, first, halves, sum)?;
                halves.convert_to_f32_slice(dense);
            }
            Values::I8 => {
                let bytes = room::<i8>(raw, len);
                self.array.read(file, first, bytes, sum)?;
                for (row, bytes) in dense.chunks_exact_mut(self.width).zip(bytes.chunks_exact(self.width)) {
                    dispatch!(Level::new(), _ => to_unit_length(bytes, row));
                }
            }
        }
        View::dense(self.width, dense)
    }
}

/// Room for `len` values of any type in `words`.
pub(super) fn room<T: Pod>(words: &mut Vec<u64>, len: usize) -> &mut [T] {
    words.resize((len * size_of::<T>()).div_ceil(size_of::<u64>()), 0);
    &mut bytemuck::cast_slice_mut(words)[..len]
}

#[inline(always)]
fn to_unit_length(bytes: &[i8], row: &mut [f32]) {
    let mut square = 0;
    // The squares of this many bytes fit 32 bits, in which they add far faster than in 64.
    for bytes in bytes.chunks(1 << 16) {
        square += i64::from(bytes.iter().map(|&byte| i32::from(byte) * i32::from(byte)).sum::<i32>());
    }
    let scale = (1.0 / (square.max(1) as f64).sqrt()) as f32;
    for (value, &byte) in row.iter_mut().zip(bytes) {
        *value = f32::from(byte) * scale;
    }
}
