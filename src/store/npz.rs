//! Sparse rows as `scipy.sparse.load_npz` reads them: a zip archive of five `.npy` files.
//!
//! `data` and `indices` hold every row's values and their columns, and row `i` is the range `indptr[i]..indptr[i + 1]`
//! of both. Members lie one after another, so `data` goes straight to the output while the other two wait in spools.
//! Nothing is compressed and every array is aligned, so that a reader can use them where they lie.

use std::io::{self, Write};
use std::path::Path;

use crc32fast::Hasher;
use rawzip::extra_fields::ExtraFieldId;
use rawzip::{DataDescriptorOutput, Header, ZipArchiveWriter, ZipEntryWriter};

use super::checksum::Summed;
use super::file::{OutputFile, Rewritable, Spool};
use super::metadata::npz_checksum;
use super::npy::{self, HEADER_BYTES};
use super::sink::TakeBatch;
use crate::{Error, Result};

const ALIGNMENT: u64 = 64;
/// The extra field that the zip specification lists for alignment. It holds the alignment, and then any padding.
const ALIGNMENT_FIELD: ExtraFieldId = ExtraFieldId::new(0xa11e);
/// A member's local header and its alignment field, less the name and the padding.
const LOCAL_HEADER_BYTES: u64 = 30 + 4 + 2;

/// Writes the rows that `feed` gives, and returns the archive's checksum.
pub(super) fn write(
    output: &mut OutputFile,
    dim: usize,
    feed: impl FnOnce(TakeBatch<'_>) -> Result<()>,
) -> Result<u32> {
    let name = output.name().to_owned();
    let mut indices = Spool::new(output.folder())?;
    let mut indptr = Spool::new(output.folder())?;
    let mut file = Rewritable::new(output)?;
    let mut archive = ZipArchiveWriter::new(&mut file);

    let mut data = Member::start(&mut archive, "data.npy", &[0; HEADER_BYTES]).map_err(Error::io(&name))?;
    let mut rows = 0;
    let mut values = 0;
    indptr.append(&0u64.to_le_bytes())?;
    feed(&mut |batch| {
        let sparse = batch.sparse();
        for &end in &sparse.ends {
            indptr.append(&(values + end as u64).to_le_bytes())?;
        }
        rows += sparse.len() as u64;
        values += sparse.values.len() as u64;
        indices.append(bytemuck::cast_slice(&sparse.indices))?;
        data.array.write_all(bytemuck::cast_slice(&sparse.values)).map_err(Error::io(&name))
    })?;
    let data_offset = data.offset;
    let data_header = npy::header("<f4", &[values]).map_err(Error::io(&name))?;
    let data_crc = data.finish(&data_header).map_err(Error::io(&name))?;

    let indices_crc = add_spool(&mut archive, &name, "indices.npy", npy::header("<i4", &[values]), indices)?;
    // SciPy narrows these to 32 bits on loading, if they fit.
    let indptr_crc = add_spool(&mut archive, &name, "indptr.npy", npy::header("<i8", &[rows + 1]), indptr)?;
    close(archive, [rows, dim as u64]).map_err(Error::io(&name))?;
    file.finish(data_offset, &data_header)?;
    Ok(npz_checksum([data_crc, indices_crc, indptr_crc]))
}

/// Adds a member whose array is in a spool, and returns its checksum.
fn add_spool(
    archive: &mut ZipArchiveWriter<impl Write>,
    output: &Path,
    name: &str,
    header: io::Result<Vec<u8>>,
    spool: Spool,
) -> Result<u32> {
    let header = header.map_err(Error::io(output))?;
    let mut member = Member::start(archive, name, &header).map_err(Error::io(output))?;
    spool.drain(|bytes| member.array.write_all(bytes).map_err(Error::io(output)))?;
    member.finish(&header).map_err(Error::io(output))
}

/// Adds the two small members, and the archive's directory.
fn close(mut archive: ZipArchiveWriter<impl Write>, shape: [u64; 2]) -> io::Result<()> {
    let mut add = |name, header: Vec<u8>, array: &[u8]| {
        let mut member = Member::start(&mut archive, name, &header)?;
        member.array.write_all(array)?;
        member.finish(&header)
    };
    add("shape.npy", npy::header("<i8", &[2])?, bytemuck::bytes_of(&shape))?;
    add("format.npy", npy::header("|S3", &[])?, b"csr")?;
    archive.finish().map(drop).map_err(io::Error::other)
}

/// A `.npy` file in the archive.
struct Member<'a, W> {
    /// Where its header is in the archive.
    offset: u64,
    array: Summed<ZipEntryWriter<'a, W>>,
}

impl<'a, W: Write> Member<'a, W> {
    /// `header` may only hold the room for the real one.
    fn start(archive: &'a mut ZipArchiveWriter<W>, name: &str, header: &[u8]) -> io::Result<Self> {
        let unpadded = archive.stream_offset() + LOCAL_HEADER_BYTES + name.len() as u64;
        let offset = unpadded.next_multiple_of(ALIGNMENT);
        let mut field = (ALIGNMENT as u16).to_le_bytes().to_vec();
        field.resize(field.len() + (offset - unpadded) as usize, 0);
        let builder = archive.new_file(name).extra_field(ALIGNMENT_FIELD, &field, Header::LOCAL);
        let (mut entry, _) = builder.and_then(|builder| builder.start()).map_err(io::Error::other)?;
        entry.write_all(header)?;
        Ok(Self { offset, array: Summed::new(entry, true) })
    }

    /// Ends the member, and returns the checksum that it has with its real `header`.
    fn finish(self, header: &[u8]) -> io::Result<u32> {
        let len = self.array.inner.compressed_bytes();
        let mut crc = Hasher::new();
        crc.update(header);
        crc.combine(&Hasher::new_with_initial_len(self.array.crc32(), len - header.len() as u64));
        let crc = crc.finalize();
        self.array.inner.finish(DataDescriptorOutput::new(crc, len)).map_err(io::Error::other)?;
        Ok(crc)
    }
}
