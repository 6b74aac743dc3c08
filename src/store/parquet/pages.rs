//! Finished pages of the vector column, which workers make.

use super::ZSTD_LEVEL;
use std::io::{self};

/// One worker's means of turning a batch into a data page of the vector column.
#[derive(Default)]
pub(crate) struct Pager {
    compressor: Option<zstd::bulk::Compressor<'static>>,
    pub(super) plain: Vec<u8>,
    pub(super) compressed: Vec<u8>,
}

impl Pager {
    /// `values` holds `rows` rows of `dim` little-endian values.
    pub fn render(&mut self, values: &[u8], rows: usize, dim: usize) -> io::Result<()> {
        // Repetition levels are 0 where a row starts, and definition levels are all 1.
        let repetition = [run(1, 0), run(dim - 1, 1)].concat().repeat(rows);
        self.plain.clear();
        for levels in [repetition, run(rows * dim, 1)] {
            self.plain.extend_from_slice(&(levels.len() as u32).to_le_bytes());
            self.plain.extend_from_slice(&levels);
        }
        self.plain.extend_from_slice(values);
        self.compressed.clear();
        self.compressed.reserve(zstd::zstd_safe::compress_bound(self.plain.len()));
        let compressor = match &mut self.compressor {
            Some(compressor) => compressor,
            None => self.compressor.insert(zstd::bulk::Compressor::new(ZSTD_LEVEL)?),
        };
        compressor.compress_to_buffer(&self.plain, &mut self.compressed).map(drop)
    }
}

/// `count` equal levels in Parquet's run-length encoding: twice the count as a varint, then the level.
fn run(count: usize, level: u8) -> Vec<u8> {
    let (mut bytes, mut header) = (Vec::new(), count << 1);
    while header >= 0x80 {
        bytes.push(header as u8 | 0x80);
        header >>= 7;
    }
    bytes.extend([header as u8, level]);
    bytes
}
