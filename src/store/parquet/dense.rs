//! The `vector` column, whose pages workers make.
//!
//! Parquet marks where each list starts with two levels for every value. The parquet crate works those out value by
//! value, on the one thread that writes, which takes twice as long as encoding a small record does. Here every list has the
//! same length, so a page's levels are a few runs, and its values are the batch's own bytes.

use std::io::{self, Write};
use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema};
use parquet::arrow::ArrowSchemaConverter;
use parquet::basic::{Encoding, ZstdLevel};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};

use super::column::{compression, failure};
use crate::Result;
use crate::store::format::{Dtype, Layout};
use crate::store::sink::{Batch, Rendered};

pub(super) fn vector_field(layout: Layout) -> Field {
    let element = match layout.dtype {
        Dtype::F32 => DataType::Float32,
        Dtype::F16 => DataType::Float16,
        Dtype::I8 => DataType::Int8,
    };
    let element = Arc::new(Field::new("element", element, false));
    Field::new("vector", DataType::FixedSizeList(element, layout.dim as i32), false)
}

/// One worker's means of turning a batch into a page.
#[derive(Default)]
pub(in crate::store) struct Pager {
    compressor: Option<zstd::bulk::Compressor<'static>>,
}

impl Pager {
    /// `values` holds `rows` rows in Parquet's plain encoding.
    pub fn render(&mut self, values: &[u8], rows: usize, layout: Layout, rendered: &mut Rendered) -> Result<()> {
        self.write_page(values, rows, layout, rendered).map_err(failure("a page of vectors"))
    }

    fn write_page(&mut self, values: &[u8], rows: usize, layout: Layout, rendered: &mut Rendered) -> ParquetResult<()> {
        // A repetition level is 0 where a row starts, and 1 elsewhere. Every definition level is 1: no list is empty.
        let repetition = [run(1, 0), run(layout.dim - 1, 1)].concat().repeat(rows);
        let definition = run(rows * layout.dim, 1);
        let length = |levels: &[u8]| (levels.len() as u32).to_le_bytes();
        let plain = [&length(&repetition), &repetition[..], &length(&definition), &definition, values].concat();
        let plain_len = plain.len();
        let page = Page::DataPage {
            buf: if layout.compress { self.compress(&plain)? } else { plain }.into(),
            num_values: (rows * layout.dim) as u32,
            encoding: Encoding::PLAIN,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        let mut out = TrackedWrite::new(&mut rendered.bytes);
        let written = SerializedPageWriter::new(&mut out).write_page(CompressedPage::new(page, plain_len))?;
        rendered.plain_len = written.uncompressed_size;
        Ok(out.flush()?)
    }

    fn compress(&mut self, plain: &[u8]) -> io::Result<Vec<u8>> {
        let compressor = match &mut self.compressor {
            Some(compressor) => compressor,
            None => self.compressor.insert(zstd::bulk::Compressor::new(ZstdLevel::default().compression_level())?),
        };
        compressor.compress(plain)
    }
}

/// `count` equal levels in Parquet's run-length encoding: twice the count as a varint, then the level.
fn run(count: usize, level: u8) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut header = count << 1;
    while header >= 0x80 {
        bytes.push(header as u8 | 0x80);
        header >>= 7;
    }
    bytes.extend([header as u8, level]);
    bytes
}

/// The pages of the open row group, which wait for its first columns to be written.
///
/// Writing them all at once would hold up the workers. So they become a backlog, of which a piece is written for each
/// batch of the next group.
#[derive(Default)]
pub(super) struct Pages {
    open: Vec<u8>,
    plain_len: usize,
    backlog: Vec<u8>,
    backlog_written: usize,
}

impl Pages {
    pub fn push(&mut self, batch: &Batch, out: &mut impl Write) -> io::Result<()> {
        self.open.extend_from_slice(&batch.rendered.bytes);
        self.plain_len += batch.rendered.plain_len;
        self.write_backlog(batch.rendered.bytes.len(), out)
    }

    /// The memory that the open group takes.
    pub fn len(&self) -> usize {
        self.open.len()
    }

    /// Its size before compression.
    pub fn plain_len(&self) -> usize {
        self.plain_len
    }

    /// Call it before anything else is written to `out`.
    pub fn catch_up(&mut self, out: &mut impl Write) -> io::Result<()> {
        self.write_backlog(usize::MAX, out)
    }

    fn write_backlog(&mut self, most: usize, out: &mut impl Write) -> io::Result<()> {
        let rest = &self.backlog[self.backlog_written..];
        let piece = &rest[..rest.len().min(most)];
        self.backlog_written += piece.len();
        out.write_all(piece)
    }

    /// Ends a group of `rows` rows, whose pages will lie at `offset`. There must be no backlog.
    pub fn close_group(&mut self, rows: usize, offset: usize, layout: Layout) -> ParquetResult<ColumnChunkMetaData> {
        std::mem::swap(&mut self.open, &mut self.backlog);
        self.open.clear();
        self.backlog_written = 0;
        let descriptor = ArrowSchemaConverter::new().convert(&Schema::new(vec![vector_field(layout)]))?.column(0);
        ColumnChunkMetaData::builder(descriptor)
            .set_compression(compression(layout.compress))
            .set_encodings(vec![Encoding::PLAIN, Encoding::RLE])
            .set_data_page_offset(offset as i64)
            .set_total_compressed_size(self.backlog.len() as i64)
            .set_total_uncompressed_size(std::mem::take(&mut self.plain_len) as i64)
            .set_num_values((rows * layout.dim) as i64)
            .build()
    }
}
