//! Queries are in `search`.
