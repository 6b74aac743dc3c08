"""From two messy tables to matched pairs, or from one to groups of records that are one entity."""

from __future__ import annotations

import itertools
import json
import operator
from collections.abc import Mapping
from typing import Any, NamedTuple, overload

from jsonvec import _native, _records
from jsonvec._records import Source
from jsonvec._settings import Paths, path_settings, thread_limit


class Pair(NamedTuple):
    """Two records that are one entity."""

    left: int
    """The row in the left table, from 0."""
    right: int
    """The row in the right table, from 0."""
    score: float
    """How sure the link is, from 0 to 1."""


class _Linked:
    threshold: float
    """The least score that was accepted."""
    near_threshold: int
    """How many links, accepted or not, have scores within 0.1 of that."""
    explanations: dict[tuple[int, int], dict[str, Any]]
    """With `explain`, the fields that `agreed` and those that `differed`, by the two rows of each link."""

    def _describe(self, linked: _native._Linked) -> None:
        self.threshold = linked["threshold"]
        self.near_threshold = linked["near_threshold"]
        self.explanations = {
            (link["left"], link["right"]): json.loads(text) for link in linked["links"] if (text := link["explanation"])
        }


class Pairs(_Linked, list[Pair]):
    """A list of `Pair`, in the order of the left rows."""

    unmatched_left: list[int]
    """The left rows that are in no pair."""
    unmatched_right: list[int]
    """The right rows that are in no pair."""


class Groups(_Linked, list[list[int]]):
    """A list of groups, each a list of two rows or more, in order. A row is linked to the first of its group."""

    scores: dict[int, float]
    """For each row in a group, how sure its link is, from 0 to 1."""
    unmatched: list[int]
    """The rows that are in no group."""


@overload
def link(
    left: Source,
    right: Source,
    *,
    threshold: float | None = None,
    many: bool = False,
    explain: bool = False,
    only: Paths | None = None,
    exclude: Paths | None = None,
    weights: Mapping[str, float] | None = None,
    fields: Mapping[str, str] | None = None,
    threads: int | None = None,
) -> Pairs: ...


@overload
def link(
    left: Source,
    *,
    threshold: float | None = None,
    explain: bool = False,
    only: Paths | None = None,
    exclude: Paths | None = None,
    weights: Mapping[str, float] | None = None,
    fields: Mapping[str, str] | None = None,
    threads: int | None = None,
) -> Groups: ...


def link(
    left: Source,
    right: Source | None = None,
    *,
    threshold: float | None = None,
    many: bool = False,
    explain: bool = False,
    only: Paths | None = None,
    exclude: Paths | None = None,
    weights: Mapping[str, float] | None = None,
    fields: Mapping[str, str] | None = None,
    threads: int | None = None,
) -> Pairs | Groups:
    """The one-to-one pairs between two tables or, given one table, its groups of records that are one entity.

    Args:
        left: Any collection that `Encoder.encode` takes.
        right: Another. Its keys need not be those of `left`.
        threshold: The least score of a link, from 0 to 1. By default it is chosen from the data.
        many: Whether several left records may share a right one.
        explain: Whether to say how the fields of each link compare.

    The other arguments are those of `Encoder`. A path need match in only one of the tables.
    """
    request = {
        "settings": path_settings(only=only, exclude=exclude, weights=weights, fields=fields),
        "threshold": threshold,
        "many": many,
        "explain": explain,
        "threads": thread_limit(threads),
    }
    linked = _native.link(_records.collect(left), None if right is None else _records.collect(right), request)
    result = _groups(linked) if right is None else _pairs(linked)
    result._describe(linked)
    return result


def _pairs(linked: _native._Linked) -> Pairs:
    pairs = Pairs(Pair(link["left"], link["right"], link["score"]) for link in linked["links"])
    pairs.unmatched_left = linked["unmatched_left"]
    pairs.unmatched_right = linked["unmatched_right"]
    return pairs


def _groups(linked: _native._Linked) -> Groups:
    by_first_row = itertools.groupby(linked["links"], operator.itemgetter("left"))
    groups = Groups([link["right"] for link in links] for _, links in by_first_row)
    groups.scores = {link["right"]: link["score"] for link in linked["links"]}
    groups.unmatched = linked["unmatched_left"]
    return groups
