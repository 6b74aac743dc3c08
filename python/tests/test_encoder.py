"""`Encoder`: its inputs, settings, errors and models."""

import ast
import collections
import datetime as dt
import decimal
import enum
import gzip
import json
import pickle
import re
import types
from collections.abc import Callable
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import Record, Run, Write
from numpy.testing import assert_array_equal

import jsonvec
from jsonvec import Encoder, FieldWarning, PathError, RecordError, SkipWarning

TEXT_COLLECTIONS: dict[str, Callable[[list[Any]], Any]] = {
    "list": list,
    "generator": iter,
    "bytes": lambda texts: [text and text.encode() for text in texts],
    "numpy": lambda texts: np.array(texts, object),
    "arrow": pa.array,
    "arrow binary": lambda texts: pa.array(texts, pa.binary()),
    "arrow view": lambda texts: pa.array(texts, pa.string_view()),
    "arrow json": lambda texts: pa.array(texts, pa.json_()),
    "arrow dictionary": lambda texts: pa.array(texts).dictionary_encode(),
    "arrow slice": lambda texts: pa.array(["bad", None, *texts], pa.large_string())[2:],
    "arrow chunks": lambda texts: pa.chunked_array([texts[:7], [], texts[7:]], pa.string()),
    "polars": pl.Series,
    "pandas": lambda texts: pd.Series(texts, index=range(len(texts), 0, -1)),
    "pandas object": lambda texts: pd.Series(texts, dtype=object),
    "pandas NA": lambda texts: pd.Series(texts, dtype="string[python]"),
    "pandas category": lambda texts: pd.Series(texts, dtype="category"),
}


@pytest.mark.parametrize("name", TEXT_COLLECTIONS)
@pytest.mark.parametrize("missing", [[], [0, 5, 599]])
def test_collections_of_text_keep_their_rows(records: list[Record], name: str, missing: list[int]) -> None:
    values = [None if at in missing else record for at, record in enumerate(records)]
    texts = [value and json.dumps(value, ensure_ascii=False) for value in values]
    assert_array_equal(Encoder().encode(TEXT_COLLECTIONS[name](texts)), Encoder(threads=1).encode(values))


@pytest.mark.parametrize("collection", [pd.Series, np.array, tuple])
def test_collections_of_values(records: list[Record], collection: Callable[[Any], Any]) -> None:
    assert_array_equal(Encoder().encode(collection(records)), Encoder().encode(records))


def test_shapes(records: list[Record]) -> None:
    encoder = Encoder(dim=64)
    rows = encoder.encode(records)
    assert (rows.shape, rows.dtype, rows.flags.owndata, rows.flags.writeable) == ((600, 64), np.float32, True, True)
    for single in [records[3], json.dumps(records[3]), json.dumps(records[3], indent=2).encode()]:
        assert_array_equal(encoder.encode(single), rows[3], strict=True)
    for empty in [[], pa.array([], pa.string()), pa.chunked_array([], pa.string()), pd.Series([], dtype="str")]:
        assert encoder.encode(empty).shape == (0, 64)


def test_large_records_and_many_threads() -> None:
    records = [{"n": n, "blob": "x" * (200_000 if n % 40 == 0 else 1)} for n in range(700)]
    expected = np.stack([Encoder().encode(record) for record in records])
    assert_array_equal(Encoder(threads=7).encode(records), expected)
    assert_array_equal(Encoder(threads=2).encode(pa.array(map(json.dumps, records))), expected)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (dt.datetime(2024, 1, 31, 10, 0, 0, 5), '"2024-01-31T10:00:00.000005"'),
        (dt.datetime(2024, 1, 31, tzinfo=dt.timezone(dt.timedelta(hours=2))), '"2024-01-31T00:00:00+02:00"'),
        (dt.date(2024, 1, 31), '"2024-01-31"'),
        (dt.time(10, 30), '"10:30:00"'),
        (pd.Timestamp("2024-01-31 10:00"), '"2024-01-31T10:00:00"'),
        (np.datetime64("2024-01-31T10"), '"2024-01-31T10:00:00"'),
        (np.datetime64("2024-01-31"), '"2024-01-31"'),
        ([pd.NaT, pd.NA, np.datetime64("NaT"), float("nan"), np.float32("inf")], "[null,null,null,null,null]"),
        ([decimal.Decimal(x) for x in ["12.50", "1E+3", "9007199254740993"]], "[12.5,1000,9007199254740993]"),
        (decimal.Decimal("sNaN"), "null"),
        ([np.int8(-3), np.uint64(2**64 - 1), 10**30], f"[-3,{2**64 - 1},{10**30}]"),
        ([np.float32(0.1), np.float64(0.1), np.float16(2), 1e300], "[0.1,0.1,2,1e300]"),
        ([np.True_, np.str_("a b"), True], '[true,"a b",true]'),
        ((1, np.array([[1.5], [2]])), "[1,[[1.5],[2]]]"),
        (enum.IntEnum("Level", "LOW").LOW, "1"),
        ({1: "a", None: "b", 1.5: "c"}, '{"1":"a","null":"b","1.5":"c"}'),
        ([collections.OrderedDict(a=1), types.MappingProxyType({"b": {}})], '[{"a":1},{"b":{}}]'),
        ("a\ud800\x00", '"a\\ud800\\u0000"'),
    ],
)
def test_values_encode_as_their_json_forms(value: object, text: str) -> None:
    assert_array_equal(Encoder().encode({"v": value}), Encoder().encode(f'{{"v":{text}}}'))


def test_text_with_a_lone_surrogate() -> None:
    assert_array_equal(Encoder().encode('"é\ud800"'), Encoder().encode('"é\\ud800"'))


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"a": [0, {"b c": {1}}]}, 'at .a[1]."b c": a value of type set has no JSON form'),
        ({"a": b"bytes"}, "at .a: a value of type bytes"),
        ({"a": np.timedelta64(1, "s")}, "at .a: a value of type numpy.timedelta64"),
        ({"a": {(1, 2): 0}}, "at .a: a key that is an array or an object"),
        ([1j], "at .[0]: a value of type complex"),
        ('{"a": 1,}', "line 1, column"),
        ("{} {}", "line 1, column 4"),
        ("", "line 1, column 1"),
        (b'"\xff"', "UTF-8"),
    ],
)
def test_the_first_bad_record_is_named(records: list[Record], record: object, message: str) -> None:
    with pytest.raises(RecordError, match=r"^record 300: ") as raised:
        Encoder(threads=4).encode([*records[:300], record, object(), *["{bad"] * 300])
    assert message in str(raised.value)
    assert pickle.loads(pickle.dumps(raised.value)).index == 300


def test_deep_cyclic_and_enormous_values_are_errors() -> None:
    def nested(depth: int) -> Record:
        record: Record = {}
        for _ in range(depth - 1):
            record = {"a": record}
        return record

    cyclic: Record = {}
    cyclic.update(a=cyclic, b=[cyclic])
    assert_array_equal(Encoder().encode(nested(127)), Encoder().encode(json.dumps(nested(127))))
    for record in [nested(128), nested(100_000), cyclic]:
        with pytest.raises(RecordError, match="deeper than 127"):
            Encoder().encode(record)
    with pytest.raises(RecordError, match="larger than 256 MiB"):
        Encoder().encode({"a": [["x" * 100_000] * 100_000] * 100_000})


@pytest.mark.parametrize(
    ("settings", "flags"),
    [
        ({"preset": "match", "seed": 7, "nonzeros": 8}, "--preset=match --seed=7 --nonzeros=8"),
        ({"binding": "dense", "dim": 32, "nonzeros": "all"}, "--binding=dense --dim=32 --nonzeros=all"),
        ({"normalize": ["strings", "arrays"], "only": ".tags"}, "--normalize=strings,arrays --only=.tags"),
        ({"weights": {".age": 2.5}, "fields": {".plan": "ngrams:3"}}, "--weight=.age=2.5 --field=.plan=ngrams:3"),
    ],
)
def test_settings_are_the_flags(
    cli: Run, write: Write, records: list[Record], tmp_path: Path, settings: Record, flags: str
) -> None:
    cli("encode", write(records), "-o", "v.npy", *flags.split())
    assert Encoder(**settings).space == Encoder.load(tmp_path / "v.npy.meta.json").space != Encoder().space


@pytest.mark.parametrize(
    "settings",
    [{"dim": 3}, {"dim": -1}, {"preset": "best"}, {"exclude": ".a["}, {"fields": {".a": "colour"}}, {"threads": -1}],
)
def test_bad_settings(settings: Record) -> None:
    with pytest.raises(ValueError):
        Encoder(**settings)


def test_a_mistyped_path_fails_every_call(write: Write, records: list[Record]) -> None:
    encoder, source = pickle.loads(pickle.dumps(Encoder(exclude=[".id", ".lable"]))), write(records)
    assert len(encoder.encode([])) == 0
    calls = [(encoder.encode, records), (encoder.encode, records[0]), (encoder.fit, records), (encoder.check, records)]
    for call, argument in [*calls, (encoder.encode_file, source), (encoder.fit_file, source), *calls]:
        with pytest.raises(PathError, match=r"^exclude='\.lable' matches no record; did you mean '\.label'\?"):
            call(argument)
    with pytest.raises(PathError):
        encoder.check(["{bad"])


def test_a_path_may_be_rare_optional_or_already_seen() -> None:
    plain = Encoder(dim=16).encode({"a": 1})
    encoder = Encoder(dim=16, exclude=".rare")
    assert_array_equal(encoder.encode([{"a": 1}] * 12_000 + [{"a": 1, "rare": 2}])[-1], plain)
    for allowed in [encoder, pickle.loads(pickle.dumps(encoder)), Encoder(dim=16, exclude=".rare?")]:
        assert_array_equal(allowed.encode({"a": 1}), plain)


def test_notices_are_warnings_given_once(write: Write) -> None:
    encoder = Encoder()
    records = [{"day": "03/04/2024"}] * 200
    for call in [encoder.encode, lambda records: encoder.encode_file(write(records))]:
        with pytest.warns(FieldWarning, match=r"'\.day' holds dates") as caught:
            call(records)
        assert [warning.filename for warning in caught] == [__file__]
    encoder.encode(records)


def test_a_suggestion_is_python_that_can_be_pasted() -> None:
    records = [{"""it's "+1/0+"\\""": "03/04/2024"}] * 200
    with pytest.warns(FieldWarning) as caught:
        Encoder().encode(records)
    suggestion = re.findall(r"fields=(\{.*?\})", str(caught[0].message))[0]
    # It matches the field, and no warning follows.
    assert Encoder(fields=ast.literal_eval(suggestion)).encode(records).any()
    with pytest.raises(ValueError, match=r"^dim must be"):
        Encoder(dim=3)


def test_files(write: Write, records: list[Record], tmp_path: Path) -> None:
    encoder = Encoder()
    (tmp_path / "in.gz").write_bytes(gzip.compress(json.dumps({"items": records}).encode()))
    assert_array_equal(encoder.encode_file(tmp_path / "in.gz", records=".items[]"), encoder.encode(records))
    assert encoder.encode_file(write([])).shape == (0, 1024)
    with pytest.raises(RecordError, match=r"in\.jsonl: line 2"):
        encoder.encode_file(write(["{}", "{bad"]))
    with pytest.raises(FileNotFoundError, match="absent"):
        encoder.encode_file(tmp_path / "absent")
    with pytest.raises(ValueError, match="not a jsonvec model"):
        Encoder.load(tmp_path / "in.jsonl")


def test_folders_csv_and_bad_lines(write: Write, tmp_path: Path) -> None:
    encoder = Encoder()
    write([{"a": "x"}, "{bad", {"a": "y"}], "1.jsonl")
    write(["a,b", "z,"], "2.csv")
    with pytest.warns(SkipWarning, match=r"skipped 1 of the records; the first: .*1\.jsonl: line 2"):
        rows = encoder.encode_file(tmp_path, skip_invalid=True)
    assert_array_equal(rows, encoder.encode([{"a": "x"}, {"a": "y"}, {"a": "z"}]))
    assert_array_equal(encoder.encode_file(write(["a,b", "z,"], "export"), input_format="csv"), rows[2:])


def test_models_are_the_command_lines(cli: Run, write: Write, records: list[Record], tmp_path: Path) -> None:
    cli("fit", write(records), "-o", "cli.json")
    fitted = Encoder().fit(json.dumps(record, indent=1) for record in records)
    fitted.save(tmp_path / "python.json")
    assert (tmp_path / "python.json").read_text() == (tmp_path / "cli.json").read_text()
    assert Encoder().fit_file(tmp_path / "in.jsonl").space == fitted.space
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).encode(records), fitted.encode(records))


def test_labels_apart_teach_what_a_label_field_does(records: list[Record]) -> None:
    by_field = Encoder().fit(records, label=".label")
    labels = np.array([record.pop("label") for record in records])
    assert_array_equal(Encoder().fit(records, labels).encode(records), by_field.encode(records))
    assert Encoder().fit([{}, None, " [1] "], pa.array(["a", "b", "c"])).space != Encoder().space


def test_fit_errors(records: list[Record]) -> None:
    for bad in ['{"a":\n?}', '{"a":', " ", {"a": object()}]:
        with pytest.raises(RecordError) as raised:
            Encoder().fit([*records, bad, {}])
        assert raised.value.index == 600
    with pytest.raises(PathError, match="nothing to learn"):
        Encoder().fit(records, [0] * 600)
    with pytest.raises(ValueError, match="600 records and 2 labels"):
        Encoder().fit(records, [0, 1])
    with pytest.raises(PathError, match=r"^label='\.lable' matches no record; did you mean '\.label'"):
        Encoder().fit(records, label=".lable")


def test_the_package_is_whole(cli: Run) -> None:
    assert cli("--version").stdout.decode().split() == ["jsonvec", jsonvec.__version__]
    assert metadata.version("jsonvec") == jsonvec.__version__
    assert all((resources.files("jsonvec") / name).is_file() for name in ["py.typed", "_native.pyi"])
    assert b"--dim" in cli("encode", "-", "--dim=3", status=2).stderr
