//! The input as jobs for the parallel driver.

use std::sync::atomic::Ordering;
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::time::Duration;

use crate::input::{Chunk, Input};
use crate::parallel::{Job, Jobs, LARGE_BYTES};
use crate::{Error, Result};

/// With more sources than this, it is cheaper to read them as if one were a pipe than to ask.
const FEW_SOURCES: usize = 100;
const CHUNKS_AHEAD: usize = 8;

impl Job for Chunk {
    fn is_large(&self) -> bool {
        self.len() > LARGE_BYTES
    }
}

/// What the thread that reads a pipe sends.
enum Delivery {
    Chunk(Result<Chunk>),
    /// Follows a large chunk, to fill the channel: the next is not read until that one is done.
    Spacer,
    End,
}

/// The chunks of `input` as jobs, for rows that go to a `stream` or not. A pipe is read by a thread of its own, so that
/// a run can end while a read waits.
pub(crate) fn chunk_jobs(input: &Input, chunk_records: usize, stream: bool) -> Result<Jobs<'static, Chunk>> {
    let mut chunks = input.chunks(chunk_records, stream);
    if input.sources.len() <= FEW_SOURCES && input.size().is_some() {
        return Ok(Box::new(move |_| chunks.next()));
    }
    let (sender, receiver) = sync_channel(CHUNKS_AHEAD);
    let read = move || {
        chunks.try_for_each(|chunk| {
            let failed = chunk.is_err();
            let spacers = if chunk.as_ref().is_ok_and(Job::is_large) { CHUNKS_AHEAD + 1 } else { 0 };
            sender.send(Delivery::Chunk(chunk)).ok().filter(|()| !failed)?;
            (0..spacers).try_for_each(|_| sender.send(Delivery::Spacer).ok())
        })?;
        sender.send(Delivery::End).ok()
    };
    std::thread::Builder::new().spawn(read).map_err(Error::io("starting threads"))?;
    Ok(Box::new(move |stopped| {
        loop {
            match receiver.recv_timeout(Duration::from_millis(20)) {
                Ok(Delivery::Chunk(chunk)) => return Some(chunk),
                Ok(Delivery::Spacer) => {}
                Ok(Delivery::End) => return None,
                Err(RecvTimeoutError::Timeout) if !stopped.load(Ordering::Relaxed) => {}
                // Only the reader's word ends the input, so that its death cannot pass for a short file.
                Err(_) => return Some(Err(Error::Interrupted)),
            }
        }
    }))
}
