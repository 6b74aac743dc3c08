"""The time and size of each output format."""

from collections.abc import Sequence

from harness import Bench, main, table

INPUT_BYTES = 50_000_000
DENSE = (["npy"], ["npy", "--dtype", "i8"], ["parquet"], ["parquet", "--keep", ".age"], ["parquet", "--compress"])
SPARSE = (["npz"], ["svmlight"], ["jsonl"], ["parquet"])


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


if __name__ == "__main__":
    main(__doc__, [formats])
