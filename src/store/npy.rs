//! A `.npy` file: a header that gives the type and the shape, and then plain little-endian values.

use std::io::{self, Write};

use npyz::WriterBuilder;

use super::checksum::Summed;
use super::file::{OutputFile, Rewritable};
use super::format::Layout;
use super::render::bytes_of;
use super::sink::TakeBatch;
use crate::{Error, Result};

/// Every header has this length, so that room can be left for it before the number of rows is known.
pub(super) const HEADER_BYTES: usize = 128;
/// The magic string, the version, and two bytes that hold the length of the rest of the header.
const PREFIX_BYTES: usize = 10;

/// `descr` is NumPy's name for the type of the values.
pub(super) fn header(descr: &str, shape: &[u64]) -> io::Result<Vec<u8>> {
    let dtype = npyz::DType::new_scalar(descr.parse().map_err(io::Error::other)?);
    let options = npyz::WriteOptions::new_header_only().dtype(dtype).shape(shape);
    let mut header = options.writer(Vec::new()).write_header_only()?;
    // The format pads with spaces before a final newline.
    header.pop();
    header.resize(HEADER_BYTES - 1, b' ');
    header.push(b'\n');
    header[PREFIX_BYTES - 2..PREFIX_BYTES].copy_from_slice(&((HEADER_BYTES - PREFIX_BYTES) as u16).to_le_bytes());
    Ok(header)
}

/// Writes the rows that `feed` gives, and returns the checksum of their values.
pub(super) fn write(
    output: &mut OutputFile,
    layout: Layout,
    feed: impl FnOnce(TakeBatch<'_>) -> Result<()>,
) -> Result<u32> {
    let name = output.name().to_owned();
    let mut file = Rewritable::new(output)?;
    // Until the header is written last, no reader takes the file for a matrix.
    file.write_all(&[0; HEADER_BYTES]).map_err(Error::io(&name))?;
    let mut values = Summed::new(&mut file, true);
    let mut rows = 0;
    feed(&mut |batch| {
        rows += batch.len() as u64;
        values.write_all(bytes_of(batch, layout)).map_err(Error::io(&name))
    })?;
    let crc32 = values.crc32();
    file.finish(0, &header(layout.dtype.descr(), &[rows, layout.dim as u64]).map_err(Error::io(&name))?)?;
    Ok(crc32)
}
