//! Recognises the spellings of a time that cannot be misread. The grammar is part of the encoding, so it is fixed here
//! and does not follow a library's. Every function takes folded text.

/// Seconds and nanoseconds since 1970, in UTC.
pub(super) type Instant = (i64, u32);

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

#[derive(Clone, Copy)]
struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    #[inline(always)]
    fn one_of(&mut self, bytes: &[u8]) -> Option<u8> {
        let (first, rest) = self.0.split_first().filter(|(first, _)| bytes.contains(first))?;
        self.0 = rest;
        Some(*first)
    }

    #[inline(always)]
    fn take(&mut self, text: &str) -> bool {
        self.0.strip_prefix(text.as_bytes()).map(|rest| self.0 = rest).is_some()
    }

    #[inline(always)]
    fn digits(&mut self, least: usize, most: usize) -> Option<i64> {
        let count = self.0.iter().take(most).take_while(|byte| byte.is_ascii_digit()).count();
        let (digits, rest) = self.0.split_at(count);
        (count >= least).then(|| {
            self.0 = rest;
            digits.iter().fold(0, |value, digit| 10 * value + i64::from(digit - b'0'))
        })
    }

    /// Takes one of `names`, whole or as its first three letters, and returns its number from 1.
    fn name(&mut self, names: &[&str]) -> Option<i64> {
        let at = names.iter().position(|name| self.0.starts_with(&name.as_bytes()[..3]))?;
        let _ = self.take(names[at]) || self.take("sept") || self.take(&names[at][..3]);
        self.take(".");
        Some(at as i64 + 1)
    }

    /// Year, month and day, and whether a time must follow without colons.
    fn date(&mut self) -> Option<([i64; 3], bool)> {
        let start = *self;
        if let Some(year) = self.digits(4, 4) {
            let Some(separator) = self.one_of(b"-/") else {
                return Some(([year, self.digits(2, 2)?, self.digits(2, 2)?], true));
            };
            let month = self.digits(1, 2)?;
            self.one_of(&[separator])?;
            return Some(([year, month, self.digits(1, 2)?], false));
        }
        *self = start;
        if self.name(&WEEKDAYS).is_some() {
            self.take(",");
            self.one_of(b" ")?;
        }
        let day = |cursor: &mut Self| {
            cursor.digits(1, 2).inspect(|_| _ = ["st", "nd", "rd", "th"].iter().any(|s| cursor.take(s)))
        };
        let (month, day) = if let Some(month) = self.name(&MONTHS) {
            self.one_of(b" ")?;
            (month, day(self)?)
        } else {
            let day = day(self)?;
            self.one_of(b" -/")?;
            (self.name(&MONTHS)?, day)
        };
        self.take(",");
        self.one_of(b" -/")?;
        Some(([self.digits(4, 4)?, month, day], false))
    }

    /// The time of day less the offset, which with the separator before it must be all that is left.
    fn time(&mut self, compact: bool) -> Option<Instant> {
        if self.0.is_empty() && !compact {
            return Some((0, 0));
        }
        let _ = (!compact && self.take(", ")) || self.one_of(if compact { b"t" } else { b"t :" })? > 0;
        let mut hour = self.digits(1 + usize::from(compact), 2)?;
        let minute = (compact || self.take(":")).then(|| self.digits(2, 2))??;
        let second = if compact {
            self.digits(2, 2)
        } else if self.take(":") {
            Some(self.digits(2, 2)?)
        } else {
            None
        };
        let mut nanos = 0;
        if second.is_some() && self.one_of(b".,").is_some() {
            let before = self.0.len();
            nanos = self.digits(1, 9)? * 10i64.pow(9 - (before - self.0.len()) as u32);
            self.digits(0, 9);
        }
        self.take(" ");
        if let Some(half) = self.one_of(b"ap") {
            (self.take("m") && (1..=12).contains(&hour)).then_some(())?;
            hour = hour % 12 + if half == b'p' { 12 } else { 0 };
            self.take(" ");
        }
        let (offset, second) = (self.offset()?, second.unwrap_or(0));
        let valid = self.0.is_empty() && hour < 24 && minute < 60 && second <= 60;
        valid.then_some((3600 * hour + 60 * minute + second - offset, nanos as u32))
    }

    fn offset(&mut self) -> Option<i64> {
        if self.take("z") {
            return Some(0);
        }
        let _ = self.take("utc") || self.take("gmt");
        let Some(sign) = self.one_of(b"+-") else { return Some(0) };
        let hours = self.digits(2, 2)?;
        let minutes = if self.take(":") { self.digits(2, 2)? } else { self.digits(2, 2).unwrap_or(0) };
        (hours < 24 && minutes < 60).then_some((3600 * hours + 60 * minutes) * if sign == b'-' { -1 } else { 1 })
    }
}

pub(super) fn read(text: &str) -> Option<Instant> {
    // Every spelling has at least eight characters, and a digit among its last eight.
    let bytes = text.as_bytes();
    if !(8..=64).contains(&bytes.len()) || !bytes[bytes.len() - 8..].iter().any(u8::is_ascii_digit) {
        return None;
    }
    let mut cursor = Cursor(bytes);
    let ([year, month, day], compact) = cursor.date()?;
    let date = jiff::civil::Date::new(year as i16, month as i8, day as i8).ok().filter(|_| year > 0)?;
    let (seconds, nanos) = cursor.time(compact)?;
    Some((date.duration_since(jiff::civil::date(1970, 1, 1)).as_secs() + seconds, nanos))
}

/// Whether `text` looks like a day-first or month-first date, which is never guessed.
pub(super) fn is_ambiguous(text: &str) -> bool {
    let check = |mut cursor: Cursor<'_>| {
        let (first, separator, second) = (cursor.digits(1, 2)?, cursor.one_of(b"/-.")?, cursor.digits(1, 2)?);
        cursor.one_of(&[separator])?;
        // With dots and a short year it is more likely a version number.
        cursor.digits(4, 4).or_else(|| cursor.digits(2, 2).filter(|_| separator != b'.'))?;
        cursor.time(false)?;
        Some((1..=12).contains(&first.min(second)) && first.max(second) <= 31)
    };
    check(Cursor(text.as_bytes())) == Some(true)
}

/// The instant that is `number` units after 1970, if it is within the years 1 to 9999.
pub(super) fn from_epoch(number: f64, units_per_second: f64) -> Option<Instant> {
    let seconds = libm::floor(number / units_per_second);
    // Whole microseconds, since a float of this size holds no more.
    let micros = libm::round((number - seconds * units_per_second) * (1e6 / units_per_second)).clamp(0.0, 999_999.0);
    (-62_135_596_800.0..253_402_300_800.0).contains(&seconds).then_some((seconds as i64, micros as u32 * 1000))
}
