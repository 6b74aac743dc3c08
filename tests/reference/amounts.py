"""Numbers as people write them."""

import math
from decimal import Decimal
from typing import NamedTuple

import regex  # type: ignore[import-untyped, unused-ignore]

CODES = "usd|eur|gbp|jpy|cny|chf|cad|aud|nzd|inr|brl|mxn|rub|krw|sek|nok|dkk|pln|czk|huf|try|zar|sgd|hkd"
TOUCHING = (
    "%|‰|°|°c|°f|k|x|g|kg|mg|μg|ug|mcg|lb|lbs|oz|m|km|cm|mm|μm|nm|mi|ft|in|yd|m2|m3|sqft|l|ml|cl|dl|gal|s|ms|μs|us|ns|sec|"
    "min|h|hr|hrs|kb|mb|gb|tb|kib|mib|gib|ki|gi|kbps|mbps|gbps|hz|khz|mhz|ghz|w|kw|mw|wh|kwh|mah|v|mv|px|pt|em|rem|dpi|mph|"
    "kph|km/h|m/s|rpm|bpm|pa|kpa|hpa|psi|bar|mmhg|cal|kcal"
)
LONG = "(second|minute|hour|week|month|year|mile|inche?|meter|metre|liter|litre|pound|ounce|gram|byte|degree|percent|dollar|euro)s?"
NEVER = r"(st|nd|rd|th|ave|road|lane|way|am|pm|jan|feb|mar|apr|may|june?|july?|aug|sept?|oct|nov|dec)\.*"
CURRENCY = rf"(?:[a-z]{{0,2}}\p{{Sc}}|{CODES})"
SHORT = r"\p{L}{1,4}[23.]?"
SIGN = "[-+−–]"
BODY = (
    rf"(?P<sign>{SIGN})?(?:(?P<currency>{CURRENCY}) ?(?(sign)|(?P<sign>{SIGN})?))?"
    r"(?P<numeral>(?>[0-9., '’]*[0-9]))(?P<exponent>e[+-]?[0-9]{1,3}+)?+(?:(?P<space> )?+(?P<unit>.+))?"
)


class Amount(NamedTuple):
    value: float
    spelling: str | None = None
    words: tuple[str, ...] = ()


def is_integer(x: float) -> bool:
    return x == int(x) and -(2**63) <= x < 2**64


def shortest_decimal(x: float) -> str:
    return str(int(x)) if is_integer(x) else format(Decimal(repr(float(x))).normalize(), "f")


def is_unit(unit: str, spaced: bool) -> bool:
    patterns = [CURRENCY, TOUCHING, r"((?=\p{L})[\u3040-\U0010ffff]){1,2}"]
    if spaced:
        patterns += [f"{SHORT}/{SHORT}", rf"(?!{NEVER}\Z)({SHORT}|{LONG})"]
    return len(unit.encode()) <= 16 and any(regex.fullmatch(pattern, unit) for pattern in patterns)


def likely_mark(numeral: str) -> str:
    marks = [character for character in numeral if character in ".,"]
    if not marks or regex.fullmatch("[^0].{0,2},.{3}", numeral) and marks[-1] == "," and marks.count(",") == 1:
        return "."
    return marks[-1] if marks.count(marks[-1]) == 1 else ".,".replace(marks[-1], "")


def read_amount(text: str, known_mark: str | None = None) -> Amount | None:
    if not regex.search(b"[0-9]", text.encode()[:10]) or (
        len(text.encode()) > 64 and not regex.fullmatch(".[0-9]+", text)
    ):
        return None
    bracketed = text.startswith("(") and text.endswith(")")
    body = regex.fullmatch(BODY, text[1:-1] if bracketed else text, regex.DOTALL)
    if not body or (bracketed and body["sign"]):
        return None
    ends_in_minus = body["unit"] == "-" and not (body["space"] or body["sign"] or body["exponent"] or bracketed)
    unit = None if ends_in_minus else body["unit"]
    if unit and not is_unit(unit, bool(body["space"])):
        return None
    mark = known_mark or likely_mark(body["numeral"])
    separators = " '’" + ".,".replace(mark, "")
    indian = "|[1-9][0-9]?(?P<between>,)([0-9]{2},)*[0-9]{3}" if mark == "." else ""
    whole = rf"[0-9]*|[1-9][0-9]{{0,2}}(?P<between>[{separators}])[0-9]{{3}}((?P=between)[0-9]{{3}})*{indian}"
    numeral = regex.fullmatch(rf"(?P<whole>{whole})(?:[{mark}](?P<decimals>[0-9]+))?", body["numeral"])
    if not numeral or (ends_in_minus and not numeral["decimals"]):
        return None
    whole_digits, exponent = regex.sub("[^0-9]", "", numeral["whole"]), body["exponent"] or ""
    words = tuple(dict.fromkeys(filter(None, (body["currency"], unit))))
    if not known_mark:
        between, has_plus = numeral["between"], body["sign"] == "+"
        is_something_else = (
            (between == "." and numeral["whole"].count(".") > 2)
            or (between == " " and (has_plus or len(whole_digits) > 8))
            or (not between and ((has_plus and len(whole_digits) >= 7) or bracketed))
            or (exponent[1:].isdigit() and (len(whole_digits) > 1 or len(exponent) > 3))
        )
        is_code = regex.match("0.", numeral["whole"]) or (not whole_digits and mark == ",")
        if is_code or (is_something_else and not numeral["decimals"] and not words):
            return None

    minus = "-" if bracketed or ends_in_minus or body["sign"] not in (None, "+") else ""
    digits = minus + whole_digits + (f".{numeral['decimals']}" if numeral["decimals"] else "") + exponent
    if regex.fullmatch("-?[0-9]+", digits) and is_integer(int(digits)):
        return Amount(int(digits), None, words)
    if not math.isfinite(value := float(digits)):
        return None
    is_long = len(whole_digits + (numeral["decimals"] or "")) > 15
    return Amount(value, digits if is_long and digits != shortest_decimal(value) else None, words)
