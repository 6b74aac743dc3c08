//! Splits rows into cells.
//!
//! csv-core copies a row a byte at a time, which takes longer than parsing its JSON would. So where each cell is a
//! plain stretch of the text, the cells are only located. Rows with quotes to take out of their cells go to csv-core.

use std::cell::RefCell;
use std::ops::Range;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

pub(super) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

thread_local! {
    /// One for each delimiter that has been met. Building one takes as long as reading a hundred rows.
    static READERS: RefCell<Vec<(u8, Reader)>> = RefCell::default();
}

/// Goes through the rows of some bytes, and holds the cells of one.
pub(super) struct Cells<'a> {
    bytes: &'a [u8],
    delimiter: u8,
    has_quoting: bool,
    /// Where the row starts in `bytes`, and where it ends, after the first byte of its line ending.
    pub start: usize,
    pub end: usize,
    /// Where its cells are: in `unquoted` if the row was copied, and otherwise in `bytes`.
    cells: Vec<Range<usize>>,
    is_copied: bool,
    quoted_cells: usize,
    /// What csv-core writes: the cells one after another, and where each ends.
    unquoted: Vec<u8>,
    ends: Vec<usize>,
}

impl<'a> Cells<'a> {
    pub fn new(bytes: &'a [u8], delimiter: u8, has_quoting: bool) -> Self {
        Self {
            bytes,
            delimiter,
            has_quoting,
            start: 0,
            end: 0,
            cells: Vec::new(),
            is_copied: false,
            quoted_cells: 0,
            unquoted: Vec::new(),
            ends: Vec::new(),
        }
    }

    /// Moves to the next row that is not an empty line. Returns false at the end.
    #[inline]
    pub fn advance(&mut self) -> bool {
        self.start = self.end + self.bytes[self.end..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        // Where files were joined, each header has its own mark.
        if self.bytes[self.start..].starts_with(BYTE_ORDER_MARK) {
            self.start += BYTE_ORDER_MARK.len();
        }
        if self.start == self.bytes.len() {
            return false;
        }
        self.is_copied = self.locate().is_none();
        if self.is_copied {
            READERS.with_borrow_mut(|readers| self.copy(reader_for(self.delimiter, readers)));
        }
        true
    }

    /// Finds the row's cells in place, unless a quoted one has another quote inside or text after it.
    #[inline]
    fn locate(&mut self) -> Option<()> {
        let bytes = self.bytes;
        self.cells.clear();
        self.quoted_cells = 0;
        let mut at = self.start;
        loop {
            let start = at;
            if self.has_quoting && bytes.get(at) == Some(&b'"') {
                at += memchr::memchr(b'"', &bytes[at + 1..])? + 2;
                self.cells.push(start + 1..at - 1);
                self.quoted_cells += 1;
            } else {
                at += memchr::memchr3(self.delimiter, b'\n', b'\r', &bytes[at..]).unwrap_or(bytes.len() - at);
                self.cells.push(start..at);
            }
            match bytes.get(at) {
                Some(&byte) if byte == self.delimiter => at += 1,
                None | Some(b'\n' | b'\r') => break,
                Some(_) => return None,
            }
        }
        self.end = bytes.len().min(at + 1);
        Some(())
    }

    fn copy(&mut self, reader: &mut Reader) {
        reader.reset();
        self.end = self.start;
        let mut written = 0;
        let mut count = 0;
        loop {
            let (result, read, wrote, ended) =
                reader.read_record(&self.bytes[self.end..], &mut self.unquoted[written..], &mut self.ends[count..]);
            self.end += read;
            written += wrote;
            count += ended;
            match result {
                // Next time round, the empty input ends the last row.
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => self.unquoted.resize(2 * self.unquoted.len() + 1024, 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len() + 64, 0),
                ReadRecordResult::Record | ReadRecordResult::End => break,
            }
        }
        let mut start = 0;
        self.cells.clear();
        self.cells.extend(self.ends[..count].iter().map(|&end| std::mem::replace(&mut start, end)..end));
    }

    pub fn count(&self) -> usize {
        self.cells.len()
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let text = if self.is_copied { &self.unquoted } else { self.bytes };
        self.cells.iter().map(move |range| &text[range.clone()])
    }

    /// Whether a cell may have a byte that JSON must escape. One pass over the row is quicker than one over each cell.
    #[inline]
    pub fn may_need_escapes(&self) -> bool {
        if self.is_copied {
            return true;
        }
        let row = &self.bytes[self.start..self.end];
        let line_ending = usize::from(matches!(row, [.., b'\n' | b'\r']));
        let between_cells = count_escapes(&[self.delimiter]) * (self.count() - 1) + 2 * self.quoted_cells;
        count_escapes(row) > between_cells + line_ending
    }
}

fn reader_for(delimiter: u8, readers: &mut Vec<(u8, Reader)>) -> &mut Reader {
    let at = readers.iter().position(|(built_for, _)| *built_for == delimiter).unwrap_or_else(|| {
        readers.push((delimiter, ReaderBuilder::new().delimiter(delimiter).build()));
        readers.len() - 1
    });
    &mut readers[at].1
}

/// The number of bytes that JSON must escape. They are summed as bytes, so that the compiler can take many at once.
#[inline]
pub(super) fn count_escapes(text: &[u8]) -> usize {
    let is_escaped = |&byte: &u8| u8::from((byte < b' ') | (byte == b'"') | (byte == b'\\'));
    text.chunks(128).map(|part| usize::from(part.iter().map(is_escaped).sum::<u8>())).sum()
}

/// A cell without the spaces that lay it out. Quotes that follow a space have been taken for letters.
pub(super) fn unpadded(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        [b'"', inside @ .., b'"'] if cell[0] == b' ' => inside,
        trimmed => trimmed,
    }
}
