//! Searches stored vectors.
