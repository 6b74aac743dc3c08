"""Parquet output, read back by pyarrow and DuckDB."""

import json
import zlib
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import Record, Run, Write

from jsonvec import Encoder


def matrix(table: pa.Table) -> np.ndarray:
    return table["vector"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)


@pytest.mark.parametrize(("dtype", "element", "dim"), [("f32", pa.float32(), 1024), ("f16", pa.float16(), 17)])
def test_vectors_are_those_of_npy(
    cli: Run, write: Write, records: list[Record], tmp_path: Path, dtype: str, element: pa.DataType, dim: int
) -> None:
    for name in ["v.parquet", "v.npy"]:
        cli("encode", write(records), "-o", name, "--keep", ".id", "--dtype", dtype, "--dim", dim)
    expected, table = np.load(tmp_path / "v.npy"), pq.read_table(tmp_path / "v.parquet")
    assert table.column_names == ["line", "id", "vector"]
    assert (table["vector"].type.list_size, table["vector"].type.value_type) == (dim, element)
    assert matrix(table).tobytes() == expected.tobytes()
    lines, ids, vectors = zip(*duckdb.read_parquet(str(tmp_path / "v.parquet")).fetchall(), strict=True)
    assert (list(lines), list(ids)) == (list(range(1, 601)), [record["id"] for record in records])
    assert np.array_equal(vectors, expected)


def test_metadata_describes_the_file(cli: Run, write: Write, records: list[Record], tmp_path: Path) -> None:
    cli("encode", write(records), "-o", "v.parquet")
    data = (tmp_path / "v.parquet").read_bytes()
    footer = pq.read_metadata(tmp_path / "v.parquet")
    meta = json.loads(footer.metadata[b"jsonvec"])
    before_footer = data[: -8 - footer.serialized_size]
    assert (meta["output"]["rows"], meta["output"]["crc32"]) == (600, zlib.crc32(before_footer))
    assert Encoder.load(tmp_path / "v.parquet").space == meta["space"] == Encoder().space
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "v.parquet"]
    piped = cli("encode", "in.jsonl", "--format", "parquet").stdout
    assert pq.read_table(pa.BufferReader(piped)) == pq.read_table(pa.BufferReader(data))


@pytest.mark.parametrize(
    ("written", "sql_type", "read"),
    [
        (['"a"', '"\\u00e9\\n"', "null"], "VARCHAR", ["a", "é\n", None]),
        (["1", "-9223372036854775808"], "BIGINT", [1, -(2**63)]),
        (["1", "0.1", "null"], "DOUBLE", [1.0, 0.1, None]),
        (["true", "false"], "BOOLEAN", [True, False]),
        (["null"], "VARCHAR", [None]),
        (["1", "18446744073709551617"], "JSON", None),
        (["0.5", "9007199254740993"], "JSON", None),
        (["0.12345678901234567890123"], "JSON", None),
        (["1", '"1"', "true"], "JSON", None),
        (['{"a":[1.10]}', "[]"], "JSON", None),
        (['"\\ud800"', '"a"'], "VARCHAR", None),
        (["1e999"], "JSON", None),
    ],
)
def test_kept_fields_lose_nothing(
    cli: Run, write: Write, tmp_path: Path, written: list[str], sql_type: str, read: list[object] | None
) -> None:
    cli("encode", write([*(f'{{"k":{value}}}' for value in written), "{}"]), "-o", "v.parquet", "--keep", ".k")
    expected = [*(read or written), None]
    assert pq.read_table(tmp_path / "v.parquet")["k"].to_pylist() == expected
    column = duckdb.read_parquet(str(tmp_path / "v.parquet")).select("k")
    assert (str(column.types[0]), [value for (value,) in column.fetchall()]) == (sql_type, expected)


def test_reserved_names_and_several_inputs(cli: Run, write: Write, tmp_path: Path) -> None:
    record = {"line": "x", "kept_line": "y", "File": 2, "vector": True, "a": {"b": 1}}
    keep = [f"--keep={path}" for path in [".line", ".kept_line", ".File", ".vector", ".a.b", ".absent?"]]
    write([record], "a.jsonl"), write([record], "b.jsonl")
    cli("encode", "a.jsonl", "b.jsonl", "-o", "v.parquet", *keep)
    kept = {"kept_kept_line": "x", "kept_line": "y", "kept_File": 2, "kept_vector": True, "a.b": 1, "absent": None}
    rows = pq.read_table(tmp_path / "v.parquet").drop_columns("vector").to_pylist()
    assert rows == [{"file": name, "line": 1, **kept} for name in ["a.jsonl", "b.jsonl"]]


def test_row_groups_are_capped_and_share_one_type(cli: Run, write: Write, tmp_path: Path) -> None:
    ids = [*range(599), "last"]
    source = write({"id": value, "n": number} for number, value in enumerate(ids))
    cli("encode", source, "-o", "v.parquet", "--keep", ".id", "--dim", 65536)
    file = pq.ParquetFile(tmp_path / "v.parquet")
    assert file.num_row_groups == 3
    assert all(file.metadata.row_group(at).total_byte_size <= 64 << 20 for at in range(3))
    assert [json.loads(text) for text in file.read(["id"])["id"].to_pylist()] == ids
    last = cli("encode", write([{"n": 599}]), "--format", "raw", "--dim", 65536).stdout
    assert matrix(file.read_row_group(2))[-1].tobytes() == last


def test_groups_skipped_records_and_no_records(cli: Run, write: Write, tmp_path: Path) -> None:
    source = write(['{"g":"a"}', "{bad", '{"g":"b"}', '{"g":"a"}'])
    cli("encode", source, "-o", "v.parquet", "--group-by", ".g", "--skip-invalid")
    assert pq.read_table(tmp_path / "v.parquet", columns=["line", "g"]).to_pydict() == {"line": [1, 3], "g": ["a", "b"]}
    cli("encode", write([]), "-o", "v.parquet")
    assert pq.read_table(tmp_path / "v.parquet").to_pydict() == {"line": [], "vector": []}


def test_a_folder_of_outputs_is_one_table(cli: Run, write: Write, records: list[Record], tmp_path: Path) -> None:
    folder = tmp_path / "vectors"
    folder.mkdir()
    for name in ["a.parquet", "b.parquet"]:
        cli("encode", write(records), "-o", folder / name, "--keep=.id", "--dim=16")
    for read in [pq.read_table, pd.read_parquet, pl.read_parquet]:
        assert read(folder).shape == (1200, 3)


def test_a_failed_run_leaves_the_older_file(cli: Run, write: Write, records: list[Record], tmp_path: Path) -> None:
    (tmp_path / "v.parquet").write_text("older")
    cli("encode", write([*records, "{bad"]), "-o", "v.parquet", status=1)
    assert (tmp_path / "v.parquet").read_text() == "older"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "v.parquet"]
