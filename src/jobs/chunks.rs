//! The input as jobs for the parallel driver.

use std::sync::atomic::Ordering;
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::time::Duration;

use crate::input::{Chunk, Input};
use crate::parallel::Jobs;
use crate::{Error, Result};

/// With more sources than this, it is cheaper to read them as if one were a pipe than to ask.
const FEW_SOURCES: usize = 100;

/// The chunks of `input` as jobs, for rows that go to a `stream` or not. A pipe is read by a thread of its own, so that
/// a run can end while a read waits.
pub(crate) fn chunk_jobs(input: &Input, chunk_records: usize, stream: bool) -> Result<Jobs<'static, Chunk>> {
    let mut chunks = input.chunks(chunk_records, stream);
    if input.sources.len() <= FEW_SOURCES && input.size().is_some() {
        return Ok(Box::new(move |_| chunks.next()));
    }
    let (sender, receiver) = sync_channel(8);
    let read = move || {
        chunks.try_for_each(|chunk| {
            let failed = chunk.is_err();
            sender.send(Some(chunk)).ok().filter(|()| !failed)
        })?;
        sender.send(None).ok()
    };
    std::thread::Builder::new().spawn(read).map_err(Error::io("starting threads"))?;
    Ok(Box::new(move |stopped| {
        loop {
            match receiver.recv_timeout(Duration::from_millis(20)) {
                Ok(chunk) => return chunk,
                Err(RecvTimeoutError::Timeout) if !stopped.load(Ordering::Relaxed) => {}
                // Only the reader's word ends the input, so that its death cannot pass for a short file.
                Err(_) => return Some(Err(Error::Interrupted)),
            }
        }
    }))
}
