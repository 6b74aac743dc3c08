//! The progress bar, notices, and the summary line.

use std::io::IsTerminal;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::report::{count, say};
use super::spelling::of_message;
use crate::Notice;
use crate::input::{Folders, Input};
use crate::jobs::{Monitor, Summary};

/// A bar that shows only on a terminal, and is cleared when dropped.
pub(super) fn bar(quiet: bool, total: Option<u64>, template: &str) -> ProgressBar {
    if quiet || !std::io::stderr().is_terminal() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    total
        .map_or_else(ProgressBar::new_spinner, ProgressBar::new)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear)
}

/// Follows the reading of an input.
pub(super) struct Progress {
    bar: ProgressBar,
    bytes_read: Arc<AtomicU64>,
    folders: Folders,
    started: Instant,
    quiet: bool,
}

impl Progress {
    /// With `shares_terminal` there is no bar, because rows are being printed where it would be.
    pub fn new(input: &Input, quiet: bool, shares_terminal: bool) -> Self {
        let hidden = quiet || shares_terminal || !std::io::stderr().is_terminal();
        // The size takes a system call for each file, and a folder may hold very many.
        let size = if hidden { None } else { input.size() };
        let template = match size {
            Some(_) => "{wide_bar} {bytes}/{total_bytes}  {bytes_per_sec}  {eta} left",
            None => "{spinner} {bytes}  {bytes_per_sec}",
        };
        let bar = bar(hidden, size, template);
        Self {
            bar,
            bytes_read: input.bytes_read.clone(),
            folders: input.folders.clone(),
            started: Instant::now(),
            quiet,
        }
    }

    /// Reports skipped records, whether quiet or not, and then what was done.
    pub fn finish(self, summary: &Summary, done: &str) {
        self.bar.finish_and_clear();
        if let Some(first) = &summary.skipped.first {
            say(&format!(
                "skipped {}; the first: {}",
                count(summary.skipped.count, "invalid record"),
                of_message(&first.message())
            ));
        }
        if let Some(first) = self.folders.first_passed_over.as_ref().filter(|_| !self.quiet) {
            let files = count(self.folders.passed_over, "file");
            say(&format!("passed over {files} (hidden, or not JSON or CSV); the first: {}", first.display()));
        }
        if !self.quiet && !done.is_empty() {
            let elapsed = self.started.elapsed().max(Duration::from_millis(1));
            say(&format!("{done} ({:.2} s)", elapsed.as_secs_f64()));
        }
    }
}

impl Monitor for Progress {
    fn progress(&self, _records: u64) -> crate::Result<()> {
        self.bar.set_position(self.bytes_read.load(Ordering::Relaxed));
        Ok(())
    }

    fn notice(&self, notice: &Notice) {
        let is_note = matches!(notice, Notice::Settled(_));
        if !(is_note && self.quiet) {
            let heading = if is_note { "note" } else { "warning" };
            self.bar.suspend(|| say(&format!("{heading}: {}", of_message(&notice.message()))));
        }
    }
}
