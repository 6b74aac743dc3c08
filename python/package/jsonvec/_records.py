"""Python's collections of records as the native `Records`, whose columns are lists or Arrow streams.

No data frame library is imported here. If an object belongs to one, that library is loaded already.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from typing import Any, Protocol, TypeAlias

from jsonvec._native import Records


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


# Whatever holds records.
Source: TypeAlias = Iterable[Any] | ArrowStream | Records

# One record, though it can be iterated. The concrete types come first because they are quicker to test.
_SINGLE = (dict, str, bytes, bytearray, Mapping)


def _is(value: object, module: str, *names: str) -> bool:
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, name) for name in names))


def is_single(records: object) -> bool:
    """Whether this is one record, and not a collection of them. A `pyspark.Row` is a tuple with field names."""
    return isinstance(records, _SINGLE) or (isinstance(records, tuple) and hasattr(records, "__fields__"))


def collect(records: Any) -> Records:
    """Any collection of records. A missing entry is the record `null`, so it keeps its row."""
    if isinstance(records, Records):
        return records
    if is_single(records):
        raise TypeError(f"expected a collection of records, not one {type(records).__name__}")
    if _is(records, "pyspark.sql", "DataFrame"):
        raise TypeError("a Spark DataFrame is not in this process; use jsonvec.spark, or collect its rows first")
    if _is(records, "pandas", "DataFrame"):
        if repeated := list(records.columns[records.columns.duplicated()]):
            raise ValueError(f"two columns are named {repeated[0]!r}")
        return Records.of_table([(name, _column(series)) for name, series in records.items()], len(records))
    if _is(records, "polars", "DataFrame"):
        return Records.of_table([(series.name, _column(series)) for series in records], len(records))
    return Records(_column(records))


def values(column: Any) -> Records:
    """A column of plain values, such as labels. A string in it is a value, and not JSON text."""
    return column if isinstance(column, Records) else Records.of_values(_column(column))


def _column(column: Any) -> object:
    """A new list of the entries, or an object that gives them as an Arrow stream."""
    if _is(column, "pandas", "Series", "Index"):
        return _pandas_column(column)
    if _is(column, "polars", "Series"):
        return _polars_column(column)
    if _is(column, "pyarrow", "Array"):
        return sys.modules["pyarrow"].chunked_array([column])
    return column if hasattr(column, "__arrow_c_stream__") else list(column)


def _pandas_column(series: Any) -> object:
    if _is(series.array, "pandas.arrays", "ArrowExtensionArray"):
        return series.array.__arrow_array__()
    stored = series.dtype.categories.dtype if series.dtype == "category" else series.dtype
    # `tolist` would widen a short float, and so invent digits. NumPy's scalars keep their width.
    if stored.kind == "f" and (scalar := stored.type)().itemsize < 8:
        return list(series.to_numpy(scalar, na_value=float("nan")))
    return series.tolist()


def _polars_column(series: Any) -> object:
    # Arrow has no type for these, and polars exports them in forms of its own.
    if str(series.dtype) in ("Object", "Int128", "UInt128"):
        return series.to_list()
    return series.cast(_without_null_type(series.dtype)) if "Null" in str(series.dtype) else series


def _without_null_type(dtype: Any) -> Any:
    """polars exports its type for a column of nothing but nulls with a buffer that the Arrow format does not allow."""
    kind = dtype.base_type()
    match kind.__name__:
        case "Null":
            return sys.modules["polars"].Boolean
        case "List":
            return kind(_without_null_type(dtype.inner))
        case "Array":
            return kind(_without_null_type(dtype.inner), dtype.size)
        case "Map":
            return kind(dtype.key, _without_null_type(dtype.value))
        case "Struct":
            return kind({field.name: _without_null_type(field.dtype) for field in dtype.fields})
    return dtype


def with_null_cells(records: Any) -> Any:
    """A table as dicts that have a key for every column, which is how encoders pickled by 0.1 read one."""
    if _is(records, "pandas", "DataFrame"):
        return records.to_dict("records")
    is_nested = _is(records, "pyarrow", "Array", "ChunkedArray") and records.type.num_fields > 0
    if is_nested or _is(records, "pyarrow", "Table", "RecordBatch"):
        return records.to_pylist(maps_as_pydicts="strict")
    return records
