"""The time grammar. An instant is whole seconds since 1970, and nanoseconds."""

import math
import re
from datetime import UTC, datetime, timedelta
from fractions import Fraction

Instant = tuple[int, int]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
FIRST_SECOND, LAST_SECOND = -62135596800, 253402300799
MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]

MONTH = rf"(?P<month>{'|'.join(MONTHS + [name[:3] for name in MONTHS])}|sept)\.?"
WEEKDAY = rf"(?:(?:{'|'.join(WEEKDAYS + [name[:3] for name in WEEKDAYS])})\.?,? )?"
YEAR = r"(?P<year>\d{4})"
DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
FRACTION = r"(?:[.,](?P<fraction>\d{1,18}))?"
REST = r" ?(?:(?P<half>am|pm) ?)?(?:z|(?:utc|gmt)?(?:(?P<sign>[+-])(?P<zone_hour>\d\d)(?::?(?P<zone_minute>\d\d))?)?)"
CLOCK = rf"(?:(?:t| |:|, )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d){FRACTION})?{REST})?"
SPELLINGS = [
    rf"{YEAR}(?P<bar>[-/])(?P<month>\d\d?)(?P=bar)(?P<day>\d\d?){CLOCK}",
    rf"{WEEKDAY}{MONTH} {DAY},?[ /-]{YEAR}{CLOCK}",
    rf"{WEEKDAY}{DAY}[ /-]{MONTH},?[ /-]{YEAR}{CLOCK}",
    rf"{YEAR}(?P<month>\d\d)(?P<day>\d\d)t(?P<hour>\d\d)(?P<minute>\d\d)(?:(?P<second>\d\d){FRACTION})?{REST}",
]


def by_grammar(folded: str) -> Instant | None:
    if not 8 <= len(folded.encode()) <= 64 or not re.search("[0-9]", folded[-8:]):
        return None
    match = next(filter(None, (re.fullmatch(spelling, folded, re.ASCII) for spelling in SPELLINGS)), None)
    if match is None:
        return None
    part = match.groupdict("0")
    year, day, hour, minute, second, zone_hour, zone_minute = (
        int(part[name]) for name in ("year", "day", "hour", "minute", "second", "zone_hour", "zone_minute")
    )
    month = int(part["month"]) if part["month"].isdigit() else [m[:3] for m in MONTHS].index(part["month"][:3]) + 1
    if match["half"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + (12 if match["half"] == "pm" else 0)
    if second > 60 or zone_hour > 23 or zone_minute > 59:
        return None
    try:
        local = datetime(year, month, day, hour, minute, tzinfo=UTC)
    except ValueError:
        return None
    offset = (zone_hour * 3600 + zone_minute * 60) * (-1 if match["sign"] == "-" else 1)
    return (local - EPOCH) // timedelta(seconds=1) + second - offset, int(part["fraction"][:9].ljust(9, "0"))


def by_format(text: str, pattern: str) -> Instant | None:
    """Python's strptime stands in for the binary's."""
    try:
        time = datetime.strptime(text.strip(), pattern)
    except ValueError:
        return None
    if time.year < 1000:
        return None
    return (time.replace(tzinfo=time.tzinfo or UTC) - EPOCH) // timedelta(seconds=1), time.microsecond * 1000


def by_epoch(units: float, units_per_second: int) -> Instant | None:
    seconds = math.floor(units / units_per_second)
    rest = Fraction(units) / units_per_second - seconds
    microseconds = min(math.floor(rest * 10**6 + Fraction(1, 2)), 999_999)
    return (seconds, microseconds * 1000) if FIRST_SECOND <= seconds <= LAST_SECOND else None
