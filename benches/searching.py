"""Search: finding films by words and by title, the neighbours of rows of bytes, and speed beside SciPy."""

import json
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse
from harness import SPEED_SETS, Argument, Bench, main, seconds, table
from sklearn.feature_extraction.text import TfidfVectorizer

WORD_QUERIES = 300
TITLE_QUERIES = 2000
MANY_ROWS = 1_000_000


@dataclass
class Words:
    """Some words from the extract of the film in this row."""

    row: int
    text: str


def all_text(film: dict[str, Any]) -> str:
    values = [item for value in film.values() for item in (value if isinstance(value, list) else [value])]
    return " ".join(value for value in values if isinstance(value, str))


def rarer_words(extracts: Sequence[str]) -> list[Words]:
    """For each of some films, three words drawn from the rarer half of those in its extract."""
    vectorizer = TfidfVectorizer().fit(extracts)
    split = vectorizer.build_analyzer()
    rarity = dict(zip(vectorizer.get_feature_names_out(), vectorizer.idf_, strict=True))
    chooser = random.Random(0)
    long_enough = [row for row, extract in enumerate(extracts) if len(set(split(extract))) >= 6]
    queries = []
    for row in chooser.sample(long_enough, WORD_QUERIES):
        words = sorted(set(split(extracts[row])), key=lambda word: (-rarity[word], word))
        queries.append(Words(row, " ".join(chooser.sample(words[: len(words) // 2], 3))))
    return queries


def tfidf_top(documents: Sequence[str], queries: Sequence[str], k: int) -> list[list[int]]:
    vectorizer = TfidfVectorizer()
    columns = vectorizer.fit_transform(documents).T.tocsr()
    scores = ((query @ columns).toarray()[0] for query in vectorizer.transform(queries))
    return [np.argpartition(-row, k)[:k].tolist() for row in scores]


def found_rows(bench: Bench, *arguments: Argument) -> dict[int, list[int]]:
    """The rows that a search finds for each query."""
    rows = defaultdict(list)
    for hit in map(json.loads, bench.run("search", *arguments).splitlines()):
        rows[hit["query"]].append(hit["row"])
    return rows


def films(bench: Bench) -> None:
    source = bench.speed_set("movies")
    records = [json.loads(line) for line in source.read_bytes().splitlines()]
    extracts = [film.get("extract", "") for film in records]
    words = rarer_words(extracts)
    titles = [film["title"] for film in random.Random(1).sample(records, TITLE_QUERIES)]
    by_title = bench.write("titles.jsonl", "\n".join(json.dumps({"title": title}) for title in titles).encode())

    def words_found(tops: Sequence[Sequence[int]]) -> str:
        return f"{np.mean([query.row in top for query, top in zip(words, tops, strict=True)]):.1%}"

    def titles_first(tops: Sequence[Sequence[int]]) -> str:
        pairs = zip(titles, tops, strict=True)
        return f"{np.mean([any(records[row]['title'] == title for row in top) for title, top in pairs]):.1%}"

    def first_for_titles(rows: str, *flags: Argument) -> str:
        found = found_rows(bench, rows, "--queries", by_title, "-k", 1, *flags)
        return titles_first([found[query] for query in range(len(titles))])

    def results() -> Iterator[Sequence[object]]:
        for name, documents in {"all text": list(map(all_text, records)), "extracts": extracts}.items():
            of_words = tfidf_top(documents, [query.text for query in words], 10)
            yield f"TF-IDF of {name}", words_found(of_words), titles_first(tfidf_top(documents, titles, 1)), "", ""
        yield "TF-IDF of titles", "", titles_first(tfidf_top([film["title"] for film in records], titles, 1)), "", ""
        for preset, rows in {"sparse": "rows.npz", "default": "rows.npy"}.items():
            bench.run("fit", source, "--preset", preset, "-o", "model.json")
            for name, flags in {"": ["--preset", preset], " after `fit`": ["--model", "model.json"]}.items():
                bench.run("encode", source, *flags, "-o", rows)
                of_words = [found_rows(bench, rows, "--text", query.text)[0] for query in words]
                chosen = (first_for_titles(rows, "--scoring", scoring) for scoring in ("cosine", "terms"))
                yield f"`{preset}`{name}", words_found(of_words), first_for_titles(rows), *chosen

    header = ["rows", "three words: in the top 10", "title: first", "with `--scoring cosine`", "with `terms`"]
    table(f"Finding one of {len(records):,} films", header, results())


def bytes_recall(bench: Bench) -> None:
    def results() -> Iterator[Sequence[object]]:
        for name in SPEED_SETS:
            source = bench.speed_set(name)
            lines = source.read_bytes().splitlines()
            queries = bench.write("queries.jsonl", b"\n".join(random.Random(2).sample(lines, 1000)))
            found = {}
            for dtype in ("f32", "f16", "i8"):
                bench.run("encode", source, "--dtype", dtype, "-o", "rows.npy")
                found[dtype] = found_rows(bench, "rows.npy", "--queries", queries)
            exact = found.pop("f32")
            shared = ([len(set(exact[query]) & set(rows[query])) for query in exact] for rows in found.values())
            yield name, *(f"{np.mean(counts) / 10:.4f}" for counts in shared)

    table("The share of f32's top 10 that smaller values find", ["set", "f16", "i8"], results())


def speed(bench: Bench) -> None:
    lines = bench.speed_set("movies").read_bytes().splitlines()
    many = bench.write("many.jsonl", b"\n".join((lines * (MANY_ROWS // len(lines) + 1))[:MANY_ROWS]))
    bench.run("encode", many, "--preset", "sparse", "--show", ".year", "-o", "rows.npz")
    stored = scipy.sparse.load_npz(bench.scratch / "rows.npz")
    stored = scipy.sparse.csr_array(
        (stored.data, stored.indices.astype("i4"), stored.indptr.astype("i4")), stored.shape
    )
    row = len(lines) - 5000
    query = stored[[row]]
    in_full = query.toarray()[0]
    product = min(seconds(lambda: stored @ in_full, 5), seconds(lambda: stored @ query.T, 5))
    searches: dict[str, Sequence[Argument]] = {
        "`--text`, three rare words": ["--text", "dinosaur theme park"],
        "`--text`, common words": ["--text", "an american film by the director"],
        "`--query`, a title": ["--query", '{"title": "Jurassic Park"}'],
        "`--query`, a whole record": ["--query", lines[row].decode()],
        "the same with `--where`": ["--query", lines[row].decode(), "--where", ".year=1993"],
    }
    times = {name: bench.time("search", "rows.npz", *flags, repeats=5) for name, flags in searches.items()}
    rows = [(name, f"{1000 * time:.0f} ms", f"{product / time:.2f}") for name, time in times.items()]
    rows.append(("SciPy's product alone, in memory", f"{1000 * product:.0f} ms", "1"))
    title = f"One query on {MANY_ROWS:,} sparse rows of {stored.nnz / MANY_ROWS:.0f} values, whole process"
    table(title, ["job", "time", "times as fast as SciPy"], rows)
    print(f"\n`dedup` of those rows takes {bench.time('dedup', 'rows.npz', repeats=1):.1f} s.")


if __name__ == "__main__":
    main(__doc__, [films, bytes_recall, speed])
