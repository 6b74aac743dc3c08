//! Fast, durable writing of a large file.

use std::fs::File;
use std::io::{self, Write};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;

use positioned_io::WriteAt;

use super::temporary::Temporary;

/// Files are written in whole, aligned blocks of this size. The kernel then caches them in large pages, which makes both
/// this writing and a later search faster.
const BLOCK_BYTES: usize = 2 << 20;
/// The disk is asked to catch up after this many blocks, so that it works while rows are still being made.
const BLOCKS_PER_SYNC: u64 = 2;

pub(super) struct BlockWriter {
    pub temporary: Temporary,
    /// The start of the next block.
    partial: Vec<u8>,
    blocks_written: u64,
    syncer: Option<Syncer>,
}

impl BlockWriter {
    pub fn new(temporary: Temporary) -> Self {
        Self { temporary, partial: Vec::new(), blocks_written: 0, syncer: None }
    }

    /// Takes bytes as far as the end of the present block, and says how many.
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = &bytes[..bytes.len().min(BLOCK_BYTES - self.partial.len())];
        let block = if taken.len() == BLOCK_BYTES {
            taken
        } else {
            self.partial.extend_from_slice(taken);
            &self.partial
        };
        if block.len() == BLOCK_BYTES {
            reserve_block(&self.temporary.file, self.blocks_written);
            self.temporary.file.write_all(block)?;
            self.partial.clear();
            self.blocks_written += 1;
            if self.blocks_written.is_multiple_of(BLOCKS_PER_SYNC) {
                self.request_sync()?;
            }
        }
        Ok(taken.len())
    }

    /// Replaces some bytes, after which no more may be added.
    pub fn rewrite(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.temporary.file.write_all(&std::mem::take(&mut self.partial))?;
        self.temporary.file.write_all_at(offset, bytes)
    }

    /// The file, once all of it is on the disk.
    pub fn finish(mut self) -> io::Result<Temporary> {
        self.temporary.file.write_all(&self.partial)?;
        self.syncer.map_or(Ok(()), Syncer::finish)?;
        self.temporary.file.sync_data()?;
        Ok(self.temporary)
    }

    fn request_sync(&mut self) -> io::Result<()> {
        let syncer = match &self.syncer {
            Some(syncer) => syncer,
            None => self.syncer.insert(Syncer::start(self.temporary.file.try_clone()?)?),
        };
        // A full channel already holds a request, and a closed one has an error that finishing will report.
        let _ = syncer.requests.try_send(());
        Ok(())
    }
}

/// A thread that waits for the disk, so that no worker has to.
struct Syncer {
    requests: SyncSender<()>,
    thread: JoinHandle<io::Result<()>>,
}

impl Syncer {
    fn start(file: File) -> io::Result<Self> {
        let (requests, received) = sync_channel(1);
        let thread = std::thread::Builder::new().spawn(move || received.iter().try_for_each(|()| file.sync_data()))?;
        Ok(Self { requests, thread })
    }

    fn finish(self) -> io::Result<()> {
        drop(self.requests);
        self.thread.join().unwrap_or_else(|_| Err(io::Error::other("syncing failed")))
    }
}

/// Allocating a block at once spares the file system an account of each page. Only a hint: the write reports any fault.
#[cfg(target_os = "linux")]
fn reserve_block(file: &File, number: u64) {
    let bytes = BLOCK_BYTES as u64;
    let _ = rustix::fs::fallocate(file, rustix::fs::FallocateFlags::KEEP_SIZE, number * bytes, bytes);
}

#[cfg(not(target_os = "linux"))]
fn reserve_block(_: &File, _: u64) {}
