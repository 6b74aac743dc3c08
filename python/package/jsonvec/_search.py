"""Exact search, in a matrix or in the files that `jsonvec encode` wrote."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

from jsonvec import _native, _records
from jsonvec._encoder import Encoder
from jsonvec._records import Source
from jsonvec._settings import listed, thread_limit, unsigned


class Hit(NamedTuple):
    """A row that a search found. What follows `score` comes from the rows file of a stored output."""

    row: int
    """Its number, from 0. The rows of several files are numbered in turn."""
    score: float
    """The cosine or, for words and for a fragment of a record on sparse rows, the share of the query that it holds."""
    fields: dict[str, Any] | None = None
    """Its record's kept and shown fields."""
    line: int | None = None
    """The line on which its record starts."""
    position: int | None = None
    """Its record's index, if that is an element of an array of records."""
    file: str | None = None
    """Its record's file, if there were several."""


class Index:
    """A matrix that is ready to be searched many times for records or words. Give it to `search` as the rows.

    It reads the records once, to learn their fields, and does not keep them. Rows as an encoder gives them are not
    copied, so do not change them afterwards.

    Args:
        rows: A NumPy or SciPy matrix.
        encoder: The encoder that made it.
        records: The records that it was made from.
    """

    def __init__(self, rows: Any, encoder: Encoder, records: Source) -> None:
        self._rows = _matrix(rows)
        self._origin = _native.Origin(encoder._core, encoder._collect(records))


def search(
    rows: Any,
    query: Any = None,
    *,
    text: str | Iterable[str] | None = None,
    k: int = 10,
    threshold: float | None = None,
    where: Any = None,
    scoring: Literal["cosine", "terms"] | None = None,
    encoder: Encoder | None = None,
    records: Source | None = None,
    threads: int | None = None,
) -> list[Any]:
    """The best hits, best first: a list of `Hit` for one query, and a list of those lists for several.

    Args:
        rows: A NumPy or SciPy matrix, an `Index`, the path of an output of `jsonvec encode`, or a list of such paths.
        query: A vector or a matrix of them; or a record, or any collection of records that `Encoder.encode` takes.
        text: In place of `query`, words to look for in every field of text, or a list of such texts.
        k: The most hits for each query.
        threshold: The least score.
        where: Which rows may be hits: a boolean for each or, for files, a dict of kept or shown paths and their values.
        scoring: How records are scored. By default it is the cosine, except for a fragment of a record on sparse rows.
        encoder: The encoder that made a matrix. With `records`, it is needed to search one for records or words.
        records: The records that a matrix was made from, which tell its fields. A file or an `Index` has both.
        threads: The most threads to use. By default there is one for each core.

    Raises:
        RecordError: For a query that has no terms, or none under a path that the rows have.
    """
    if (query is None) == (text is None):
        raise TypeError("give either query or text")
    queries, is_single = _queries(query) if text is None else (listed(text), isinstance(text, str))
    request = {
        "queries": queries,
        "k": unsigned("k", k),
        "threshold": threshold,
        "scoring": scoring,
        "among": None if where is None or isinstance(where, Mapping) else _mask(where),
        "threads": thread_limit(threads),
    }
    conditions = where if isinstance(where, Mapping) else {}
    if paths := _paths(rows):
        if encoder is not None or records is not None:
            raise TypeError("files are searched with the encoder and the fields in their own metadata")
        spelled = [f"{path}={_json(value)}" for path, value in conditions.items()]
        hits = [[_stored_hit(*hit) for hit in found] for found in _native.search_files(paths, spelled, request)]
    else:
        if conditions:
            raise TypeError("a matrix has no fields beside its rows, so where must be a boolean for each row")
        if isinstance(rows, Index) and (encoder is not None or records is not None):
            raise TypeError("an Index already has its encoder and its fields")
        if encoder is not None and records is not None:
            rows = Index(rows, encoder, records)
        matrix, origin = (rows._rows, rows._origin) if isinstance(rows, Index) else (_matrix(rows), None)
        hits = [[Hit(*hit) for hit in found] for found in _native.search_matrix(matrix, origin, request)]
    return hits[0] if is_single else hits


def _paths(rows: Any) -> list[Any]:
    """The files that `rows` names, if it names any."""
    named = rows if isinstance(rows, list | tuple) else [rows]
    return list(named) if all(isinstance(path, str | os.PathLike) for path in named) else []


def _queries(query: Any) -> tuple[object, bool]:
    """The queries as the native module takes them, and whether there is just one, given alone."""
    if _is_sparse(query) or getattr(getattr(query, "dtype", None), "kind", "") == "f":
        return _matrix(query.reshape(1, -1) if query.ndim == 1 else query), query.ndim == 1
    if _records.is_single(query):
        return _native.Records([query]), True
    return _records.collect(query), False


def _is_sparse(matrix: Any) -> bool:
    return hasattr(matrix, "tocsr")


def _matrix(matrix: Any) -> object:
    """The matrix as the native module takes it. Rows as an encoder gives them are not copied."""
    import numpy as np

    if np.ndim(matrix) != 2:
        raise ValueError(f"a matrix has two dimensions, not {np.ndim(matrix)}")
    if not _is_sparse(matrix):
        return np.require(matrix, np.float32, ["C", "A"])
    rows = matrix.tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    indices = np.require(rows.indices, np.int32, ["C", "A"]).view(np.uint32)
    return rows.shape[1], rows.indptr[1:].astype(np.uintp), indices, np.require(rows.data, np.float32, ["C", "A"])


def _mask(where: Any) -> list[bool]:
    import numpy as np

    mask = np.asarray(where)
    if mask.dtype != bool or mask.ndim != 1:
        raise TypeError("where must be a boolean for each row, or a dict of paths and values")
    return list(mask.tolist())


def _json(value: object) -> str:
    return _records.values([value]).texts()[0].decode()


def _stored_hit(row: int, score: float, provenance: str | None) -> Hit:
    record = json.loads(provenance or "{}")
    return Hit(row, score, record.get("fields"), record.get("line"), record.get("index"), record.get("file"))
