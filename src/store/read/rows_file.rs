//! The file that says which record each row is. It is checked once, and each line is then read when it is wanted.

use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;

use super::file::{StoredFile, mismatch};
use crate::Result;
use crate::input::Provenance;
use crate::vectors::rows::split;

/// The file is read in pieces of this size, which stay in the cache.
const PIECE_BYTES: usize = 1 << 18;

pub(super) struct RowsIndex {
    file: StoredFile,
    /// Where each line starts, and then the end of the last.
    starts: Vec<u64>,
}

impl RowsIndex {
    /// Reads the file through, on the current rayon pool. It must have this checksum, and a line for each row.
    pub fn open(path: &Path, crc32: u32, rows: usize, matrix: &Path) -> Result<Self> {
        let file = StoredFile::open(path)?;
        let pieces: Vec<_> = split(0..file.len as usize, PIECE_BYTES).collect();
        let read_piece = |bytes: &mut Vec<u8>, piece: Range<usize>| {
            bytes.resize(piece.len(), 0);
            file.read_at(piece.start as u64, bytes)?;
            let mut sum = crc32fast::Hasher::new();
            sum.update(bytes);
            let starts: Vec<u64> = memchr::memchr_iter(b'\n', bytes).map(|at| (piece.start + at + 1) as u64).collect();
            Ok((sum, starts))
        };
        let mut sum = crc32fast::Hasher::new();
        let mut starts = Vec::with_capacity(rows + 1);
        starts.push(0);
        for (piece_sum, piece_starts) in
            pieces.into_par_iter().map_init(Vec::new, read_piece).collect::<Result<Vec<_>>>()?
        {
            sum.combine(&piece_sum);
            starts.extend(piece_starts);
        }
        if sum.finalize() != crc32 || starts.len() != rows + 1 {
            return Err(mismatch(path, matrix));
        }
        Ok(Self { file, starts })
    }

    pub fn provenance(&self, row: usize) -> Result<Provenance> {
        let mut line = Vec::new();
        self.read_lines(row..row + 1, &mut line)?;
        serde_json::from_slice(&line).map_err(|_| self.file.fault("the file was changed while it was being read"))
    }

    /// Sets each row's flag to whether its line passes a test, on the current rayon pool. `tester` makes one thread's.
    pub fn test_lines<Test: FnMut(&[u8]) -> Result<bool>>(
        &self,
        flags: &mut [bool],
        tester: &(impl Fn() -> Test + Sync),
    ) -> Result<()> {
        let piece_rows = (PIECE_BYTES * flags.len() / (self.file.len as usize).max(1)).max(1);
        let pieces = flags.par_chunks_mut(piece_rows).enumerate();
        pieces.try_for_each_init(
            || (Vec::new(), tester()),
            |(bytes, test), (piece, flags)| {
                let first = piece * piece_rows;
                self.read_lines(first..first + flags.len(), bytes)?;
                let offset = |row: usize| (self.starts[row] - self.starts[first]) as usize;
                for (row, flag) in (first..).zip(flags) {
                    *flag = test(&bytes[offset(row)..offset(row + 1)])?;
                }
                Ok(())
            },
        )
    }

    fn read_lines(&self, rows: Range<usize>, bytes: &mut Vec<u8>) -> Result<()> {
        bytes.resize((self.starts[rows.end] - self.starts[rows.start]) as usize, 0);
        self.file.read_at(self.starts[rows.start], bytes)
    }
}
