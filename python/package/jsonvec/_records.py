"""Python's collections of records, in the two forms that the native module reads: a list, or Arrow's string buffers.

pandas and pyarrow are never imported here. If an object is theirs, they are loaded already. NumPy is imported late, so
that the `jsonvec` command starts without it.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# One record, though it can be iterated. The concrete types come first because they are quicker to test.
SINGLE = (dict, str, bytes, bytearray, Mapping)


def _is(value: object, module: str, *names: str) -> bool:
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, name) for name in names))


def collect(records: Iterable[Any]) -> Any:
    """A new list of the records, or an Arrow array if they are JSON text that is held in one."""
    if type(records) is list:
        return records.copy()
    if isinstance(records, SINGLE):
        raise TypeError(f"expected a collection of records, not one {type(records).__name__}")
    held: Any = records
    if _is(held, "pandas", "DataFrame"):
        return held.to_dict("records")
    if _is(held, "pandas", "Series"):
        if not _is(held.array, "pandas.arrays", "ArrowExtensionArray"):
            return held.tolist()
        held = held.array.__arrow_array__()
    if _is(held, "pyarrow", "ChunkedArray"):
        if _holds_text(held.type):
            # Joined as they are, the chunks could overflow 32-bit offsets.
            held = held.cast("large_binary")
        held = held.chunk(0) if held.num_chunks == 1 else held.combine_chunks()
    if _is(held, "pyarrow", "ExtensionArray") and _holds_text(held.storage.type):
        held = held.storage
    if _is(held, "pyarrow", "Array") and _holds_text(held.type):
        return held.cast("large_binary")
    if _is(held, "pyarrow", "Array", "Table", "RecordBatch"):
        return held.to_pylist(maps_as_pydicts="strict")
    return list(held)


def _holds_text(arrow_type: object) -> bool:
    return str(arrow_type) in {"string", "large_string", "string_view", "binary", "large_binary", "binary_view"}


def take(collected: Any, indices: NDArray[np.intp]) -> Any:
    """Some of what `collect` gave."""
    return [collected[index] for index in indices.tolist()] if isinstance(collected, list) else collected.take(indices)


def values(column: Any) -> list[object]:
    """A column of labels as a list, in which a string is a value and not JSON text."""
    return list(column.to_pylist() if _is(column, "pyarrow", "Array", "ChunkedArray") else column)


def native(records: Iterable[Any]) -> list[object] | tuple[NDArray[np.int64], NDArray[np.uint8]]:
    """The records as the native module takes them. A missing entry is the record `null`, so it keeps its row."""
    collected = collect(records)
    if isinstance(collected, list):
        return collected
    if len(collected) == 0:
        return []
    import numpy as np

    if collected.null_count:
        collected = collected.fill_null(b"null")
    _, offsets, data = collected.buffers()
    return (
        np.frombuffer(offsets, np.int64, len(collected) + 1, 8 * collected.offset),
        np.frombuffer(data or b"", np.uint8),
    )
