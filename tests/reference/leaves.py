"""The symbols and weights of a leaf."""

import math
import struct
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import regex  # type: ignore[import-untyped, unused-ignore]
import times

from codebook import Hashes, Settings, Steps, Symbol, Tag, nth

Weighted = list[tuple[int, float]]

IDEOGRAPHS = [(0x3005, 0x3007), (0x3400, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x3FFFF)]
UNSPACED = [(0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3040, 0x30FF), (0x31F0, 0x31FF)]
UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
PLAIN_NUMBER = r"-?(0|[1-9][0-9]{0,19})(\.[0-9]{1,32})?"
ANY_NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?"


class Term(NamedTuple):
    path: Steps
    symbol: Symbol
    weight: float
    linear: bool = False


@dataclass
class Leaf:
    """Terms whose paths are relative to the leaf's."""

    terms: list[Term]
    reading: str = "other"  # or text, letters, ladder or thermometer
    trigrams: list[Term] = field(default_factory=list)


def fold(text: str) -> str:
    visible = regex.sub(r"\p{Default_Ignorable_Code_Point}", "", unicodedata.normalize("NFKC", text))
    blank = r"[\p{White_Space}\x00-\x1f\x7f]+"
    return str(regex.sub(rf"^{blank}|{blank}\Z", "", unicodedata.normalize("NFKC", visible.casefold())))


def whole_value(folded: str) -> str:
    return str(regex.sub(r"\p{White_Space}+", " ", folded))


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


def is_integer(x: float) -> bool:
    return x == int(x) and -(2**63) <= x < 2**64


def parse_number(text: str) -> float | None:
    if regex.fullmatch("[+-]?[0-9]+", text) and is_integer(int(text)):
        return int(text)
    return float(text) if regex.fullmatch(ANY_NUMBER, text) and math.isfinite(float(text)) else None


def shortest_decimal(x: float) -> str:
    return str(int(x)) if is_integer(x) else format(Decimal(repr(float(x))).normalize(), "f")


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

    def literal(self, text: str) -> Leaf:
        return leaf_of([(self.hash(Tag.LITERAL, text), 1)])

    def read(self, value: str | float, kind: str | None, knots: list[float] | None) -> Leaf:
        if leaf := kind and self._as_kind(value, kind, knots):
            return leaf
        if not isinstance(value, str):
            return self._number(value, self._exact(value), knots)
        text = fold(value)
        if self.strings["read_numbers"] and regex.fullmatch(PLAIN_NUMBER, text):
            if "." in text:
                spelled = text.endswith("0") or sum(map(str.isdigit, text)) > 15
                exact = self.hash(Tag.SPELLING, text) if spelled else self._exact(float(text))
                return self._number(float(text), exact, knots)
            if is_integer(int(text)):
                return self._number(int(text), self._exact(int(text)), knots)
        if not self.strings["split"]:
            return self.category(text)
        if instant := self.strings["read_times"] and times.by_grammar(text):
            return self._time(*instant)
        return self._words(text)

    def _as_kind(self, value: str | float, kind: str, knots: list[float] | None) -> Leaf | None:
        name, _, argument = kind.partition(":")
        written = value if isinstance(value, str) else shortest_decimal(value)
        text = fold(written)
        x = parse_number(text) if isinstance(value, str) else value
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
                grams = grams_of(text, int(n))
                return Leaf(self._grams(grams, self._share(grams)), "text")
            case "number", _:
                return None if x is None else self._ladder(x, self._exact(x), knots)
            case "thermometer", thresholds:
                return None if x is None else self._thermometer(x, map(float, thresholds.split(",")))
            case "time", "":
                instant = times.by_grammar(text)
            case "time", "epoch-s" | "epoch-ms":
                instant = None if x is None else times.by_epoch(x, 1 if argument == "epoch-s" else 1000)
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

    def _words(self, text: str) -> Leaf:
        joined = "".join(c for c in text if class_of(c) != "g" or regex.match(r"\p{White_Space}", c))
        words = words_of(joined if self.strings["join"] else text)
        if not words:
            return self.category(text)
        terms = [self._word(word, self._share(words)) for word in words]
        if self.strings["whole"] and len(text) <= self.strings["whole_limit"] and words != [text]:
            terms.append(self._word(whole_value(text), self.strings["whole"]))
        grams = [gram for word in words for gram in grams_of(word, 3)] if self.strings["trigrams"] else []
        return Leaf(terms, "text", self._grams(grams, self._share(words) * self.strings["trigrams"]))

    def _placed(self, parts: list[str], factor: float = 1) -> list[Term]:
        return [self._word(part, factor * self._share(parts), (self.position(k),)) for k, part in enumerate(parts)]

    def _ordered_text(self, text: str) -> Leaf:
        words = words_of(text)
        if not words:
            return self.category(text)
        if self.arrays["kind"] != "both":
            return Leaf(self._placed(words), "text")
        loose, placed = self.arrays["ordered_weights"]
        return Leaf(self._placed(words, placed) + [self._word(w, loose * self._share(words)) for w in words], "text")

    def _exact(self, x: float) -> int:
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

    def _number(self, x: float, exact: int, knots: list[float] | None) -> Leaf:
        return self._ladder(x, exact, knots) if self.numbers["ladder"] else leaf_of([(exact, 1)])

    def _ladder(self, x: float, exact: int, knots: list[float] | None) -> Leaf:
        x = float(x)
        coarse = math.copysign(4 + straight_log(1 / 16 + abs(x)), x)
        name, fine = ("fine" if x > 0 else "fine-", straight_log(abs(x))) if x else ("fine0", 0)
        weighted = self._rungs("coarse", self.numbers["coarse"], coarse) + self._rungs(name, self.numbers["fine"], fine)
        weighted.append((exact, self.numbers["exact"]))
        if not knots:
            return leaf_of(scaled(weighted, self.numbers["length"]), "ladder")
        outside = max(knots[0] - x, x - knots[-1], 0) / (knots[-1] - knots[0])
        fade = 1 + straight_log(1 + outside) / 4
        ranked = [(s, w / fade) for s, w in self._rungs("rank", self.numbers["ranks"], rank_of(x, knots))]
        return leaf_of(scaled(weighted, self.numbers["ranked_length"]) + ranked, "ladder")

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
