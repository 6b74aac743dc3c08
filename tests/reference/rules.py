"""Paths as the command line spells them, and the rules that they carry."""

import json
import re
import unicodedata
from typing import NamedTuple

# The keys and indices that lead from a record to one of its values.
Location = tuple[str | int, ...]
# A value inside a shape has several locations: as it is written, and as it is read.
Routes = tuple[Location, ...]

STEP = re.compile(r'(?P<dots>\.{0,2})(?:(?P<quoted>"(?:[^"\\]|\\.)*")|\[(?P<index>\d*)\]|(?P<bare>[^.\["=?]+))')


def nfc(key: str) -> str:
    return unicodedata.normalize("NFC", key)


class Matcher(NamedTuple):
    """One step of a path, as a regular expression for a key or for an index."""

    pattern: str
    is_key: bool
    literal: bool
    any_depth: bool

    def accepts(self, step: str | int) -> bool:
        return isinstance(step, str) == self.is_key and bool(re.fullmatch(self.pattern, nfc(str(step)), re.DOTALL))


class Rule(NamedTuple):
    path: tuple[Matcher, ...]
    value: str

    def matches(self, location: Location) -> bool:
        return _matches(self.path, location)

    def covers(self, location: Location) -> bool:
        return any(self.matches(location[:depth]) for depth in range(len(location) + 1))

    def could_match_below(self, location: Location) -> bool:
        """Whether some further steps could lead to a match."""
        starts = [Rule(self.path[:steps], "") for steps in range(len(self.path))]
        return any(
            (start.covers if step.any_depth else start.matches)(location)
            for start, step in zip(starts, self.path, strict=True)
        )

    def could_match_child(self, location: Location, *, is_key: bool) -> bool:
        if not self.path or self.path[-1].is_key != is_key:
            return False
        parent = Rule(self.path[:-1], self.value)
        return parent.covers(location) if self.path[-1].any_depth else parent.matches(location)


def _matches(path: tuple[Matcher, ...], location: Location) -> bool:
    if not path or not location:
        return not path and not location
    if path[0].accepts(location[0]) and _matches(path[1:], location[1:]):
        return True
    return path[0].any_depth and _matches(path, location[1:])


def parse_rule(text: str) -> Rule:
    """Reads PATH or PATH=VALUE."""
    path, at = [], 0
    while step := STEP.match(text, at):
        at, any_depth = step.end(), step["dots"] == ".."
        if step["quoted"]:
            path.append(Matcher(re.escape(nfc(json.loads(step["quoted"]))), True, True, any_depth))
        elif bare := step["bare"]:
            path.append(Matcher(".*".join(map(re.escape, nfc(bare).split("*"))), True, "*" not in bare, any_depth))
        else:
            path.append(Matcher(step["index"] or r"\d+", False, bool(step["index"]), any_depth))
    return Rule(tuple(path), text[at:].partition("=")[2])


def winner(rules: list[Rule], routes: Routes) -> str | None:
    """The value of the rule that wins among those that match exactly here."""
    matching = [rule for rule in rules if any(map(rule.matches, routes))]
    matching.sort(key=lambda rule: (len(rule.path), sum(step.literal for step in rule.path)))
    return matching[-1].value if matching else None
