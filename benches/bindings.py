#!/usr/bin/env python3
"""Time the installed Python package beside its peers or its limits, and print a Markdown table.

text    `Encoder.encode` on strings and on Arrow text, beside `jsonvec encode` with its rows discarded
dicts   `Encoder.encode` beside `peers.hashed`, on one core and on all; the peer's processes hold their dicts
one     a call of `Encoder.encode` on one dict, beside a call of `peers.hashed`
frames  pandas, polars and Arrow tables, beside the same records as dicts
jobs    sparse, table, link, outliers, a folder and CSV, each beside the command that does the same from a file
search  words and vectors in a sparse matrix, beside SciPy's product; and words in a file, beside the command
spark   `jsonvec.spark.encode` on cached input, beside orjson and FeatureHasher in the same `mapInArrow` job, and
        beside that job when its tasks only return zeros: the cost of moving rows between Python and Spark

A ratio over 1 means that the package is the faster. Each time is the least of three runs.
"""

import argparse
import functools
import gzip
import multiprocessing
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jsonvec.spark
import numpy as np
import orjson
import peers
import polars as pl
import pyarrow as pa
from harness import SPEED_SETS, seconds
from jsonvec import Encoder
from jsonvec.sklearn import JsonOutlierDetector
from pyspark.sql import DataFrame, SparkSession
from sklearn.feature_extraction import FeatureHasher

# The package's own command would be a weaker peer, since it starts Python first.
COMMAND = Path(__file__).resolve().parents[1] / "target/release/jsonvec"
CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
RECORDS = 50_000
PEER_BATCH = 1000
FOLDER_FILES = 1000

# The peer's processes inherit these when they fork, so that it pays for no pickling.
held: list[Any] = []


@dataclass
class Case:
    """One data set, as text, as dicts and as a file."""

    name: str
    lines: list[str]
    command: Path
    scratch: Path

    @functools.cached_property
    def dicts(self) -> list[Any]:
        return [orjson.loads(line) for line in self.lines]

    def file(self, name: str = "all.jsonl", lines: list[str] | None = None) -> Path:
        (self.scratch / name).write_text("\n".join(self.lines if lines is None else lines) + "\n", "utf-8")
        return self.scratch / name

    def time_command(self, *arguments: object) -> float:
        command = [str(self.command), *map(str, arguments), "--quiet"]
        quiet = subprocess.DEVNULL
        return seconds(lambda: subprocess.run(command, stdout=quiet, stderr=quiet, cwd=self.scratch, check=True))

    def report(self, what: str, ours: float, peer_name: str, peer: float) -> None:
        times = f"{1000 * ours:,.2f} | {peer_name} | {1000 * peer:,.2f}"
        print(f"| {self.name} | {what} | {times} | {peer / ours:.2f} |", flush=True)


def text(case: Case) -> None:
    encoder = Encoder()
    array = pa.array(case.lines)
    peer = case.time_command("encode", case.file(), "--format=raw")
    case.report("JSON strings", seconds(lambda: encoder.encode(case.lines)), "command", peer)
    case.report("Arrow text", seconds(lambda: encoder.encode(array)), "command", peer)


def hash_held(start: int) -> int:
    return len(peers.hashed(held[start : start + PEER_BATCH]))


def dicts(case: Case) -> None:
    held[:] = case.dicts
    starts = range(0, len(held), PEER_BATCH)
    alone = Encoder(threads=1)
    peer = seconds(lambda: list(map(hash_held, starts)))
    case.report("dicts, 1 core", seconds(lambda: alone.encode(held)), "hashed", peer)
    together = Encoder()
    with multiprocessing.get_context("fork").Pool(CORES) as pool:
        peer = seconds(lambda: pool.map(hash_held, starts, 1))
    case.report(f"dicts, {CORES} cores", seconds(lambda: together.encode(held)), "hashed", peer)


def one(case: Case) -> None:
    records = case.dicts[:1000]
    encoder = Encoder()
    ours = seconds(lambda: [encoder.encode(record) for record in records])
    peer = seconds(lambda: [peers.hashed([record]) for record in records])
    case.report(f"{len(records):,} calls of one dict", ours, "hashed", peer)


def frames(case: Case) -> None:
    encoder = Encoder()
    frame = pl.read_ndjson(case.file(), infer_schema_length=None)
    peer = seconds(lambda: encoder.encode(case.dicts))
    tables: dict[str, Any] = {"pandas": frame.to_pandas(), "polars": frame, "Arrow table": frame.to_arrow()}
    for name, table in tables.items():
        case.report(name, seconds(lambda: encoder.encode(table)), "dicts", peer)


def jobs(case: Case) -> None:
    file = case.file()
    sparse = Encoder(preset="sparse")
    peer = case.time_command("encode", file, "--preset=sparse", "-o", "rows.npz")
    case.report("sparse", seconds(lambda: sparse.encode(case.dicts)), "command", peer)

    table = Encoder(preset="table")
    peer = case.time_command("fit", file, "--preset=table", "-o", "table.json")
    case.report("table, fit", seconds(lambda: table.fit(case.dicts)), "command", peer)
    fitted = Encoder.load(case.scratch / "table.json")
    peer = case.time_command("encode", file, "--model=table.json", "--format=raw")
    case.report("table, encode", seconds(lambda: fitted.encode(case.dicts)), "command", peer)

    peer = case.time_command("outliers", file, "--all")
    case.report("outliers", seconds(lambda: JsonOutlierDetector().fit_predict(case.dicts)), "command", peer)

    # Each side has two fifteenths of the records, and half of those are on both.
    step = max(1, len(case.lines) // 15)
    left = slice(0, 2 * step)
    right = slice(step, 3 * step)
    peer = case.time_command("link", case.file("l.jsonl", case.lines[left]), case.file("r.jsonl", case.lines[right]))
    case.report("link", seconds(lambda: jsonvec.link(case.dicts[left], case.dicts[right])), "command", peer)

    (case.scratch / "folder").mkdir()
    for number in range(min(FOLDER_FILES, len(case.lines))):
        case.file(f"folder/{number}.jsonl", case.lines[number::FOLDER_FILES])
    pl.read_ndjson(file, infer_schema_length=None).select(~pl.selectors.nested()).write_csv(case.scratch / "flat.csv")
    encoder = Encoder()
    for name, source in [("a file", file), ("a folder", case.scratch / "folder"), ("CSV", case.scratch / "flat.csv")]:
        peer = case.time_command("encode", source, "--format=raw")
        case.report(f"encode_file, {name}", seconds(lambda: encoder.encode_file(source)), "command", peer)


def search(case: Case) -> None:
    encoder = Encoder(preset="sparse")
    rows = encoder.encode(case.dicts)
    query = rows[0]
    column = query.toarray().ravel()
    peer = seconds(lambda: np.argpartition(-(rows @ column), 10))
    case.report("search, one vector", seconds(lambda: jsonvec.search(rows, query)), "SciPy", peer)
    pairs = peers.flatten(case.dicts[0], "", [])
    words = " ".join([feature.rpartition("=")[2] for feature, _ in pairs if "=" in feature][:3])
    index = jsonvec.Index(rows, encoder, case.dicts)
    case.report("search, words in an Index", seconds(lambda: jsonvec.search(index, text=words)), "SciPy", peer)
    ours = seconds(lambda: jsonvec.Index(rows, encoder, case.dicts))
    case.report("making the Index", ours, "encoding its rows", seconds(lambda: encoder.encode(case.dicts)))
    case.time_command("encode", case.file(), "--preset=sparse", "-o", "rows.npz")
    peer = case.time_command("search", "rows.npz", "--text", words)
    ours = seconds(lambda: jsonvec.search(case.scratch / "rows.npz", text=words))
    case.report("search, words in a file", ours, "command", peer)


def task(vectors_of: Callable[[Any], Any]) -> Callable[[Iterable[Any]], Iterator[Any]]:
    """A Spark task that returns the same columns as ours, in batches of 1,024 rows."""

    def run(batches: Iterable[Any]) -> Iterator[Any]:
        for batch in (whole.slice(start, 1024) for whole in batches for start in range(0, len(whole), 1024)):
            yield batch.append_column("vector", vectors_of(batch["json"]))

    return run


def as_lists(rows: Any) -> Any:
    return pa.ListArray.from_arrays(np.arange(0, rows.size + 1, rows.shape[1], dtype=np.int32), rows.reshape(-1))


def as_mllib(rows: Any) -> Any:
    fields = {
        "type": np.zeros(rows.shape[0], np.int8),
        "size": np.full(rows.shape[0], rows.shape[1], np.int32),
        "indices": pa.ListArray.from_arrays(rows.indptr, rows.indices),
        "values": pa.ListArray.from_arrays(rows.indptr, rows.data),
    }
    return pa.StructArray.from_arrays(list(fields.values()), list(fields))


def hashed_sparse(texts: Any) -> Any:
    pairs = (peers.flatten(orjson.loads(text), "", []) for text in texts.to_pylist())
    return FeatureHasher(input_type="pair").transform(pairs)


def spark(case: Case) -> None:
    def run(frame: DataFrame) -> float:
        return seconds(lambda: frame.write.format("noop").mode("overwrite").save())

    frame = session().read.text(str(case.file())).toDF("json").repartition(CORES).cache()
    frame.count()
    dense = jsonvec.spark.encode(frame, "json", Encoder())
    ours = run(dense)
    hashed = task(lambda texts: as_lists(peers.hashed(map(orjson.loads, texts.to_pylist()))))
    case.report(f"Spark, local[{CORES}]", ours, "hashed", run(frame.mapInArrow(hashed, dense.schema)))
    zeros = task(lambda texts: as_lists(np.zeros((len(texts), 1024), np.float32)))
    case.report(f"Spark, local[{CORES}]", ours, "no encoding", run(frame.mapInArrow(zeros, dense.schema)))

    sparse = jsonvec.spark.encode(frame, "json", Encoder(preset="sparse"))
    hashed = task(lambda texts: as_mllib(hashed_sparse(texts)))
    case.report("Spark, sparse", run(sparse), "hashed", run(frame.mapInArrow(hashed, sparse.schema)))
    table = jsonvec.spark.fit(frame, "json", Encoder(preset="table"), sample=5000)
    case.report("Spark, table", run(jsonvec.spark.encode(frame, "json", table)), "default preset", ours)
    structs = session().read.json(str(case.file())).selectExpr("struct(*) record").repartition(CORES).cache()
    structs.count()
    case.report("Spark, structs", run(jsonvec.spark.encode(structs, "record", Encoder())), "JSON text", ours)
    session().catalog.clearCache()


@functools.cache
def session() -> SparkSession:
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings: dict[str, Any] = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    started = SparkSession.builder.master(f"local[{CORES}]").config(map=settings).getOrCreate()
    started.sparkContext.addPyFile(peers.__file__)
    return started


def main() -> None:
    sections = {section.__name__: section for section in [text, dicts, one, frames, jobs, search, spark]}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds speed/*.jsonl.gz")
    parser.add_argument("--command", type=Path, default=COMMAND, help="the executable; default: the release build")
    parser.add_argument("--only", action="append", choices=sections, help="run just this section; repeatable")
    parser.add_argument("--set", action="append", choices=SPEED_SETS, help="use just this data set; repeatable")
    parser.add_argument("--records", type=int, default=RECORDS, help="each set is cut or repeated to this many")
    args = parser.parse_args()
    if not args.command.is_file():
        parser.error(f"{args.command} is missing; run `cargo build --release`, or give --command")
    warnings.simplefilter("ignore", jsonvec.FieldWarning)
    print("| Data | Case | jsonvec, ms | Peer | Peer, ms | Ratio |\n|---|---|--:|---|--:|--:|")
    for section in args.only or sections:
        for name in args.set or SPEED_SETS:
            distinct = gzip.decompress((args.data / f"speed/{name}.jsonl.gz").read_bytes()).splitlines()
            lines = [distinct[at % len(distinct)].decode() for at in range(args.records)]
            with tempfile.TemporaryDirectory() as scratch:
                sections[section](Case(name, lines, args.command.resolve(), Path(scratch)))


if __name__ == "__main__":
    main()
