//! The surprise of a number, from where it lies among those that were seen.
//!
//! On each side of the median, a number must be both rare and far to surprise. Its surprise grows with the lesser of
//!
//! - `-ln` of twice the share of numbers that are as far out, and
//! - `ln 5 + 3 ln z`, where `z` is its distance from the median in units of the ninth decile's distance.
//!
//! So the largest of some evenly spread ids is no surprise. Counting cannot tell how far past the last number a new one
//! is, so each *gap* on the way out adds more: a stretch with no numbers in which the distance more than doubles.

use serde::{Deserialize, Serialize};

/// A number that is both rare and far says a little more than a category that is as rare.
const TAIL_CREDIT: f64 = 1.2;
/// Across a gap, numbers are taken to thin out this many times as fast as before it, up to a limit.
const GAP_CREDIT: f64 = 2.5;
const MAX_STEEPNESS: f64 = 3.0;
/// The most that gaps add, so that one absurd number does not hide everything else about its record.
const MOST_FOR_GAPS: f64 = 20.0;
/// From one remembered number to the next, the count of those further out falls by this factor.
const THINNING: f64 = 0.8;

/// A number and how often it was seen.
#[derive(Clone, Copy)]
pub(super) struct Counted {
    pub value: f64,
    pub count: u32,
}

/// Numbers in rising order.
pub(super) struct Sorted {
    pub numbers: Vec<Counted>,
    pub total: u32,
}

impl Sorted {
    pub fn new(numbers: impl Iterator<Item = Counted>) -> Option<Self> {
        let mut numbers: Vec<Counted> = numbers.filter(|number| !number.value.is_nan()).collect();
        numbers.sort_unstable_by(|a, b| a.value.total_cmp(&b.value));
        numbers.dedup_by(|next, kept| {
            let is_same = next.value == kept.value;
            kept.count += if is_same { next.count } else { 0 };
            is_same
        });
        let total = numbers.iter().map(|number| number.count).sum();
        (total > 0).then_some(Self { numbers, total })
    }

    /// The least number that has at least this share of all at or below it.
    pub fn quantile(&self, share: f64) -> f64 {
        let mut seen = 0;
        let is_reached = |number: &&Counted| {
            seen += number.count;
            f64::from(seen) >= share * f64::from(self.total)
        };
        self.numbers.iter().find(is_reached).map_or(0.0, |number| number.value)
    }

    fn mirrored(&self) -> Self {
        let mirror = |number: &Counted| Counted { value: -number.value, ..*number };
        Self { numbers: self.numbers.iter().rev().map(mirror).collect(), total: self.total }
    }
}

/// A remembered number of a tail.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Knot {
    value: f64,
    /// How many numbers were at least as large.
    beyond: u32,
    /// What the gaps up to here add.
    gaps: f32,
}

/// The numbers above the median.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Tail {
    total: u32,
    median: f64,
    /// The unit of distance. Where it is 0, any step from the median is far.
    spread: f64,
    /// Numbers up to this one are no surprise at all.
    start: f64,
    /// What a gap adds for each factor of `e` in the distance. It is less where the numbers run over many such factors.
    steepness: f64,
    knots: Vec<Knot>,
}

impl Tail {
    pub fn new(sorted: &Sorted, least_spread: f64) -> Self {
        let median = sorted.quantile(0.5);
        let spread = (sorted.quantile(0.9) - median).max(least_spread);
        let start = sorted.quantile(0.75);
        // From the exponent of a power law through the upper quartile and the number that one in twenty passes.
        let stretch = (sorted.quantile(0.95) - median) / (start - median);
        let steepness = if start > median {
            (libm::log(0.25 / 0.05) * GAP_CREDIT / libm::log(stretch)).min(MAX_STEEPNESS)
        } else {
            MAX_STEEPNESS
        };
        let mut tail = Self { total: sorted.total, median, spread, start, steepness, knots: Vec::new() };
        let mut beyond = sorted.total;
        for &Counted { value, count } in &sorted.numbers {
            let last = tail.knots.last();
            let is_due = last.is_none_or(|last| f64::from(beyond) <= THINNING * f64::from(last.beyond));
            if value > start && (is_due || beyond == count) {
                let gaps = tail.gaps(last, value, beyond) as f32;
                tail.knots.push(Knot { value, beyond, gaps });
            }
            beyond -= count;
        }
        tail
    }

    /// What the gaps add up to `x`, which is the next thing after `last` and has `beyond` numbers at or past it.
    fn gaps(&self, last: Option<&Knot>, x: f64, beyond: u32) -> f64 {
        let reach = (last.map_or(self.start, |last| last.value) - self.median).max(self.spread);
        let reach = if reach > 0.0 { reach } else { self.median.abs().max(1.0) };
        let leap = (x - self.median) / (2.0 * reach);
        // A crowd on the far side of a gap is another usual range, so the gap counts for less.
        let added = if leap > 1.0 { self.steepness * libm::log(leap) / f64::from(beyond.max(1)).sqrt() } else { 0.0 };
        (f64::from(last.map_or(0.0, |last| last.gaps)) + added).min(MOST_FOR_GAPS)
    }

    #[inline]
    pub fn surprise(&self, x: f64) -> f32 {
        if x > self.start { self.surprise_past_start(x) } else { 0.0 }
    }

    fn surprise_past_start(&self, x: f64) -> f32 {
        let next = self.knots.partition_point(|knot| knot.value < x);
        let beyond = self.knots.get(next).map_or(1, |knot| knot.beyond);
        let odds = f64::from(self.total) / (2.0 * f64::from(beyond));
        let z = (x - self.median) / self.spread;
        let surprise = TAIL_CREDIT * libm::log(odds.min(5.0 * z * z * z).max(1.0));
        // A handful of numbers is little evidence of where they end.
        let trust = f64::from(self.total) / (f64::from(self.total) + 10.0);
        (surprise + trust * self.gaps(self.knots[..next].last(), x, beyond)) as f32
    }

    fn largest(&self) -> f64 {
        self.knots.last().map_or(self.start, |knot| knot.value)
    }
}

/// What numbers are usual.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Range {
    /// All but the least and the greatest hundredth lie between these.
    pub low: f64,
    pub high: f64,
    rule: Rule,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Rule {
    /// A quantity. The lower tail is that of the numbers with their signs changed.
    Tails { lower: Tail, upper: Tail },
    /// A time or a counter, which is expected to leave its range. It surprises only further out than `slack`.
    Advancing { slack: f64 },
}

impl Range {
    pub fn of_quantity(sorted: &Sorted, least_spread: f64) -> Self {
        let lower = Tail::new(&sorted.mirrored(), least_spread);
        Self::new(sorted, Rule::Tails { lower, upper: Tail::new(sorted, least_spread) })
    }

    pub fn advancing(sorted: &Sorted, slack: f64) -> Self {
        let span = sorted.quantile(0.99) - sorted.quantile(0.01);
        Self::new(sorted, Rule::Advancing { slack: slack.max(span) })
    }

    fn new(sorted: &Sorted, rule: Rule) -> Self {
        Self { low: sorted.quantile(0.01), high: sorted.quantile(0.99), rule }
    }

    /// NaN is no surprise.
    #[inline]
    pub fn surprise(&self, x: f64) -> f32 {
        match &self.rule {
            // Just below zero is not far, but it is out of bounds for what has never been negative.
            Rule::Tails { lower, .. } if x < 0.0 && lower.largest() <= 0.0 => {
                lower.surprise(-x).max(libm::logf(lower.total as f32))
            }
            Rule::Tails { lower, upper } => lower.surprise(-x).max(upper.surprise(x)),
            Rule::Advancing { slack } => {
                let distance = (self.low - x).max(x - self.high) / slack;
                if distance > 1.0 { (5.0 * libm::log(distance)).min(MOST_FOR_GAPS) as f32 } else { 0.0 }
            }
        }
    }

    /// Whether `x` lies outside all that was seen.
    pub fn excludes(&self, x: f64) -> bool {
        match &self.rule {
            Rule::Tails { lower, upper } => x > upper.largest() || -x > lower.largest(),
            Rule::Advancing { .. } => x < self.low || x > self.high,
        }
    }
}
