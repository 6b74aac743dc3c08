"""Keyword arguments as the dicts that the native module reads. The library parses and checks the values."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TypeAlias

File: TypeAlias = str | PathLike[str]
Paths: TypeAlias = str | Iterable[str]


def listed(values: Paths | None) -> list[str]:
    """One string stands for a list of one."""
    if values is None:
        return []
    return [values] if isinstance(values, str) else list(values)


def path_settings(
    *,
    only: Paths | None,
    exclude: Paths | None,
    weights: Mapping[str, float] | None,
    fields: Mapping[str, str] | None,
) -> dict[str, object]:
    """The settings that name fields."""
    return {
        "only": listed(only),
        "exclude": listed(exclude),
        "weights": _rules("weights", weights),
        "fields": _rules("fields", fields),
    }


def _rules(name: str, by_path: Mapping[str, object] | None) -> list[str]:
    """A dict of paths and values as `PATH=VALUE` texts."""
    if not isinstance(by_path, Mapping | None):
        raise TypeError(f"{name} must be a dict whose keys are paths, not a {type(by_path).__name__}")
    return [f"{path}={value}" for path, value in (by_path or {}).items()]


def unsigned(name: str, value: int | None) -> int | None:
    """The value, if it is None or fits in 64 bits without a sign."""
    if value is not None and not 0 <= operator.index(value) < 2**64:
        raise ValueError(f"{name} cannot be {value}")
    return value


def thread_limit(threads: int | None) -> int:
    """The library takes 0 for one thread on each core."""
    return unsigned("threads", threads) or 0
