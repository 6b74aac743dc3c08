//! Lines and columns.

use crate::{Error, Location, Message};

#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub line: u64,
    pub column: u64,
}

impl Position {
    pub const START: Self = Self { line: 1, column: 1 };

    /// The position that follows `bytes`, which start at this one.
    pub fn after(self, bytes: &[u8]) -> Self {
        let characters = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count() as u64;
        match memchr::memrchr(b'\n', bytes) {
            None => Self { line: self.line, column: self.column + characters(bytes) },
            Some(last) => Self { line: self.line + count_lines(bytes), column: 1 + characters(&bytes[last + 1..]) },
        }
    }

    pub fn error(self, file: Option<&str>, cause: impl Into<Message>) -> Error {
        let at = Location { file: file.map(str::to_owned), line: self.line, column: self.column };
        Error::Record { at: Box::new(at), cause: cause.into() }
    }
}

pub(crate) fn count_lines(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}
