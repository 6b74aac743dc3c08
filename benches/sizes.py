"""Time each job on 100, 50,000 and 500,000 synthetic shipments, beside a plain `encode` of the same records.

No job can be quicker than reading and walking its records, and that is most of what a plain `encode` does.
"""

import csv
import random
from collections.abc import Iterator

import orjson
from harness import Argument, Bench, main, table
from shapes import shipment

SIZES = (100, 50_000, 500_000)
RECORDS_IN_A_FILE = 50


def write_inputs(bench: Bench, size: int) -> None:
    """The records as JSON Lines, as a folder and as CSV; and two halves to link, which share a third of theirs."""
    r = random.Random(size)
    records = [shipment(r) for _ in range(size)]
    lines = [orjson.dumps(record) + b"\n" for record in records]
    bench.write("all.jsonl", b"".join(lines))
    bench.write("left.jsonl", b"".join(lines[: size // 2]))
    bench.write("right.jsonl", b"".join(lines[size // 3 : size // 3 + size // 2]))
    (bench.scratch / f"folder{size}").mkdir()
    for start in range(0, size, RECORDS_IN_A_FILE):
        bench.write(f"folder{size}/{start}.jsonl", b"".join(lines[start : start + RECORDS_IN_A_FILE]))
    with open(bench.scratch / "all.csv", "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(records[0])
        for record in records:
            writer.writerow(
                orjson.dumps(cell).decode() if isinstance(cell, list | dict) else cell for cell in record.values()
            )


def commands(size: int) -> dict[str, list[Argument]]:
    """In an order in which each finds the files that it needs."""
    return {
        "`encode`": ["encode", "all.jsonl", "--format", "raw"],
        "a folder": ["encode", f"folder{size}", "--format", "raw"],
        "CSV": ["encode", "all.csv", "--format", "raw"],
        "`sparse` to `.npz`": ["encode", "all.jsonl", "--preset", "sparse", "-o", "rows.npz"],
        "`search --text`": ["search", "rows.npz", "--text", "night courier"],
        "`fit --preset table`": ["fit", "all.jsonl", "--preset", "table", "-o", "plain.json"],
        "the same with `--label`": ["fit", "all.jsonl", "--preset", "table", "--label", ".late", "-o", "labelled.json"],
        "`encode` with that model": ["encode", "all.jsonl", "--model", "labelled.json", "--format", "raw"],
        "`outliers`": ["outliers", "all.jsonl"],
        "`link`, half with half": ["link", "left.jsonl", "right.jsonl"],
    }


def sizes(bench: Bench) -> None:
    times: dict[str, list[float]] = {}
    for size in SIZES:
        write_inputs(bench, size)
        for name, command in commands(size).items():
            times.setdefault(name, []).append(bench.time(*command, repeats=2 if size == SIZES[-1] else 5))

    def rows() -> Iterator[list[str]]:
        for name, seconds in times.items():
            pairs = zip(seconds, times["`encode`"], strict=True)
            cells = (f"{1000 * ours:,.0f} ({ours / plain:.1f})" for ours, plain in pairs)
            yield [name, *cells, f"{seconds[2] / seconds[1]:.1f}"]

    header = ["job", *(f"{size:,} records" for size in SIZES), "time for ten times the input"]
    table("Milliseconds, and times a plain `encode`", header, rows())


if __name__ == "__main__":
    main(__doc__, [sizes])
