//! Whole jobs over files and streams.

pub(crate) mod chunks;
mod encode;
mod fit;
mod group;
mod inspect;
mod link;
mod monitor;
mod outliers;
mod rows;
pub(crate) mod sample;
mod search;

pub use encode::*;
pub use fit::*;
pub use group::MAX_GROUPS;
pub use inspect::*;
pub use link::*;
pub use monitor::{Monitor, Summary};
pub use outliers::*;
pub use search::*;

pub use crate::parallel::thread_pool;
