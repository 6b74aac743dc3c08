//! Finds the records that are one entity.
