"""Times the commands other than `encode`, beside their peers."""

import json
import random
import re
import time
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import faiss
import numpy as np
import peers
from harness import SPEED_SETS, Bench, seconds, table

Rows = Iterator[tuple[object, ...]]
Word = tuple[str, str]
"""A path and a word under it."""

NOT_WORDS = r"-?[\d.]+|\d{4}-.*|.*\w{8}-\w{4}-\w{4}-.*"
DECODED_ROWS = 15
DECODED_TERMS = 100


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


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """The strings, numbers and literals in a record, each with its path."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield from leaves(member, f"{path}.{key if re.fullmatch(r'[A-Za-z0-9_]+', key) else json.dumps(key)}")
    elif isinstance(value, list):
        for at, element in enumerate(value):
            yield from leaves(element, f"{path}[{at}]")
    else:
        yield path, value


def any_position(path: str) -> str:
    return re.sub(r"\[\d+]", "[]", path)


def words(record: Any) -> set[Word]:
    """The words of a record's plain ASCII strings, leaving out numbers, times and UUIDs."""
    return {
        (any_position(path), word)
        for path, value in leaves(record)
        if isinstance(value, str) and value.isascii() and not re.fullmatch(NOT_WORDS, value)
        for word in re.findall("[a-z0-9]+", value.lower())
    }


def holds(record: Any, path: str, word: str) -> bool:
    """Whether the record has the word at this very path, in which a position must be the right one."""
    values = (str(value) for own, value in leaves(record) if path in (own, any_position(own)))
    unaccented = (re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", value)) for value in values)
    return any(word in re.findall("[a-z0-9]+", value.lower()) for value in unaccented)


@dataclass
class Decoding:
    """The outcome of decoding some rows."""

    sought: int = 0
    found: int = 0
    false: int = 0
    slowest: float = 0

    def recall(self) -> str:
        return f"{100 * self.found / self.sought:.1f}%"


def decode_rows(bench: Bench, lines: list[bytes], flags: list[str], known: set[Word]) -> Decoding:
    """Decodes the first small records among `lines`. Only the `known` words can be found, rightly or wrongly."""

    def is_small(line: bytes) -> bool:
        report = bench.run("inspect", bench.write("one.jsonl", line), *flags).splitlines()[-1]
        return bool(json.loads(report)["terms_median"] <= DECODED_TERMS)

    small = list(islice(filter(is_small, lines), DECODED_ROWS))
    rows = "rows.npz" if "sparse" in flags else "rows.npy"
    bench.run("encode", bench.write("rows.jsonl", b"\n".join(small)), "-o", rows, *flags)
    outcome = Decoding()
    for row, record in enumerate(map(json.loads, small)):
        start = time.perf_counter()
        report = bench.run("decode", rows, "--row", row, "--vocabulary", "vocabulary.jsonl")
        outcome.slowest = max(outcome.slowest, time.perf_counter() - start)
        terms = {(term["path"], str(term["value"])) for term in map(json.loads, report.splitlines())}
        listed = {(path, word) for path, word in terms if (any_position(path), word) in known}
        sought = words(record) & known
        outcome.sought += len(sought)
        outcome.found += len(sought & {(any_position(path), word) for path, word in listed})
        outcome.false += sum(not holds(record, path, word) for path, word in listed)
    return outcome


def decode(bench: Bench) -> None:
    def measure(name: str, flags: str) -> tuple[object, ...]:
        lines = bench.speed_set(name).read_bytes().splitlines()
        random.Random(0).shuffle(lines)
        vocabulary = lines[:5000]
        bench.run("fit", bench.write("vocabulary.jsonl", b"\n".join(vocabulary)), "-o", "model.json")
        known = {word for line in vocabulary for word in words(json.loads(line))}
        own = decode_rows(bench, vocabulary, flags.split(), known)
        other = decode_rows(bench, lines[5000:6000], flags.split(), known)
        settings = f"`{flags}`" if flags else "default"
        slowest = max(own.slowest, other.slowest)
        return name, settings, own.recall(), other.recall(), own.false + other.false, f"{slowest:.2f}"

    each_set = ("", "--model model.json", "--preset sparse")
    cases = [(name, flags) for name in ("adult", "movies", "fhir") for flags in each_set]
    cases += [("movies", "--preset sparse --dim 16777216"), ("movies", "--preset mbat")]
    header = ["set", "settings", "rows from the vocabulary", "other rows", "false words", "slowest, s"]
    title = f"Decode: rows of up to {DECODED_TERMS} terms, 5,000 records of vocabulary"
    table(title, header, (measure(*case) for case in cases))
