#!/usr/bin/env python3
"""Time the installed Python package beside its peers at 1,024 dimensions, and print a Markdown table.

strings, Arrow  `Encoder.encode` on every core, beside `jsonvec encode` as a whole process with its rows discarded
dicts           `Encoder.encode` beside `peers.hashed`, on one core and on all; the peer's processes hold their dicts
one record      a call of `Encoder.encode` on one dict, beside a call of `peers.hashed`
Spark           `jsonvec.spark.encode` beside orjson and `peers.hashed` in the same `mapInArrow` job, on cached input
ceiling         that job when its tasks only return zeros: the cost of moving rows between Python and Spark

Each time is the median of five runs.
"""

import argparse
import contextlib
import functools
import gzip
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

import jsonvec.spark
import numpy as np
import orjson
import peers
import pyarrow as pa
from jsonvec import Encoder
from pyspark.sql import DataFrame, SparkSession

# The package's own command would be a weaker peer, since it starts Python first.
COMMAND = Path(__file__).resolve().parents[1] / "target/release/jsonvec"
CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
# Inputs are this large, unless that would be more than MAX_ROWS records.
TEXT_BYTES = 100_000_000
PEER_BYTES = 10_000_000
MAX_ROWS = 400_000
PEER_BATCH = 1000

# The peer's processes inherit these when they fork, so that it pays for no pickling.
held: list[Any] = []


def seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)


def repeated(lines: list[str], size: int) -> list[str]:
    count = min(MAX_ROWS, size * len(lines) // sum(map(len, lines)))
    return (lines * (count // len(lines) + 1))[:count]


@contextlib.contextmanager
def lines_file(lines: list[str]) -> Iterator[str]:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".jsonl") as file:
        print(*lines, sep="\n", file=file, flush=True)
        yield file.name


def report(name: str, case: str, rows: int, ours: float, peer_name: str, peer: float, target: float | None) -> None:
    rates = f"{rows / ours:,.0f}/s | {peer_name} | {rows / peer:,.0f}/s"
    judged = " | " if target is None else f"ratio {target} | {verdict(peer / ours >= target)}"
    print(f"| {name} | {case} | {rates} | {peer / ours:.2f} | {judged} |")


def verdict(met: bool) -> str:
    return "yes" if met else "no"


def text(name: str, lines: list[str], command: Path) -> None:
    lines, encoder = repeated(lines, TEXT_BYTES), Encoder()
    with lines_file(lines) as path:
        arguments = [str(command), "encode", path, "--quiet", "--format", "raw"]
        peer = seconds(lambda: subprocess.run(arguments, stdout=subprocess.DEVNULL, check=True))
    array = pa.array(lines)
    report(name, "JSON strings", len(lines), seconds(lambda: encoder.encode(lines)), "command line", peer, 0.8)
    report(name, "Arrow", len(lines), seconds(lambda: encoder.encode(array)), "command line", peer, 0.8)


def hash_held(start: int) -> int:
    return len(peers.hashed(held[start : start + PEER_BATCH]))


def dicts(name: str, lines: list[str]) -> None:
    held[:] = map(orjson.loads, repeated(lines, PEER_BYTES))
    starts, alone, encoder = range(0, len(held), PEER_BATCH), Encoder(threads=1), Encoder()
    peer = seconds(lambda: list(map(hash_held, starts)))
    report(name, "dicts, 1 core", len(held), seconds(lambda: alone.encode(held)), "hashed", peer, 5)
    with multiprocessing.get_context("fork").Pool(CORES) as pool:
        peer = seconds(lambda: pool.map(hash_held, starts, 1))
    report(name, f"dicts, {CORES} cores", len(held), seconds(lambda: encoder.encode(held)), "hashed", peer, 5)


def one_record(name: str, lines: list[str]) -> None:
    records, encoder = [orjson.loads(line) for line in lines[:: max(1, len(lines) // 2000)]], Encoder()
    ours = 1e6 * seconds(lambda: sum(len(encoder.encode(record)) for record in records)) / len(records)
    peer = 1e6 * seconds(lambda: sum(len(peers.hashed([record])) for record in records)) / len(records)
    times = f"{ours:.1f} µs | hashed | {peer:.1f} µs"
    print(f"| {name} | one record a call | {times} | {peer / ours:.2f} | 20 µs | {verdict(ours < 20)} |")


def task(rows_of: Callable[[Any], Any]) -> Callable[[Iterable[Any]], Iterator[Any]]:
    """A Spark task that returns the same columns as ours, in batches of the same size."""

    def run(batches: Iterable[Any]) -> Iterator[Any]:
        for batch in (whole.slice(start, 1024) for whole in batches for start in range(0, len(whole), 1024)):
            rows = rows_of(batch["json"])
            offsets = np.arange(0, rows.size + 1, rows.shape[1], dtype=np.int32)
            yield batch.append_column("vector", pa.ListArray.from_arrays(offsets, rows.reshape(-1)))

    return run


def on_spark(name: str, lines: list[str]) -> None:
    def run(frame: DataFrame) -> float:
        return seconds(lambda: frame.write.format("noop").mode("overwrite").save())

    with lines_file(repeated(lines, TEXT_BYTES)) as path:
        frame = session().read.text(path).toDF("json").repartition(CORES).cache()
        rows, encoded = frame.count(), jsonvec.spark.encode(frame, "json", Encoder())
        hashed = task(lambda texts: peers.hashed(map(orjson.loads, texts.to_pylist())))
        zeros = task(lambda texts: np.zeros((len(texts), 1024), np.float32))
        peer, ceiling = (run(frame.mapInArrow(work, encoded.schema)) for work in [hashed, zeros])
        report(name, f"Spark, local[{CORES}]", rows, run(encoded), "hashed", peer, 3)
        report(name, "Spark's ceiling: no encoding", rows, ceiling, "hashed", peer, None)
        frame.unpersist()


@functools.cache
def session() -> SparkSession:
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings: dict[str, Any] = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    spark = SparkSession.builder.master(f"local[{CORES}]").config(map=settings).getOrCreate()
    spark.sparkContext.addPyFile(peers.__file__)
    return spark


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds speed/*.jsonl.gz")
    parser.add_argument("--command", type=Path, default=COMMAND, help="the executable; default: the release build")
    parser.add_argument("--only", choices=["text", "dicts", "one", "spark"], help="time only this")
    args = parser.parse_args()
    files = sorted((args.data / "speed").glob("*.jsonl.gz"))
    if not files:
        parser.error(f"{args.data / 'speed'} holds no .jsonl.gz files")
    if args.only in (None, "text") and not args.command.is_file():
        parser.error(f"{args.command} is missing; run `cargo build --release`, or give --command")
    sets = {
        file.name.split(".")[0]: [line.decode() for line in gzip.decompress(file.read_bytes()).splitlines()]
        for file in files
    }
    print("| Data | Case | jsonvec | Peer | Peer's speed | Ratio | Target | Met |")
    print("|---|---|--:|---|--:|--:|---|---|")
    cases: dict[str, Callable[[str, list[str]], None]] = {
        "text": lambda name, lines: text(name, lines, args.command),
        "dicts": dicts,
        "one": one_record,
        "spark": on_spark,
    }
    for case in [args.only] if args.only else cases:
        for name, lines in sets.items():
            cases[case](name, lines)
            sys.stdout.flush()


if __name__ == "__main__":
    main()
