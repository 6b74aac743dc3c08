//! Splits rows into cells, through csv-core.

use std::cell::RefCell;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

pub(super) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

thread_local! {
    /// Readers that are not in use. Building one takes as long as reading a hundred rows.
    static SPARE_READERS: RefCell<Vec<(Dialect, Box<Reader>)>> = RefCell::default();
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Dialect {
    delimiter: u8,
    has_quoting: bool,
}

/// Goes through the rows of some bytes, and holds the cells of one.
pub(super) struct Cells<'a> {
    dialect: Dialect,
    /// Taken only when it is handed back.
    reader: Option<Box<Reader>>,
    bytes: &'a [u8],
    /// Where the row starts in `bytes`, and where it ends.
    pub start: usize,
    pub end: usize,
    /// The cells without their quotes, one after another, and where each of the first `count` ends.
    unquoted: Vec<u8>,
    ends: Vec<usize>,
    count: usize,
}

impl<'a> Cells<'a> {
    pub fn new(bytes: &'a [u8], delimiter: u8, has_quoting: bool) -> Self {
        let dialect = Dialect { delimiter, has_quoting };
        let spare = SPARE_READERS.with_borrow_mut(|spares| {
            spares.iter().position(|(built_for, _)| *built_for == dialect).map(|at| spares.swap_remove(at).1)
        });
        let mut reader =
            spare.unwrap_or_else(|| ReaderBuilder::new().delimiter(delimiter).quoting(has_quoting).build().into());
        reader.reset();
        Self {
            dialect,
            reader: Some(reader),
            bytes,
            start: 0,
            end: 0,
            unquoted: vec![0; 1 << 10],
            ends: vec![0; 64],
            count: 0,
        }
    }

    /// Moves to the next row that is not an empty line. Returns false at the end.
    #[inline]
    pub fn advance(&mut self) -> bool {
        let Some(reader) = &mut self.reader else { return false };
        let rest = &self.bytes[self.end..];
        self.start = self.end + rest.iter().take_while(|byte| b"\r\n".contains(byte)).count();
        // Where files were joined, each header has its own mark.
        if self.bytes[self.start..].starts_with(BYTE_ORDER_MARK) {
            self.start += BYTE_ORDER_MARK.len();
        }
        self.end = self.start;
        self.count = 0;
        let mut written = 0;
        loop {
            let (result, read, wrote, ended) = reader.read_record(
                &self.bytes[self.end..],
                &mut self.unquoted[written..],
                &mut self.ends[self.count..],
            );
            self.end += read;
            written += wrote;
            self.count += ended;
            match result {
                // Next time round, the empty input ends the last row.
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => self.unquoted.resize(2 * self.unquoted.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::Record => return true,
                ReadRecordResult::End => return false,
            }
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// The row's cells, run together.
    #[inline]
    pub fn joined(&self) -> &[u8] {
        &self.unquoted[..self.ends[..self.count].last().copied().unwrap_or(0)]
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let mut start = 0;
        self.ends[..self.count].iter().map(move |&end| &self.unquoted[std::mem::replace(&mut start, end)..end])
    }
}

impl Drop for Cells<'_> {
    fn drop(&mut self) {
        SPARE_READERS.with_borrow_mut(|spares| spares.extend(self.reader.take().map(|reader| (self.dialect, reader))));
    }
}

/// A cell without the spaces that lay it out. The reader takes quotes that follow a space for letters.
pub(super) fn unpadded(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        [b'"', inside @ .., b'"'] if cell[0] == b' ' => inside,
        trimmed => trimmed,
    }
}
