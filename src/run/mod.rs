//! Whole jobs over files and streams: [`encode`] and [`fit`].

mod encode;
mod fit;
mod group;
mod labels;
mod rows;
pub(crate) mod sample;

pub use encode::{Encode, encode};
pub use fit::{Fit, fit};
pub use group::MAX_GROUPS;

use crate::input::Skipped;
pub use crate::pipeline::thread_pool;
use crate::{Notice, Result};

/// Hears how a run is going. `()` ignores it.
pub trait Monitor: Sync {
    /// Called often, with the number of records read so far. Returning an error stops the run.
    fn progress(&self, _records: u64) -> Result<()> {
        Ok(())
    }

    /// Called once for each field that there is something to say about.
    fn notice(&self, _notice: &Notice) {}
}

impl Monitor for () {}

/// What a run did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// The good records that were read.
    pub records: u64,
    /// The rows that were written, or the records that a model was fitted on.
    pub rows: u64,
    /// The bad records that were passed over.
    pub skipped: Skipped,
}
