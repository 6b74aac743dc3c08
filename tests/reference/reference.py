"""A slow implementation of docs/encoding.md in double precision, written from that page and not from the Rust."""

import base64
import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from leaves import Leaf, Reader, Term, fold, parse_number
from rules import Location, nfc, parse_rule, winner

from codebook import Codebook, Step, Steps, Symbol, Tag, Vector, nth, path_hash, unit

CONTAINER_KINDS = ("set", "sequence", "vector", "map")


def parse(text: str) -> Any:
    """One JSON record, with what is not finite as null and lone surrogates replaced."""

    def clean(value: Any) -> Any:
        if isinstance(value, dict):
            return {clean(key): clean(member) for key, member in value.items()}
        if isinstance(value, list):
            return [clean(element) for element in value]
        if isinstance(value, str):
            return re.sub("[\ud800-\udfff]", "\ufffd", value)
        return None if isinstance(value, float) and not math.isfinite(value) else value

    return clean(json.loads(text, parse_int=parse_number))


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def read_dictionary(path: Path) -> dict[str, Vector]:
    """A text file of word vectors, with or without word2vec's header."""
    lines = [line.rstrip().split(" ") for line in path.read_text(encoding="utf-8").splitlines()]
    words: dict[str, Vector] = {}
    for word, *numbers in lines[1:] if len(lines[0]) == 2 else lines:
        if (vector := np.array(numbers, np.float64)).any():
            words.setdefault(fold(word), vector)
    return words


def times(terms: Iterable[Term], factor: float, under: Steps = ()) -> list[Term]:
    return [term._replace(path=under + term.path, weight=term.weight * factor) for term in terms if factor]


@dataclass(frozen=True)
class Place:
    """Where a value is, and the rules in force there."""

    array_kind: str
    location: Location = ()
    set_path: Steps = ()
    sequence_path: Steps = ()
    element_of: str | None = None  # the kind of the array that holds it directly
    weight: float = 1
    leaf_kind: str | None = None
    map_pending: bool = False

    def child(self, at: str | int, set_step: Step, sequence_step: Step, element_of: str | None = None) -> "Place":
        return replace(
            self,
            location=(*self.location, at),
            set_path=(*self.set_path, set_step),
            sequence_path=(*self.sequence_path, sequence_step),
            element_of=element_of,
            map_pending=self.map_pending and isinstance(at, int),
        )


class Encoder:
    def __init__(self, model: dict[str, Any]) -> None:
        """Takes a parsed model or .meta.json."""
        self.settings = settings = model["settings"]
        self.normalize = settings["normalize"].split(",")
        self.only = [parse_rule(path) for path in settings["only"]]
        self.dropped = [parse_rule(path) for path in settings["exclude"] + model["keep"]]
        self.weights = [parse_rule(rule) for rule in settings["weights"]]
        fields = [parse_rule(rule) for rule in settings["fields"]]
        self.leaf_kinds = [rule for rule in fields if rule.value not in CONTAINER_KINDS]
        self.array_kinds = [rule for rule in fields if rule.value in CONTAINER_KINDS and rule.value != "map"]
        self.maps = [rule for rule in fields if rule.value == "map"]

        fitted = model["fitted"] or {"quantiles": {}, "terms": {"entries": "", "unseen": 160}}
        entries = np.frombuffer(base64.b64decode(fitted["terms"]["entries"]), "<u8").tolist()
        self.quantiles: dict[str, list[float]] = fitted["quantiles"]
        self.table = {entry >> 24: (entry >> 16 & 0xFF, entry & 0xFFFF) for entry in entries}
        self.unseen = (fitted["terms"]["unseen"], 0)
        self.d = settings["dim"] - max((owned for _, owned in self.table.values()), default=0)

        words = read_dictionary(Path(settings["word_vectors"]["path"])) if settings["word_vectors"] else {}
        self.codebook = Codebook(settings, self.d, words)
        self.reader = Reader(settings)

    def rows(self, groups: Iterable[list[Any]]) -> Vector:
        """One row for each group of records. Without --group-by, each record is a group."""
        return np.array([self._row(group) for group in groups]).reshape(-1, self.settings["dim"])

    def _row(self, records: list[Any]) -> Vector:
        root = Place(self.settings["arrays"]["kind"])
        shared, owned_part = [], np.zeros(self.settings["dim"] - self.d)
        for term in self._merged(term for record in records for term in self._walk(record, root)):
            weight = term.weight
            if not term.linear:
                level, owned = self.table.get((path_hash(term.path) ^ term.symbol.hash) >> 24, self.unseen)
                weight *= 2.0 ** (level // 16 - 10) * (1 + level % 16 / 16)
                if owned:
                    owned_part[owned - 1] += weight * math.sqrt(3) / 2
                    weight /= 2
            shared.append(term._replace(weight=weight))
        row = np.concatenate([self._bound(shared), owned_part])
        return unit(row) if "records" in self.normalize else row

    def _merged(self, terms: Iterable[Term]) -> list[Term]:
        repeats: dict[tuple[Steps, Symbol, bool], list[float]] = defaultdict(list)
        for path, symbol, weight, linear in terms:
            repeats[path, symbol, linear].append(weight)
        quadrature = self.settings["repeats"] == "quadrature"
        return [
            Term(path, symbol, math.hypot(*weights) if quadrature and not linear else sum(weights), linear)
            for (path, symbol, linear), weights in repeats.items()
        ]

    def _bound(self, terms: list[Term], depth: int = 0) -> Vector:
        """The terms' sum, with each matrix applied once to all that is under it."""
        total = np.zeros(self.d)
        under: dict[Step, list[Term]] = defaultdict(list)
        for term in terms:
            if len(term.path) == depth:
                total += term.weight * self.codebook.vector(term.symbol)
            else:
                under[term.path[depth]].append(term)
        for step, deeper in under.items():
            total += self.codebook.bind(step, self._bound(deeper, depth + 1))
        return total

    def _length(self, terms: list[Term]) -> float:
        return float(np.linalg.norm(self._bound(self._merged(terms)))) or 1.0

    def _is_dropped(self, location: Location) -> bool:
        return any(rule.matches(location) for rule in self.dropped)

    def _is_wanted(self, location: Location) -> bool:
        return not self.only or any(rule.covers(location) for rule in self.only)

    def _walk(self, value: Any, place: Place) -> list[Term]:
        if self._is_dropped(place.location):
            return []
        place = replace(
            place,
            weight=float(winner(self.weights, place.location) or place.weight),
            leaf_kind=winner(self.leaf_kinds, place.location) or place.leaf_kind,
            array_kind=winner(self.array_kinds, place.location) or place.array_kind,
            map_pending=bool(winner(self.maps, place.location)) or place.map_pending,
        )
        if value and isinstance(value, dict):
            return list(self._members(value, place))
        if value and isinstance(value, list):
            terms = list(self._elements(value, place))
            if "arrays" in self.normalize:
                return times(self._merged(terms), (place.weight or 1) / self._length(terms))
            return terms
        if not self._is_wanted(place.location):
            return []
        if isinstance(value, dict | list) and any(
            rule.could_match_child(place.location, is_key=isinstance(value, dict)) for rule in self.dropped
        ):
            return []
        if isinstance(value, str) or is_number(value):
            return self._copies(self.reader.read(value, place.leaf_kind, self._knots(place)), place)
        return self._copies(self.reader.literal(json.dumps(value)), place)

    def _members(self, members: dict[str, Any], place: Place) -> Iterator[Term]:
        for key, value in members.items():
            step = self.reader.member if place.map_pending else Step(self.reader.hash(Tag.KEY, nfc(key)))
            child = place.child(key, step, step)
            if place.map_pending and not self._is_dropped(child.location) and self._is_wanted(child.location):
                yield from self._copies(self.reader.category(fold(key)), place)
            yield from self._walk(value, child)

    def _elements(self, elements: list[Any], place: Place) -> Iterator[Term]:
        present = (x for i, x in enumerate(elements) if not self._is_dropped((*place.location, i)))
        if place.array_kind == "vector" and all(x is None or is_number(x) for x in present):
            yield from self._coordinates(elements, place)
            return
        kind = "both" if place.array_kind == "vector" else place.array_kind
        for k, value in enumerate(elements):
            set_step = self.reader.position(k) if kind == "sequence" else self.reader.element
            sequence_step = self.reader.element if kind == "set" else self.reader.position(k)
            yield from self._walk(value, place.child(k, set_step, sequence_step, kind))

    def _coordinates(self, elements: list[float | None], place: Place) -> list[Term]:
        terms = []
        for i, x in enumerate(elements):
            location = (*place.location, i)
            if not self._is_dropped(location) and x and self._is_wanted(location):
                weight = x * float(winner(self.weights, location) or place.weight)
                symbol = Symbol(nth(self.reader.hash(Tag.RUNG, "coordinate"), i))
                terms.append(Term((), symbol, max(-1e30, min(weight, 1e30)), linear=True))
        return self._under_paths(terms, place, "weights")

    def _knots(self, place: Place) -> list[float] | None:
        series = path_hash(tuple(step if step.position is None else self.reader.element for step in place.set_path))
        if place.element_of in ("both", "sequence") and (k := int(place.location[-1])) < 128:
            series = nth(series, k + 1)
        return self.quantiles.get(str(series))

    def _copies(self, leaf: Leaf, place: Place) -> list[Term]:
        factor, strings = place.weight, self.settings["strings"]
        if leaf.reading == "thermometer" or (leaf.reading in ("text", "letters") and "strings" in self.normalize):
            factor /= self._length(leaf.terms + leaf.trigrams)
        keyed, keyless = (strings["keyed"], strings["keyless"]) if leaf.reading == "text" else (1, 0)
        weights = "ordered_weights" if leaf.reading == "ladder" and place.element_of == "both" else "weights"
        copies = self._under_paths(times(leaf.terms, factor * keyed), place, weights)
        return copies + times(leaf.terms + leaf.trigrams, factor * keyless)

    def _under_paths(self, terms: list[Term], place: Place, weights: str) -> list[Term]:
        if place.set_path == place.sequence_path:
            return times(terms, 1, place.set_path)
        as_set, as_sequence = self.settings["arrays"][weights]
        return times(terms, as_set, place.set_path) + times(terms, as_sequence, place.sequence_path)
