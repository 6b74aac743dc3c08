//! One thing that is surprising about a record, and how such things add up.

use super::profile::{FieldId, Problem};

/// One surprise in a record.
#[derive(Clone, Copy)]
pub(super) struct Finding {
    /// The hash of the field's path, and the field if the model knows it.
    pub hash: u64,
    pub field: Option<FieldId>,
    /// The position of the value among the facts, unless the field is absent.
    pub fact: Option<usize>,
    /// The kind that it was judged against.
    pub kind: usize,
    pub problem: Problem,
    pub surprise: f32,
    pub clash: Option<Clash>,
}

/// What a value does not go with.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Clash {
    /// The state of the other column of the kind's pairing at this position. `side` is the side of that column.
    Partner { pairing: usize, side: usize, state: u8 },
    /// The rest of the record, which is like the kind that this state of the splitting column leads to.
    Rest { state: u8 },
}

impl Finding {
    /// What the finding adds to its record. The power lets one large surprise outweigh many small ones, while among
    /// records that have no large one the small ones still add up.
    pub fn cube(&self) -> f64 {
        let surprise = f64::from(self.surprise);
        surprise * surprise * surprise
    }
}

/// The sum of what the findings add. Its cube root is the record's oddness.
pub(super) fn sum_of_cubes(findings: &[Finding]) -> f64 {
    findings.iter().map(Finding::cube).fold(0.0, |sum, cube| sum + cube)
}
