//! Which rows are drawn, and what is shown beside each.

use crate::vectors::rows::Rows;

/// More points than this only hide one another.
const MAX_POINTS: usize = 5000;
/// The most values held in memory, which limits the sample when dense rows are very wide.
const MAX_VALUES: usize = 1 << 25;

/// One row to draw.
#[derive(Clone, Debug, Default)]
pub struct Point {
    /// The row, from 0.
    pub row: usize,
    /// The value that decides the point's colour. If there are many and all are numbers, they get a colour ramp.
    pub colour: Option<String>,
    /// Text to write beside the point when there are at most 60 points. It may be empty.
    pub label: String,
}

/// The rows to draw, in order: all of a few, or one from each of many equal stretches.
pub fn sample_rows(rows: &dyn Rows) -> Vec<usize> {
    let most = if rows.is_sparse() { MAX_POINTS } else { MAX_POINTS.min(MAX_VALUES / rows.width().max(1)) };
    let total = rows.count() as u64;
    let count = total.min(most as u64);
    let pick = |stretch: u64| {
        let start = stretch * total / count;
        let end = (stretch + 1) * total / count;
        // The place varies from stretch to stretch, because a fixed stride could miss one of two alternating classes.
        (start + (stretch.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 24) % (end - start)) as usize
    };
    (0..count).map(pick).collect()
}
