//! Sparse rows in an `.npz` file: a SciPy CSR matrix of `f32`, whose members are not compressed.

use std::ops::Range;

use crc32fast::Hasher;
use rawzip::{CompressionMethod, RECOMMENDED_BUFFER_SIZE, ZipArchive};

use super::array::Array;
use super::dense::room;
use super::file::StoredFile;
use crate::store::metadata::npz_checksum;
use crate::vectors::rows::{Buffer, View};
use crate::{Error, Result};

const DAMAGED: &str = "the file is damaged: its sparse rows do not fit together";
const FOREIGN: &str = "the .npz does not hold a CSR matrix of float32 with 32-bit indices; \
                       save one with scipy.sparse.save_npz(file, matrix.tocsr().astype('f4'), compressed=False)";

/// An array in the archive, and the checksum that the archive gives for it.
#[derive(Debug)]
struct Member {
    array: Array,
    crc32: u32,
}

/// The checksums of what has been read from each of the three large members.
#[derive(Default)]
pub(super) struct Sums {
    pub values: Hasher,
    indices: Hasher,
    ends: Hasher,
}

impl Sums {
    /// Adds the sums of the rows that come next.
    pub fn extend(&mut self, next: &Self) {
        self.values.combine(&next.values);
        self.indices.combine(&next.indices);
        self.ends.combine(&next.ends);
    }
}

#[derive(Debug)]
pub(super) struct SparseLayout {
    values: Member,
    indices: Member,
    /// SciPy's `indptr`: a zero, and then where each row ends.
    offsets: Member,
    pub rows: usize,
    pub width: usize,
    /// The number of values in all rows.
    len: usize,
}

impl SparseLayout {
    /// Checks the archive's directory, and the headers and lengths of its members.
    pub fn open(file: &StoredFile) -> Result<Self> {
        let [values, indices, offsets, shape, format] =
            members(file, ["data", "indices", "indptr", "shape", "format"])?;
        let is_csr = format.array.data_len() == 3 && {
            let mut name = [0u8; 3];
            format.array.read(file, 0, &mut name, None)?;
            &name == b"csr"
        };
        let offset_bytes = integer_bytes(&offsets.array);
        if !is_csr || values.array.dtype != "<f4" || indices.array.dtype != "<i4" || offset_bytes.is_none() {
            return Err(file.fault(FOREIGN));
        }
        if integer_bytes(&shape.array).map(|bytes| 2 * bytes) != Some(shape.array.data_len()) {
            return Err(file.fault(FOREIGN));
        }
        let mut sizes = Vec::new();
        read_integers(file, &shape.array, 0..2, &mut Vec::new(), &mut sizes)?;
        let layout = Self {
            rows: sizes[0],
            width: sizes[1],
            len: (values.array.data_len() / 4) as usize,
            values,
            indices,
            offsets,
        };
        View::sparse(layout.width, &[], &[], &[]).map_err(|error| file.fault(error.message()))?;
        let offsets_len = offset_bytes.and_then(|bytes| (layout.rows as u64).checked_add(1)?.checked_mul(bytes));
        if offsets_len != Some(layout.offsets.array.data_len())
            || layout.indices.array.data_len() != layout.values.array.data_len()
        {
            return Err(file.fault(DAMAGED));
        }
        Ok(layout)
    }

    /// The mean size of a row.
    pub fn row_bytes(&self) -> usize {
        8 * self.len / self.rows.max(1)
    }

    /// Reads rows that the file has, and adds their bytes to `sums`.
    pub fn read<'a>(
        &self,
        file: &StoredFile,
        rows: Range<usize>,
        buffer: &'a mut Buffer,
        mut sums: Option<&mut Sums>,
    ) -> Result<View<'a>> {
        let Buffer { sparse, raw, .. } = buffer;
        let stored = read_integers(file, &self.offsets.array, rows.start..rows.end + 1, raw, &mut sparse.ends)?;
        if let Some(sums) = &mut sums {
            // The first offset is the end of the row before, and is summed with that.
            sums.ends.update(&stored[stored.len() / sparse.ends.len()..]);
        }
        let start = sparse.ends[0];
        let end = sparse.ends[rows.len()];
        if !sparse.ends.is_sorted() || end > self.len {
            return Err(file.fault(DAMAGED));
        }
        sparse.ends.remove(0);
        sparse.ends.iter_mut().for_each(|end| *end -= start);
        sparse.indices.resize(end - start, 0);
        sparse.values.resize(end - start, 0.0);
        self.indices.array.read(file, start, &mut sparse.indices, sums.as_mut().map(|sums| &mut sums.indices))?;
        self.values.array.read(file, start, &mut sparse.values, sums.map(|sums| &mut sums.values))?;
        sparse.view(self.width).map_err(|error| file.fault(error.message()))
    }

    /// The file's checksum, if `sums` of all its rows are what the archive says.
    pub fn checksum(&self, file: &StoredFile, sums: &Sums) -> Result<u32> {
        let is_intact = |member: &Member, leading: &[u8], data: &Hasher| {
            let mut sum = member.array.header_sum.clone();
            sum.update(leading);
            sum.combine(data);
            sum.finalize() == member.crc32
        };
        let first_offset = vec![0; integer_bytes(&self.offsets.array).unwrap_or_default() as usize];
        if is_intact(&self.values, &[], &sums.values)
            && is_intact(&self.indices, &[], &sums.indices)
            && is_intact(&self.offsets, &first_offset, &sums.ends)
        {
            return Ok(npz_checksum([self.values.crc32, self.indices.crc32, self.offsets.crc32]));
        }
        Err(file.fault("the file is damaged: its rows do not match its checksums"))
    }
}

/// The archive's arrays of these names.
fn members<const N: usize>(file: &StoredFile, names: [&str; N]) -> Result<[Member; N]> {
    let unreadable = |error: rawzip::Error| file.fault(format!("the .npz is cut off or damaged: {error}"));
    let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
    let handle = file.file.try_clone().map_err(Error::io(&file.path))?;
    let archive = ZipArchive::from_file(handle, &mut buffer).map_err(unreadable)?;
    let mut found = [const { None }; N];
    let mut entries = archive.entries(&mut buffer);
    while let Some(entry) = entries.next_entry().map_err(unreadable)? {
        let path = entry.file_path();
        let stem = path.as_ref().strip_suffix(b".npy");
        let Some(number) = names.iter().position(|name| stem == Some(name.as_bytes())) else { continue };
        if entry.compression_method() != CompressionMethod::STORE {
            return Err(file.fault("the .npz is compressed; save it with scipy.sparse.save_npz(…, compressed=False)"));
        }
        let (start, end) = archive.get_entry(entry.wayfinder()).map_err(unreadable)?.compressed_data_range();
        if start > end || end > file.len {
            return Err(file.fault(DAMAGED));
        }
        found[number] = Some(Member { array: Array::open(file, start..end)?, crc32: entry.crc32() });
    }
    let found: Vec<Member> = found.into_iter().flatten().collect();
    found.try_into().map_err(|_| file.fault(FOREIGN))
}

/// The size of the array's values, if they are one of the two types that SciPy uses for offsets.
fn integer_bytes(array: &Array) -> Option<u64> {
    match array.dtype.as_str() {
        "<i4" => Some(4),
        "<i8" => Some(8),
        _ => None,
    }
}

/// Replaces `integers` with some of an array's, and returns them as they are stored. A negative one becomes huge.
fn read_integers<'a>(
    file: &StoredFile,
    array: &Array,
    range: Range<usize>,
    raw: &'a mut Vec<u64>,
    integers: &mut Vec<usize>,
) -> Result<&'a [u8]> {
    integers.clear();
    if integer_bytes(array) == Some(4) {
        let stored = room::<i32>(raw, range.len());
        array.read(file, range.start, stored, None)?;
        integers.extend(stored.iter().map(|&integer| integer as usize));
        Ok(bytemuck::cast_slice(stored))
    } else {
        let stored = room::<i64>(raw, range.len());
        array.read(file, range.start, stored, None)?;
        integers.extend(stored.iter().map(|&integer| integer as usize));
        Ok(bytemuck::cast_slice(stored))
    }
}
