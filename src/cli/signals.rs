//! Removes unfinished outputs when the process is told to stop.

#[cfg(unix)]
pub(super) fn install() -> std::io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

    // SAFETY: all zeros is a valid `sigaction`, and a null new action only reads the present one.
    let hangup_is_ignored = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGHUP, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    };
    // Under nohup a hang-up must stay ignored. Catching SIGXFSZ turns it into a failed write, which cleans up itself.
    let caught = [SIGINT, SIGTERM, SIGXFSZ].into_iter().chain((!hangup_is_ignored).then_some(SIGHUP));
    let mut signals = signal_hook::iterator::Signals::new(caught)?;
    std::thread::Builder::new().spawn(move || {
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            crate::store::remove_temporary_files(|| drop(signal_hook::low_level::emulate_default_handler(signal)));
        }
    })?;
    Ok(())
}

#[cfg(not(unix))]
pub(super) fn install() -> std::io::Result<()> {
    Ok(())
}
