"""Times `--preset table` against flattening and skrub, and its encoding against the default preset's."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd
from harness import SPEED_SETS, Bench, main, seconds, table
from skrub import TableVectorizer

# A field of each speed set that someone might predict.
LABELS = {
    "adult": ".income",
    "fhir": ".resourceType",
    "movies": ".genres[0]",
    "restaurants": ".cuisine",
    "zeek_dns": ".qtype_name",
}
MOST_PATHS = 300
LEAST_RECORDS = 10
SHORT_ARRAY = 4


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each scalar with its path, each array's length, and each position of a short array of numbers."""
    match value:
        case dict():
            for key, member in value.items():
                yield from leaves(member, f"{path}.{key}")
        case list():
            yield f"{path}#length", len(value)
            if len(value) <= SHORT_ARRAY and are_numbers(value):
                yield from ((f"{path}[{position}]", number) for position, number in enumerate(value))
            for element in value:
                yield from leaves(element, f"{path}[]")
        case None:
            pass
        case _:
            yield path, value


def are_numbers(values: list[Any]) -> bool:
    return all(isinstance(value, int | float) for value in values)


def flat(record: Any) -> dict[str, Any]:
    """One cell for each path. Under an array, numbers give their mean and range, and text is joined."""
    found = defaultdict(list)
    for path, value in leaves(record):
        found[path].append(value)
    cells: dict[str, Any] = {}
    for path, values in found.items():
        if "[]" not in path:
            cells[path] = values[0]
        elif are_numbers(values):
            cells.update({f"{path}#mean": fmean(values), f"{path}#least": min(values), f"{path}#greatest": max(values)})
        else:
            cells[path] = " ".join(map(str, values))
    return cells


def skrub(records: list[Any]) -> None:
    rows = [flat(record) for record in records]
    counts = Counter(path for row in rows for path in row)
    frame = pd.DataFrame(rows, columns=[path for path, n in counts.most_common(MOST_PATHS) if n >= LEAST_RECORDS])
    for name in frame.columns[frame.dtypes.eq(np.dtype(object))]:
        frame[name] = frame[name].map(str, na_action="ignore")
    TableVectorizer().fit_transform(frame).to_numpy(np.float32)


def fit_and_encode(bench: Bench, source: Path, *flags: str) -> float:
    fitting = bench.time("fit", source, "--preset", "table", *flags, "-o", "model.json")
    return fitting + bench.time("encode", source, "--model", "model.json", "-o", "rows.npy")


def against_skrub(bench: Bench) -> None:
    """skrub is given parsed records and keeps its rows in memory. jsonvec reads the file twice and writes its rows."""

    def row(name: str) -> list[str]:
        source = bench.speed_set(name)
        records = [json.loads(line) for line in source.read_bytes().splitlines()]
        peer = seconds(partial(skrub, records), repeats=1)
        ours = [fit_and_encode(bench, source), fit_and_encode(bench, source, "--label", LABELS[name])]
        return [name, f"{peer:.2f} s", *(f"{time:.2f} s, {peer / time:.0f}x" for time in ours)]

    table("`fit` plus `encode`", ["Set", "Flatten and skrub", "`table`", "With a label"], map(row, SPEED_SETS))


def against_default(bench: Bench) -> None:
    def row(name: str) -> list[str]:
        sample = bench.speed_set(name)
        bench.run("fit", sample, "--preset", "table", "-o", "plain.json")
        bench.run("fit", sample, "--preset", "table", "--label", LABELS[name], "-o", "labelled.json")
        source = bench.speed_set(name, 100_000_000)
        default = bench.encode(source)
        ratios = [default / bench.encode(source, "--model", model) for model in ("plain.json", "labelled.json")]
        return [name, f"{default:.2f} s", *(f"{ratio:.2f}" for ratio in ratios)]

    header = ["Set", "`default`", "`table`", "With a label"]
    table("The speed of `encode`, as a share of the default preset's", header, map(row, SPEED_SETS))


if __name__ == "__main__":
    main(__doc__, [against_skrub, against_default])
