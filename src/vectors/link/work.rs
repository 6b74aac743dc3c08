//! Parallel work that needs large buffers, and reports its progress.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::Result;

/// Hears what share of the work is done, from 0 to 1, on any thread. Returning an error stops the work.
pub type Progress<'a> = &'a (dyn Fn(f32) -> Result<()> + Sync);

/// Buffers that are too large to make for each task. No more are made than are in use at once.
pub(super) struct PerThread<T, F> {
    idle: Mutex<Vec<T>>,
    make: F,
}

impl<T, F: Fn() -> T> PerThread<T, F> {
    pub fn new(make: F) -> Self {
        Self { idle: Mutex::default(), make }
    }

    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let taken = idle().pop();
        let mut buffers = taken.unwrap_or_else(&self.make);
        let result = work(&mut buffers);
        idle().push(buffers);
        result
    }
}

/// A part of the whole work.
#[derive(Clone, Copy)]
pub(super) struct Stage<'a> {
    progress: Progress<'a>,
    start: f32,
    end: f32,
}

impl<'a> Stage<'a> {
    /// The items of one task.
    const TASK: usize = 512;

    pub fn whole(progress: Progress<'a>) -> Self {
        Self { progress, start: 0.0, end: 1.0 }
    }

    /// The stage that takes these shares of this one.
    pub fn part(self, shares: Range<f32>) -> Self {
        Self { start: self.at(shares.start), end: self.at(shares.end), ..self }
    }

    fn at(self, share: f32) -> f32 {
        self.start + share * (self.end - self.start)
    }

    pub fn report(self, share: f32) -> Result<()> {
        (self.progress)(self.at(share))
    }

    /// Fills `out`, which has `width` values for each item. `work` is given buffers, an item's number, and its values.
    pub fn fill<T: Send, B: Send>(
        self,
        out: &mut [T],
        width: usize,
        buffers: impl Fn() -> B + Sync,
        work: impl Fn(&mut B, usize, &mut [T]) + Sync,
    ) -> Result<()> {
        let buffers = PerThread::new(buffers);
        let done = AtomicUsize::new(0);
        let total = out.len() as f32;
        out.par_chunks_mut(Self::TASK * width.max(1)).enumerate().try_for_each(|(task, out)| {
            let items = (task * Self::TASK..).zip(out.chunks_mut(width));
            buffers.with(|buffers| items.for_each(|(item, values)| work(buffers, item, values)));
            self.report((done.fetch_add(out.len(), Ordering::Relaxed) + out.len()) as f32 / total)
        })
    }
}
