"""`jsonvec.spark` on real PySpark."""

import datetime as dt
import decimal
import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
import pytest
from conftest import Record, Run, Write, assert_scores_are_chance, random_labels
from numpy.testing import assert_array_equal
from pyspark.errors import PythonException
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.linalg import SparseVector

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


def test_structs_give_the_rows_of_their_dicts(spark: Any) -> None:
    day = dt.date(2024, 1, 31)
    records: list[Record] = [
        {"ratio": 0.1, "by_day": {day: 2.7}, "at": dt.datetime(2024, 1, 31, 10, tzinfo=dt.timezone.utc)},
        {"visits": [{"day": day}, {}], "by_day": {}},
    ]
    kind = "ratio float, by_day map<date, float>, at timestamp, visits array<struct<day date>>"
    frame = spark.createDataFrame(records, kind).selectExpr("struct(*) r")
    # As a category a time is text, so the rows are equal only if the spellings are.
    encoder = Encoder(dim=64, fields={".at": "category"}, weights={'.by_day."2024-01-31"': 2})
    assert_array_equal(vectors(encode(frame, "r", encoder)), encoder.encode(records))
    assert fit(frame.limit(1), "r", Encoder()).space == Encoder().fit(records[:1]).space
    assert_array_equal(encoder.encode(frame.collect()[1].r), encoder.encode(records[1]))
    with pytest.raises(TypeError, match=r"use jsonvec\.spark"):
        encoder.encode(frame)


def test_variants_give_the_rows_of_their_json(spark: Any) -> None:
    text = '{"a": [1, 2.5, null], "b": "x"}'
    frame = texts(spark, [text]).selectExpr("parse_json(json) v").selectExpr("v", "struct(v) r")
    encoder = Encoder(dim=64)
    assert_array_equal(vectors(encode(frame, "v", encoder)), encoder.encode([text]))
    assert_array_equal(vectors(encode(frame, "r", encoder)), encoder.encode([{"v": json.loads(text)}]))


def test_sparse_vectors_are_ready_for_mllib(spark: Any, records: list[Record]) -> None:
    frame = texts(spark, [None, "{bad", *map(json.dumps, records)])
    encoder = Encoder(preset="sparse", dim=1 << 16, exclude=".label")
    encoded = encode(frame, "json", encoder, errors="null")
    expected = [SparseVector(encoder.dim, row.indices, row.data) for row in encoder.encode(records)]
    assert vectors(encoded) == [None, None, *expected]
    labelled = encoded.dropna().selectExpr("vector", "double(boolean(get_json_object(json, '$.label'))) label")
    assert LogisticRegression(featuresCol="vector", maxIter=5).fit(labelled).summary.accuracy > 0.9


def test_a_table_row_does_not_carry_its_label(spark: Any) -> None:
    records, labels = random_labels()
    frame = spark.createDataFrame(
        list(zip(map(json.dumps, records), labels.tolist(), strict=True)), "json string, y long"
    )
    fitted = fit(frame, "json", Encoder(preset="table"), labels="y")
    assert_scores_are_chance(fitted, np.array(vectors(encode(frame, "json", fitted))), labels)


@pytest.mark.parametrize("missing", [math.nan, -math.inf])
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
    with pytest.raises(PathError, match=r"did you mean '\.label"):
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


def test_spark_splits_a_folder_of_parquet(spark: Any, cli: Run, write: Write, tmp_path: Path) -> None:
    """Each row group must fall to exactly one task, though its kept columns lie far from its vectors."""
    source = write({"id": number, "ID": -number, "n": number} for number in range(600))
    (tmp_path / "out").mkdir()
    for name in ["out/a.parquet", "out/b.parquet"]:
        cli("encode", source, "-o", name, "--keep=.id", "--keep=.ID", "--dim=65536")
    assert pq.read_metadata(tmp_path / "out/a.parquet").num_row_groups > 1
    splitting = spark.newSession()
    splitting.conf.set("spark.sql.files.maxPartitionBytes", (tmp_path / "out/a.parquet").stat().st_size // 5)
    rows = splitting.read.parquet(str(tmp_path / "out")).drop("vector").collect()
    assert sorted(map(tuple, rows)) == sorted([(number + 1, number, -number) for number in range(600)] * 2)
