//! Finds unusual records.
