//! Reads times by a `strptime` pattern. jiff does the parsing, and is pinned, since its choices reach vectors.
//!
//! With `strict`, which is the setting `times.strict_patterns`, every directive is either read or refused. Without it,
//! a directive that does not help to make a date is passed over.

use jiff::civil::{DateTime, Weekday, date};
use jiff::fmt::strtime::{self, BrokenDownTime};
use jiff::tz::{Offset, TimeZone};

/// A time, in UTC.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Instant {
    /// Whole seconds since 1970, rounded down.
    pub seconds: i64,
    pub nanos: u32,
}

impl Instant {
    pub fn from_nanos(nanos: i128) -> Self {
        Self { seconds: nanos.div_euclid(1_000_000_000) as i64, nanos: nanos.rem_euclid(1_000_000_000) as u32 }
    }
}

/// A missing month or day is the first, and a missing offset is UTC.
pub(crate) fn read(pattern: &str, text: &str, strict: bool) -> Option<Instant> {
    let mut parts = if strict { parse_any_offset(pattern, text)? } else { strtime::parse(pattern, text).ok()? };
    // `%Y` would take the 24 of 01/02/24 for the year 24.
    if parts.year().is_some_and(|year| year < 1000) {
        return None;
    }
    if let Some(timestamp) = parts.timestamp() {
        // jiff adds the fraction of `%s%.f` to the seconds, and so would read -1.25 as -0.75.
        let seconds = Instant::from_nanos(timestamp.as_nanosecond()).seconds;
        let fraction = parts.subsec_nanosecond().filter(|_| strict).unwrap_or(0);
        let sign = if seconds < 0 { -1 } else { 1 };
        return Some(Instant::from_nanos(i128::from(seconds) * 1_000_000_000 + i128::from(sign * fraction)));
    }
    let has_week = parts.iso_week().or(parts.monday_based_week()).or(parts.sunday_based_week()).is_some();
    if strict && has_week {
        let first_day = if parts.sunday_based_week().is_some() { Weekday::Sunday } else { Weekday::Monday };
        parts.set_weekday(parts.weekday().or(Some(first_day)));
    } else if parts.day().is_none() && parts.to_date().is_err() {
        parts.set_month(parts.month().or(Some(1))).ok()?;
        parts.set_day(Some(1)).ok()?;
    }
    let offset = parts.offset().unwrap_or(Offset::UTC);
    parts.set_offset(Some(offset));
    match parts.to_timestamp() {
        Ok(timestamp) => Some(Instant::from_nanos(timestamp.as_nanosecond())),
        // jiff's timestamps stop a day short of the end of 9999, and 31/12/9999 is a common way to say "never".
        Err(_) if strict => {
            let local = parts.to_datetime().ok()?.duration_since(DateTime::from(date(1970, 1, 1)));
            Some(Instant::from_nanos(local.as_nanos() - i128::from(offset.seconds()) * 1_000_000_000))
        }
        Err(_) => None,
    }
}

/// `%z` and `%:z` both read `+0100`, `+01:00`, `+01` and `Z`.
fn parse_any_offset(pattern: &str, text: &str) -> Option<BrokenDownTime> {
    strtime::parse(pattern, text).ok().or_else(|| {
        let (before, after) = pattern.split_once("%z").or_else(|| pattern.split_once("%:z"))?;
        let parse_as = |offset: &str| strtime::parse(format!("{before}{offset}{after}"), text).ok();
        ["%:z", "%z", "%:::z", "Z", "z"].into_iter().find_map(parse_as)
    })
}

/// Whether the pattern reads back a time that it has written, so that it at least gives dates.
pub(super) fn gives_dates(pattern: &str) -> bool {
    let sample = jiff::Timestamp::UNIX_EPOCH.to_zoned_datetime(TimeZone::UTC);
    strtime::format(pattern, &sample)
        .is_ok_and(|text| read(pattern, &text, false).or(read(pattern, &text, true)).is_some())
}

/// Whether strict reading uses all that the pattern writes: the time that it reads must be written the same way again.
pub(super) fn reads_every_directive(pattern: &str) -> bool {
    let write = |seconds: i64, nanos: u32| {
        let time = jiff::Timestamp::new(seconds, nanos as i32).ok()?.to_zoned_datetime(TimeZone::UTC);
        strtime::format(pattern, &time).ok()
    };
    // 2021-08-19T15:26:37.123456789Z, in which no part is its first value.
    let Some(text) = write(1_629_386_797, 123_456_789) else { return false };
    let again = read(pattern, &text, true).and_then(|instant| write(instant.seconds, instant.nanos));
    // The name of a zone is parsed, but there is no table to look it up in.
    let directives = pattern.replace("%%", "");
    let names_zone = directives
        .split('%')
        .skip(1)
        .any(|rest| rest.trim_start_matches(|c: char| !c.is_alphabetic()).starts_with('Q'));
    again == Some(text) && !names_zone
}
