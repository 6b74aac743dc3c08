"""The encoder on Spark DataFrames. Records and vectors cross to Python in Arrow batches, and a task uses one thread."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import Column, DataFrame, functions, types

from jsonvec import _native, _records
from jsonvec._encoder import Encoder
from jsonvec._errors import PathError, RecordError

__all__ = ["encode", "fit"]

# The records that paths are checked against: as many as the command line reads of a stream.
_CHECKED_RECORDS = 10_000
# The most values of dense vectors, and the most sparse vectors, in one batch on its way back to Spark.
_BATCH_VALUES = 1 << 20
_BATCH_SPARSE_ROWS = 4096
_RECORD_TYPES = ("string", "binary", "struct", "map", "array", "variant")


def encode(
    frame: DataFrame,
    column: str | Column,
    encoder: Encoder,
    *,
    output: str = "vector",
    errors: Literal["raise", "null"] = "raise",
    null_fields: bool = False,
    sparse: bool | None = None,
) -> DataFrame:
    """The frame with one more column, which holds each record's vector. A null record gives null.

    Args:
        frame: The records.
        column: JSON text, as a string or binary column; or a struct, map, array or variant column.
        encoder: If it has paths that are not yet checked, this call checks them against the first 10,000 records.
        output: The name of the new column.
        errors: Whether a bad record fails the job or gives null.
        null_fields: Whether a struct's null fields are encoded as `null`. By default they are absent, since Spark
            reads an absent key as a null field.
        sparse: Whether the column holds MLlib's sparse vectors, as it does for the `sparse` preset, and not
            `array<float>`.
    """
    if errors not in ("raise", "null"):
        raise ValueError(f"errors must be 'raise' or 'null', not {errors!r}")
    if output.lower() in map(str.lower, frame.columns):
        raise ValueError(f"the frame already has a column named {output}; choose another with output=")
    column = _record_column(frame, column)
    if encoder._core.unchecked():
        if frame.isStreaming:
            raise PathError("paths cannot be checked against a stream; first call encoder.check on some records")
        first = frame.select(column.alias("record")).dropna().limit(_CHECKED_RECORDS)
        encoder.check(row.record for row in _collect_json(first, null_fields))
    is_sparse = encoder._core.is_sparse if sparse is None else sparse
    # mapInArrow looks columns up by name, which fails if a name has a dot or is repeated.
    numbered = frame.select("*", column).toDF(*(f"c{at}" for at in range(len(frame.columns) + 1)))
    *others, last = numbered.schema
    schema = types.StructType([*others, types.StructField(last.name, _vector_type(is_sparse))])
    task = _EncodeTask(encoder, skip_invalid=errors == "null", null_fields=null_fields, is_sparse=is_sparse)
    return numbered.mapInArrow(task.run, schema).toDF(*frame.columns, output)


def fit(
    frame: DataFrame,
    column: str | Column,
    encoder: Encoder,
    *,
    label: str | None = None,
    labels: str | Column | None = None,
    sample: int = 100_000,
    seed: int = 0,
    null_fields: bool = False,
) -> Encoder:
    """`encoder.fit` on the driver, with a uniform sample of at most `sample` records. It reads the frame once.

    `label` is a path in the records, and `labels` a column beside them. `column` and `null_fields` are as in `encode`.
    """
    pairs = frame.select(_record_column(frame, column), functions.lit(0) if labels is None else labels)
    present = pairs.toDF("record", "label").dropna(subset="record")
    rows = _collect_json(present.orderBy(functions.rand(seed)).limit(sample), null_fields)
    values = None if labels is None else [row.label for row in rows]
    return encoder.fit([row.record for row in rows], values, label=label)


def _record_column(frame: DataFrame, column: str | Column) -> Column:
    column = functions.col(column) if isinstance(column, str) else column
    kind = frame.select(column).schema[0].dataType
    if kind.typeName() not in _RECORD_TYPES:
        raise TypeError(f"the column must hold JSON text, structs, maps or arrays, not {kind.simpleString()}")
    return column


def _vector_type(is_sparse: bool) -> types.DataType:
    if not is_sparse:
        return types.ArrayType(types.FloatType(), containsNull=False)
    # Every task imports this module, and none of them needs MLlib.
    from pyspark.ml.linalg import VectorUDT

    return VectorUDT()


def _as_records(column: Any, null_fields: bool) -> _native.Records:
    records = _records.collect(column)
    return records.with_null_fields() if null_fields else records


def _collect_json(frame: DataFrame, null_fields: bool) -> list[types.Row]:
    """The frame's rows on the driver, with the first column as the JSON text that a task would encode.

    Python's own form of a row would differ: it widens floats, and drops the zone of a time.
    """
    first, *others = frame.schema
    if isinstance(first.dataType, types.StringType | types.BinaryType):
        return frame.collect()

    def to_text(batches: Iterator[Any]) -> Iterator[Any]:
        for batch in batches:
            texts = pa.array(_as_records(batch.column(0), null_fields).texts(), pa.binary())
            yield pa.RecordBatch.from_arrays([texts, *batch.columns[1:]], batch.schema.names)

    schema = types.StructType([types.StructField(first.name, types.BinaryType()), *others])
    return frame.mapInArrow(to_text, schema).collect()


class _EncodeTask:
    """Replaces the records in each batch's last column by vectors."""

    def __init__(self, encoder: Encoder, *, skip_invalid: bool, null_fields: bool, is_sparse: bool) -> None:
        self.encoder = encoder
        self.skip_invalid = skip_invalid
        self.null_fields = null_fields
        self.is_sparse = is_sparse

    def run(self, batches: Iterator[Any]) -> Iterator[Any]:
        step = _BATCH_SPARSE_ROWS if self.is_sparse else max(1, _BATCH_VALUES // self.encoder.dim)
        done = 0
        for batch in (whole.slice(start, step) for whole in batches for start in range(0, len(whole), step)):
            *others, column = batch.columns
            present = np.flatnonzero(column.is_valid().to_numpy(zero_copy_only=False))
            records = _as_records(column, self.null_fields).take(present.tolist())
            try:
                vectors, skipped = self.sparse_vectors(records) if self.is_sparse else self.dense_vectors(records)
            except RecordError as error:
                task = TaskContext.get()
                hint = "" if self.skip_invalid else "; errors='null' passes over text that is not JSON"
                cause = f"in partition {task.partitionId() if task else 0}: {error.cause}{hint}"
                raise RecordError(cause, done + int(present[error.index or 0])) from None
            if skipped or len(present) < len(batch):
                # The vector that each row takes, or -1 for a null.
                sources = np.full(len(batch), -1)
                sources[present] = np.arange(len(present))
                sources[present[skipped]] = -1
                vectors = vectors.take(pa.array(sources, mask=sources < 0))
            yield pa.RecordBatch.from_arrays([*others, vectors], batch.schema.names)
            done += len(batch)

    def dense_vectors(self, records: _native.Records) -> tuple[Any, list[int]]:
        rows, skipped = self.encoder._core.encode(records, 1, self.skip_invalid)
        starts = np.arange(0, rows.size + 1, self.encoder.dim, dtype=np.int32)
        return pa.ListArray.from_arrays(starts, rows.reshape(-1)), skipped

    def sparse_vectors(self, records: _native.Records) -> tuple[Any, list[int]]:
        """The struct in which `VectorUDT` stores a vector. Its type is 0 for a sparse one."""
        (values, indices, starts), skipped = self.encoder._core.encode_sparse(records, 1, self.skip_invalid)
        offsets = pa.array(starts, pa.int32())
        fields = {
            "type": np.zeros(len(records), np.int8),
            "size": np.full(len(records), self.encoder.dim, np.int32),
            "indices": pa.ListArray.from_arrays(offsets, indices.view(np.int32)),
            "values": pa.ListArray.from_arrays(offsets, values.astype(np.float64)),
        }
        return pa.StructArray.from_arrays(list(fields.values()), list(fields)), skipped
