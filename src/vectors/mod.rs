//! Using rows and terms that are in memory.

pub mod dedup;
mod kernel;
pub mod link;
pub mod outliers;
pub mod plot;
pub mod search;
