//! Links the records of files.
