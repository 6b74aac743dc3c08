//! Finds the unusual records of files and streams.
