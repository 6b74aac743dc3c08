//! Cuts a sequence of top-level values into texts of whole records, without parsing them.
//!
//! In valid JSON no string holds a line break, and no two values in a container meet without a comma. So a line that
//! starts a value, after one that ends a value, starts a record. Only the bytes after the last such line are scanned.

use crate::Result;
use crate::input::text::{Content, Part, Text};
use crate::input::window::Window;
use crate::record::syntax::RECORD_SEPARATOR;
use crate::record::syntax::scan::Scanner;

#[derive(Default)]
pub(in crate::input) struct Sequence {
    scanner: Scanner,
    scanned: usize,
    /// The last thing scanned was a whole value, with no more than blanks after it on its line.
    after_value: bool,
}

impl Sequence {
    pub fn next(&mut self, window: &mut Window) -> Result<Option<Text>> {
        loop {
            let len = if window.ended { window.bytes().len() } else { self.whole_records(window.bytes()) };
            if len > 0 {
                self.scanned = self.scanned.saturating_sub(len);
                return Ok(Some(window.take(len, vec![Part { range: 0..len, content: Content::Values }])));
            }
            if window.ended {
                return Ok(None);
            }
            window.check_size()?;
            window.read()?;
        }
    }

    /// The length of the longest prefix that is known to end between records.
    fn whole_records(&mut self, bytes: &[u8]) -> usize {
        let from = self.scanned.saturating_sub(1);
        let mut line_starts = memchr::memrchr_iter(b'\n', &bytes[from..]).map(|at| from + at + 1);
        let mut cut = line_starts.find(|&start| starts_record(bytes, start)).unwrap_or(0);
        if cut > 0 {
            *self = Self { scanned: cut, ..Self::default() };
        }
        while let Some(&byte) = bytes.get(self.scanned) {
            if self.scanner.is_idle() {
                if byte.is_ascii_whitespace() || byte == RECORD_SEPARATOR {
                    self.scanned += 1;
                    if byte == b'\n' {
                        cut = self.scanned;
                        self.after_value = false;
                    }
                    continue;
                }
                if self.after_value && matches!(byte, b'{' | b'[') {
                    cut = self.scanned;
                }
            }
            let end = self.scanner.value_end(bytes, self.scanned);
            self.after_value = end.is_some_and(|end| matches!(bytes[end - 1], b'}' | b']'));
            self.scanned = end.unwrap_or(bytes.len());
        }
        cut
    }
}

/// Whether no valid record can run on into the line at `start`.
pub(super) fn starts_record(bytes: &[u8], start: usize) -> bool {
    bytes.get(start).is_some_and(|byte| !byte.is_ascii_whitespace() && !b",:]}".contains(byte))
        && bytes[..start].trim_ascii_end().last().is_none_or(|byte| !b",:[{".contains(byte))
}
