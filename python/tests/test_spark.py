"""`jsonvec.spark` on real PySpark."""

import datetime as dt
import decimal
import json
import math
from pathlib import Path
from typing import Any

import pytest
from conftest import Record, Run, Write
from numpy.testing import assert_array_equal
from pyspark.errors import PythonException

from jsonvec import Encoder, PathError
from jsonvec.spark import encode, fit


def texts(spark: Any, values: list[str | None]) -> Any:
    return spark.createDataFrame(list(enumerate(values)), "n long, json string")


def vectors(frame: Any) -> list[Any]:
    return [row.vector for row in frame.collect()]


def test_structs_encode_as_their_json(spark: Any) -> None:
    moment = dt.datetime(2024, 1, 31, 10, 0, 0, 123456, dt.timezone.utc)
    record = {"at": moment, "price": decimal.Decimal("12.50"), "tags": ["a", "b"], "attrs": {"k": 1}}
    kind = "struct<at timestamp, price decimal(9, 2), tags array<string>, attrs map<string, int>, note string>"
    frame, encoder = spark.createDataFrame([(record, 1), (None, 2)], f"r {kind}, `a.b` int"), Encoder(dim=64)
    encoded = encode(frame, "r", encoder)
    assert encoded.dtypes == [*frame.dtypes, ("vector", "array<float>")]
    assert encoded.drop("vector").collect() == frame.collect()
    assert vectors(encoded) == [encoder.encode(record).tolist(), None]
    assert (
        vectors(encode(frame, frame.r, encoder, null_fields=True))[0]
        == encoder.encode({**record, "note": None}).tolist()
    )


@pytest.mark.parametrize("missing", [math.nan, math.inf, -math.inf])
def test_floats_that_json_lacks_are_null(spark: Any, missing: float) -> None:
    def record(x: float | None) -> Record:
        return {"x": x, "X": 0.1, "a.b": "NaN", "list": [{"y": x}, None, {"y": 2.5}], "map": {"k": [x, -1.5]}}

    kind = "struct<x double, X float, `a.b` string, list array<struct<y float>>, map map<string, array<double>>>"
    frame, encoder = spark.createDataFrame([(record(missing),), (None,)], f"r {kind}"), Encoder(dim=64)
    assert vectors(encode(frame, "r", encoder, null_fields=True)) == [encoder.encode(record(None)).tolist(), None]
    absent = spark.createDataFrame([(record(None),), (None,)], f"r {kind}")
    assert vectors(encode(frame, "r", encoder)) == vectors(encode(absent, "r", encoder))


def test_a_bad_record_fails_or_gives_null(spark: Any) -> None:
    values = [None if n % 70 == 1 else "{bad" if n % 90 == 5 else f'{{"n":{n}}}' for n in range(300)]
    frame, encoder = texts(spark, values), Encoder(dim=16384)
    expected = [None if text in (None, "{bad") else encoder.encode(text).tolist() for text in values]
    assert vectors(encode(frame, "json", encoder, errors="null")) == expected
    with pytest.raises(PythonException, match="record 5: in partition 0: line 1, column 2"):
        encode(frame.coalesce(1), "json", encoder).collect()


def test_paths_are_checked_once_on_the_driver(spark: Any) -> None:
    frame = texts(spark, ["{bad", *['{"a":1}'] * 300, '{"a":1,"label":2}'])
    with pytest.raises(PathError, match=r"did you mean \.label"):
        encode(frame, "json", Encoder(exclude=".lable"), errors="null")
    rows = vectors(encode(frame, "json", Encoder(dim=16, exclude=".label"), errors="null"))
    assert rows[1] == rows[-1] is not None
    stream = spark.readStream.format("rate").load().selectExpr("string(value) json")
    with pytest.raises(PathError, match="stream"):
        encode(stream, "json", Encoder(exclude=".label"))


def test_fit_on_a_sample(spark: Any, records: list[Record]) -> None:
    frame = texts(spark, [None, *map(json.dumps, records)])
    fitted = fit(frame, "json", Encoder(dim=64), label=".label", sample=200)
    assert json.loads(fitted._core.to_json())["fitted"]["records"] == 200
    assert_array_equal(vectors(encode(frame, "json", fitted))[1:], fitted.encode(records))


def test_bad_arguments(spark: Any) -> None:
    frame = texts(spark, ["{}"])
    with pytest.raises(TypeError, match="not bigint"):
        encode(frame, "n", Encoder())
    with pytest.raises(ValueError, match="already has a column"):
        encode(frame, "json", Encoder(), output="N")
    with pytest.raises(ValueError, match="errors must be"):
        encode(frame, "json", Encoder(), errors="skip")


def test_spark_reads_the_parquet(spark: Any, cli: Run, write: Write, records: list[Record], tmp_path: Path) -> None:
    cli("encode", write(records), "-o", "v.parquet", "--keep=.tags", "--dim=32")
    table = spark.read.parquet(str(tmp_path / "v.parquet"))
    assert_array_equal(vectors(table), Encoder(dim=32, exclude=".tags").encode(records))
