//! Counts bad records, and refuses an input that has no others.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use crate::message::{Message, message};
use crate::{Error, Result};

/// The bad records that were passed over.
#[derive(Debug, Default)]
pub struct Skipped {
    /// How many there were.
    pub count: u64,
    /// The first of them.
    pub first: Option<Error>,
}

impl Skipped {
    pub(crate) fn absorb(&mut self, later: Self) {
        self.count += later.count;
        self.first = self.first.take().or(later.first);
    }
}

/// What the chunks of one input have held so far.
///
/// Chunks are read on many threads, some after the last has been cut. So the verdict falls to whoever finishes last:
/// the reader of a chunk, or the one who finds that the input has ended.
#[derive(Default)]
pub(super) struct Tally(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    chunks_cut: u64,
    chunks_read: u64,
    has_ended: bool,
    has_good_record: bool,
    bad_records: u64,
    first_bad: Option<FirstBad>,
}

struct FirstBad {
    chunk: u64,
    message: Message,
}

/// One chunk's duty to report to the tally.
pub(super) struct Ticket {
    tally: Arc<Tally>,
    chunk: u64,
    is_used: AtomicBool,
}

impl Tally {
    pub fn ticket(self: &Arc<Self>) -> Ticket {
        let mut counts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        counts.chunks_cut += 1;
        Ticket { tally: self.clone(), chunk: counts.chunks_cut, is_used: AtomicBool::new(false) }
    }

    /// Notes that there are no more chunks.
    pub fn end(&self) -> Result<()> {
        let mut counts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        counts.has_ended = true;
        counts.verdict()
    }
}

impl Ticket {
    /// Reports what the chunk held. A second reading of the chunk adds nothing.
    pub fn report(&self, good_records: u64, skipped: &Skipped) -> Result<()> {
        if self.is_used.swap(true, Ordering::Relaxed) {
            return Ok(());
        }
        let mut counts = self.tally.0.lock().unwrap_or_else(PoisonError::into_inner);
        counts.chunks_read += 1;
        counts.has_good_record |= good_records > 0;
        counts.bad_records += skipped.count;
        if let Some(error) = &skipped.first
            && counts.first_bad.as_ref().is_none_or(|first| self.chunk < first.chunk)
        {
            counts.first_bad = Some(FirstBad { chunk: self.chunk, message: error.message() });
        }
        counts.verdict()
    }
}

impl Counts {
    fn verdict(&self) -> Result<()> {
        match &self.first_bad {
            Some(first) if self.has_ended && self.chunks_read == self.chunks_cut && !self.has_good_record => {
                let lead = format!("every record is invalid ({} in all); the first: ", self.bad_records);
                Err(Error::unmatched(message![lead, first.message.clone()]))
            }
            _ => Ok(()),
        }
    }
}
