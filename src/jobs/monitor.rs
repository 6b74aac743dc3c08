//! How a job reports on itself, while it runs and when it ends.

use crate::input::Skipped;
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
