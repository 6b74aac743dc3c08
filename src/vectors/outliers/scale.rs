//! From a record's oddness to its score: a score of `s` means that one baseline record in `10^s` is as odd.

use serde::{Deserialize, Serialize};

/// From one mark to the next, the count of odder records falls by this factor.
const THINNING: f64 = 0.9;
/// Fewer records than this do not say how rare their oddness is. Were they trusted, one absurd record in the baseline
/// would make all else look ordinary.
const LEAST_COUNT: f64 = 5.0;
/// Scores are rounded to whole multiples of one in this many.
const PRECISION: f64 = 10_000.0;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Mark {
    oddness: f64,
    score: f64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Scale {
    /// In rising order. No oddness at all has the score 0.
    marks: Vec<Mark>,
}

impl Scale {
    /// Takes the oddness of each baseline record, as judged against the others.
    pub fn new(mut oddness: Vec<f64>) -> Self {
        oddness.sort_unstable_by(f64::total_cmp);
        let total = oddness.len() as f64;
        let mut marks = Vec::new();
        let mut as_odd = total;
        let mut due = total;
        for same in oddness.chunk_by(|a, b| a == b) {
            if (LEAST_COUNT..=due).contains(&as_odd) && same[0] > 0.0 {
                marks.push(Mark { oddness: same[0], score: libm::log10(total / as_odd) });
                due = THINNING * as_odd;
            }
            as_odd -= same.len() as f64;
        }
        Self { marks }
    }

    pub fn score(&self, oddness: f64) -> f64 {
        let next = self.marks.partition_point(|mark| mark.oddness < oddness);
        let below = self.marks[..next].last().copied().unwrap_or_default();
        let slope = match self.marks.get(next) {
            Some(above) => (above.score - below.score) / (above.oddness - below.oddness),
            // Past the last mark there is too little to count. Oddness is close to a natural logarithm of
            // rarity, so the scale goes on at that rate.
            None => std::f64::consts::LOG10_E,
        };
        ((below.score + slope * (oddness - below.oddness)) * PRECISION).round() / PRECISION
    }
}
