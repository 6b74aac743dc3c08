"""Times the reading of tables, of folders of small files, and of damaged input, each beside plain JSON Lines."""

import csv
import io
import json
from collections.abc import Iterator
from typing import Any

from harness import Bench, main, table

Rows = Iterator[tuple[object, ...]]
SIZE = 100_000_000
FILES = 100_000


def flat_records(bench: Bench, name: str) -> list[dict[str, Any]]:
    """The records of a speed set, less the values that a cell cannot hold."""
    records = map(json.loads, bench.speed_set(name).read_bytes().splitlines())
    return [{k: v for k, v in record.items() if isinstance(v, str | int | float) and v != ""} for record in records]


def tables(bench: Bench) -> None:
    def rows() -> Rows:
        for name in ("adult", "movies", "zeek_dns"):
            records = flat_records(bench, name)
            lines = "".join(json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n" for record in records)
            text = io.StringIO()
            writer = csv.DictWriter(text, list(dict.fromkeys(key for record in records for key in record)))
            writer.writeheader()
            writer.writerows(records)
            header, body = text.getvalue().split("\n", 1)
            copies = max(1, SIZE // len(lines))
            as_json = bench.write("flat.jsonl", (lines * copies).encode())
            as_csv = bench.write("flat.csv", f"{header}\n{body * copies}".encode())
            for threads in (1, 0):
                json_time, csv_time = (bench.encode(source, "--threads", threads) for source in (as_json, as_csv))
                count = len(records) * copies
                speeds = f"{count / json_time:,.0f}", f"{count / csv_time:,.0f}"
                yield name, threads or "all", *speeds, f"{json_time / csv_time:.2f}"

    table("CSV", ["set", "threads", "JSON, records/s", "CSV, records/s", "times as fast as JSON"], rows())


def folders(bench: Bench) -> None:
    lines = bench.speed_set("restaurants").read_bytes().splitlines(keepends=True)
    lines = (lines * (FILES // len(lines) + 1))[:FILES]
    folder = bench.scratch / "folder"
    for number, line in enumerate(lines):
        path = folder / f"{number // 1000:03}" / f"{number:06}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(line)
    joined = bench.write("joined.jsonl", b"".join(lines))

    def rows() -> Rows:
        for threads in (1, 0):
            times = (bench.encode(source, "--threads", threads) for source in (folder, joined))
            yield threads or "all", *(f"{time:.2f}" for time in times)
        through_cat = bench.shell("find folder -type f | sort | xargs cat | $0 encode --format raw --quiet")
        yield "all, through `find`, `sort` and `cat`", f"{through_cat:.2f}", ""

    table(f"{FILES:,} files of one record", ["threads", "the folder, s", "the same records in one file, s"], rows())


def skipping(bench: Bench) -> None:
    clean = bench.speed_set("restaurants", SIZE)
    lines = clean.read_bytes().splitlines()
    cut = (line[: len(line) // 2] if number % 100 == 50 else line for number, line in enumerate(lines))
    damaged = bench.write("damaged.jsonl", b"\n".join(cut))
    unclosed = bench.write("unclosed.jsonl", b'{"x":NaN,"tags":[1,\n' * 10_000 + lines[0] + b"\n" + lines[1])
    skip = "--skip-invalid", "--rows", "/dev/null"
    times = {
        "clean": bench.encode(clean, "--rows", "/dev/null"),
        "clean, with `--skip-invalid`": bench.encode(clean, *skip),
        "one line in 100 cut off": bench.encode(damaged, *skip),
        "only 10,000 lines that never close": bench.encode(unclosed, *skip),
    }
    table("Bad records", ["100 MB of JSON Lines", "s"], ((name, f"{time:.2f}") for name, time in times.items()))


if __name__ == "__main__":
    main(__doc__, [tables, folders, skipping])
