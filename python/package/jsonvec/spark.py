"""The encoder on Spark DataFrames. Records and vectors cross to Python in Arrow batches, and a task uses one thread."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import Column, DataFrame, functions, types

from jsonvec import _records
from jsonvec._encoder import Encoder
from jsonvec._errors import PathError, RecordError

__all__ = ["encode", "fit"]

# The records that paths are checked against: as many as the command line reads of a stream.
_CHECKED_RECORDS = 10_000
# The most vector values in one batch on its way back to Spark.
_BATCH_VALUES = 1 << 20
_VECTOR = types.ArrayType(types.FloatType(), containsNull=False)
# Spark's own formats stop at milliseconds.
_TIME_FORMATS = {
    "timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX",
    "timestampNTZFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSS",
}


def encode(
    frame: DataFrame,
    column: str | Column,
    encoder: Encoder,
    *,
    output: str = "vector",
    errors: Literal["raise", "null"] = "raise",
    null_fields: bool = False,
) -> DataFrame:
    """The frame with one more column, an `array<float>` that holds each record's vector. A null record gives null.

    Args:
        frame: The records.
        column: JSON text, as a string or binary column; or a struct, map or array column.
        encoder: If it has paths that are not yet checked, this call checks them against the first 10,000 records.
        output: The name of the new column.
        errors: Whether a bad record fails the job or gives null.
        null_fields: Whether a struct's null fields are encoded as `null`. By default they are absent, since Spark
            reads an absent key as a null field.
    """
    if errors not in ("raise", "null"):
        raise ValueError(f"errors must be 'raise' or 'null', not {errors!r}")
    if output.lower() in map(str.lower, frame.columns):
        raise ValueError(f"the frame already has a column named {output}; choose another with output=")
    text = _json(frame, column, null_fields)
    if encoder._core.unchecked():
        if frame.isStreaming:
            raise PathError("paths cannot be checked against a stream; first call encoder.check on some records")
        sample = _present(frame, text).limit(_CHECKED_RECORDS)
        encoder.check(row[0] for row in sample.collect())
    # mapInArrow looks columns up by name, which fails if a name has a dot or is repeated.
    numbered = frame.select("*", text).toDF(*(f"c{at}" for at in range(len(frame.columns) + 1)))
    *others, last = numbered.schema
    schema = types.StructType([*others, types.StructField(last.name, _VECTOR)])
    encoded = numbered.mapInArrow(lambda batches: _encode_task(batches, encoder, errors == "null"), schema)
    return encoded.toDF(*frame.columns, output)


def fit(
    frame: DataFrame,
    column: str | Column,
    encoder: Encoder,
    *,
    label: str | None = None,
    sample: int = 100_000,
    seed: int = 0,
    null_fields: bool = False,
) -> Encoder:
    """`encoder.fit` on the driver, with a uniform sample of at most `sample` records. It reads the frame once.

    `label` is a path in the records. `column` and `null_fields` are as in `encode`.
    """
    texts = _present(frame, _json(frame, column, null_fields))
    return encoder.fit((row[0] for row in texts.orderBy(functions.rand(seed)).limit(sample).collect()), label=label)


def _json(frame: DataFrame, column: str | Column, null_fields: bool) -> Column:
    """The column as JSON text."""
    column = functions.col(column) if isinstance(column, str) else column
    kind = frame.select(column).schema[0].dataType
    if isinstance(kind, types.StringType | types.BinaryType):
        return column
    if isinstance(kind, types.StructType | types.MapType | types.ArrayType) or kind.typeName() == "variant":
        options = {"ignoreNullFields": str(not null_fields).lower(), **_TIME_FORMATS}
        return functions.to_json(_finite(column, kind), options)
    raise TypeError(f"the column must hold JSON text, structs, maps or arrays, not {kind.simpleString()}")


def _holds_floats(kind: types.DataType) -> bool:
    if isinstance(kind, types.StructType):
        return any(_holds_floats(field.dataType) for field in kind)
    if isinstance(kind, types.ArrayType):
        return _holds_floats(kind.elementType)
    if isinstance(kind, types.MapType):
        return _holds_floats(kind.valueType)
    return isinstance(kind, types.FloatType | types.DoubleType)


def _finite(column: Column, kind: types.DataType) -> Column:
    """The column with null for each NaN and infinity, which `to_json` would write as strings."""
    if not _holds_floats(kind):
        return column
    if isinstance(kind, types.ArrayType):
        return functions.transform(column, lambda element: _finite(element, kind.elementType))
    if isinstance(kind, types.MapType):
        return functions.transform_values(column, lambda _, value: _finite(value, kind.valueType))
    if isinstance(kind, types.StructType):
        # Fields are taken by position, since names may differ only in case. `transform` casts once for them all.
        numbered = types.StructType([types.StructField(f"c{at}", field.dataType) for at, field in enumerate(kind)])

        def rebuild(row: Column) -> Column:
            fields = (_finite(row[f"c{at}"], field.dataType).alias(field.name) for at, field in enumerate(kind))
            return functions.when(row.isNotNull(), functions.struct(*fields))

        return functions.transform(functions.array(column.cast(numbered)), rebuild)[0]
    # Spark orders NaN above infinity.
    return functions.when(functions.abs(column) < math.inf, column)


def _present(frame: DataFrame, text: Column) -> DataFrame:
    return frame.select(text.alias("text")).dropna()


def _encode_task(batches: Iterator[Any], encoder: Encoder, lenient: bool) -> Iterator[Any]:
    """Replaces the JSON text in each batch's last column by vectors."""
    done, step = 0, max(1, _BATCH_VALUES // encoder.dim)
    for batch in (whole.slice(start, step) for whole in batches for start in range(0, len(whole), step)):
        *others, texts = batch.columns
        try:
            rows, bad = encoder._core.encode(_records.native(texts), 1, lenient)
        except RecordError as error:
            task = TaskContext.get()
            cause = f"in partition {task.partitionId() if task else 0}: {error.cause}; errors='null' would go on"
            raise RecordError(cause, done + (error.index or 0)) from None
        missing = texts.is_null().to_numpy(zero_copy_only=False)
        missing[bad] = True
        offsets = np.concatenate([[0], np.cumsum(~missing)]).astype(np.int32) * np.int32(encoder.dim)
        values = (rows[~missing] if missing.any() else rows).reshape(-1)
        vectors = pa.ListArray.from_arrays(offsets, values, mask=pa.array(missing))
        yield pa.RecordBatch.from_arrays([*others, vectors], batch.schema.names)
        done += len(batch)
