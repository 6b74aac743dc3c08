//! Reports on the fields of an input.
