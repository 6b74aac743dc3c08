"""Gallant's MBAT as one would write it in NumPy: the peer for dense binding."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from peers import WORDS, unit
from scipy.sparse import csr_matrix
from scipy.stats import ortho_group

DIM = 1000
Floats = NDArray[np.float32]
generator = np.random.default_rng(0)


@cache
def matrix(key: str | None) -> Floats:
    """The transposed matrix of a key, or of `M_SEQ` for None."""
    return np.asarray(ortho_group.rvs(DIM, random_state=generator), np.float32)


@cache
def word(symbol: object) -> Floats:
    return np.where(generator.integers(0, 2, DIM, np.bool_), np.float32(DIM**-0.5), np.float32(-(DIM**-0.5)))


def symbols(value: Any) -> list[object]:
    return (WORDS(value.lower()) or [value]) if isinstance(value, str) else [repr(value)]


def one(value: Any) -> Floats:
    """One record at a time."""
    total = np.zeros(DIM, np.float32)
    if value and isinstance(value, dict):
        for key, member in value.items():
            total += one(member) @ matrix(key)
    elif value and isinstance(value, list):
        for element in reversed(value):
            total = (total + one(element)) @ matrix(None)
    else:
        for symbol in symbols(value):
            total += word(symbol)
    return total


def many(values: Sequence[Any]) -> Floats:
    """Many values at a time: one matrix product for each key, and for each position by Horner's rule."""
    members: dict[str, list[int]] = defaultdict(list)
    arrays, rows, columns = [], [], []
    known: dict[object, int] = {}
    for at, value in enumerate(values):
        if value and isinstance(value, dict):
            for key in value:
                members[key].append(at)
        elif value and isinstance(value, list):
            arrays.append(at)
        else:
            for symbol in symbols(value):
                rows.append(at)
                columns.append(known.setdefault(symbol, len(known)))
    out = np.zeros((len(values), DIM), np.float32)
    if known:
        counts = csr_matrix((np.ones(len(rows), np.float32), (rows, columns)), (len(values), len(known)))
        out = counts @ np.array([word(symbol) for symbol in known])
    for key, owners in members.items():
        out[slice(None) if len(owners) == len(values) else owners] += many([values[at][key] for at in owners]) @ matrix(
            key
        )
    for position in reversed(range(max((len(values[at]) for at in arrays), default=0))):
        owners = [at for at in arrays if len(values[at]) > position]
        out[owners] = (out[owners] + many([values[at][position] for at in owners])) @ matrix(None)
    return out


def batched(records: Sequence[Any]) -> None:
    for start in range(0, len(records), 2000):
        unit(many(records[start : start + 2000]))
