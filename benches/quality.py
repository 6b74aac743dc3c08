"""Scores the vectors on public data, and draws the README's plot of speed and quality."""

import json
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import peers
import score
from harness import Bench, main, seconds, table
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

HERE = Path(__file__).resolve().parent


def scores(bench: Bench, task: str) -> dict[str, float]:
    command = [sys.executable, "-Wignore", HERE / "score.py", bench.binary, task, "--data", bench.data, "--json"]
    *lines, means = subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True
    ).stdout.splitlines()
    rows = (
        [line[:28].strip(), line[28:34].strip(), *(f"{float(x):.1f}" for x in line[34:].split()[:-1]), line.split()[-1]]
        for line in lines[1:]
    )
    table(task, ["method", "", *lines[0].split()], rows)
    return dict(json.loads(means))


def classify(bench: Bench) -> None:
    means = scores(bench, "classify")
    lines = [
        line
        for name in ("adult", "movies", "restaurants")
        for line in bench.speed_set(name).read_bytes().splitlines()[-10_000:]
    ]
    source, records = bench.write("in.jsonl", b"\n".join(lines)), [json.loads(line) for line in lines]
    fitting = bench.time("fit", source, "-o", "model.json") + bench.encode(source, "--model", "model.json")
    # The hasher is timed on one core and credited with perfect use of two.
    times = {
        "FeatureHasher": seconds(lambda: peers.hashed(records)) / 2,
        "TF-IDF+SVD": seconds(lambda: peers.lsa(records, records[:1]), 1),
        "jsonvec": bench.encode(source),
        "jsonvec fit": fitting,
    }
    figure, panels = plt.subplots(1, 2, figsize=(8, 3.2), layout="constrained", sharex=True)
    for axes, metric in zip(panels, ("ridge", "10-NN"), strict=True):
        for name, elapsed in times.items():
            point = (len(lines) / elapsed, means[f"{name} {metric}"])
            axes.scatter(*point, s=60, color="#0072b2" if "jsonvec" in name else "#777777")
            axes.annotate(name, point, xytext=(0, 8), textcoords="offset points", ha="center")
        axes.set(xscale="log", xlabel="records a second, fitting included", ylabel=f"mean accuracy, {metric} (%)")
        axes.margins(0.2)
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "peers"})
    figure.savefig(HERE.parent / "docs/peers.svg", metadata={"Date": None})


def match(bench: Bench) -> None:
    scores(bench, "match")


def forest(bench: Bench) -> None:
    methods, sets = score.classify(score.Jsonvec(bench.binary, bench.scratch), bench.data)[:2]

    def accuracy(method: str, path: Path) -> float:
        train, test = train_test_split(score.read(path), test_size=1 / 3, random_state=0)
        plain = [
            [{key: value for key, value in record.items() if key != "label"} for record in part]
            for part in (train, test)
        ]
        vectors, labels = (
            methods[method](plain[0], train, plain[1]),
            [[record["label"] for record in part] for part in (train, test)],
        )
        model = RandomForestClassifier(100, n_jobs=-1, random_state=0).fit(vectors[0], labels[0])
        return 100 * float(model.score(vectors[1], labels[1]))

    results = ((method, [accuracy(method, path) for path in sets]) for method in methods)
    rows = ([method, *(f"{x:.1f}" for x in [*row, np.mean(row)])] for method, row in results)
    table("random forest", ["method", *(path.name.split(".")[0] for path in sets), "mean"], rows)


if __name__ == "__main__":
    main(__doc__, [classify, match, forest])
