"""Times `--preset table` against flattening and skrub, and its encoding against the default preset's."""

import json
from functools import partial
from pathlib import Path

from harness import SPEED_SETS, Bench, main, seconds, table
from job_peers import skrub

# A field of each speed set that someone might predict.
LABELS = {
    "adult": ".income",
    "fhir": ".resourceType",
    "movies": ".genres[0]",
    "restaurants": ".cuisine",
    "zeek_dns": ".qtype_name",
}


def fit_and_encode(bench: Bench, source: Path, *flags: str) -> float:
    fitting = bench.time("fit", source, "--preset", "table", *flags, "-o", "model.json")
    return fitting + bench.time("encode", source, "--model", "model.json", "-o", "rows.npy")


def against_skrub(bench: Bench) -> None:
    """skrub is given parsed records and keeps its rows in memory. jsonvec reads the file twice and writes its rows."""

    def row(name: str) -> list[str]:
        source = bench.speed_set(name)
        records = [json.loads(line) for line in source.read_bytes().splitlines()]
        peer = seconds(partial(skrub, records, []), repeats=1)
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
