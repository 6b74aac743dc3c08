//! A parsed record, and the paths that name its values. Nothing here knows of files or of vectors.

mod check;
mod equality;
mod parse;
pub(crate) mod path;
pub(crate) mod syntax;
mod tape;

pub(crate) use check::nearest_path;
pub use check::{PathCheck, RequiredPath};
pub(crate) use equality::ValueKey;
pub(crate) use parse::Parser;
pub use path::Path;
pub(crate) use tape::{Atom, Kind, Node, Number, Record, Value};

/// The largest record, in bytes.
pub const MAX_RECORD_BYTES: usize = 256 << 20;
/// The most values in a record, counting those that are not encoded.
pub const MAX_VALUES: usize = 1 << 25;
/// The deepest nesting in a record. It is serde_json's limit.
pub const MAX_DEPTH: usize = 127;
/// Appends JSON on one line. No string holds a raw line break, so only layout is lost.
pub(crate) fn write_compact(json: &str, out: &mut Vec<u8>) {
    for line in json.as_bytes().split(|&byte| byte == b'\n' || byte == b'\r') {
        out.extend_from_slice(line.trim_ascii());
    }
}
