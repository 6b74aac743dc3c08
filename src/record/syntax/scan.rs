//! Finds where a value ends by its brackets and quotes alone, and can stop and resume at any byte.

/// The state of a scan through one value.
#[derive(Default)]
pub(crate) struct Scanner {
    depth: usize,
    in_string: bool,
    escaped: bool,
    /// Inside a number or literal that is itself the value.
    bare: bool,
}

/// The bytes that change the state.
const STRUCTURAL: [bool; 256] = {
    let bytes = b"\"\\[]{}\n";
    let mut table = [false; 256];
    let mut at = 0;
    while at < bytes.len() {
        table[bytes[at] as usize] = true;
        at += 1;
    }
    table
};

impl Scanner {
    /// Scans on from `from`. Returns the offset just past the value, or `None` if `bytes` end first.
    pub fn value_end(&mut self, bytes: &[u8], from: usize) -> Option<usize> {
        let mut at = from;
        if self.depth == 0 && !self.in_string && (self.bare || !b"\"[{".contains(bytes.get(at)?)) {
            // The first byte is taken whatever it is, so that a scan always moves on.
            at += usize::from(!self.bare);
            let len = bytes[at..].iter().position(|byte| byte.is_ascii_whitespace() || b",]}".contains(byte));
            self.bare = len.is_none();
            return Some(at + len?);
        }
        loop {
            if self.escaped {
                at += usize::from(*bytes.get(at)? != b'\n');
                self.escaped = false;
            }
            at += bytes[at..].iter().position(|&byte| STRUCTURAL[usize::from(byte)])? + 1;
            match (bytes[at - 1], self.in_string) {
                (b'"', _) => self.in_string ^= true,
                (b'\\', true) => self.escaped = true,
                // No valid string holds a line break, so a cut-off one ends here.
                (b'\n', _) => self.in_string = false,
                (b'[' | b'{', false) => self.depth += 1,
                (b']' | b'}', false) => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            if self.depth == 0 && !self.in_string {
                return Some(at);
            }
        }
    }

    pub fn is_idle(&self) -> bool {
        self.depth == 0 && !self.in_string && !self.bare
    }
}

/// The elements of an array, or the keys and values of an object in turn. The container may be cut off.
pub(crate) fn children(container: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = &container[1..];
    std::iter::from_fn(move || {
        rest = &rest[rest.iter().position(|byte| !byte.is_ascii_whitespace() && !b",:".contains(byte))?..];
        if b"]}".contains(&rest[0]) {
            return None;
        }
        rest.split_off(..Scanner::default().value_end(rest, 0).unwrap_or(rest.len()))
    })
}
