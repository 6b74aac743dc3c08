//! Works out the layout of dates such as `01/02/2024 9:30`, and whether they prove which number is the day.

use std::collections::BTreeSet;

use super::counters::proves;
use crate::space::pattern;

/// The layouts that are tried on all of a field's dates.
const MAX_LAYOUTS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum DateOrder {
    DayFirst,
    MonthFirst,
    /// The dates read as well either way, or they contradict each other.
    Unproven,
}

#[derive(Debug)]
pub(crate) struct DateLayout {
    /// A `strptime` pattern. It is day-first unless the dates prove otherwise.
    pub pattern: String,
    pub order: DateOrder,
    /// How many of the dates it reads. If the order is unproven, those that it reads in either order.
    pub fitting: usize,
}

/// The layout that reads the most of some dates.
pub(crate) fn date_layout(dates: &[String]) -> Option<DateLayout> {
    let layouts: BTreeSet<String> = dates.iter().filter_map(|date| day_first_pattern(date)).collect();
    layouts.into_iter().take(MAX_LAYOUTS).map(|pattern| try_layout(pattern, dates)).max_by_key(|layout| layout.fitting)
}

fn try_layout(day_first: String, dates: &[String]) -> DateLayout {
    let month_first = day_first.replacen("%m", "%d", 1).replacen("%d", "%m", 1);
    let mut only_day_first = 0;
    let mut only_month_first = 0;
    let mut either = 0;
    for date in dates {
        match (pattern::read(&day_first, date, true).is_some(), pattern::read(&month_first, date, true).is_some()) {
            (true, true) => either += 1,
            (true, false) => only_day_first += 1,
            (false, true) => only_month_first += 1,
            (false, false) => {}
        }
    }
    if proves(only_day_first, only_month_first, either) && !(day_first.contains("%y") && may_be_year_first(dates)) {
        DateLayout { pattern: day_first, order: DateOrder::DayFirst, fitting: either + only_day_first }
    } else if proves(only_month_first, only_day_first, either) {
        DateLayout { pattern: month_first, order: DateOrder::MonthFirst, fitting: either + only_month_first }
    } else {
        let fitting = either + only_day_first + only_month_first;
        DateLayout { pattern: day_first, order: DateOrder::Unproven, fitting }
    }
}

/// Whether dates such as `24/01/31` could start with the year. They do not if the last number is ever no day, or if the
/// first takes more values than it does, as days do more than years.
fn may_be_year_first(dates: &[String]) -> bool {
    let distinct = |place: usize| -> BTreeSet<u32> {
        dates.iter().filter_map(|date| date.split(|c: char| !c.is_ascii_digit()).nth(place)?.parse().ok()).collect()
    };
    let last = distinct(2);
    last.iter().all(|day| (1..=31).contains(day)) && distinct(0).len() <= last.len()
}

/// The pattern of one date, which is three numbers and perhaps a time of day and a zone.
fn day_first_pattern(date: &str) -> Option<String> {
    let is_digit = |c: char| c.is_ascii_digit();
    let lower = date.to_ascii_lowercase();
    let hour = if lower.contains("am") || lower.contains("pm") { "%I" } else { "%H" };
    let mut pattern = String::new();
    let mut rest = date;
    for directive in ["%d", "%m", "%Y", hour, "%M", "%S", "%f"] {
        let Some(start) = rest.find(is_digit) else { break };
        let (separator, number) = rest.split_at(start);
        // Any other number after the minutes is an offset from UTC.
        let is_in_time = match directive {
            "%S" => separator == ":",
            "%f" => separator == "." || separator == ",",
            _ => true,
        };
        if !is_in_time {
            break;
        }
        rest = number.trim_start_matches(is_digit);
        match directive {
            "%Y" if number.len() - rest.len() == 2 => pattern.extend([separator, "%y"]),
            // This form also reads the times that have no fraction.
            "%f" if separator == "." => pattern.push_str("%.f"),
            _ => pattern.extend([separator, directive]),
        }
    }
    Some(pattern + &ending_pattern(rest)?)
}

/// The pattern of what follows a time's numbers. A zone's name is `None` unless it is UTC, as no pattern can read it.
fn ending_pattern(ending: &str) -> Option<String> {
    let (words, offset) = ending.split_at(ending.find(['+', '-']).unwrap_or(ending.len()));
    let words = words.split(' ').map(|word| match word.to_ascii_lowercase().as_str() {
        "am" | "pm" => Some("%p"),
        "" | "z" | "utc" | "gmt" => Some(word),
        _ => None,
    });
    let offset = if offset.is_empty() { "" } else { "%z" };
    Some(words.collect::<Option<Vec<_>>>()?.join(" ") + offset)
}
