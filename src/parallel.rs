//! The one parallel driver: rayon workers take jobs in turn, and their batches reach one sink in the order of the jobs.
//!
//! No thread is set aside for reading or writing. Whoever needs a job reads it, and whoever finishes the next batch
//! writes it while the others carry on, so a batch is usually written from the cache of the core that made it. Workers
//! never get far ahead of the sink, so memory does not grow with the input.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::require;
use crate::message::{Setting, message};
use crate::{Error, Result};

const MAX_THREADS: usize = 1024;
const SPINS: usize = 1000;
/// A job with more text than this is large.
pub(crate) const LARGE_BYTES: usize = 12 << 20;

/// A pool of `threads` threads, or of one for each core if that is 0.
///
/// ```
/// assert_eq!(jsonvec::run::thread_pool(3)?.current_num_threads(), 3);
/// # Ok::<(), jsonvec::Error>(())
/// ```
pub fn thread_pool(threads: usize) -> Result<ThreadPool> {
    require!(threads <= MAX_THREADS, message![Setting::Threads, format!(" can be at most {MAX_THREADS}")]);
    let failed = |error| Error::io("starting threads")(std::io::Error::other(error));
    ThreadPoolBuilder::new().num_threads(threads).stack_size(8 << 20).build().map_err(failed)
}

/// A piece of work.
pub(crate) trait Job {
    /// A large job is done alone, and its worker is then made anew. So its memory is never needed twice over, however
    /// many threads there are.
    fn is_large(&self) -> bool;
}

impl Job for Vec<u8> {
    fn is_large(&self) -> bool {
        self.len() > LARGE_BYTES
    }
}

impl<T> Job for &[T] {
    fn is_large(&self) -> bool {
        false
    }
}

/// Gives the next job. If it has to wait, it gives up when the flag is set.
pub(crate) type Jobs<'a, J> = Box<dyn FnMut(&AtomicBool) -> Option<Result<J>> + Send + 'a>;

type Sink<'a, B> = &'a mut (dyn FnMut(&mut B) -> Result<()> + Send);

/// The jobs that no worker has taken.
struct Source<'a, J> {
    /// Absent once they have ended or failed.
    jobs: Option<Jobs<'a, J>>,
    taken: u64,
}

/// A batch that waits for its turn.
struct Ready<B> {
    batch: B,
    /// How its job ended, unless the job has more batches to come.
    end: Option<Result<()>>,
}

struct Queue<'a, B> {
    /// The job whose batches go to the sink next.
    next: u64,
    ready: BTreeMap<u64, Ready<B>>,
    /// Batches that the sink has emptied, whose memory can be used again.
    spare: Vec<B>,
    /// Absent while a thread is using it.
    sink: Option<Sink<'a, B>>,
    error: Option<Error>,
}

impl<B> Queue<'_, B> {
    fn take_next(&mut self) -> Option<Ready<B>> {
        self.ready.remove(&self.next)
    }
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
        while !self.is_stopped()
            && let Some(Ready { mut batch, end }) = queue.take_next()
        {
            // The others go on working, and queueing, while this thread writes.
            drop(queue);
            let has_ended = end.is_some();
            let result = sink(&mut batch).and(end.unwrap_or(Ok(())));
            queue = lock(&self.queue);
            queue.next += u64::from(has_ended);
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
        self.shared.deliver(self.job, Ready { batch: std::mem::take(&mut self.batch), end: None });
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

/// Runs `work` on every job, with a worker from `new_worker` for each thread. `sink` gets the batches in order, and must
/// empty them. The first error in that order ends the run, after the batches before it.
pub(crate) fn run<J: Job, W, B: Default + Send>(
    pool: &ThreadPool,
    jobs: Jobs<'_, J>,
    new_worker: impl Fn() -> W + Sync,
    work: impl Fn(&mut W, J, &mut Outlet<'_, '_, B>) -> Result<()> + Sync,
    mut sink: impl FnMut(&mut B) -> Result<()> + Send,
) -> Result<()> {
    let queue = Queue { next: 0, ready: BTreeMap::new(), spare: Vec::new(), sink: Some(&mut sink), error: None };
    let shared = Shared { queue: Mutex::new(queue), moved: Condvar::new(), stopped: AtomicBool::new(false) };
    let source = Mutex::new(Source { jobs: Some(jobs), taken: 0 });
    let usual_lead = 2 * pool.current_num_threads() as u64 + 4;

    pool.broadcast(|_| {
        let _guard = StopOnPanic(&shared);
        let mut worker = None;
        loop {
            let mut source = lock(&source);
            let Some(input) = source.take(&shared.stopped) else { break };
            let job = source.taken - 1;
            let is_large = input.as_ref().is_ok_and(Job::is_large);
            // A large job waits for those before it, and keeps the source locked so that none starts after it.
            let _held_source = is_large.then_some(source);
            let lead = if is_large { 1 } else { usual_lead };
            let Ok(batch) = shared.batch_when(|queue| job < queue.next + lead) else { break };

            let mut outlet = Outlet { batch, shared: &shared, job };
            let result = input.and_then(|input| work(worker.get_or_insert_with(&new_worker), input, &mut outlet));
            worker.take_if(|_| is_large);
            shared.deliver(job, Ready { batch: outlet.batch, end: Some(result) });
        }
    });
    lock(&shared.queue).error.take().map_or(Ok(()), Err)
}

impl<J> Source<'_, J> {
    fn take(&mut self, stopped: &AtomicBool) -> Option<Result<J>> {
        let next = self.jobs.as_mut().filter(|_| !stopped.load(Ordering::Relaxed))?;
        let job = next(stopped);
        if !matches!(job, Some(Ok(_))) {
            self.jobs = None;
        }
        self.taken += 1;
        job
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU64;

    use super::*;

    /// Every tenth is large.
    impl Job for u64 {
        fn is_large(&self) -> bool {
            self % 10 == 9
        }
    }

    fn numbers(count: u64) -> Jobs<'static, u64> {
        let mut numbers = 0..count;
        Box::new(move |_| numbers.next().map(Ok))
    }

    /// Job n gives n twice, in two batches, and fails between them if it is among `bad`.
    fn collect(threads: usize, bad: &[u64]) -> (Vec<u64>, Result<()>) {
        let mut seen = Vec::new();
        let work = |(): &mut (), job: u64, outlet: &mut Outlet<'_, '_, Vec<u64>>| {
            (0..job % 7).for_each(|_| std::thread::yield_now());
            outlet.batch.push(job);
            outlet.flush()?;
            require!(!bad.contains(&job), "job {job}");
            outlet.batch.push(job);
            Ok(())
        };
        let sink = |batch: &mut Vec<u64>| {
            seen.append(batch);
            Ok(())
        };
        let result = run(&thread_pool(threads).unwrap(), numbers(300), || (), work, sink);
        (seen, result)
    }

    #[test]
    fn batches_arrive_in_order_and_the_first_error_wins() {
        let all: Vec<u64> = (0..300).flat_map(|job| [job, job]).collect();
        for threads in [1, 2, 7] {
            let (seen, result) = collect(threads, &[]);
            assert!(seen == all && result.is_ok());
            let (seen, result) = collect(threads, &[102, 101, 250]);
            assert_eq!(seen, all[..203]);
            assert_eq!(result.unwrap_err().to_string(), "job 101");
        }
    }

    #[test]
    fn workers_stay_near_the_sink_and_a_large_job_runs_alone() {
        let written = AtomicU64::new(0);
        let running = AtomicU64::new(0);
        let work = |has_done_large: &mut bool, job: u64, _: &mut Outlet<'_, '_, ()>| {
            assert!(job < written.load(Ordering::SeqCst) + 12 && !*has_done_large);
            running.fetch_add(1, Ordering::SeqCst);
            std::thread::yield_now();
            let at_once = running.fetch_sub(1, Ordering::SeqCst);
            assert!(at_once == 1 || !job.is_large());
            *has_done_large = job.is_large();
            Ok(())
        };
        let sink = |(): &mut ()| {
            require!(written.fetch_add(1, Ordering::SeqCst) < 500, "full");
            Ok(())
        };
        // The jobs never end, so only the sink's error stops the run.
        let result = run(&thread_pool(4).unwrap(), numbers(u64::MAX), || false, work, sink);
        assert_eq!(result.unwrap_err().to_string(), "full");
    }
}
