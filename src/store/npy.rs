//! The header of a `.npy` file. The data after it is plain little-endian values.

use std::io;

use npyz::WriterBuilder;

use super::Dtype;

/// Every header has this length, so that room can be left for it before the number of rows is known.
pub(super) const HEADER_BYTES: usize = 128;

pub(super) fn header(dtype: Dtype, shape: &[u64]) -> io::Result<Vec<u8>> {
    let descr = if dtype == Dtype::F32 { "<f4" } else { "<f2" };
    let dtype = npyz::DType::new_scalar(descr.parse().map_err(io::Error::other)?);
    let mut header =
        npyz::WriteOptions::new_header_only().dtype(dtype).shape(shape).writer(Vec::new()).write_header_only()?;
    // The format pads with spaces before a final newline, and bytes 8 and 9 hold the length of all that follows them.
    header.pop();
    header.resize(HEADER_BYTES - 1, b' ');
    header.push(b'\n');
    header[8..10].copy_from_slice(&(HEADER_BYTES as u16 - 10).to_le_bytes());
    Ok(header)
}
