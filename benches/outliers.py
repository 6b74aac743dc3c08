"""Plants odd events in real logs to see whether `outliers` finds them and says why, and times it."""

import copy
import json
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from harness import SPEED_SETS, Bench, main, seconds, table
from job_peers import isolation_forest

Record = dict[str, Any]
Place = tuple[str | int, ...]
Rows = Iterator[tuple[object, ...]]

LINES, PLANTED, TOP = 5000, 50, 100
# The field that names each log's kinds of event. Only the planter is told.
KIND_FIELDS = {"zeek_dns": "_path", "fhir": "resourceType"}


def leaves(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    if isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*place, step))
    else:
        yield place, value


def spell(place: Place) -> str:
    """The path as a reason gives it."""
    steps = (
        "[]" if isinstance(step, int) else "." + (step if step.isidentifier() else json.dumps(step)) for step in place
    )
    return "".join(steps)


class Planter:
    """Changes one field of a record, in a way that the other records of its kind make odd."""

    def __init__(self, records: list[Record], seed: int) -> None:
        self.random = random.Random(seed)
        self.rows = [dict(leaves(record)) for record in records]
        self.values: dict[Place, Counter[Any]] = defaultdict(Counter)
        for row in self.rows:
            for place, value in row.items():
                self.values[place][value] += 1

    def new_value(self, place: Place, value: Any, _: dict[Place, Any]) -> Any:
        """In a field of at most ten values."""
        if len(self.values[place]) > 10 or isinstance(value, bool):
            return None
        if isinstance(value, str):
            return "".join(self.random.choices("abcdefghijklmnopqrstuvwxyz", k=6))
        return max(self.values[place]) + self.random.randint(1, 50)

    def far_number(self, place: Place, value: Any, _: dict[Place, Any]) -> Any:
        if isinstance(value, bool | str):
            return None
        return (max(map(abs, self.values[place])) + 1) * self.random.choice([20, 100, 1000])

    def changed_type(self, _: Place, value: Any, __: dict[Place, Any]) -> Any:
        return self.random.randint(1, 999) if isinstance(value, str) else json.dumps(value)

    def odd_shape(self, place: Place, value: Any, _: dict[Place, Any]) -> Any:
        """In a field of many values, where being new is not enough."""
        if not isinstance(value, str) or len(self.values[place]) <= 50:
            return None
        blob = self.random.randbytes(60).hex()
        return self.random.choice([f"{blob}.{value}", f"{value}' OR 1=1;--", "../../etc/passwd%00", "${jndi:x}"])

    def rare_pairing(self, place: Place, value: Any, row: dict[Place, Any]) -> Any:
        """A common value that never goes with another of the record's common values."""
        common = len(self.rows) / 20
        if sum(count >= common for count in self.values[place].values()) < 2:
            return None
        for other in self.random.sample(list(row), len(row)):
            if other == place or min(self.values[other][row[other]], self.values[place][value]) < common:
                continue
            beside = {each.get(place) for each in self.rows if each.get(other) == row[other]}
            swaps = [swap for swap, count in self.values[place].items() if count >= common and swap not in beside]
            if swaps:
                return self.random.choice(swaps)
        return None

    def plant(self, record: Record, event: str) -> str | None:
        """Returns the path of the odd field, unless this record has no field that suits the event."""
        row = dict(leaves(record))
        for place in self.random.sample(list(row), len(row)):
            holder: Any = record
            for step in place[:-1]:
                holder = holder[step]
            if event == "new_key" and isinstance(holder, dict):
                key = f"extra_{self.random.randrange(1000)}"
                holder[key] = self.random.choice(["yes", 1, True])
                return spell((*place[:-1], key))
            if event == "missing_key" and isinstance(holder, dict) and self.values[place].total() == len(self.rows):
                del holder[place[-1]]
                return spell(place)
            change: Callable[..., Any] | None = getattr(self, event, None)
            if change and self.values[place] and (value := change(place, row[place], row)) is not None:
                holder[place[-1]] = value
                return spell(place)
        return None


EVENTS = ("new_value", "far_number", "missing_key", "new_key", "changed_type", "odd_shape", "rare_pairing")


@dataclass
class Planted:
    event: str
    path: str
    # Its place in the list of the most unusual records, and its first reason.
    rank: int | None = None
    blamed: str | None = None


def trial(bench: Bench, name: str, records: list[Record], seed: int, later: bool) -> list[Planted]:
    """The baseline is 5,000 other lines, or as many as there are: at random or, if `later`, those just before."""
    chance = random.Random(seed)
    if later:
        start = chance.randrange(len(records) - 2 * LINES)
        baseline, lines = records[start : start + LINES], records[start + LINES : start + 2 * LINES]
    else:
        chosen = chance.sample(range(len(records)), min(len(records), 2 * LINES))
        lines, baseline = ([records[at] for at in sorted(part)] for part in (chosen[:LINES], chosen[LINES:]))
    kinds = defaultdict(list)
    for record in baseline + lines:
        kinds[record[KIND_FIELDS[name]]].append(record)
    planters = {kind: Planter(members, seed) for kind, members in kinds.items()}
    planted: dict[int, Planted] = {}
    while len(planted) < PLANTED:
        row, event = chance.randrange(LINES), EVENTS[len(planted) % len(EVENTS)]
        record = copy.deepcopy(lines[row])
        if row not in planted and (path := planters[record[KIND_FIELDS[name]]].plant(record, event)):
            lines[row], planted[row] = record, Planted(event, path)
    for file, part in ("lines.jsonl", lines), ("baseline.jsonl", baseline):
        bench.write(file, "\n".join(map(json.dumps, part)).encode())
    found = bench.run("outliers", "lines.jsonl", "--baseline", "baseline.jsonl", "-k", TOP)
    for rank, line in enumerate(map(json.loads, found.splitlines())):
        if line["row"] in planted:
            planted[line["row"]].rank, planted[line["row"]].blamed = rank, line["reasons"][0]["path"]
    return list(planted.values())


def planted(bench: Bench) -> None:
    def rows() -> Rows:
        # The FHIR file holds one kind after another, so its earlier lines are no baseline for its later ones.
        for name, later in ("zeek_dns", False), ("zeek_dns", True), ("fhir", False):
            records = [json.loads(line) for line in bench.speed_set(name).read_bytes().splitlines()]
            trials = [trial(bench, name, records, seed, later) for seed in range(5)]
            listed = [sum(one.rank is not None for one in each) for each in trials]
            explained = [sum(one.blamed == one.path for one in each) for each in trials]
            missed = Counter(one.event for each in trials for one in each if one.blamed != one.path)
            yield (
                name,
                "the lines before" if later else "random lines",
                ", ".join(map(str, listed)),
                ", ".join(map(str, explained)),
                ", ".join(f"{event} {count}" for event, count in missed.most_common()),
            )

    header = ["log", "baseline", f"in the top {TOP}", "and with that field first", "misses in all"]
    table(f"{PLANTED} planted events in {LINES:,} lines, five seeds", header, rows())


def speed(bench: Bench) -> None:
    def rows() -> Rows:
        for name in SPEED_SETS:
            bench.run("outliers", bench.speed_set(name), "--save-baseline", "saved")
            source = bench.speed_set(name, 100_000_000)
            encoding = bench.encode(source)
            times = [bench.time("outliers", source, "--baseline", "saved", *flags) for flags in ([], ["--all"])]
            yield name, *(f"{encoding / time:.2f}" for time in times)

    table("Scoring 100 MB, as a share of `encode`'s speed", ["set", "top 10", "`--all`"], rows())


def against_isolation_forest(bench: Bench) -> None:
    def rows() -> Rows:
        for name in "zeek_dns", "fhir":
            lines = bench.speed_set(name).read_bytes().splitlines()[:10_000]
            source, records = bench.write("part.jsonl", b"\n".join(lines)), [json.loads(line) for line in lines]
            ours = bench.time("outliers", source, "--all")
            theirs = seconds(lambda: isolation_forest(records), 1)
            yield name, f"{len(lines):,}", f"{ours:.3f}", f"{theirs:.1f}", f"{theirs / ours:.0f}"

    table("The whole job", ["set", "records", "jsonvec, s", "IsolationForest, s", "times as fast"], rows())


def memory(bench: Bench) -> None:
    """Every record has an id, and a key, of its own."""
    record = '{"id":"&-0123456789abcdef","seq":&,"by":{"user-&":1},"level":"info","note":"' + "x" * 400 + '&"}'
    source = f"seq 10000000 | sed 's/.*/{record}/'"
    bench.shell(f'{source.replace("10000000", "200000", 1)} | "$0" outliers --save-baseline saved --quiet', repeats=1)

    def rows() -> Rows:
        for name, flags in ("no baseline", []), ("a saved baseline", ["--baseline", "saved"]):
            elapsed, megabytes = bench.peak(source, "outliers", *flags)
            yield name, f"{elapsed:.0f}", f"{megabytes:.0f}"

    table("5 GB of unique ids from a pipe", ["with", "seconds", "peak MB"], rows())


if __name__ == "__main__":
    main(__doc__, [planted, speed, against_isolation_forest, memory])
