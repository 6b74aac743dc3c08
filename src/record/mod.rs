//! A parsed record, and the paths that name its values. Nothing here knows of files or of vectors.

mod builder;
mod check;
mod equality;
mod head;
mod limits;
mod parse;
pub(crate) mod path;
mod select;
mod shape;
pub(crate) mod syntax;
mod tape;
mod value;
mod written;

pub(crate) use check::nearest_path;
pub use check::{PathCheck, RequiredPath};
pub(crate) use equality::ValueKey;
pub(crate) use head::Head;
pub use limits::{MAX_DEPTH, MAX_RECORD_BYTES, MAX_VALUES};
pub(crate) use parse::{FlatMember, FlatValue, Parser};
pub use path::Path;
pub(crate) use path::{IndexRule, Reach};
pub(crate) use shape::{Pair, Shapes, Wrapped, Wrapper};
pub(crate) use tape::{Inside, Node, Record, Token, TokenType};
pub(crate) use value::{Number, Value};
pub(crate) use written::write_compact;
