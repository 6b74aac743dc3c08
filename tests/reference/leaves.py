"""The symbols and weights of a leaf."""

import math
import struct
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import regex  # type: ignore[import-untyped, unused-ignore]
import times
from amounts import Amount, is_integer, read_amount, shortest_decimal
from codebook import Hashes, Settings, Steps, Symbol, Tag, nth

Weighted = list[tuple[int, float]]

IDEOGRAPHS = [(0x3005, 0x3007), (0x3400, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x3FFFF)]
UNSPACED = [(0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3040, 0x30FF), (0x31F0, 0x31FF)]
UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
PLAIN_NUMBER = r"-?(0|[1-9][0-9]{0,19})(\.[0-9]{1,32})?"
ANY_NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?"
BLANKS = {"", "-", "--", "–", "—", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nil", "<nil>", "none", "null"}
BLANKS |= {"(null)", "<null>", "\\n", "undefined"}
STROKED = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "ŧ": "t", "æ": "ae", "œ": "oe", "þ": "th"}
UNITS_PER_SECOND = {"epoch-s": 1, "epoch-ms": 10**3, "epoch-us": 10**6, "epoch-ns": 10**9}
TEXT_KINDS = ("text", "category", "ordered-text", "letters", "ngrams")


class Term(NamedTuple):
    path: Steps
    symbol: Symbol
    weight: float
    linear: bool = False


@dataclass
class Leaf:
    """Terms whose paths are relative to the leaf's."""

    terms: list[Term]
    reading: str = "other"  # or text, letters, ladder, number as text or thermometer
    trigrams: list[Term] = field(default_factory=list)


def fold(text: str) -> str:
    visible = regex.sub(r"\p{Default_Ignorable_Code_Point}", "", unicodedata.normalize("NFKC", text))
    blank = r"[\p{White_Space}\x00-\x1f\x7f]+"
    return str(regex.sub(rf"^{blank}|{blank}\Z", "", unicodedata.normalize("NFKC", visible.casefold())))


def whole_value(folded: str) -> str:
    return str(regex.sub(r"\p{White_Space}+", " ", folded))


def without_accents(folded: str) -> str:
    bases = regex.sub("[\u00c0-\u024f\u1e00-\u1eff]", lambda c: unicodedata.normalize("NFD", c[0])[0], folded)
    return str(regex.sub("(?<=[a-z])[\u0300-\u036f]+", "", bases.translate(str.maketrans(STROKED))))


def class_of(character: str) -> str:
    """The first letter of the class: sign, gap, ideograph, unspaced or letter."""
    category = unicodedata.category(character)
    if category == "So":
        return "s"
    if category[0] not in "LMN":
        return "g"
    if any(low <= ord(character) <= high for low, high in IDEOGRAPHS):
        return "i"
    return "u" if any(low <= ord(character) <= high for low, high in UNSPACED) else "l"


def words_of(text: str) -> list[str]:
    classes = "".join(map(class_of, text))
    spans: list[tuple[int, int]] = []
    for run in regex.finditer("l+", classes):
        if not spans or run.start() >= spans[-1][1]:
            uuid = regex.match(UUID, text, pos=run.start())
            spans.append(uuid.span() if uuid and not classes.startswith("l", uuid.end()) else run.span())
    for pattern in "[si]", "[iu]{2}", "(?<![iu])u(?![iu])":
        spans += [match.span() for match in regex.finditer(pattern, classes, overlapped=True)]
    return [text[start:end] for start, end in sorted(spans)]


def grams_of(text: str, n: int) -> list[str]:
    padded = f" {text} "
    return [padded[i : i + n] for i in range(max(len(padded) - n + 1, 1))]


def parse_number(text: str) -> float | None:
    if regex.fullmatch("[+-]?[0-9]+", text) and is_integer(int(text)):
        return int(text)
    return float(text) if regex.fullmatch(ANY_NUMBER, text) and math.isfinite(float(text)) else None


def straight_log(x: float) -> float:
    bits, one = struct.unpack("<2q", struct.pack("<2d", x, 1))
    return int(bits - one) / 2**52


def scaled(weighted: Weighted, length: float) -> Weighted:
    factor = length / math.hypot(*(weight for _, weight in weighted))
    return [(symbol, weight * factor) for symbol, weight in weighted]


def rank_of(x: float, knots: list[float]) -> float:
    ranks = np.linspace(0, 1, len(knots))
    if x in knots:
        return float(ranks[np.array(knots) == x].mean())
    return float(np.interp(x, knots, ranks))


def leaf_of(weighted: Iterable[tuple[int, float]], reading: str = "other") -> Leaf:
    return Leaf([Term((), Symbol(symbol), weight) for symbol, weight in weighted if weight > 1e-7], reading)


class Reader(Hashes):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings["seed"])
        self.arrays, self.strings = settings["arrays"], settings["strings"]
        self.numbers, self.times = settings["numbers"], settings["times"]
        self.blanks, self.repeats = settings.get("blanks"), settings["repeats"]

    def literal(self, text: str) -> Leaf:
        symbol = self.hash(Tag.LITERAL, text)
        return self._blank(symbol) if self.blanks and text not in ("true", "false") else leaf_of([(symbol, 1)])

    def _blank(self, own: int) -> Leaf:
        assert self.blanks
        return leaf_of([(self.hash(Tag.LITERAL, "blank"), self.blanks["shared"]), (own, self.blanks["own"])])

    def bare(self, folded: str) -> str:
        return without_accents(folded) if self.strings.get("strip_accents") else folded

    def read(self, value: str | float, kind: str | None, knots: list[float] | None) -> Leaf:
        is_blank_anyway = self.blanks and isinstance(value, str) and not fold(value)
        if kind and not is_blank_anyway and (leaf := self._as_kind(value, kind, knots)):
            return leaf
        if not isinstance(value, str):
            return self._number(Amount(value), knots)
        text = fold(value)
        if self.blanks and text in BLANKS:
            return self._blank(self.hash(Tag.WORD, text))
        if self.strings.get("read_booleans") and text in ("true", "false"):
            return self.literal(text)
        if self.strings["read_numbers"] and regex.fullmatch(PLAIN_NUMBER, text):
            if "." in text:
                spelled = text.endswith("0") or sum(map(str.isdigit, text)) > 15
                return self._number(Amount(float(text), text if spelled else None), knots)
            if is_integer(int(text)):
                return self._number(Amount(int(text)), knots)
        if instant := self.strings["split"] and self.strings["read_times"] and self._by_grammar(text):
            return self._time(*instant)
        if amount := self._amount(text):
            return self._number(amount, knots)
        return self._words(text) if self.strings["split"] else self.category(text)

    def _by_grammar(self, text: str) -> times.Instant | None:
        return times.by_grammar(text) or (times.by_wider_grammar(text) if self.times.get("more_spellings") else None)

    def _amount(self, text: str) -> Amount | None:
        return read_amount(text) if self.strings.get("unit") else None

    def _parsed(self, value: str | float, kind: str) -> Amount | None:
        if not isinstance(value, str):
            return Amount(value)
        text = fold(value)
        if kind in ("number:point", "number:comma"):
            return read_amount(text, "." if kind == "number:point" else ",")
        plain = None if (x := parse_number(text)) is None else Amount(x)
        return (self._amount(text) or plain) if len(text.encode()) > 18 else (plain or self._amount(text))

    def _as_kind(self, value: str | float, kind: str, knots: list[float] | None) -> Leaf | None:
        name, _, argument = kind.partition(":")
        written = value if isinstance(value, str) else shortest_decimal(value)
        text = fold(written)
        amount = self._parsed(value, kind)
        match name, argument:
            case "text", _:
                return self._words(text)
            case "category", _:
                return self.category(text)
            case "ordered-text", _:
                return self._ordered_text(text)
            case "letters", _:
                return Leaf(self._placed(list(text)), "letters") if text else self.category(text)
            case "ngrams", n:
                grams = grams_of(self.bare(text), int(n))
                return Leaf(self._grams(grams, self._share(grams)), "text")
            case "number", _:
                return self._ladder(amount, knots) if amount else None
            case "wrapped-number", _:
                return self._number(amount, knots) if amount else None
            case "thermometer", thresholds:
                return self._thermometer(amount.value, map(float, thresholds.split(","))) if amount else None
            case "time", "":
                instant = self._by_grammar(text)
            case "time", unit if unit in UNITS_PER_SECOND:
                instant = times.by_epoch(amount.value, UNITS_PER_SECOND[unit]) if amount else None
            case "time", pattern:
                instant = times.by_format(written, pattern)
            case _:
                raise ValueError(f"unknown kind {kind}")
        return self._time(*instant) if instant else None

    def category(self, folded: str) -> Leaf:
        return Leaf([self._word(whole_value(folded), 1)], "text")

    def _word(self, word: str, weight: float, path: Steps = ()) -> Term:
        return Term(path, Symbol(self.hash(Tag.WORD, word)), weight)

    def _grams(self, grams: list[str], weight: float) -> list[Term]:
        return [Term((), Symbol(self.hash(Tag.GRAM, gram), gram), weight) for gram in grams]

    def _share(self, parts: list[str]) -> float:
        return math.pow(len(parts), self.strings["length_power"])

    def _words(self, accented: str) -> Leaf:
        text = self.bare(accented)
        joined = "".join(c for c in text if class_of(c) != "g" or regex.match(r"\p{White_Space}", c))
        words = words_of(joined if self.strings["join"] else text)
        if not words:
            return self.category(accented)
        terms = [self._word(word, self._share(words)) for word in words]
        has_whole = self.strings["whole"] and len(text) <= self.strings["whole_limit"] and words != [text]
        if has_whole:
            terms.append(self._word(whole_value(text), self.strings["whole"]))
        if self.strings.get("spelling") and (text != accented or not (has_whole or words == [text])):
            weight = self._share(words) * (len(words) if self.repeats == "sum" else math.sqrt(len(words)))
            terms.append(
                Term((), Symbol(self.hash(Tag.SPELLING, whole_value(accented))), weight * self.strings["spelling"])
            )
        grams = [gram for word in words for gram in grams_of(word, 3)] if self.strings["trigrams"] else []
        return Leaf(terms, "text", self._grams(grams, self._share(words) * self.strings["trigrams"]))

    def _placed(self, parts: list[str], factor: float = 1) -> list[Term]:
        return [self._word(part, factor * self._share(parts), (self.position(k),)) for k, part in enumerate(parts)]

    def _ordered_text(self, text: str) -> Leaf:
        words = words_of(self.bare(text))
        if not words:
            return self.category(text)
        if self.arrays["kind"] != "both":
            return Leaf(self._placed(words), "text")
        loose, placed = self.arrays["ordered_weights"]
        return Leaf(self._placed(words, placed) + [self._word(w, loose * self._share(words)) for w in words], "text")

    def _exact(self, amount: Amount) -> int:
        x = amount.value
        if amount.spelling:
            return self.hash(Tag.SPELLING, amount.spelling)
        if is_integer(x):
            return self.hash(Tag.INTEGER, int(x).to_bytes(16, "little", signed=True))
        return self.hash(Tag.FLOAT, struct.pack("<d", x))

    def _rungs(self, name: str, rungs: list[list[float]], t: float) -> Weighted:
        weighted = []
        for i, (width, weight) in enumerate(rungs):
            base, c = self.hash(Tag.RUNG, f"{name}/{i}"), math.floor(t / width)
            f = t / width - c
            weighted += scaled([(nth(base, c), 1 - f), (nth(base, c + 1), f)], weight)
        return weighted

    def _number(self, amount: Amount, knots: list[float] | None) -> Leaf:
        if not self.numbers["ladder"]:
            return leaf_of([(self._exact(Amount(amount.value)), 1)])
        leaf = self._ladder(amount, knots)
        digits = str(int(amount.value)) if is_integer(amount.value) else amount.spelling or ""
        if self.numbers.get("as_text") and digits.isdigit() and int(digits) >= 1000:
            words = self._words(digits)
            return Leaf(leaf.terms + words.terms, "number as text", words.trigrams)
        return leaf

    def _ladder(self, amount: Amount, knots: list[float] | None) -> Leaf:
        x = float(amount.value)
        units = [(self.hash(Tag.WORD, word), self.strings.get("unit", 0)) for word in amount.words]
        coarse = math.copysign(4 + straight_log(1 / 16 + abs(x)), x)
        name, fine = ("fine" if x > 0 else "fine-", straight_log(abs(x))) if x else ("fine0", 0)
        weighted = self._rungs("coarse", self.numbers["coarse"], coarse) + self._rungs(name, self.numbers["fine"], fine)
        weighted.append((self._exact(amount), self.numbers["exact"]))
        if not knots:
            return leaf_of(scaled(weighted, self.numbers["length"]) + units, "ladder")
        outside = max(knots[0] - x, x - knots[-1], 0) / (knots[-1] - knots[0])
        fade = 1 + straight_log(1 + outside) / 4
        ranked = [(s, w / fade) for s, w in self._rungs("rank", self.numbers["ranks"], rank_of(x, knots))]
        return leaf_of(scaled(weighted, self.numbers["ranked_length"]) + ranked + units, "ladder")

    def _thermometer(self, x: float, thresholds: Iterable[float]) -> Leaf:
        names = [b"number"] + [struct.pack("<d", t) for t in thresholds if t <= float(x)]
        return leaf_of([(self.hash(Tag.THRESHOLD, name), 1) for name in names], "thermometer")

    def _time(self, s: int, n: int) -> Leaf:
        weighted = [
            *self._rungs("time", self.times["rungs"], s),
            (nth(self.hash(Tag.RUNG, "hour"), s // 3600 % 24), self.times["hour_of_day"]),
            (nth(self.hash(Tag.RUNG, "weekday"), (s // 86400 + 3) % 7), self.times["day_of_week"]),
            (nth(nth(self.hash(Tag.RUNG, "instant"), s), n), self.times["exact"]),
        ]
        return leaf_of(scaled(weighted, self.times["length"]))
