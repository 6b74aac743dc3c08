//! The limits of one record. Each counts what is inside strings that hold JSON.

/// The largest record, in bytes.
pub const MAX_RECORD_BYTES: usize = 256 << 20;
/// The most values in a record, counting those that are not encoded.
pub const MAX_VALUES: usize = 16_000_000;
/// The deepest nesting in a record. It is serde_json's limit.
pub const MAX_DEPTH: usize = 127;
