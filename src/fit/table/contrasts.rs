//! Pairs of numbers that move together, such as a latitude and a longitude along a coast.
//!
//! A tree splits on one column at a time, so it needs many steps to follow a slanted boundary, and it can hardly see
//! that a number is high for its partner. The sum and the difference of the two, in standard deviations, show both.

use super::census::Census;
use crate::encoder::table::Measure;
use crate::space::fitted::columns::{Addend, Contrast, Statistic, Summary};

/// Pairs are sought among this many numbers, in this many examples.
const MOST_NUMBERS: usize = 64;
const MOST_ROWS: usize = 2048;
/// A number with fewer values is more likely a code or a count.
const LEAST_VALUES: usize = 10;
const LEAST_CORRELATION: f64 = 0.5;
/// The share of the values at each end that is pulled in, so that a few wild ones decide nothing.
const TAIL: f64 = 0.01;

/// A summary, and its spread.
struct Number {
    summary: Summary,
    mean: f64,
    deviation: f64,
    /// Its value in each example, in deviations from the mean, or 0 where it is missing.
    standardized: Vec<f64>,
}

/// At most `budget` contrasts, and at most one pair for each number. `rows` holds the values of `candidates` in some
/// examples, and `chosen` are the places of those that were kept.
pub(super) fn learn(
    census: &Census,
    candidates: &[Summary],
    chosen: &[usize],
    rows: &[f32],
    budget: usize,
) -> Vec<Contrast> {
    let number = |&at: &usize| {
        let summary = candidates[at];
        let series = &census.series[&summary.series];
        let is_typical = summary.statistic == if series.repeats() { Statistic::Mean } else { Statistic::First };
        let is_number = matches!(series.measure, Measure::Number | Measure::NumberAt(_) | Measure::Time);
        let values = || rows.chunks(candidates.len()).take(MOST_ROWS).map(|row| f64::from(row[at])).collect();
        (is_typical && is_number).then(|| Number::new(summary, values()))?
    };
    let numbers: Vec<Number> = chosen.iter().filter_map(number).take(MOST_NUMBERS).collect();

    let mut pairs = Vec::new();
    for (at, first) in numbers.iter().enumerate() {
        for second in &numbers[at + 1..] {
            let products = first.standardized.iter().zip(&second.standardized).map(|(x, y)| x * y);
            let correlation = (products.sum::<f64>() / first.standardized.len() as f64).abs();
            if correlation > LEAST_CORRELATION && !is_part_and_whole(census, first, second) {
                pairs.push((correlation, first, second));
            }
        }
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    pairs.truncate(numbers.len().min(budget / 2));
    pairs.into_iter().flat_map(|(_, first, second)| [1.0, -1.0].map(|sign| contrast(first, second, sign))).collect()
}

/// Whether one is the mean of an array and the other a position in it.
fn is_part_and_whole(census: &Census, first: &Number, second: &Number) -> bool {
    let [first, second] = [first, second].map(|number| census.series[&number.summary.series]);
    first.field == second.field && (first.measure == Measure::Number || second.measure == Measure::Number)
}

fn contrast(first: &Number, second: &Number, sign: f64) -> Contrast {
    let addend = |number: &Number, sign: f64| Addend {
        summary: number.summary,
        mean: number.mean,
        weight: sign / number.deviation,
    };
    Contrast { first: addend(first, 1.0), second: addend(second, sign) }
}

impl Number {
    /// `None` if it is mostly missing, or has few values.
    fn new(summary: Summary, values: Vec<f64>) -> Option<Self> {
        let mut sorted: Vec<f64> = values.iter().copied().filter(|x| !x.is_nan()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        if 2 * sorted.len() < values.len() || sorted.chunk_by(|a, b| a == b).count() < LEAST_VALUES {
            return None;
        }
        let tail = (sorted.len() as f64 * TAIL) as usize;
        let tamed = |x: &f64| x.clamp(sorted[tail], sorted[sorted.len() - 1 - tail]);
        let count = sorted.len() as f64;
        let mean = sorted.iter().map(tamed).sum::<f64>() / count;
        let deviation = (sorted.iter().map(|x| (tamed(x) - mean) * (tamed(x) - mean)).sum::<f64>() / count).sqrt();
        let standardized = values.iter().map(|x| if x.is_nan() { 0.0 } else { (tamed(x) - mean) / deviation });
        (deviation > 0.0).then(|| Self { summary, mean, deviation, standardized: standardized.collect() })
    }
}
