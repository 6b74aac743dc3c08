//! Notices when records no longer have the shape of those that a model was fitted on.
//!
//! An encoder has one [`Drift`], which gathers evidence from all of its sessions and warns at most once. Each session
//! has a [`Watcher`], which shows it the first records and then one in sixteen, so that watching costs almost nothing.

mod tally;
mod verdict;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

pub(crate) use tally::{Sightings, Tally, field_name};
pub(crate) use verdict::is_inside;
use verdict::{Comparison, Evidence, Extent, LEAST_IF_PARTIAL};

use crate::Result;
use crate::hash::nth;
use crate::record::{Path, Record};
use crate::space::Model;
use crate::space::fitted::fields::KnownFields;
use crate::terms::{Notice, Observer, Paths, Walker};

/// Every record is looked at until there are this many, and after that one in `STRIDE`.
const FIRST_RECORDS: u64 = 128;
const STRIDE: u64 = 16;
/// A stream may never end, so it is also judged in stretches of this many records.
const STRETCH_RECORDS: u64 = 1024;

/// What all of an encoder's sessions have seen.
pub(crate) struct Drift {
    known: KnownFields,
    kept: Vec<Path>,
    /// Nothing waits for this lock, so that a process which forked while a thread held it can still encode.
    state: Mutex<State>,
    wants_every_record: AtomicBool,
}

#[derive(Default)]
struct State {
    /// The records since the last verdict on a whole input, and those of the current stretch.
    whole: Evidence,
    stretch: Evidence,
    /// The one warning, from when it is earned until it is taken.
    warning: Option<Notice>,
    has_warned: bool,
}

impl Drift {
    /// `None` if the model remembers no fields.
    pub fn of(model: &Model) -> Option<Arc<Self>> {
        let known = model.fitted.as_ref()?.fields.clone()?;
        let kept = model.keep.clone();
        Some(Arc::new(Self { known, kept, state: Mutex::default(), wants_every_record: AtomicBool::new(true) }))
    }

    /// Judges the records so far as a whole input. Too few to judge are carried over, so that records which come one
    /// call at a time add up.
    pub fn conclude(&self) -> Option<Notice> {
        let state = &mut *self.state.try_lock().ok()?;
        self.judge(state, Extent::Whole);
        if state.whole.records() >= LEAST_IF_PARTIAL && !state.has_warned {
            state.whole = Evidence::default();
            self.wants_every_record.store(true, Ordering::Relaxed);
        }
        state.warning.take()
    }

    /// The warning that a stretch has earned.
    pub fn take_warning(&self) -> Option<Notice> {
        self.state.try_lock().ok()?.warning.take()
    }

    /// Counts a record, and judges the stretch if that completes it.
    fn add(&self, record: &Sightings, paths: &Paths, stands_for: u64) {
        let Ok(mut state) = self.state.try_lock() else { return };
        state.whole.add(&self.known, record, paths, stands_for);
        state.stretch.add(&self.known, record, paths, stands_for);
        if stands_for == 1 && state.whole.records() >= FIRST_RECORDS {
            self.wants_every_record.store(false, Ordering::Relaxed);
        }
        if state.stretch.records() >= STRETCH_RECORDS {
            self.judge(&mut state, Extent::Stretch);
            state.stretch = Evidence::default();
        }
    }

    fn judge(&self, state: &mut State, extent: Extent) {
        if !state.has_warned {
            let evidence = if extent == Extent::Whole { &state.whole } else { &state.stretch };
            let comparison = Comparison { known: &self.known, kept: &self.kept, evidence, extent };
            state.warning = comparison.verdict().map(Notice::Drift);
            state.has_warned = state.warning.is_some();
        }
    }
}

/// Shows some of one session's records to its encoder's [`Drift`].
pub(crate) struct Watcher {
    drift: Option<Arc<Drift>>,
    records: u64,
    sightings: Sightings,
}

impl Watcher {
    pub fn new(drift: Option<Arc<Drift>>) -> Self {
        Self { drift, records: 0, sightings: Sightings::default() }
    }

    /// [`Walker::add`], under watch.
    #[inline(always)]
    pub fn add(&mut self, walker: &mut Walker, record: Record<'_>, observer: &mut impl Observer) -> Result<()> {
        let Some(drift) = &self.drift else { return walker.add(record, observer) };
        self.records += 1;
        // Records are picked by a hash, as a fixed stride could fall in step with a file whose types take turns.
        let stands_for = match drift.wants_every_record.load(Ordering::Relaxed) {
            true => 1,
            false if nth(0, self.records).is_multiple_of(STRIDE) => STRIDE,
            false => return walker.add(record, observer),
        };
        self.sightings.clear();
        walker.add(record, &mut (observer, &mut self.sightings))?;
        drift.add(&self.sightings, &walker.paths, stands_for);
        Ok(())
    }
}
