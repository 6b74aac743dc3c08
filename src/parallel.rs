//! The ordered, bounded stream: rayon workers take jobs in turn, and their batches reach one sink in input order.
//!
//! No thread is set aside for reading or writing. Whoever needs a job reads it, and whoever finishes the next batch
//! writes it while the others carry on, so a batch is usually written from the cache of the core that made it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::require;
use crate::{Error, Result};

const MAX_THREADS: usize = 1024;
const SPINS: usize = 1000;

/// A pool of `threads` threads, or of one for each core if that is 0.
pub fn thread_pool(threads: usize) -> Result<ThreadPool> {
    require!(threads <= MAX_THREADS, "--threads can be at most {MAX_THREADS}");
    let failed = |error| Error::io("starting threads")(std::io::Error::other(error));
    ThreadPoolBuilder::new().num_threads(threads).stack_size(8 << 20).build().map_err(failed)
}

/// Gives the next job. If it has to wait, it gives up when the flag is set.
pub(crate) type Jobs<'a, J> = Box<dyn FnMut(&AtomicBool) -> Option<Result<J>> + Send + 'a>;

type Sink<'a, B> = &'a mut (dyn FnMut(&mut B) -> Result<()> + Send);

/// A batch that waits for its turn, and how its job ended, if it has.
type Ready<B> = (B, Option<Result<()>>);

struct Queue<'a, B> {
    next: u64,
    ready: BTreeMap<u64, Ready<B>>,
    spare: Vec<B>,
    /// Absent while a thread is using it.
    sink: Option<Sink<'a, B>>,
    error: Option<Error>,
}

struct Shared<'a, B> {
    queue: Mutex<Queue<'a, B>>,
    moved: Condvar,
    stopped: AtomicBool,
}

/// Taking a job lasts a few microseconds, and a thread that goes to sleep for it takes far longer to wake.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    for _ in 0..SPINS {
        match mutex.try_lock() {
            Ok(guard) => return guard,
            Err(_) => std::hint::spin_loop(),
        }
    }
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a, B: Default> Shared<'a, B> {
    fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::Relaxed)
    }

    /// An empty batch, once `may_go` holds.
    fn batch_when(&self, may_go: impl Fn(&Queue<'a, B>) -> bool) -> Result<B> {
        let waited = self.moved.wait_while(lock(&self.queue), |queue| !may_go(queue) && !self.is_stopped());
        let mut queue = waited.unwrap_or_else(PoisonError::into_inner);
        if self.is_stopped() { Err(Error::Interrupted) } else { Ok(queue.spare.pop().unwrap_or_default()) }
    }

    /// Queues a batch, and writes all whose turn has come unless another thread is doing so.
    fn deliver(&self, job: u64, ready: Ready<B>) {
        let mut queue = lock(&self.queue);
        queue.ready.insert(job, ready);
        let Some(sink) = queue.sink.take() else { return };
        while let Some((mut batch, end)) = {
            let next = queue.next;
            queue.ready.remove(&next)
        } && !self.is_stopped()
        {
            drop(queue);
            let ended = end.is_some();
            let result = sink(&mut batch).and(end.unwrap_or(Ok(())));
            queue = lock(&self.queue);
            queue.next += u64::from(ended);
            queue.spare.push(batch);
            if let Err(error) = result {
                queue.error = Some(error);
                self.stopped.store(true, Ordering::Relaxed);
            }
            self.moved.notify_all();
        }
        queue.sink = Some(sink);
    }
}

/// Where a worker puts the results of one job.
pub(crate) struct Outlet<'s, 'a, B> {
    pub batch: B,
    shared: &'s Shared<'a, B>,
    job: u64,
}

impl<B: Default> Outlet<'_, '_, B> {
    /// Hands on a full batch in the middle of a job, and waits for its turn, so that no job holds more than one.
    pub fn flush(&mut self) -> Result<()> {
        self.shared.deliver(self.job, (std::mem::take(&mut self.batch), None));
        self.batch = self.shared.batch_when(|queue| !queue.ready.contains_key(&self.job))?;
        Ok(())
    }
}

/// Releases the other workers if this one panics, so that the panic is reported and does not hang the run.
struct StopOnPanic<'s, 'a, B>(&'s Shared<'a, B>);

impl<B> Drop for StopOnPanic<'_, '_, B> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let _queue = lock(&self.0.queue);
            self.0.stopped.store(true, Ordering::Relaxed);
            self.0.moved.notify_all();
        }
    }
}

/// Runs `work` on every job, with one `worker` for each thread. `sink` gets the batches in order and must empty them.
/// The first error in that order ends the run, after the batches before it.
pub(crate) fn run<J, W, B: Default + Send>(
    pool: &ThreadPool,
    jobs: Jobs<'_, J>,
    worker: impl Fn() -> W + Sync,
    work: impl Fn(&mut W, J, &mut Outlet<'_, '_, B>) -> Result<()> + Sync,
    mut sink: impl FnMut(&mut B) -> Result<()> + Send,
) -> Result<()> {
    let queue = Queue { next: 0, ready: BTreeMap::new(), spare: Vec::new(), sink: Some(&mut sink), error: None };
    let shared = Shared { queue: Mutex::new(queue), moved: Condvar::new(), stopped: AtomicBool::new(false) };
    let (source, window) = (Mutex::new((Some(jobs), 0..)), 2 * pool.current_num_threads() as u64 + 4);
    let take = || {
        let (jobs, numbers) = &mut *lock(&source);
        let job = jobs.as_mut().filter(|_| !shared.is_stopped()).and_then(|next| next(&shared.stopped));
        if !matches!(job, Some(Ok(_))) {
            *jobs = None;
        }
        job.zip(numbers.next())
    };
    pool.broadcast(|_| {
        let (_guard, mut state) = (StopOnPanic(&shared), None);
        while let Some((input, job)) = take() {
            let Ok(batch) = shared.batch_when(|queue| job < queue.next + window) else { break };
            let mut outlet = Outlet { batch, shared: &shared, job };
            let result = input.and_then(|input| work(state.get_or_insert_with(&worker), input, &mut outlet));
            shared.deliver(job, (outlet.batch, Some(result)));
        }
    });
    lock(&shared.queue).error.take().map_or(Ok(()), Err)
}
