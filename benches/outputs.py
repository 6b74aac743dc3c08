"""The time and size of each output format, and how many true neighbours `i8` keeps."""

from collections.abc import Iterator, Sequence

import numpy as np
import numpy.typing as npt
from harness import SPEED_SETS, Bench, main, table

Rows = Iterator[Sequence[object]]
Matrix = npt.NDArray[np.float32]

INPUT_BYTES = 50_000_000
DENSE = (["npy"], ["npy", "--dtype", "i8"], ["parquet"], ["parquet", "--keep", ".age"], ["parquet", "--compress"])
SPARSE = (["npz"], ["svmlight"], ["jsonl"], ["parquet"])
QUERIES = 500
NEIGHBOURS = 10


def formats(bench: Bench) -> None:
    """Each format, file to file, beside encoding the same records as dense rows and discarding them."""
    source = bench.speed_set("adult", INPUT_BYTES)
    records = source.read_bytes().count(b"\n")
    discarded = bench.encode(source)

    def row(extension: str, *flags: str) -> Sequence[object]:
        path, times, size = bench.scratch / f"out.{extension}", [], 0
        for _ in range(3):
            times.append(bench.time("encode", source, "-o", path, *flags, repeats=1))
            size = path.stat().st_size
            path.unlink()
        return " ".join([extension, *flags]), f"{min(times):.2f}", f"{min(times) / discarded:.1f}", size // records

    rows = [*(row(*output) for output in DENSE), *(row(*output, "--preset", "sparse") for output in SPARSE)]
    table(f"Outputs (adult, {records:,} rows)", ["output", "s", "times an encode", "bytes a row"], rows)


def unit_rows(bench: Bench, name: str, dtype: str) -> Matrix:
    bench.run("encode", bench.speed_set(name), "-o", "out.npy", "--dtype", dtype)
    rows: Matrix = np.load(bench.scratch / "out.npy").astype(np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows


def recall(bench: Bench) -> None:
    """The share of the top 10 in `i8` rows that belong in the top 10 of `f32` rows. A tie for tenth place belongs."""

    def rows() -> Rows:
        for name in SPEED_SETS:
            exact, small = unit_rows(bench, name, "f32"), unit_rows(bench, name, "i8")
            queries = exact[:: len(exact) // QUERIES]
            scores = queries @ exact.T
            tenth = np.partition(scores, -NEIGHBOURS)[:, [-NEIGHBOURS]]
            found = np.argpartition(queries @ small.T, -NEIGHBOURS)[:, -NEIGHBOURS:]
            yield name, f"{len(exact):,}", f"{np.mean(np.take_along_axis(scores, found, 1) >= tenth - 1e-6):.3f}"

    table("Neighbours kept by i8", ["set", "rows", "of the top 10"], rows())


if __name__ == "__main__":
    main(__doc__, [formats, recall])
