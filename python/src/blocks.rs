//! How records are cut into blocks for rayon to share out.
//!
//! A thread holds the GIL only to read its block as text, and works on it while another thread reads.

use std::num::NonZero;
use std::ops::Range;

use pyo3::prelude::*;
use rayon::prelude::*;

use crate::records::Texts;

/// A smaller block is not worth a thread.
const MIN_BLOCK: usize = 64;
const MAX_BLOCK: usize = 2048;

/// Whether the calling thread would be done with this many records before another had started.
pub fn is_small(records: usize) -> bool {
    records < 2 * MIN_BLOCK
}

/// The threads that are worth starting: at most `limit`, or one for each core if that is 0.
pub fn threads(records: usize, limit: usize) -> usize {
    match (is_small(records), limit) {
        (true, _) => 1,
        (false, 0) => std::thread::available_parallelism().map_or(1, NonZero::get).min(records / MIN_BLOCK),
        (false, limit) => limit.min(records / MIN_BLOCK),
    }
}

/// The records in a block, and if possible no more than `most`. With several blocks for each thread of the current
/// pool, they all finish at about the same time.
pub fn size(records: usize, most: usize) -> usize {
    (records / (8 * rayon::current_num_threads())).min(most).clamp(MIN_BLOCK, MAX_BLOCK)
}

/// What `work` makes of each block of indices, given a buffer to read it into.
pub fn map<T: Send>(records: usize, work: impl Fn(Range<usize>, &mut Texts) -> PyResult<T> + Sync) -> PyResult<Vec<T>> {
    let size = size(records, MAX_BLOCK);
    let blocks = (0..records).into_par_iter().step_by(size).map(|start| start..records.min(start + size));
    until_first_error(blocks.map_init(Texts::default, |texts, block| work(block, texts)))
}

/// The results in order, or the error that comes first in that order. rayon's own `collect` would give any error.
pub fn until_first_error<T: Send>(results: impl IndexedParallelIterator<Item = PyResult<T>>) -> PyResult<Vec<T>> {
    let mut done: Vec<Option<T>> = std::iter::repeat_with(|| None).take(results.len()).collect();
    let stored = results.zip(&mut done).map(|(result, slot)| result.map(|value| *slot = Some(value)));
    match stored.find_map_first(Result::err) {
        Some(error) => Err(error),
        None => Ok(done.into_iter().flatten().collect()),
    }
}
