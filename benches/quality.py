"""Scores each job on public data beside its peers, and draws the README's plot."""

import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import matplotlib.pyplot as plt
from harness import Bench, main, table

HERE = Path(__file__).resolve().parent
# Each method's score on each set, and its mean.
Figures = dict[str, dict[str, float]]


class Job(NamedTuple):
    task: str
    title: str
    ours: str


JOBS = [
    Job("trees", "LightGBM on table --label", "jsonvec table --label"),
    Job("linear", "ridge on sparse, fitted", "jsonvec sparse fit"),
    Job("link", "link, two tables (F1)", "jsonvec"),
    Job("dedup", "link, one table (F1)", "jsonvec"),
    Job("outliers", "outliers (AUC)", "jsonvec"),
]


def run(bench: Bench, script: str, task: str) -> list[str]:
    command = [sys.executable, "-Wignore", HERE / script, bench.binary, task, "--data", bench.data, "--json"]
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()


def best_peer(figures: Figures) -> str:
    return max((method for method in figures if not method.startswith("jsonvec")), key=lambda m: figures[m]["mean"])


def print_job(job: Job, figures: Figures) -> None:
    rows = ([name, *(f"{scores[name]:.1f}" for scores in figures.values())] for name in figures[job.ours])
    table(job.task, ["set", *figures], rows)


def plot(results: dict[Job, Figures]) -> None:
    """One row for each job, and in it a dot for each set at its lead over the peer with the best mean."""
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "peers"})
    figure, axes = plt.subplots(figsize=(8, 3.4), layout="constrained")
    names = []
    for row, (job, figures) in enumerate(results.items()):
        peer = best_peer(figures)
        leads = {name: score - figures[peer][name] for name, score in figures[job.ours].items()}
        mean = leads.pop("mean")
        colours = ["#0072b2" if lead >= 0 else "#d55e00" for lead in leads.values()]
        axes.scatter(list(leads.values()), [row] * len(leads), s=36, color=colours, alpha=0.6, linewidths=0)
        axes.scatter(mean, row, s=260, marker="|", color="black")
        names.append(f"{job.title}: {figures[job.ours]['mean']:.1f}\n{peer}: {figures[peer]['mean']:.1f}")
    axes.axvline(0, color="#777777", linewidth=1)
    axes.set_yticks(range(len(names)), names, fontsize=9)
    axes.set(
        xlabel="points ahead of the best peer: a dot for each data set, a bar for the mean",
        ylim=(len(names) - 0.5, -0.5),
    )
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(HERE.parent / "docs/peers.svg", metadata={"Date": None})


def jobs(bench: Bench) -> None:
    results = {job: json.loads(run(bench, "jobs.py", job.task)[-1]) for job in JOBS}
    for job, figures in results.items():
        print_job(job, figures)
    plot(results)


def print_scores(bench: Bench, task: str) -> None:
    header, *lines, _ = run(bench, "score.py", task)
    rows = ([line[:28].strip(), line[28:34].strip(), *line[34:].split()] for line in lines)
    table(task, ["method", "", *header.split()], rows)


def classify(bench: Bench) -> None:
    print_scores(bench, "classify")


def match(bench: Bench) -> None:
    print_scores(bench, "match")


if __name__ == "__main__":
    main(__doc__, [jobs, classify, match])
