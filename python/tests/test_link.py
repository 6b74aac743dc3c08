"""`jsonvec.link`, on two tables and on one."""

import json
import pickle
import random

import pandas as pd
import pyarrow as pa
import pytest
from conftest import Record, Run, Write

from jsonvec import PathError, RecordError, link


def person(rng: random.Random) -> Record:
    def word(length: int) -> str:
        return "".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=length))

    return {"name": f"{word(6)} {word(8)}", "street": f"{rng.randrange(200)} {word(7)} road", "town": word(7)}


RNG = random.Random(0)
LEFT = [person(RNG) for _ in range(200)]
# The last 150 people, in reverse, under other keys and with a letter lost; and then strangers.
RIGHT = [
    {"full_name": record["name"][:-1], "address": record["street"], "city": record["town"].upper()}
    for record in [*LEFT[:49:-1], *(person(RNG) for _ in range(30))]
]
TRUE_PAIRS = [(row, 199 - row) for row in range(50, 200)]


def test_pairs_are_the_command_lines(cli: Run, write: Write) -> None:
    printed = cli("link", write(LEFT, "left.jsonl"), write(RIGHT, "right.jsonl")).stdout.splitlines()
    pairs = link(LEFT, RIGHT)
    assert pairs == [(line["left"], line["right"], line["score"]) for line in map(json.loads, printed)]
    assert [pair[:2] for pair in pairs] == TRUE_PAIRS
    assert (pairs.unmatched_left, pairs.unmatched_right) == (list(range(50)), list(range(150, 180)))
    assert 0 < pairs.threshold <= min(pair.score for pair in pairs)
    assert list(pd.DataFrame(pairs).columns) == ["left", "right", "score"]
    assert pickle.loads(pickle.dumps(pairs)).threshold == pairs.threshold


def test_it_takes_whatever_encode_does() -> None:
    assert link(pd.DataFrame(LEFT), pa.Table.from_pylist(RIGHT), threads=1) == link(map(json.dumps, LEFT), RIGHT)


def test_options() -> None:
    fields = link(LEFT, RIGHT, explain=True, exclude=".town").explanations[TRUE_PAIRS[0]]
    agreed = {(field["left"], field["right"]) for field in fields["agreed"]}
    assert (".name", ".full_name") in agreed and ".town" not in str(fields)
    assert len(link(LEFT, RIGHT, threshold=0)) > len(TRUE_PAIRS)
    shared = link([*LEFT, LEFT[199]], RIGHT, many=True)
    assert [pair.left for pair in shared if pair.right == 0] == [199, 200]


def test_one_table_gives_groups() -> None:
    repeats = [{**record, "name": record["name"][1:]} for record in LEFT[:40]]
    groups = link([*LEFT, *repeats])
    assert groups == [[row, 200 + row] for row in range(40)]
    assert groups.unmatched == list(range(40, 200))
    assert groups.scores[0] == 1 and groups.scores[200] >= groups.threshold


def test_errors() -> None:
    with pytest.raises(RecordError, match="record 180: in the right table") as raised:
        link(LEFT, [*RIGHT, "{bad"])
    assert raised.value.index == 180
    with pytest.raises(PathError, match=r"did you mean '\.city'"):
        link(LEFT, RIGHT, exclude=".ciyt")
    with pytest.raises(ValueError, match="threshold"):
        link(LEFT, RIGHT, threshold=2)
