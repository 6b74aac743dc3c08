//! Chooses how a field's numbers and dates are read, where the field as a whole proves it.

use super::census::{Census, FieldCensus};
use super::choice::Choice;
use super::counters::proves;
use super::dates::{DateOrder, date_layout};
use super::keys::KeyHints;

const YEAR: f64 = 365.25 * 86_400.0;
/// Seconds since 1970: from 1990 to 2060 for a key that says "when", and from 2005 to 2040 for any other.
const NAMED_TIMES: std::ops::Range<f64> = 20.0 * YEAR..90.0 * YEAR;
const UNNAMED_TIMES: std::ops::Range<f64> = 35.0 * YEAR..70.0 * YEAR;
/// Without a telling key, it takes this many different numbers, all within a few years. Amounts spread far wider.
const UNNAMED_LEAST_VALUES: usize = 20;
const UNNAMED_MOST_SPREAD: f64 = 8.0 * YEAR;

struct EpochUnit {
    kind: &'static str,
    name: &'static str,
    per_second: f64,
}

const EPOCH_UNITS: [EpochUnit; 4] = [
    EpochUnit { kind: "time:epoch-s", name: "seconds", per_second: 1.0 },
    EpochUnit { kind: "time:epoch-ms", name: "milliseconds", per_second: 1e3 },
    EpochUnit { kind: "time:epoch-us", name: "microseconds", per_second: 1e6 },
    EpochUnit { kind: "time:epoch-ns", name: "nanoseconds", per_second: 1e9 },
];

pub(super) fn choose(census: &Census) -> Vec<Choice> {
    // A rule covers everything under its path, so a field that also holds containers is left alone.
    let is_open = |field: &&FieldCensus| !field.ruled.values && field.objects + field.arrays == 0;
    let fields = census.fields.iter().filter(is_open);
    fields
        .filter_map(|field| date_order(field).or_else(|| decimal_comma(field)).or_else(|| epoch_time(field)))
        .collect()
}

fn date_order(field: &FieldCensus) -> Option<Choice> {
    if !field.values.is_typical(field.values.dates.len()) {
        return None;
    }
    let layout = date_layout(&field.values.dates).filter(|layout| field.values.is_typical(layout.fitting))?;
    let reason = match layout.order {
        DateOrder::DayFirst => "day-first dates, as some first numbers are over 12",
        DateOrder::MonthFirst => "month-first dates, as some second numbers are over 12",
        DateOrder::Unproven => return None,
    };
    Choice::new(field, &format!("time:{}", layout.pattern), reason)
}

fn decimal_comma(field: &FieldCensus) -> Option<Choice> {
    let values = &field.values;
    let is_proven = proves(values.with_comma, values.with_point, values.with_either);
    // A slip or two among whole numbers is no convention.
    let is_usual = values.with_comma * 50 >= values.count && values.is_typical(values.numbers.len());
    Choice::new(field, "number:comma", "numbers with decimal commas").filter(|_| is_proven && is_usual)
}

fn epoch_time(field: &FieldCensus) -> Option<Choice> {
    let values = &field.values;
    let key = KeyHints::of(&field.key);
    if !values.is_typical(values.numbers.len()) || key.is_other_number() {
        return None;
    }
    let fits = |unit: &&EpochUnit| {
        let seconds = values.numbers.iter().map(|number| number / unit.per_second);
        if key.is_time() {
            // Zero and -1 often stand for "never".
            let (times, others): (Vec<f64>, Vec<f64>) = seconds.partition(|seconds| NAMED_TIMES.contains(seconds));
            let misfits = others.iter().filter(|&&seconds| seconds != 0.0 && seconds != -1.0 / unit.per_second);
            return times.len() >= 2 && misfits.count() * 20 <= times.len();
        }
        let earliest = seconds.clone().fold(f64::INFINITY, f64::min);
        let latest = seconds.fold(f64::NEG_INFINITY, f64::max);
        // Serial numbers count up in small steps, so they leave few of the numbers between them unused.
        let is_serial = (latest - earliest) * unit.per_second < 1000.0 * values.distinct() as f64;
        values.distinct() >= UNNAMED_LEAST_VALUES
            && UNNAMED_TIMES.contains(&earliest)
            && UNNAMED_TIMES.contains(&latest)
            && latest - earliest <= UNNAMED_MOST_SPREAD
            && !is_serial
    };
    let unit = EPOCH_UNITS.iter().find(fits)?;
    Choice::new(field, unit.kind, format!("numbers that look like {} since 1970", unit.name))
}
