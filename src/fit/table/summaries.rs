//! Which summaries of values are worth a column.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};

use super::census::{Census, FieldTag, SeriesCount};
use crate::encoder::table::Measure;
use crate::hash::nth;
use crate::space::fitted::columns::{Statistic, Summary};

/// A field with no more strings than this is fully described by its flags.
const FEW_STRINGS: usize = 12;
/// The first positions of any array of numbers have columns. A later one must be filled nearly as often as the first.
const EARLY_POSITIONS: u8 = 4;
/// A number itself is taken before a lesser summary that is up to this many times as common.
const PREFERENCE: u64 = 4;

/// The summaries that may be worth a column, best first. Each is of a series that `least_records` have.
pub(super) fn candidates(census: &Census, least_records: u32, most: usize) -> Vec<Summary> {
    let mut strings = HashMap::<FieldTag, usize>::new();
    for string in &census.strings {
        *strings.entry(string.class() as FieldTag).or_default() += 1;
    }
    let mut first_positions = HashMap::<FieldTag, u32>::new();
    for series in census.series.values().filter(|series| series.measure == Measure::NumberAt(0)) {
        *first_positions.entry(series.field).or_default() += series.records;
    }
    let is_useful = |series: &SeriesCount| match series.measure {
        _ if series.records < least_records => false,
        Measure::Characters | Measure::Frequency => {
            strings.get(&series.field).is_some_and(|&count| count > FEW_STRINGS)
        }
        Measure::NumberAt(position) if position >= EARLY_POSITIONS => {
            first_positions.get(&series.field).is_some_and(|&first| 10 * series.records >= 9 * first)
        }
        _ => true,
    };

    let mut ranked = Vec::new();
    for (&series, count) in census.series.iter().filter(|(_, count)| is_useful(count)) {
        for statistic in statistics(count) {
            let is_lesser = matches!(count.measure, Measure::Characters | Measure::Frequency);
            let is_number = statistic == Statistic::First && !is_lesser;
            let worth = u64::from(count.records) * if is_number { PREFERENCE } else { 1 };
            ranked.push((Reverse(worth), statistic, series));
        }
    }
    ranked.sort_unstable();
    ranked.into_iter().take(most).map(|(_, statistic, series)| Summary { series, statistic }).collect()
}

fn statistics(series: &SeriesCount) -> Vec<Statistic> {
    use Statistic::*;
    let mut statistics = match (series.measure, series.repeats()) {
        (Measure::Time, false) => vec![First, Month, Weekday, Hour],
        (Measure::Time, true) => vec![First, Month, Weekday, Hour, Mean, Least, Greatest],
        (_, false) => vec![First],
        (Measure::Number, true) => vec![First, Mean, Least, Greatest, Sum, Count],
        (Measure::Characters, true) => vec![Mean, Sum, Count],
        (Measure::Elements, true) => vec![Mean, Least, Greatest, Sum],
        (_, true) => vec![First, Mean, Least, Greatest],
    };
    // Which value is first, and how a sum is rounded, would depend on the order of the keys.
    if !series.is_ordered && series.repeats() {
        statistics.retain(|statistic| matches!(statistic, Least | Greatest | Count));
    }
    statistics
}

/// The places of the candidates that vary, and do not repeat a better one. `rows` holds their values in some examples.
pub(super) fn distinct(candidates: &[Summary], rows: &[f32]) -> Vec<usize> {
    let width = candidates.len().max(1);
    let mut hashes = vec![0; width];
    let mut varies = vec![false; width];
    for row in rows.chunks(width) {
        for (column, value) in row.iter().enumerate() {
            hashes[column] = nth(hashes[column], value.to_bits().into());
            varies[column] |= value.to_bits() != rows[column].to_bits();
        }
    }
    let mut seen = HashSet::new();
    (0..candidates.len()).filter(|&at| varies[at] && seen.insert(hashes[at])).collect()
}
