"""Times `jsonvec link` on synthetic people, beside character TF-IDF with sparse_dot_topn, and Splink.

Every method reads the two files, uses every core, and ends with one-to-one pairs. "Best F1" takes the threshold that
suits the true pairs best.
"""

import json
import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import splink
import splink.comparison_library as comparisons
from harness import Bench, main, table
from people import FIELDS, Tables, write_tables
from sklearn.feature_extraction.text import TfidfVectorizer
from sparse_dot_topn import sp_matmul_topn

PEER_SIZE = int(os.environ.get("PEER_SIZE", "50000"))
SCALE_SIZE = int(os.environ.get("SCALE_SIZE", "1000000"))


class Link(NamedTuple):
    score: float
    left: int
    right: int


def one_to_one(links: Iterable[Link]) -> list[Link]:
    taken: list[Link] = []
    left_used: set[int] = set()
    right_used: set[int] = set()
    for link in sorted(links, reverse=True):
        if link.left not in left_used and link.right not in right_used:
            left_used.add(link.left)
            right_used.add(link.right)
            taken.append(link)
    return taken


def f1_curve(links: list[Link], tables: Tables) -> list[float]:
    """The F1, as a percentage, of the best link, the best two, and so on."""
    found = np.cumsum([(link.left, link.right) in tables.matches for link in sorted(links, reverse=True)])
    return list(200 * found / (np.arange(1, len(links) + 1) + len(tables.matches)))


def read_links(path: Path) -> list[Link]:
    with path.open() as lines:
        return [Link(pair["score"], pair["left"], pair["right"]) for pair in map(json.loads, lines)]


def char_tfidf(tables: Tables, ngrams: tuple[int, int]) -> list[Link]:
    left, right = (
        [" ".join(json.loads(line).values()) for line in path.read_text().splitlines()]
        for path in (tables.left, tables.right)
    )
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=ngrams, sublinear_tf=True, dtype=np.float32)
    vectors = vectorizer.fit_transform(left + right)
    # The threshold is far below the best one, and saves the peer time.
    nearest = sp_matmul_topn(
        vectors[: len(left)], vectors[len(left) :].T.tocsr(), top_n=5, threshold=0.2, n_threads=os.cpu_count()
    ).tocoo()
    return one_to_one(map(Link, nearest.data.tolist(), nearest.row.tolist(), nearest.col.tolist()))


def splink_tutorial(tables: Tables) -> list[Link]:
    """The comparisons, blocking rules and training of Splink's tutorial, for two tables."""
    block_on = splink.block_on
    database = splink.DuckDBAPI()
    frames = []
    for name, path in (("a", tables.left), ("b", tables.right)):
        records = enumerate(map(json.loads, path.read_text().splitlines()))
        rows = [{"unique_id": row, **dict.fromkeys(FIELDS), **record} for row, record in records]
        frames.append(database.register(rows, dataset_display_name=name))
    settings = splink.SettingsCreator(
        link_type="link_only",
        comparisons=[
            comparisons.NameComparison("first_name"),
            comparisons.NameComparison("surname"),
            comparisons.LevenshteinAtThresholds("dob", 1),
            comparisons.ExactMatch("city").configure(term_frequency_adjustments=True),
            comparisons.EmailComparison("email"),
        ],
        blocking_rules_to_generate_predictions=[block_on("first_name", "city"), block_on("surname")],
    )
    linker = splink.Linker(frames, settings, log_level="ERROR")
    near_surname = "l.first_name = r.first_name and levenshtein(l.surname, r.surname) <= 2"
    sure = [block_on("first_name", "dob"), near_surname, block_on("email")]
    linker.training.estimate_probability_two_random_records_match([*sure], recall=0.7)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=1)
    for rule in (block_on("first_name", "surname"), block_on("dob")):
        linker.training.estimate_parameters_using_expectation_maximisation(rule)
    predicted = linker.inference.predict(threshold_match_probability=0.01).as_duckdbpyrelation()
    pairs = predicted.select("match_probability, unique_id_l, unique_id_r").fetchall()
    return one_to_one(Link(*pair) for pair in pairs)


def peers(bench: Bench) -> None:
    tables = write_tables(bench.scratch, PEER_SIZE)
    command = ("link", tables.left, tables.right, "-o", "pairs.jsonl")
    own_seconds = bench.time(*command)
    own_f1 = f1_curve(read_links(bench.scratch / "pairs.jsonl"), tables)[-1]
    bench.run(*command, "--threshold", 0)
    own_best = max(f1_curve(read_links(bench.scratch / "pairs.jsonl"), tables))

    def measure(name: str, method: Callable[[], list[Link]], threshold: float | None = None) -> list[str]:
        start = time.perf_counter()
        links = method()
        elapsed = time.perf_counter() - start
        curve = f1_curve(links, tables)
        untuned = "" if threshold is None else f"{curve[sum(link.score >= threshold for link in links) - 1]:.1f}"
        return [name, f"{elapsed:.1f}", f"{elapsed / own_seconds:.1f}", untuned, f"{max(curve):.1f}"]

    rows = [
        ["jsonvec link", f"{own_seconds:.2f}", "1.0", f"{own_f1:.1f}", f"{own_best:.1f}"],
        measure("TF-IDF of 3- to 5-grams, sparse_dot_topn", lambda: char_tfidf(tables, (3, 5))),
        measure("TF-IDF of 3-grams, sparse_dot_topn", lambda: char_tfidf(tables, (3, 3))),
        measure("Splink, as in its tutorial", lambda: splink_tutorial(tables), threshold=0.5),
    ]
    table(f"Linking {PEER_SIZE:,} people a side", ["method", "seconds", "times as long", "F1", "best F1"], rows)


def scale(bench: Bench) -> None:
    def measure(size: int) -> list[str]:
        tables = write_tables(bench.scratch, size)
        elapsed, megabytes = bench.peak(f"cat {tables.left}", "link", "-", tables.right, "-o", "pairs.jsonl")
        f1 = f1_curve(read_links(bench.scratch / "pairs.jsonl"), tables)[-1]
        return [f"{size:,}", f"{elapsed:.1f}", f"{megabytes:.0f}", f"{f1:.1f}"]

    rows = map(measure, (SCALE_SIZE // 10, SCALE_SIZE))
    table("Linking at scale", ["people a side", "seconds", "peak MB", "F1"], rows)


def degenerate(bench: Bench) -> None:
    """Tables in which every record is as good a match as any other."""
    records: dict[str, Callable[[int], object]] = {
        "identical": lambda _: {"name": "Molecule Man"},
        "empty": lambda _: {},
        "identical but for an id": lambda row: {"id": row, "name": "Molecule Man"},
    }

    def measure(name: str, size: int) -> list[str]:
        path = bench.write("same.jsonl", "".join(json.dumps(records[name](row)) + "\n" for row in range(size)).encode())
        times = [bench.time("link", *files, repeats=1) for files in ([path, path], [path])]
        return [name, f"{size:,}", *(f"{elapsed:.2f}" for elapsed in times)]

    rows = (measure(name, size) for name in records for size in (SCALE_SIZE // 100, SCALE_SIZE // 10))
    table("Linking records that are all alike", ["records", "rows", "two tables, seconds", "one table, seconds"], rows)


if __name__ == "__main__":
    main(__doc__, [peers, scale, degenerate])
