//! Recognises the spellings of a time that cannot be misread. The grammar is part of the encoding, so it is fixed here
//! and does not follow a library's. `docs/encoding.md` writes it out. Every function takes folded text.

use super::cursor::Cursor;
use crate::record::Number;
use crate::space::pattern::Instant;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// The first second of the year 1, and of the year 10,000.
const YEARS: std::ops::Range<i64> = -62_135_596_800..253_402_300_800;

/// The offset of a named zone, in minutes. Of the names that several zones share, CST is Chicago's, IST India's and BST
/// London's: a wrong guess is hours off, which is still far nearer than reading the time as words.
fn zone_minutes(name: &[u8]) -> Option<i64> {
    Some(match name {
        b"hst" => -600,
        b"akst" => -540,
        b"akdt" | b"pst" => -480,
        b"pdt" | b"mst" => -420,
        b"mdt" | b"cst" => -360,
        b"cdt" | b"est" => -300,
        b"edt" | b"ast" => -240,
        b"adt" | b"brt" | b"art" => -180,
        b"z" | b"ut" | b"utc" | b"gmt" | b"wet" => 0,
        b"bst" | b"west" | b"cet" | b"wat" => 60,
        b"cest" | b"eet" | b"sast" | b"cat" => 120,
        b"eest" | b"msk" | b"eat" => 180,
        b"pkt" => 300,
        b"ist" => 330,
        b"ict" | b"wib" => 420,
        b"hkt" | b"sgt" | b"pht" | b"awst" => 480,
        b"jst" | b"kst" => 540,
        b"acst" => 570,
        b"aest" => 600,
        b"acdt" => 630,
        b"aedt" => 660,
        b"nzst" => 720,
        b"nzdt" => 780,
        _ => return None,
    })
}

struct Date {
    year: i64,
    month: i64,
    day: i64,
}

/// A time of day.
#[derive(Default)]
struct Clock {
    seconds: i64,
    nanos: u32,
}

/// The time that `text` is. With `more_spellings`, the grammar is the wider one.
#[inline]
pub(super) fn read(text: &str, more_spellings: bool) -> Option<Instant> {
    let bytes = text.as_bytes();
    // Each spelling of the narrow grammar has a digit among its last eight bytes, and each of the others a colon.
    let may_be_standard = (8..=64).contains(&bytes.len()) && bytes[bytes.len() - 8..].iter().any(u8::is_ascii_digit);
    if may_be_standard && let Some(instant) = standard(Cursor::new(text)) {
        return Some(instant);
    }
    if !more_spellings || !(8..=128).contains(&bytes.len()) {
        return None;
    }
    let cursor = Cursor::new(text);
    if bytes[0] == b'/' {
        return dot_net(cursor);
    }
    memchr::memchr(b':', bytes)?;
    with_zone_name(cursor).or_else(|| with_year_last(cursor))
}

/// ISO 8601, `2024/01/31`, `31 Jan 2024` and the like, with a clock or without.
#[inline]
fn standard(mut cursor: Cursor<'_>) -> Option<Instant> {
    let compact_date = |cursor: &mut Cursor<'_>| {
        Some(Date { year: cursor.digits(4, 4)?, month: cursor.digits(2, 2)?, day: cursor.digits(2, 2)? })
    };
    if let Some(date) = cursor.attempt(compact_date) {
        cursor.expect("t")?;
        let clock = clock(&mut cursor, "")?;
        return instant(date, clock, plain_offset_to_end(cursor)?);
    }
    let date = date(&mut cursor, false)?;
    let (clock, offset) = optional_clock_to_end(cursor)?;
    instant(date, clock, offset)
}

/// The clock and offset that are all that is left, if anything is.
#[inline]
fn optional_clock_to_end(mut cursor: Cursor<'_>) -> Option<(Clock, i64)> {
    if cursor.is_at_end() {
        return Some((Clock::default(), 0));
    }
    before_clock(&mut cursor)?;
    Some((clock(&mut cursor, ":")?, plain_offset_to_end(cursor)?))
}

#[inline]
fn before_clock(cursor: &mut Cursor<'_>) -> Option<()> {
    if !cursor.take(", ") {
        cursor.one_of(b"t :")?;
    }
    Some(())
}

/// As Go, Java and JavaScript write: a date, a clock, and a zone that has a name or a remark.
fn with_zone_name(mut cursor: Cursor<'_>) -> Option<Instant> {
    let date = date(&mut cursor, true)?;
    if !cursor.take(" at ") {
        before_clock(&mut cursor)?;
    }
    let clock = clock(&mut cursor, ":")?;
    let offset = cursor.attempt(zone);
    let remark = cursor.rest.trim_ascii_start();
    let is_remark = matches!(remark, [b'[', .., b']'] | [b'(', .., b')'] | [b'm', b'=', b'+' | b'-', ..]);
    if !(remark.is_empty() || (is_remark && offset.is_some())) {
        return None;
    }
    instant(date, clock, offset.unwrap_or(0))
}

/// As ctime, git, Twitter and `date` write: the year comes after the clock, with any zone before or after it.
fn with_year_last(mut cursor: Cursor<'_>) -> Option<Instant> {
    let (month, day) = month_and_day(&mut cursor, true)?;
    cursor.expect(" ")?;
    let clock = clock(&mut cursor, ":")?;
    let mut offset = cursor.attempt(zone);
    cursor.take(" ");
    let year = cursor.digits(4, 4)?;
    if offset.is_none() && cursor.take(" ") {
        offset = Some(zone(&mut cursor)?);
    }
    cursor.is_at_end().then_some(())?;
    instant(Date { year, month, day }, clock, offset.unwrap_or(0))
}

/// `/Date(1709649000000)/`. An offset after the milliseconds only says how to show them.
fn dot_net(mut cursor: Cursor<'_>) -> Option<Instant> {
    cursor.expect("/date(")?;
    let sign = if cursor.take("-") { -1 } else { 1 };
    let milliseconds = sign * cursor.digits(1, 15)?;
    cursor.attempt(|cursor| signed_offset(cursor, 2));
    (cursor.rest == b")/").then_some(())?;
    from_epoch(Number::Integer(milliseconds.into()), 1000)
}

/// With `short_year`, a date that names its month may give its year in two digits: from 69 it is in the 1900s.
#[inline]
fn date(cursor: &mut Cursor<'_>, short_year: bool) -> Option<Date> {
    if let Some(year) = cursor.digits(4, 4) {
        let separator = cursor.one_of(b"-/")?;
        let month = cursor.digits(1, 2)?;
        cursor.one_of(&[separator])?;
        return Some(Date { year, month, day: cursor.digits(1, 2)? });
    }
    let (month, day) = month_and_day(cursor, short_year)?;
    cursor.take(",");
    cursor.one_of(b" -/")?;
    let year = match cursor.digits(4, 4) {
        None if short_year => cursor.digits(2, 2).map(|year| year + if year < 69 { 2000 } else { 1900 })?,
        year => year?,
    };
    Some(Date { year, month, day })
}

/// A named month and a day, in either order, after any weekday. With `padded`, a day may have a space for its tens.
fn month_and_day(cursor: &mut Cursor<'_>, padded: bool) -> Option<(i64, i64)> {
    let space = |cursor: &mut Cursor<'_>| {
        cursor.expect(" ")?;
        if padded {
            cursor.take(" ");
        }
        Some(())
    };
    let day = |cursor: &mut Cursor<'_>| {
        let day = cursor.digits(1, 2)?;
        ["st", "nd", "rd", "th"].iter().find(|ending| cursor.take(ending));
        Some(day)
    };
    if name(cursor, &WEEKDAYS).is_some() {
        cursor.take(",");
        space(cursor)?;
    }
    if let Some(month) = name(cursor, &MONTHS) {
        space(cursor)?;
        return Some((month, day(cursor)?));
    }
    let day = day(cursor)?;
    cursor.one_of(b" -/")?;
    Some((name(cursor, &MONTHS)?, day))
}

/// Takes one of `names`, whole or as its first three letters, and returns its number from 1.
#[inline(always)]
fn name(cursor: &mut Cursor<'_>, names: &[&str]) -> Option<i64> {
    let start: &[u8; 3] = cursor.rest.first_chunk()?;
    let at = names.iter().position(|name| name.as_bytes().first_chunk() == Some(start))?;
    [names[at], "sept", &names[at][..3]].iter().find(|form| cursor.take(form));
    cursor.take(".");
    Some(at as i64 + 1)
}

/// Hours and minutes, any seconds and their fraction, and any am or pm, with `colon` between the numbers.
#[inline(always)]
fn clock(cursor: &mut Cursor<'_>, colon: &str) -> Option<Clock> {
    let mut hour = cursor.digits(if colon.is_empty() { 2 } else { 1 }, 2)?;
    cursor.expect(colon)?;
    let minute = cursor.digits(2, 2)?;
    let second = cursor.attempt(|cursor| cursor.expect(colon).and_then(|()| cursor.digits(2, 2)));
    let mut nanos = 0;
    if second.is_some() && cursor.one_of(b".,").is_some() {
        let before = cursor.rest.len();
        nanos = cursor.digits(1, 9)? * 10i64.pow(9 - (before - cursor.rest.len()) as u32);
        cursor.digits(0, 9);
    }
    cursor.take(" ");
    if let Some(half) = cursor.attempt(|cursor| cursor.one_of(b"ap").filter(|_| cursor.take("m"))) {
        (1..=12).contains(&hour).then_some(())?;
        hour = hour % 12 + if half == b'p' { 12 } else { 0 };
        cursor.take(" ");
    }
    let second = second.unwrap_or(0);
    let is_valid = hour < 24 && minute < 60 && second <= 60;
    is_valid.then_some(Clock { seconds: 3600 * hour + 60 * minute + second, nanos: nanos as u32 })
}

/// The offset that is all that is left, in seconds: nothing, `z`, `utc`, `gmt` or digits.
#[inline]
fn plain_offset_to_end(mut cursor: Cursor<'_>) -> Option<i64> {
    let mut offset = 0;
    if !cursor.take("z") {
        ["utc", "gmt"].iter().find(|name| cursor.take(name));
        offset = cursor.attempt(|cursor| signed_offset(cursor, 2)).unwrap_or(0);
    }
    cursor.is_at_end().then_some(offset)
}

/// A zone's offset in seconds, from its digits or else its name. A name after digits is passed over.
fn zone(cursor: &mut Cursor<'_>) -> Option<i64> {
    let name = cursor.take_while(u8::is_ascii_lowercase);
    let offset = match name {
        b"" => signed_offset(cursor, 2)?,
        b"utc" | b"gmt" => cursor.attempt(|cursor| signed_offset(cursor, 1)).unwrap_or(0),
        _ => return Some(60 * zone_minutes(name)?),
    };
    // Where a zone has no name, Go writes the offset twice.
    cursor.attempt(|cursor| {
        cursor.expect(" ")?;
        match cursor.take_while(u8::is_ascii_lowercase).len() {
            0 => signed_offset(cursor, 2).map(|_| ()),
            letters => (2..=5).contains(&letters).then_some(()),
        }
    });
    Some(offset)
}

/// `+01`, `+0100` or `+01:00`, in seconds.
#[inline]
fn signed_offset(cursor: &mut Cursor<'_>, least_hour_digits: usize) -> Option<i64> {
    let sign = if cursor.one_of(b"+-")? == b'-' { -1 } else { 1 };
    let hours = cursor.digits(least_hour_digits, 2)?;
    let minutes = if cursor.take(":") { cursor.digits(2, 2)? } else { cursor.digits(2, 2).unwrap_or(0) };
    (hours < 24 && minutes < 60).then_some(sign * (3600 * hours + 60 * minutes))
}

/// `None` if there is no such day.
#[inline]
fn instant(Date { year, month, day }: Date, clock: Clock, offset: i64) -> Option<Instant> {
    let date = jiff::civil::Date::new(year as i16, month as i8, day as i8).ok().filter(|_| year > 0)?;
    let midnight = date.duration_since(jiff::civil::date(1970, 1, 1)).as_secs();
    Some(Instant { seconds: midnight + clock.seconds - offset, nanos: clock.nanos })
}

/// Whether `text` looks like a day-first or month-first date, which is never guessed.
#[inline]
pub(super) fn is_ambiguous(text: &str) -> bool {
    let check = |mut cursor: Cursor<'_>| {
        let first = cursor.digits(1, 2)?;
        let separator = cursor.one_of(b"/-.")?;
        let second = cursor.digits(1, 2)?;
        cursor.one_of(&[separator])?;
        // With dots and a short year it is more likely a version number.
        cursor.digits(4, 4).or_else(|| cursor.digits(2, 2).filter(|_| separator != b'.'))?;
        optional_clock_to_end(cursor)?;
        Some((1..=12).contains(&first.min(second)) && first.max(second) <= 31)
    };
    check(Cursor::new(text)) == Some(true)
}

/// The instant that is `number` units after 1970, if it is within the years 1 to 9999.
pub(super) fn from_epoch(number: Number, units_per_second: i64) -> Option<Instant> {
    const NANOS_PER_SECOND: i64 = 1_000_000_000;
    let units = number.to_f64();
    let instant = match number {
        Number::Integer(whole) if units.abs() < 9e18 => {
            let nanos = (whole as i64).rem_euclid(units_per_second) * (NANOS_PER_SECOND / units_per_second);
            Instant { seconds: (whole as i64).div_euclid(units_per_second), nanos: nanos as u32 }
        }
        // Only nanoseconds can be this many and still be in range.
        _ if units.abs() >= 9e18 && (units_per_second < NANOS_PER_SECOND || units.abs() > 1e21) => return None,
        Number::Integer(nanos) => Instant::from_nanos(nanos),
        Number::Float(nanos) if nanos.abs() >= 9e18 => Instant::from_nanos(nanos as i128),
        Number::Float(_) => {
            let per_second = units_per_second as f64;
            let seconds = libm::floor(units / per_second);
            // Whole microseconds, since a float of this size holds no more.
            let micros = libm::round((units - seconds * per_second) * (1e6 / per_second)).clamp(0.0, 999_999.0);
            Instant { seconds: seconds as i64, nanos: micros as u32 * 1000 }
        }
    };
    YEARS.contains(&instant.seconds).then_some(instant)
}
