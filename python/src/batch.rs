//! Encodes a batch into its rows on several threads, the caller's among them.
//!
//! Each thread takes a block, holds the GIL only to read it as text, and encodes it while another thread reads.

use std::num::NonZero;
use std::panic::resume_unwind;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use jsonvec::{Encoder, Error};
use pyo3::prelude::*;

use crate::errors::{bad_record, exception};
use crate::jobs::SIGNAL_INTERVAL;
use crate::paths::PathCheck;
use crate::records::{MAX_STRETCH, Records};

/// A smaller block is not worth starting a thread for.
const MIN_BLOCK: usize = 64;
/// Bounds the work between two looks for a signal when rows are long.
const MAX_BLOCK_VALUES: usize = 2 << 20;

pub struct Job<'a> {
    pub encoder: &'a Encoder,
    pub records: &'a Records<'a>,
    pub paths: &'a PathCheck,
    /// At most this many, or one for each core if it is 0.
    pub threads: usize,
    /// Whether a record that the library refuses gives zeros in place of an error.
    pub lenient: bool,
}

/// How one thread's work ended: with the records that it passed over, or with an error at some index.
type Outcome = Result<Vec<usize>, (usize, PyErr)>;

impl Job<'_> {
    /// Fills `rows`, and returns the indices of the records passed over. Call it without the GIL.
    pub fn run(&self, rows: &mut [f32]) -> PyResult<Vec<usize>> {
        let (len, dim) = (self.records.len, self.encoder.dim());
        let threads = match (len / MIN_BLOCK, self.threads) {
            (0 | 1, _) => 1,
            (most, 0) => most.min(std::thread::available_parallelism().map_or(1, NonZero::get)),
            (most, threads) => most.min(threads),
        };
        let block = (len / (4 * threads)).min(MAX_BLOCK_VALUES / dim).clamp(MIN_BLOCK, MAX_STRETCH);
        let blocks = Mutex::new((0..).step_by(block).zip(rows.chunks_mut(block * dim)));
        // Work goes on only before the earliest failure, so the error that is raised is the first in the batch.
        let end = AtomicUsize::new(len);
        let work = |is_caller| {
            let outcome = self.work(|| blocks.lock().ok()?.next(), &end, is_caller);
            outcome.inspect_err(|(index, _)| _ = end.fetch_min(*index, Ordering::Relaxed))
        };
        let mut outcomes = std::thread::scope(|scope| {
            // If the system refuses a thread, the others do its share.
            let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, || work(false)).ok();
            let helpers: Vec<_> = (1..threads).map_while(spawn).collect();
            let mut outcomes = vec![work(true)];
            outcomes.extend(helpers.into_iter().map(|helper| helper.join().unwrap_or_else(|p| resume_unwind(p))));
            outcomes
        });
        outcomes.sort_by_key(|outcome| outcome.as_ref().err().map(|(index, _)| *index));
        Ok(outcomes.into_iter().collect::<Result<Vec<_>, _>>().map_err(|(_, error)| error)?.concat())
    }

    fn work<'r>(
        &self,
        take: impl Fn() -> Option<(usize, &'r mut [f32])>,
        end: &AtomicUsize,
        is_caller: bool,
    ) -> Outcome {
        let (dim, mut buffer, mut passed, mut looked) = (self.encoder.dim(), Vec::new(), Vec::new(), Instant::now());
        while let Some((mut start, mut rows)) = take() {
            while !rows.is_empty() {
                if is_caller && looked.elapsed() > SIGNAL_INTERVAL {
                    Python::attach(|py| py.check_signals()).map_err(|error| (0, error))?;
                    looked = Instant::now();
                }
                if start >= end.load(Ordering::Relaxed) {
                    return Ok(passed);
                }
                let texts = self.records.read(start..start + rows.len() / dim, &mut buffer);
                let texts = texts.map_err(|error| (start, error))?;
                let filled = rows.split_off_mut(..texts.len() * dim).unwrap_or_default();
                self.encode(start, &texts, filled, &mut passed).map_err(|error| (start, error))?;
                self.paths.observe(start, &texts);
                start += texts.len();
            }
        }
        Ok(passed)
    }

    fn encode(&self, start: usize, texts: &[&[u8]], rows: &mut [f32], passed: &mut Vec<usize>) -> PyResult<()> {
        match self.encoder.encode_batch_into(texts, rows) {
            Err(Error::Batch { .. }) if self.lenient => {
                for (index, (text, row)) in (start..).zip(texts.iter().zip(rows.chunks_mut(self.encoder.dim()))) {
                    if self.encoder.encode_into(text, row).is_err() {
                        row.fill(0.0);
                        passed.push(index);
                    }
                }
                Ok(())
            }
            Err(Error::Batch { index, error }) => Err(bad_record(start + index, error)),
            result => result.map_err(exception),
        }
    }
}
