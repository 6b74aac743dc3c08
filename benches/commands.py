"""Times the commands other than `encode`, beside their peers."""

import json
import random
import re
from collections.abc import Iterator
from typing import Any

import faiss
import numpy as np
import peers
from harness import SPEED_SETS, Bench, seconds, table

Rows = Iterator[tuple[object, ...]]


def fit(bench: Bench) -> None:
    def rows() -> Rows:
        for name in SPEED_SETS:
            source = bench.speed_set(name)
            fitting, encoding = (
                bench.time("fit", source, "-o", "model.json"),
                bench.time("encode", source, "-o", "out.npy"),
            )
            inspecting, source = bench.time("inspect", source), bench.speed_set(name, 100_000_000)
            plain, large = bench.encode(source), bench.time("fit", source)
            ratios = plain / bench.encode(source, "--model", "model.json"), fitting / encoding, large / plain
            yield name, *(f"{ratio:.2f}" for ratio in ratios), f"{inspecting:.2f}"

    header = ["speed with a model against without", "`fit` against `encode -o`", "the same on 100 MB, rows discarded"]
    table("Fit and inspect", ["set", *header, "`inspect`, s"], rows())

    def against_peers() -> Rows:
        for name in ("adult", "movies", "restaurants"):
            lines = bench.speed_set(name).read_bytes().splitlines()[-10_000:]
            source, records = bench.write("part.jsonl", b"\n".join(lines)), [json.loads(line) for line in lines]
            ours = [
                bench.time("fit", source, "--preset", preset, "-o", "model.json")
                + bench.time("encode", source, "--model", "model.json", "-o", "out.npy")
                for preset in ("default", "match")
            ]
            lsa = seconds(lambda: peers.lsa(records, records[:1]), 1)
            characters = seconds(lambda: peers.char_tfidf(records), 1)
            yield name, f"{lsa / ours[0]:.0f}", f"{characters / ours[1]:.0f}"

    header = ["set", "times as fast as `lsa`", "`match`: times as fast as `char_tfidf`"]
    table("Fit plus encode, 10,000 records", header, against_peers())


def search(bench: Bench) -> None:
    lines = {name: bench.speed_set(name).read_bytes().splitlines() for name in SPEED_SETS}
    mixed = [line for name in SPEED_SETS for line in lines[name]]
    queries = bench.write("queries.jsonl", b"\n".join(mixed[:: len(mixed) // 1000][:1000]))
    bench.run("encode", bench.write("rows.jsonl", b"\n".join((mixed * 2)[:200_000])), "-o", "rows.npy")
    bench.run("encode", queries, "-o", "queries.npy")
    stored, wanted = np.load(bench.scratch / "rows.npy"), np.load(bench.scratch / "queries.npy")
    index = faiss.IndexFlatIP(stored.shape[1])
    index.add(stored)

    def in_numpy() -> None:
        for start in range(0, len(wanted), 250):
            np.argpartition(wanted[start : start + 250] @ stored.T, -10, axis=1)

    found = [json.loads(line)["score"] for line in bench.run("search", "rows.npy", "--queries", queries).splitlines()]
    difference = np.abs(np.reshape(found, (-1, 10)) - index.search(wanted, 10)[0]).max()
    ours = bench.time("search", "rows.npy", "--queries", queries)
    theirs = {"NumPy": seconds(in_numpy, 2), "faiss": seconds(lambda: index.search(wanted, 10), 2)}
    one, product = (
        bench.time("search", "rows.npy", "--query", mixed[0].decode(), repeats=9),
        seconds(lambda: stored @ wanted[0], 9),
    )
    bench.run("encode", bench.speed_set("adult"), "-o", "adult.npy")
    rows = [
        (
            "1,000 queries",
            f"{ours:.2f} s",
            "; ".join(f"{time / ours:.1f} times as fast as {name}" for name, time in theirs.items()),
        ),
        ("one query", f"{1000 * one:.0f} ms", f"NumPy's product in process: {1000 * product:.0f} ms"),
        ("`dedup`, 48,842 rows", f"{bench.time('dedup', 'adult.npy', repeats=1):.1f} s", ""),
        ("`plot`", f"{bench.time('plot', 'rows.npy', '-o', 'map.svg'):.1f} s", ""),
        ("`explain`", f"{1000 * bench.time('explain', mixed[0].decode(), mixed[1].decode()):.0f} ms", ""),
    ]
    table("Search over 200,000 rows, whole process", ["job", "time", "beside"], rows)
    print(f"\nThe ten scores of every query agree with faiss's to {difference:.0e}.")


def words(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """The words of the plain ASCII strings in a record, each with its path."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield from words(member, f"{path}.{key if key.isidentifier() else json.dumps(key)}")
    elif isinstance(value, list):
        for element in value:
            yield from words(element, f"{path}[]")
    elif (
        isinstance(value, str)
        and value.isascii()
        and not re.fullmatch(r"-?[\d.]+|\d{4}-.*|.*\w{8}-\w{4}-\w{4}-.*", value)
    ):
        yield from ((path, word) for word in re.findall("[a-z0-9]+", value.lower()))


def decode(bench: Bench) -> None:
    def recall(lines: list[bytes], flags: str, known: set[tuple[str, str]]) -> tuple[str, int, float]:
        """The share of the known words found in 15 small rows, the known words found wrongly, and the slowest time."""
        bench.run("encode", bench.write("rows.jsonl", b"\n".join(lines)), "-o", "rows.npy", *flags.split())
        right, total, wrong, times = 0, 0, 0, list[float]()
        for row, line in enumerate(lines):
            report = bench.run("inspect", bench.write("one.jsonl", line), *flags.split()).splitlines()[-1]
            if json.loads(report)["terms_median"] > 100:
                continue
            command: list[str] = ["decode", "rows.npy", "--row", str(row), "--vocabulary", "vocabulary.jsonl"]
            terms = map(json.loads, bench.run(*command).splitlines())
            found = {(re.sub(r"\[\d+]", "[]", term["path"]), str(term["value"])) for term in terms}
            truth = set(words(json.loads(line))) & known
            right, total = right + len(truth & found), total + len(truth)
            wrong += sum(word.encode() not in line.lower() for _, word in found & known)
            times.append(bench.time(*command, repeats=1))
            if len(times) == 15:
                break
        return f"{100 * right / total:.1f}%", wrong, max(times)

    def measure(name: str, flags: str) -> tuple[object, ...]:
        lines = bench.speed_set(name).read_bytes().splitlines()
        random.Random(0).shuffle(lines)
        inside, outside = lines[:5000], lines[5000:6000]
        bench.run("fit", bench.write("vocabulary.jsonl", b"\n".join(inside)), "-o", "model.json")
        known = {word for line in inside for word in words(json.loads(line))}
        own, other = recall(inside, flags, known), recall(outside, flags, known)
        settings = f"`{flags}`" if flags else "default"
        return name, settings, own[0], other[0], own[1] + other[1], f"{max(own[2], other[2]):.2f}"

    cases = [(name, flags) for name in ("adult", "movies", "fhir") for flags in ("", "--model model.json")]
    cases.append(("movies", "--preset mbat"))
    header = ["set", "settings", "rows from the vocabulary", "other rows", "false words", "slowest, s"]
    table("Decode: rows of up to 100 terms, 5,000 records of vocabulary", header, (measure(*case) for case in cases))
