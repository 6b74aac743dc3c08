//! Using rows and terms that are in memory.

pub mod dedup;
pub mod link;
pub mod outliers;
pub mod plot;
pub mod rows;
pub(crate) mod score;
pub mod search;
