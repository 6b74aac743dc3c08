"""The walk from a record to its terms."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from amounts import is_integer
from codebook import Step, Steps, Symbol, Tag, nth, path_hash
from leaves import TEXT_KINDS, Leaf, Reader, Term
from rules import Routes, nfc, parse_rule, winner
from shapes import IMPLIED_KINDS, name_of, pair_in, wrapper_key

ARRAY_KINDS = ("set", "sequence", "vector", "plain")
# Stands for the member that names its element, which is then left out.
OMITTED = object()


def parse(text: str) -> Any:
    """One JSON record, with floats that are not finite as null and lone surrogates replaced."""

    def clean(value: Any) -> Any:
        if isinstance(value, dict):
            return {clean(key): clean(member) for key, member in value.items()}
        if isinstance(value, list):
            return [clean(element) for element in value]
        if isinstance(value, str):
            return re.sub("[\ud800-\udfff]", "\ufffd", value)
        return None if isinstance(value, float) and not math.isfinite(value) else value

    return clean(json.loads(text))


def as_read(value: Any) -> Any:
    """An integer past 64 bits as the nearest double, or as null if there is none."""
    if type(value) is not int or is_integer(value):
        return value
    return x if math.isfinite(x := float(str(value))) else None


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def times(terms: Iterable[Term], factor: float, under: Steps = ()) -> list[Term]:
    return [term._replace(path=under + term.path, weight=term.weight * factor) for term in terms if factor]


def further(routes: Routes, *steps: str | int) -> Routes:
    return tuple((*route, *steps) for route in routes)


def omitting(value: Any, keys: list[str]) -> Any:
    return {**value, keys[0]: omitting(value[keys[0]], keys[1:])} if keys else OMITTED


@dataclass(frozen=True)
class Place:
    """Where a value is, and the rules in force there."""

    array_kind: str
    routes: Routes = ((),)
    set_path: Steps = ()
    sequence_path: Steps = ()
    # The path with "any element" for every position, and the position that gives a number here quantiles of its own.
    field: Steps = ()
    ranked_position: int | None = None
    # Which leaves have a sequence copy: "all", just a "number" that is here itself, or "none".
    positions: str = "all"
    is_ordered: bool = False
    weight: float = 1
    leaf_kind: str | None = None
    map_pending: bool = False
    holds_attributes: bool = False

    def inside(self) -> "Place":
        """What the children of a container here start from."""
        place = replace(self, is_ordered=False, ranked_position=None, holds_attributes=False)
        return place if self.positions == "all" else replace(place, sequence_path=self.set_path, positions="none")

    def stepped(self, set_steps: Steps, sequence_steps: Steps) -> "Place":
        return replace(self, set_path=self.set_path + set_steps, sequence_path=self.sequence_path + sequence_steps)


class Walk:
    def __init__(self, model: dict[str, Any], reader: Reader, length: Callable[[list[Term]], float]) -> None:
        """`length` gives that of some terms' vector."""
        self.settings = settings = model["settings"]
        self.reader, self.length = reader, length
        self.arrays, self.shapes = settings["arrays"], settings.get("shapes", {})
        self.normalize = settings["normalize"].split(",")
        self.quantiles: dict[str, list[float]] = model["fitted"]["quantiles"] if model["fitted"] else {}
        self.only = [parse_rule(path) for path in settings["only"]]
        self.dropped = [parse_rule(path) for path in settings["exclude"] + model["keep"]]
        self.weights = [parse_rule(rule) for rule in settings["weights"]]
        fields = [parse_rule(rule) for rule in settings["fields"]]
        self.array_kinds = [rule for rule in fields if rule.value in ARRAY_KINDS]
        self.maps = [rule for rule in fields if rule.value in ("map", "plain")]
        self.indexes = [rule for rule in fields if rule.value.startswith("by:")]
        of_containers = self.array_kinds + self.maps + self.indexes
        self.leaf_kinds = [rule for rule in fields if rule not in of_containers or rule.value == "plain"]
        self.rules = self.only + self.dropped + self.weights + fields

    def terms(self, record: Any) -> list[Term]:
        return self._walk(record, Place(self.arrays["kind"]))

    def merged(self, terms: Iterable[Term]) -> list[Term]:
        repeats: dict[tuple[Steps, Symbol, bool], list[float]] = defaultdict(list)
        for path, symbol, weight, linear in terms:
            repeats[path, symbol, linear].append(weight)
        quadrature = self.settings["repeats"] == "quadrature"
        return [
            Term(path, symbol, math.hypot(*weights) if quadrature and not linear else sum(weights), linear)
            for (path, symbol, linear), weights in repeats.items()
        ]

    def _is_dropped(self, routes: Routes) -> bool:
        return any(rule.covers(route) for rule in self.dropped for route in routes)

    def _is_wanted(self, routes: Routes) -> bool:
        return not self.only or any(rule.covers(route) for rule in self.only for route in routes)

    def _present(self, members: dict[str, Any], routes: Routes) -> dict[str, Any]:
        return {key: value for key, value in members.items() if not self._is_dropped(further(routes, key))}

    def _with_rules(self, place: Place) -> Place:
        leaf_kind = winner(self.leaf_kinds, place.routes) or place.leaf_kind
        array_kind = winner(self.array_kinds, place.routes) or place.array_kind
        map_rule = winner(self.maps, place.routes)
        return replace(
            place,
            weight=float(winner(self.weights, place.routes) or place.weight),
            leaf_kind=None if leaf_kind == "plain" else leaf_kind,
            array_kind=self.arrays["kind"] if array_kind == "plain" else array_kind,
            map_pending=map_rule == "map" if map_rule else place.map_pending,
        )

    def _walk(self, value: Any, place: Place) -> list[Term]:
        if value is OMITTED or self._is_dropped(place.routes):
            return []
        place = self._with_rules(place)
        value = self._opened(value, place)
        if value and isinstance(value, dict):
            return list(self._members(value, place))
        if value and isinstance(value, list):
            terms = list(self._elements(value, place))
            if "arrays" in self.normalize:
                return times(self.merged(terms), (place.weight or 1) / self.length(terms))
            return terms
        if not self._is_wanted(place.routes) or (isinstance(value, dict | list) and self._may_lose_child(value, place)):
            return []
        is_long = type(value) is int and not is_integer(value)
        value = str(value) if is_long and self.settings["numbers"].get("long_integers") else as_read(value)
        if isinstance(value, str) or is_number(value):
            return self._copies(self.reader.read(value, place.leaf_kind, self._knots(place)), place)
        return self._copies(self.reader.literal(json.dumps(value)), place)

    def _opened(self, value: Any, place: Place) -> Any:
        """The object or array that a string holds, or else the value itself."""
        if not (self.shapes.get("json_in_strings") and isinstance(value, str) and value.strip()[:1] in ("{", "[")):
            return value
        reaches_inside = any(rule.could_match_below(route) for rule in self.rules for route in place.routes)
        if (place.leaf_kind or "").partition(":")[0] in TEXT_KINDS and not reaches_inside:
            return value
        try:
            return parse(value)
        except ValueError:
            return value

    def _may_lose_child(self, empty: dict[str, Any] | list[Any], place: Place) -> bool:
        sorts = [True] if isinstance(empty, dict) else [False, bool(self.shapes.get("pairs") or self.indexes)]
        return any(
            rule.could_match_child(route, is_key=is_key)
            for rule in self.dropped
            for route in place.routes
            for is_key in sorts
        )

    def _members(self, members: dict[str, Any], place: Place) -> Iterator[Term]:
        may_wrap = self.shapes.get("wrappers") and not place.holds_attributes
        if may_wrap and (key := wrapper_key(self._present(members, place.routes))):
            content = replace(
                place,
                routes=place.routes + further(place.routes, key),
                leaf_kind=place.leaf_kind or IMPLIED_KINDS.get(key),
                holds_attributes=key == "M",
            )
            yield from self._walk(None if key in ("NULL", "$undefined") else members[key], content)
            return
        for key, value in members.items():
            if value is not OMITTED:
                yield from self._under_key(key, value, place, place, ())

    def _under_key(self, key: str, value: Any, place: Place, rules: Place, written: Routes) -> Iterator[Term]:
        """A member of the container at `place`. A named element also has the routes and rules of where it is written."""
        step = (self.reader.member if place.map_pending else Step(self.reader.hash(Tag.KEY, nfc(key))),)
        child = replace(
            place.inside().stepped(step, step),
            routes=further(place.routes, key) + written,
            field=place.field + step,
            weight=rules.weight,
            leaf_kind=rules.leaf_kind,
            array_kind=rules.array_kind,
            map_pending=False,
        )
        if place.map_pending and not self._is_dropped(child.routes) and self._is_wanted(child.routes):
            yield from self._copies(self.reader.read(key, "category", None), place)
        yield from self._walk(value, child)

    def _elements(self, elements: list[Any], place: Place) -> Iterator[Term]:
        present = (x for i, x in enumerate(elements) if not self._is_dropped(further(place.routes, i)))
        if place.array_kind == "vector" and all(x is None or is_number(x) for x in present):
            yield from self._coordinates(elements, place)
            return
        may_be_lone = self.arrays.get("lone_mark") and place.array_kind in ("both", "vector")
        is_lone = may_be_lone and not any(self._is_let_in(further(place.routes, k)) for k in range(1, len(elements)))
        for k, value in enumerate(elements):
            child = self._element_place(place, k, is_lone=bool(is_lone) and k == 0)
            if isinstance(value, dict) and (named := self._named(value, place, self._with_rules(child))) is not None:
                yield from named
                continue
            yield from (terms := self._walk(value, child))
            if terms and is_lone and k == 0:
                mark = Term((), Symbol(self.reader.hash(Tag.LITERAL, "[x]")), self.arrays["lone_mark"])
                as_set = 1 if child.set_path == child.sequence_path else self.arrays["weights"][0]
                yield from times([mark], as_set * self._with_rules(child).weight, child.set_path)

    def _is_let_in(self, routes: Routes) -> bool:
        leads_on = any(rule.could_match_below(route) for rule in self.only for route in routes)
        return not self._is_dropped(routes) and (self._is_wanted(routes) or leads_on)

    def _element_place(self, array: Place, k: int, *, is_lone: bool) -> Place:
        place = replace(
            array.inside(),
            routes=further(array.routes, k),
            field=(*array.field, self.reader.element),
            ranked_position=k if array.array_kind != "set" and k < 128 else None,
        )
        position = (self.reader.position(k),)
        any_element = () if self.arrays.get("flat_sets") else (self.reader.element,)
        limits = self.arrays.get("positions", {"numbers": math.inf, "others": math.inf})
        if array.array_kind == "sequence":
            return place.stepped(position, position)
        if array.array_kind == "set" or (is_lone and place.set_path == place.sequence_path):
            return place.stepped(any_element, any_element)
        if place.positions == "none" or k >= max(limits.values()):
            return replace(place, sequence_path=place.set_path, positions="none").stepped(any_element, any_element)
        positions = "number" if k >= limits["others"] else "all"
        return replace(place.stepped(any_element, position), positions=positions, is_ordered=not is_lone)

    def _named(self, element: dict[str, Any], array: Place, written: Place) -> Iterator[Term] | None:
        present = self._present(element, written.routes)
        if index := winner(self.indexes, array.routes):
            keys, member = index.removeprefix("by:.").split("."), element
            for key in keys:
                member = member.get(key) if isinstance(member, dict) else None  # type: ignore[assignment]
            if (name := name_of(member)) is None or self._is_dropped(further(written.routes, *keys)):
                return None
            rest = omitting(element, keys) if len(present) > 1 else element
            return self._under_key(name, rest, array, written, written.routes)
        if not (self.shapes.get("pairs") and (pair := pair_in(present))):
            return None
        name_routes, value_routes = (further(written.routes, key) for key in pair)
        if self._is_wanted(name_routes) != self._is_wanted(value_routes):
            return None
        rules = self._with_rules(replace(written, routes=value_routes))
        return self._under_key(element[pair.name_key], element[pair.value_key], array, rules, value_routes)

    def _coordinates(self, elements: list[float | None], place: Place) -> list[Term]:
        terms = []
        for i, x in enumerate(map(as_read, elements)):
            routes = further(place.routes, i)
            if not self._is_dropped(routes) and x and self._is_wanted(routes):
                weight = x * float(winner(self.weights, routes) or place.weight)
                symbol = Symbol(nth(self.reader.hash(Tag.RUNG, "coordinate"), i))
                terms.append(Term((), symbol, max(-1e30, min(weight, 1e30)), linear=True))
        return self._under_paths(terms, place, is_on_ladder=False)

    def _knots(self, place: Place) -> list[float] | None:
        series = path_hash(place.field)
        return self.quantiles.get(
            str(series if place.ranked_position is None else nth(series, place.ranked_position + 1))
        )

    def _copies(self, leaf: Leaf, place: Place) -> list[Term]:
        factor, strings = place.weight, self.settings["strings"]
        if leaf.reading == "thermometer" or (leaf.reading in ("text", "letters") and "strings" in self.normalize):
            factor /= self.length(leaf.terms + leaf.trigrams)
        keyed, keyless = (strings["keyed"], strings["keyless"]) if leaf.reading.endswith("text") else (1, 0)
        copies = self._under_paths(times(leaf.terms, factor * keyed), place, is_on_ladder=leaf.reading == "ladder")
        return copies + times(leaf.terms + leaf.trigrams, factor * keyless)

    def _under_paths(self, terms: list[Term], place: Place, *, is_on_ladder: bool) -> list[Term]:
        if place.set_path == place.sequence_path or (place.positions == "number" and not is_on_ladder):
            return times(terms, 1, place.set_path)
        as_set, as_sequence = self.arrays["ordered_weights" if is_on_ladder and place.is_ordered else "weights"]
        return times(terms, as_set, place.set_path) + times(terms, as_sequence, place.sequence_path)
