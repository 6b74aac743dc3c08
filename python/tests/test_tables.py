"""The same data give the same rows as dicts, and from pandas, polars, Arrow and DuckDB. test_spark.py has Spark."""

import datetime as dt
import decimal
import json
import uuid
from collections.abc import Callable
from typing import Any
from zoneinfo import ZoneInfo

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import Record
from numpy.testing import assert_array_equal
from pyspark.sql import Row

from jsonvec import Encoder, RecordError

# This preset reads a time as text, so its rows are equal only if the spellings are.
ENCODERS = [Encoder(dim=64), Encoder(dim=64, preset="mbat")]

RAGGED: list[Record] = [
    {"id": 1, "name": "Ada", "ratio": 0.1, "on": True, "tags": ["a", None], "home": {"city": "Oslo", "floor": 2}},
    {"id": 2, "home": {"city": "Lima"}, "visits": [{"day": dt.date(2024, 1, 31)}, {"cost": 2.7}]},
    {"name": 'say "hi"\n', "ratio": 1e-7, "tags": [], "home": {}, "at": dt.datetime(2024, 1, 31, 10, 0, 0, 5)},
    {},
]
SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "name": pa.string(),
        "ratio": pa.float32(),
        "on": pa.bool_(),
        "tags": pa.list_(pa.string()),
        "home": pa.struct({"city": pa.string(), "floor": pa.int8()}),
        "visits": pa.list_(pa.struct({"day": pa.date32(), "cost": pa.float64()})),
        "at": pa.timestamp("us"),
        "never": pa.null(),
    }
)
TABLES: dict[str, Callable[[pa.Table], Any]] = {
    "table": lambda table: table,
    "batch": lambda table: table.to_batches()[0],
    "slices": lambda table: pa.concat_tables([table[:1], table[:0], table[1:]]),
    "reader": lambda table: table.to_reader(max_chunksize=3),
    "structs": lambda table: table.to_struct_array(),
    "sliced structs": lambda table: pa.concat_tables([table, table]).to_struct_array().combine_chunks()[len(table) :],
    "pandas": lambda table: table.to_pandas(),
    "pandas of dicts": lambda _: pd.DataFrame(RAGGED, index=[9, 9, 3, 1]),
    "pandas nullable": lambda table: table.to_pandas(types_mapper={pa.float32(): pd.Float32Dtype()}.get),
    "pandas categories": lambda table: table.to_pandas().astype({"name": "category", "ratio": "category"}),
    "pandas on Arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "polars of dicts": lambda _: pl.DataFrame(RAGGED),
    "polars structs": lambda table: pl.DataFrame(table).to_struct(),
    "polars categories": lambda table: pl.DataFrame(table).cast({"name": pl.Categorical}),
    "duckdb": lambda table: duckdb.from_arrow(table),
}


def assert_same_rows(records: Callable[[], Any], expected: list[Any]) -> None:
    for encoder in ENCODERS:
        assert_array_equal(encoder.encode(records()), encoder.encode(expected))


@pytest.mark.parametrize("name", TABLES)
def test_a_missing_cell_is_an_absent_key(name: str) -> None:
    assert_same_rows(lambda: TABLES[name](pa.Table.from_pylist(RAGGED, SCHEMA)), RAGGED)


@pytest.mark.parametrize("name", ["table", "pandas", "polars"])
def test_a_table_teaches_what_its_dicts_do(name: str) -> None:
    table = TABLES[name](pa.Table.from_pylist(RAGGED, SCHEMA))
    assert Encoder().fit(table, pl.Series(["a", "b", "a", None])).space == Encoder().fit(RAGGED, [*"aba", None]).space


MOMENT = dt.datetime(2024, 7, 31, 10, 0, 0, 120000, ZoneInfo("Europe/Oslo"))
CELLS: list[tuple[pa.DataType, object]] = [
    (pa.float32(), 0.1),
    (pa.float32(), 3.0e38),
    (pa.list_(pa.float32(), 2), [0.1, 19.99]),
    (pa.large_list(pa.list_(pa.float32())), [[0.3], []]),
    (pa.uint64(), 2**64 - 1),
    (pa.decimal128(9, 2), decimal.Decimal("-12.50")),
    (pa.map_(pa.string(), pa.int64()), {"a": 1, "b c": 2}),
    (pa.map_(pa.date32(), pa.float32()), {dt.date(2024, 1, 31): 0.1}),
    (pa.map_(pa.int32(), pa.map_(pa.string(), pa.string())), {7: {"k": "v"}}),
    (pa.timestamp("ms", "Europe/Oslo"), MOMENT),
    (pa.timestamp("s", "UTC"), dt.datetime(1969, 12, 31, tzinfo=dt.timezone.utc)),
    (pa.timestamp("ns"), pd.Timestamp("2024-01-31 10:00:00.000000001")),
    (pa.time64("us"), dt.time(10, 30, 0, 5)),
    (pa.dictionary(pa.int8(), pa.string()), "{not JSON"),
    (pa.string_view(), "a string of more than twelve bytes"),
]


@pytest.mark.parametrize(("kind", "value"), CELLS, ids=lambda case: str(case)[:30])
@pytest.mark.parametrize("name", ["table", "pandas on Arrow", "polars"])
def test_cells_encode_as_their_python_values(kind: pa.DataType, value: object, name: str) -> None:
    table = pa.table({"v": pa.array([None, value], kind)})
    assert_same_rows(lambda: TABLES[name](table), [{}, {"v": value}])


@pytest.mark.parametrize(
    ("column", "value"),
    [
        (pa.array(np.array([0.1], np.float16)), 0.1),
        (pa.array([[1, 2]], pa.list_view(pa.int8())), [1, 2]),
        (pa.RunEndEncodedArray.from_arrays([1], ["x"]), "x"),
        (pa.array([uuid.UUID(int=7).bytes], pa.uuid()), uuid.UUID(int=7)),
        (pa.array([b"\xff\x00"]), "/wA="),
        (pa.array([{"a": None}], pa.map_(pa.string(), pa.int8())), {"a": None}),
        (pa.array([0], pa.timestamp("s", "GMT+8")), "1970-01-01T00:00:00+00:00"),
    ],
    ids=lambda case: str(getattr(case, "type", "")),
)
def test_types_that_only_arrow_has(column: pa.Array, value: object) -> None:
    assert_same_rows(lambda: pa.table({"v": column}), [{"v": value}])


@pytest.mark.parametrize("name", ["table", "structs", "pandas on Arrow"])
def test_a_json_column_is_read_as_json(name: str) -> None:
    values = [{"a": [1, None]}, "text", 7, None]
    table = pa.table({"v": pa.array([*map(json.dumps, values), None], pa.json_())})
    assert_same_rows(lambda: TABLES[name](table), [*({"v": value} for value in values), {}])


def test_a_json_cell_cannot_add_members() -> None:
    with pytest.raises(RecordError, match=r"record 1: at \.v: invalid JSON"):
        Encoder().encode(pa.table({"v": pa.array(["1", '1, "label": 2'], pa.json_())}))


def test_floats_that_json_lacks_are_absent() -> None:
    floats = {"v": [float("nan"), float("inf"), 1.5]}
    for table in [pa.table(floats), pd.DataFrame(floats), pl.DataFrame(floats)]:
        assert_array_equal(Encoder().encode(table), Encoder().encode([{}, {}, {"v": 1.5}]))


def test_columns_of_python_objects() -> None:
    frame = pl.DataFrame([pl.Series("v", [{"a": 1}, None], pl.Object), pl.Series("n", [2**100, 1], pl.Int128)])
    assert_same_rows(lambda: frame, [{"v": {"a": 1}, "n": 2**100}, {"n": 1}])
    assert_same_rows(lambda: pd.DataFrame([[1, "a"]]), [{"0": 1, "1": "a"}])
    assert_same_rows(lambda: pd.DataFrame(index=[4, 5]), [{}, {}])


def test_polars_columns_that_hold_only_nulls() -> None:
    kinds = {"list": pl.List(pl.Null), "array": pl.Array(pl.Null, 1), "map": pl.Map(pl.String, pl.Null)}
    record = {"list": [], "array": [None], "map": {"k": None}}
    assert_same_rows(
        lambda: pl.DataFrame([{**record, "in": {"a": None}}], schema_overrides=kinds), [{**record, "in": {}}]
    )


def test_spark_rows_are_objects() -> None:
    row = Row(name="Ada", note=None, home=Row(city="Oslo", floor=None), counts={"a": None})
    record = {"name": "Ada", "home": {"city": "Oslo"}, "counts": {"a": None}}
    assert_same_rows(lambda: [row, row], [record, record])
    assert_array_equal(Encoder().encode(row), Encoder().encode(record), strict=True)


def test_tables_that_cannot_be_read() -> None:
    for repeated in [pd.DataFrame([[1, 2]], columns=["a", "a"]), pa.table([[1], [2]], names=["a", "a"])]:
        with pytest.raises(ValueError, match="two columns are named"):
            Encoder().encode(repeated)
    waits = {"a": [None, dt.timedelta(1)]}
    for table in [pa.table(waits), pd.DataFrame(waits), pl.DataFrame(waits)]:
        with pytest.raises(RecordError, match=r"record 1: at \.a: a value of type .* has no JSON form"):
            Encoder().encode(table)


def test_a_reader_that_fails_gives_no_rows() -> None:
    def batches() -> Any:
        yield pa.record_batch({"a": [1]})
        raise OSError("the disk is gone")

    with pytest.raises(ValueError, match="the disk is gone"):
        Encoder().encode(pa.RecordBatchReader.from_batches(pa.schema({"a": pa.int64()}), batches()))
