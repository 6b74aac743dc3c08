"""Times `encode` on each input form, output format, setting and shape, beside a peer or a limit."""

import json
from collections.abc import Iterator
from multiprocessing import Pool

import numpy_mbat
import orjson
import shapes as synthetic
import speed
from harness import SPEED_SETS, Bench, seconds, table

USUAL = 100_000_000
Rows = Iterator[tuple[object, ...]]


def beside(name: str, ours: float, limit: str, theirs: float) -> tuple[object, ...]:
    return name, f"{ours:.2f}", limit, f"{theirs:.2f}", f"{ours / theirs:.1f}"


def inputs(bench: Bench) -> None:
    source = bench.speed_set("zeek_dns", USUAL)
    lines, plain = source.read_bytes().splitlines(), bench.encode(source)
    array = bench.write("array.json", b"[" + b",".join(lines) + b"]")
    pretty = (orjson.dumps(orjson.loads(line), option=orjson.OPT_INDENT_2) for line in lines)
    indented = bench.write("pretty.json", b"\n".join(pretty))
    nan = bench.write("nan.jsonl", b"\n".join(line[:-1] + b',"x":NaN}' for line in lines))
    bench.shell(f"gzip -k {source}; zstd -q {source}", repeats=1)

    def rows() -> Rows:
        yield beside("pipe", bench.shell(f'cat {source} | "$0" encode -q --format raw'), "plain file", plain)
        for suffix, tool in (("gz", "gzip"), ("zst", "zstd")):
            packed = source.with_suffix(f".jsonl.{suffix}")
            yield beside(
                tool,
                bench.encode(packed),
                f"`{tool} -d` alone, plus plain",
                bench.shell(f"{tool} -dc {packed}") + plain,
            )
        for name, path in (("one array", array), ("pretty-printed", indented), ("NaN in every record", nan)):
            yield beside(name, bench.encode(path), "plain file", plain)

    table(
        f"Input forms (zeek_dns, 80 MB; the plain file takes {plain:.2f} s)",
        ["input", "s", "beside", "s", "times as long"],
        rows(),
    )


def settings(bench: Bench) -> None:
    source = bench.speed_set("movies", USUAL // 2)
    base = bench.encode(source)
    texts = [f"--field .extract={kind}" for kind in ("text", "category", "ordered-text", "ngrams:3")]
    numbers = [f"--field .year={kind}" for kind in ("number", "thermometer:1950,1980,2000", "time:%Y")]
    containers = ["--field .cast=set", "--field .cast=sequence", "--field .=map", "--field .title=letters"]
    rules = [
        "--exclude .none? --weight .title=2 --weight ..cast[]=0.5 --field .href=text",
        "--keep .year --rows /dev/null",
    ]
    others = ["--preset match", "--preset kanerva", "--preset mbat", "--nonzeros 16", "--nonzeros all"]
    others += ["--normalize records,strings,arrays", "--group-by .year --rows /dev/null", "--dim 256", "--dim 10000"]
    others.append(f"--word-vectors {bench.data / 'word-vectors/glove.6B.50d.top9k.txt.gz'}")

    def row(flags: str) -> tuple[object, ...]:
        ours = bench.encode(source, *flags.split(), repeats=1 if "mbat" in flags else 3)
        return f"`{flags.replace(str(bench.data), '')}`", f"{ours / base:.2f}"

    title = f"Settings (movies, 44 MB; the default takes {base:.2f} s)"
    table(title, ["flags", "times as long"], map(row, rules + texts + numbers + containers + others))


def shapes(bench: Bench) -> None:
    cases: list[tuple[str, list[str]]] = [(name, []) for name in synthetic.SHAPES]
    cases += [("float arrays", ["--field", ".v=vector"]), ("keys that are data", ["--field", ".by_user=map"])]

    def rows() -> Rows:
        with Pool() as pool:
            for name, flags in cases:
                lines = synthetic.lines(name, 10_000_000)
                source, size = bench.write("shape.jsonl", b"".join(lines) * 4), min(1000, len(lines) // 8)
                batches = [lines[at : at + size] for at in range(0, len(lines), size)]
                peer = 4 * seconds(lambda: pool.map(speed.hash_batch, batches, 1), 2)
                ours = bench.encode(source, *flags)
                yield " ".join([name, *flags[1:]]), f"{40 / ours:.0f}", f"{peer / ours:.1f}"

    table("Other shapes (40 MB)", ["shape", "MB/s", "times the peer's speed"], rows())


def scale(bench: Bench) -> None:
    def rows() -> Rows:
        for name in SPEED_SETS:
            source = bench.speed_set(name, USUAL)
            one, two = (bench.encode(source, "--threads", threads, repeats=5) for threads in (1, 2))
            few = bench.write("few.jsonl", b"\n".join(source.read_bytes().split(b"\n", 100)[:100]))
            small = [f"{1000 * bench.encode(few, '--dim', dim, repeats=10):.1f}" for dim in (256, 1024, 10_000)]
            dims = [f"{bench.encode(source, '--dim', dim) / two:.2f}" for dim in (256, 10_000)]
            tenfold = bench.time("encode", *[source] * 10, "--format", "raw", repeats=1)
            yield name, f"{one / two:.2f}", " / ".join(small), " / ".join(dims), f"{tenfold / two:.1f}"

    header = [
        "two threads against one",
        "100 records at d=256 / 1,024 / 10,000, ms",
        "time at d=256 / 10,000 against 1,024",
    ]
    table("Scale", ["set", *header, "time for ten times the input"], rows())
    one = bench.write("one.jsonl", b'{"name":"Molecule Man","age":29}')
    times = [1000 * bench.time("encode", one, *flags, repeats=20) for flags in ([], ["-o", "one.npy"])]
    print("\nOne small record, whole process: {:.1f} ms to standard output, {:.1f} ms to a `.npy` file.".format(*times))


def memory(bench: Bench) -> None:
    source, encode = bench.speed_set("fhir", USUAL), "encode --format raw"
    ids = """seq -f '{"id":"%.0f-a","pad":"PAD"}' 1 20000000 | sed 's/"id":"\\([0-9]*\\)-a","pad":"PAD"/X/'"""
    ids = ids.replace("X", ",".join(f'"key_{at}":"id\\1x{at}"' for at in range(11)))
    cases = {
        "`encode`, 100 MB": (f"cat {source}", encode),
        "`encode`, 5 GB": (f"for i in $(seq 53); do cat {source}; done", encode),
        "`encode`, one 2 GB array": (
            f"(echo [; for i in $(seq 21); do sed 's/$/,/' {source}; done; echo 0])",
            f"{encode} --records .[]",
        ),
        "`encode`, a million distinct keys": ("""seq -f '{"key%.0f":1}' 1000000""", encode),
        "one array of a million numbers": ("(echo [; seq -s, 1000000; echo ])", f"{encode} --records ."),
        "one object of a million keys": ("""(echo {; seq -s, -f '"k%.0f":true' 1000000; echo })""", encode),
        "one 100 MB string of distinct words": (
            """(printf '"'; seq -s ' ' 12345678 | tr -d '\\n'; echo '"')""",
            encode,
        ),
        "`fit`, 5 GB of unique ids": (ids, "fit"),
    }
    rows = ((name, f"{bench.peak(*case)[1]:.0f}") for name, case in cases.items())
    table("Peak memory", ["job", "MB"], rows)


def dense(bench: Bench) -> None:
    def rows() -> Rows:
        for name in ("adult", "restaurants", "zeek_dns"):
            source = bench.speed_set(name)
            records = [json.loads(line) for line in source.read_bytes().splitlines()]
            batched = seconds(lambda: numpy_mbat.batched(records), 2)
            plain = seconds(lambda: [numpy_mbat.one(record) for record in records[:300]], 2) / 300 * len(records)
            ours = bench.encode(source, "--preset", "mbat")
            yield name, f"{len(records) / ours:,.0f}", f"{batched / ours:.1f}", f"{plain / ours:.0f}"

    header = ["set", "records/s", "times NumPy batched by key", "times NumPy per record"]
    table("Dense binding (`--preset mbat`)", header, rows())
