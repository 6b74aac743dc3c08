//! One NumPy array in a file: a whole `.npy`, or a member of an `.npz`.

use std::ops::Range;

use bytemuck::Pod;
use crc32fast::Hasher;
use npyz::{DType, NpyHeader, Order};

use super::file::StoredFile;
use crate::Result;

const MAGIC: &[u8] = b"\x93NUMPY";
/// The most that the first version of the format allows, and far more than a plain array needs.
const MAX_HEADER_BYTES: u64 = 10 + u16::MAX as u64;
const DAMAGED: &str = "the .npy header is damaged, or does not describe a plain matrix";

#[derive(Debug)]
pub(super) struct Array {
    /// The type of the values in NumPy's spelling, such as `<f4`.
    pub dtype: String,
    pub shape: Vec<u64>,
    pub is_fortran_order: bool,
    /// Where the values are in the file. They may be more or fewer than the shape says.
    pub data: Range<u64>,
    /// The checksum of the header, which an archive counts as part of the member.
    pub header_sum: Hasher,
}

impl Array {
    /// Reads the header of the array that fills `place`.
    pub fn open(file: &StoredFile, place: Range<u64>) -> Result<Self> {
        let mut start = vec![0; (place.end - place.start).min(MAX_HEADER_BYTES) as usize];
        file.read_at(place.start, &mut start)?;
        let (header, header_len) = parse_header(&start).map_err(|cause| file.fault(cause))?;
        let mut header_sum = Hasher::new();
        header_sum.update(&start[..header_len]);
        Ok(Self {
            dtype: match header.dtype() {
                DType::Plain(name) => name.to_string(),
                _ => "structured".to_owned(),
            },
            shape: header.shape().to_vec(),
            is_fortran_order: header.order() == Order::Fortran,
            data: place.start + header_len as u64..place.end,
            header_sum,
        })
    }

    pub fn data_len(&self) -> u64 {
        self.data.end - self.data.start
    }

    /// Fills `values` with the array's own, from number `first`, and adds their bytes to `sum`.
    pub fn read<T: Pod>(
        &self,
        file: &StoredFile,
        first: usize,
        values: &mut [T],
        sum: Option<&mut Hasher>,
    ) -> Result<()> {
        let bytes = bytemuck::cast_slice_mut(values);
        file.read_at(self.data.start + first as u64 * size_of::<T>() as u64, bytes)?;
        if let Some(sum) = sum {
            sum.update(bytes);
        }
        Ok(())
    }
}

/// The header at the start of `bytes`, and its length.
fn parse_header(bytes: &[u8]) -> Result<(NpyHeader, usize), &'static str> {
    const CUT_OFF: &str = "the file is cut off inside its .npy header";
    const NOT_ROWS: &str = "not a .npy file or an .npz of sparse rows; `jsonvec encode` makes those from records";
    let (length, rest) = match bytes.strip_prefix(MAGIC).ok_or(NOT_ROWS)? {
        [1, _, a, b, rest @ ..] => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        [_, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => return Err(CUT_OFF),
    };
    let (text, data) = rest.split_at_checked(length as usize).ok_or(CUT_OFF)?;
    // npyz recurses on brackets and multiplies out the shape unchecked, so both are bounded before it sees them.
    let brackets = text.iter().filter(|byte| b"([{".contains(byte)).count();
    let product = String::from_utf8_lossy(text)
        .split(|c: char| !c.is_ascii_digit())
        .filter(|digits| !digits.is_empty())
        .try_fold(1u64, |product, digits| product.checked_mul(digits.parse::<u64>().ok()?.max(1)));
    let other_radix = text.array_windows().any(|[digit, next]| digit.is_ascii_digit() && b"xXoObB_".contains(next));
    if brackets > 8 || other_radix || product.is_none() {
        return Err(DAMAGED);
    }
    Ok((NpyHeader::from_reader(bytes).or(Err(DAMAGED))?, bytes.len() - data.len()))
}
