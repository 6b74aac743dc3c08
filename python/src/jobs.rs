//! Runs one of the library's whole jobs on a thread of its own, while the caller watches for Ctrl-C.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use jsonvec::run::Monitor;
use jsonvec::{Error, Notice};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::errors::warn;

/// How often Python is asked whether a signal has come.
pub const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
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

/// Returns what the job returns, unless a signal handler or a warning raises an exception.
pub fn watch<T: Send + 'static>(py: Python<'_>, job: impl FnOnce(&dyn Monitor) -> T + Send + 'static) -> PyResult<T> {
    let (stop, (notices, noticed), (sender, receiver)) = (Arc::<AtomicBool>::default(), channel(), channel());
    let watcher = Watcher { stop: stop.clone(), notices };
    std::thread::Builder::new().spawn(move || _ = sender.send(job(&watcher)))?;
    let result = py.detach(move || {
        loop {
            match receiver.recv_timeout(SIGNAL_INTERVAL) {
                Ok(result) => return Ok(result),
                Err(RecvTimeoutError::Disconnected) => return Err(PyRuntimeError::new_err("jsonvec's job panicked")),
                Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals()).inspect_err(|_| {
                    stop.store(true, Ordering::Relaxed);
                    let _ = receiver.recv_timeout(GRACE);
                })?,
            }
        }
    })?;
    warn(py, &Vec::from_iter(noticed.try_iter()))?;
    Ok(result)
}
