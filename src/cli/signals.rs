//! Removes unfinished outputs when the process is told to stop.

#[cfg(unix)]
pub(super) use unix::install;

#[cfg(not(unix))]
pub(super) fn install() -> std::io::Result<()> {
    Ok(())
}

#[cfg(unix)]
mod unix {
    use libc::c_int;
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

    use crate::store::remove_temporary_files;

    pub(in crate::cli) fn install() -> std::io::Result<()> {
        // What the parent ignored stays ignored: nohup does that to a hang-up, and a shell to a background job's Ctrl-C.
        let stopping = [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal));
        // Catching SIGXFSZ turns it into a failed write, which cleans up after itself.
        let mut signals = signal_hook::iterator::Signals::new(stopping.chain([SIGXFSZ]))?;
        std::thread::Builder::new().spawn(move || {
            if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
                remove_temporary_files(|| die_of(signal));
            }
        })?;
        Ok(())
    }

    fn is_ignored(signal: c_int) -> bool {
        // SAFETY: all zeros is a valid `sigaction`, and a null new action only reads the present one.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
        }
    }

    /// Ends the process as if the signal had not been caught, so that a shell sees why it ended.
    fn die_of(signal: c_int) {
        // Process 1, which a container's command is, cannot die of a signal. It exits with the status that a shell
        // would have reported.
        if std::process::id() != 1 {
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
        signal_hook::low_level::exit(128 + signal);
    }
}
