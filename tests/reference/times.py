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

ZONES_BY_MINUTES = {
    -600: "hst", -540: "akst", -480: "akdt pst", -420: "pdt mst", -360: "mdt cst", -300: "cdt est", -240: "edt ast",
    -180: "adt brt art", 0: "z ut wet", 60: "bst west cet wat", 120: "cest eet sast cat", 180: "eest msk eat",
    300: "pkt", 330: "ist", 420: "ict wib", 480: "hkt sgt pht awst", 540: "jst kst", 570: "acst", 600: "aest",
    630: "acdt", 660: "aedt", 720: "nzst", 780: "nzdt",
}  # fmt: skip
ZONES = {name: minutes for minutes, names in ZONES_BY_MINUTES.items() for name in names.split()}
PADDED_WEEKDAY = WEEKDAY.replace(",? )", ",?  ?)")
HMS = rf"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d){FRACTION})?+ ?+(?:(?P<half>am|pm) ?+)?+"
OFFSET = r"(?P<sign>[+-])(?P<zone_hour>(?(prefix)\d\d?+|\d\d))(?::?(?P<zone_minute>\d\d))?+"
SECOND_OFFSET = r"(?: (?:[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?+|[a-z]{2,5}(?![a-z])))?+"
ZONE = rf"(?:(?:(?P<prefix>utc|gmt)(?![a-z])|(?=[+-]\d\d))(?:{OFFSET})?+{SECOND_OFFSET}|(?P<name>{'|'.join(ZONES)})(?![a-z]))"
REMARK = r" *(?:\[.*\]|\(.*\)|m=[+-].*)"
NAMED_DAYS = [rf"{PADDED_WEEKDAY}{MONTH}  ?{DAY}", rf"{PADDED_WEEKDAY}{DAY}[ /-]{MONTH}"]
WIDER_DATES = [r"(?P<year>\d{4})(?P<bar>[-/])(?P<month>\d\d?)(?P=bar)(?P<day>\d\d?)"]
WIDER_DATES += [rf"{day},?[ /-](?P<year>\d{{4}}|\d\d)" for day in NAMED_DAYS]
WIDER_SPELLINGS = [rf"{date}(?: at |, |[t :]){HMS}(?:{ZONE}(?:{REMARK})?)?" for date in WIDER_DATES]
WIDER_SPELLINGS += [rf"{day} {HMS}{end}" for day in NAMED_DAYS for end in (f"{ZONE}? ?{YEAR}", f" ?{YEAR} {ZONE}")]


def by_grammar(folded: str) -> Instant | None:
    if not 8 <= len(folded.encode()) <= 64 or not re.search("[0-9]", folded[-8:]):
        return None
    match = next(filter(None, (re.fullmatch(spelling, folded, re.ASCII) for spelling in SPELLINGS)), None)
    if match is None:
        return None
    return _instant(match.groupdict("0"))


def by_wider_grammar(folded: str) -> Instant | None:
    if not 8 <= len(folded.encode()) <= 128:
        return None
    if dot_net := re.fullmatch(r"/date\((-?\d{1,15})([+-]([01]\d|2[0-3])(:?[0-5]\d)?)?\)/", folded, re.ASCII):
        return by_epoch(int(dot_net[1]), 1000)
    match = next(filter(None, (re.fullmatch(form, folded, re.ASCII | re.DOTALL) for form in WIDER_SPELLINGS)), None)
    if match is None:
        return None
    part = match.groupdict("0")
    if len(part["year"]) == 2:
        part["year"] = ("19" if part["year"] >= "69" else "20") + part["year"]
    instant = _instant(part)
    return (instant[0] - 60 * ZONES.get(part["name"], 0), instant[1]) if instant else None


def _instant(part: dict[str, str]) -> Instant | None:
    """A part that is absent is "0"."""
    year, day, hour, minute, second, zone_hour, zone_minute = (
        int(part[name]) for name in ("year", "day", "hour", "minute", "second", "zone_hour", "zone_minute")
    )
    month = int(part["month"]) if part["month"].isdigit() else [m[:3] for m in MONTHS].index(part["month"][:3]) + 1
    if part["half"] != "0":
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + (12 if part["half"] == "pm" else 0)
    if second > 60 or zone_hour > 23 or zone_minute > 59:
        return None
    try:
        local = datetime(year, month, day, hour, minute, tzinfo=UTC)
    except ValueError:
        return None
    offset = (zone_hour * 3600 + zone_minute * 60) * (-1 if part["sign"] == "-" else 1)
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
    if units == int(units):
        seconds, nanoseconds = divmod(int(units) * 10**9 // units_per_second, 10**9)
        return (seconds, nanoseconds) if FIRST_SECOND <= seconds <= LAST_SECOND else None
    seconds = math.floor(units / units_per_second)
    rest = Fraction(units) / units_per_second - seconds
    microseconds = min(math.floor(rest * 10**6 + Fraction(1, 2)), 999_999)
    return (seconds, microseconds * 1000) if FIRST_SECOND <= seconds <= LAST_SECOND else None
