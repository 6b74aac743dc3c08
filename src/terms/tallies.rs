//! Counts each field's values by their sort, so that a warning speaks only of what is typical of the field.

use super::leaf::Sort;
use super::notice::Notice;
use super::paths::{PathId, PathNode, Paths, Step};

/// Fewer odd values than this are worth a warning only where they are this large a share of their field.
const ENOUGH_VALUES: u32 = 5;
const LARGE_SHARE: f64 = 0.2;
/// The share of a field from which values that do not fit its kind are worth a warning.
const MISFIT_SHARE: f64 = 0.05;
/// The same for its rarer decimal convention. It is low, as only numbers of a thousand or more show the fault.
const CONVENTION_SHARE: f64 = 0.01;

/// One long key can lie above any number of fields, and would be spelled again for each.
const MAX_LISTED_KEY_BYTES: usize = 512;

/// A field that has been met for the first time, or has held text for the first time.
pub(crate) struct NewField {
    /// Empty if it is too long to list.
    pub path: String,
    pub holds_text: bool,
}

#[derive(Clone, Copy, Default)]
struct Tally([u32; Sort::COUNT.next_power_of_two()]);

impl Tally {
    /// Whether values of this sort are at least `share` of those that are not blank.
    fn is_typical(&self, sort: Sort, share: f64) -> bool {
        let values =
            self.0.iter().map(|&count| f64::from(count)).sum::<f64>() - f64::from(self.0[Sort::Blank as usize]);
        let count = self.0[sort as usize];
        count > 0 && f64::from(count) >= values * if count < ENOUGH_VALUES { LARGE_SHARE } else { share }
    }

    /// What should be said about the field, given its path.
    fn verdict(&self) -> Option<fn(String) -> Notice> {
        let conventions = [Sort::PointNumber, Sort::CommaNumber];
        if self.is_typical(Sort::Misfit, MISFIT_SHARE) {
            Some(Notice::Misfit)
        } else if self.is_typical(Sort::AmbiguousDate, LARGE_SHARE) {
            Some(Notice::AmbiguousDate)
        } else if conventions.into_iter().all(|sort| self.is_typical(sort, CONVENTION_SHARE)) {
            Some(Notice::MixedDecimalMarks)
        } else {
            None
        }
    }
}

#[derive(Default)]
pub(super) struct Tallies {
    /// By the id of the field's path.
    fields: Vec<Tally>,
    /// The fields that have had an odd value, and no notice yet.
    suspects: Vec<PathId>,
    notices: Vec<Notice>,
    /// `None` unless someone has asked for them.
    pub new_fields: Option<Vec<NewField>>,
}

impl Tallies {
    #[inline(always)]
    pub fn count(&mut self, paths: &Paths, field: PathId, sort: Sort) {
        match self.fields.get_mut(field as usize).map(|tally| &mut tally.0[sort as usize]) {
            Some(count) if *count > 0 => *count = count.wrapping_add(1),
            _ => self.count_first(paths, field, sort),
        }
    }

    #[cold]
    #[inline(never)]
    fn count_first(&mut self, paths: &Paths, field: PathId, sort: Sort) {
        if self.fields.len() <= field as usize {
            self.fields.resize(field as usize + 1, Tally::default());
        }
        let Tally(counts) = &mut self.fields[field as usize];
        let is_new = counts.iter().all(|&count| count == 0);
        counts[sort as usize] = 1;
        if matches!(sort, Sort::Misfit | Sort::AmbiguousDate | Sort::CommaNumber) {
            self.suspects.push(field);
        }
        let holds_text = matches!(sort, Sort::Text | Sort::AmbiguousDate);
        if let Some(new_fields) = self.new_fields.as_mut().filter(|_| is_new || holds_text) {
            let key_bytes = |node: &PathNode| if let Step::Key(key) = &node.step { key.len() } else { 0 };
            let is_too_long = paths.steps(field).into_iter().map(key_bytes).sum::<usize>() > MAX_LISTED_KEY_BYTES;
            let path = if is_too_long { String::new() } else { paths.spell(field, false) };
            new_fields.push(NewField { path, holds_text });
        }
    }

    /// Judges each field by all of its values so far.
    pub fn take_notices(&mut self, paths: &Paths) -> Vec<Notice> {
        self.judge(paths);
        std::mem::take(&mut self.notices)
    }

    /// Forgets every field, before the ids of `paths` are given out again.
    pub fn clear(&mut self, paths: &Paths) {
        self.judge(paths);
        self.fields.clear();
        self.suspects.clear();
    }

    fn judge(&mut self, paths: &Paths) {
        self.suspects.retain(|&field| {
            let Some(notice) = self.fields[field as usize].verdict() else { return true };
            if self.notices.len() < Notice::MOST {
                self.notices.push(notice(paths.spell(field, false)));
            }
            false
        });
    }
}
