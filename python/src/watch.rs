//! Runs a long call on threads of its own, while the caller watches for Ctrl-C.
//!
//! The threads end with the call. rayon's global pool is never used, since it would hang in a forked process.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use jsonvec::run::{Monitor, thread_pool};
use jsonvec::{Error, Notice};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::errors::{exception, warn};

/// How often Python is asked whether a signal has come.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
/// How long an interrupted job has to clean up. One that waits on a silent pipe is left behind.
const GRACE: Duration = Duration::from_secs(2);

struct Watcher {
    stop: Arc<AtomicBool>,
    notices: Sender<Notice>,
}

impl Monitor for Watcher {
    fn progress(&self, _records: u64) -> jsonvec::Result<()> {
        if self.stop.load(Ordering::Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    fn notice(&self, notice: &Notice) {
        let _ = self.notices.send(notice.clone());
    }
}

/// Runs `job` in a rayon pool of `threads` threads, or of one for each core if that is 0, and gives its notices as
/// warnings. An exception from a signal handler stops the job at its next report of progress.
pub fn watch<T: Send + 'static>(
    py: Python<'_>,
    threads: usize,
    job: impl FnOnce(&dyn Monitor) -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    let stop = Arc::new(AtomicBool::new(false));
    let (notice_sender, notices) = channel();
    let (result_sender, results) = channel();
    let watcher = Watcher { stop: stop.clone(), notices: notice_sender };
    let pool = thread_pool(threads).map_err(exception)?;
    // A panic in one of rayon's own detached jobs would abort the process. On this thread it only ends the call.
    std::thread::Builder::new().spawn(move || _ = result_sender.send(pool.install(|| job(&watcher))))?;
    let result = py.detach(move || {
        loop {
            match results.recv_timeout(SIGNAL_INTERVAL) {
                Ok(result) => return result,
                Err(RecvTimeoutError::Disconnected) => return Err(PyRuntimeError::new_err("jsonvec's job panicked")),
                Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals()).inspect_err(|_| {
                    stop.store(true, Ordering::Relaxed);
                    let _ = results.recv_timeout(GRACE);
                })?,
            }
        }
    })?;
    warn(py, &Vec::from_iter(notices.try_iter()))?;
    Ok(result)
}
