"""`JsonOutlierDetector` inside scikit-learn."""

import json
import pickle
import random
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from conftest import Record, Run, Write
from numpy.testing import assert_array_equal
from sklearn.base import clone, is_outlier_detector
from sklearn.exceptions import NotFittedError

from jsonvec import PathError, RecordError
from jsonvec.sklearn import JsonOutlierDetector

ODD = 700


@pytest.fixture
def events() -> list[Record]:
    rng = random.Random(0)
    events = [{"host": rng.choice("abc"), "port": rng.choice([53, 443]), "ms": rng.gauss(50, 5)} for _ in range(3000)]
    events[ODD]["port"] = 4444
    return events


def test_it_finds_the_odd_event_and_says_why(events: list[Record]) -> None:
    detector = JsonOutlierDetector()
    predicted = detector.fit_predict(iter(events))
    assert predicted[ODD] == -1 and 1 <= (predicted == -1).sum() < 15
    assert_array_equal(predicted == -1, -detector.score_samples(pl.DataFrame(events)) >= 3)
    (verdict,) = detector.explain([{"host": "a", "port": 53, "ms": "slow"}])
    assert verdict["score"] > 3 and (verdict["reasons"][0]["path"], verdict["reasons"][0]["value"]) == (".ms", "slow")


def test_scores_are_the_command_lines(cli: Run, write: Write, events: list[Record], tmp_path: Path) -> None:
    printed = [json.loads(line) for line in cli("outliers", write(events), "--all").stdout.splitlines()]
    detector = JsonOutlierDetector(threads=3).fit(events)
    assert -detector.score_samples(events) == pytest.approx([line["score"] for line in printed], abs=0.01)
    assert detector.explain(events)[ODD]["reasons"] == printed[ODD]["reasons"]
    detector.save(tmp_path / "baseline.json")
    again = cli("outliers", "in.jsonl", "--all", "--baseline=baseline.json").stdout
    assert [json.loads(line) for line in again.splitlines()] == printed
    for copy in [pickle.loads(pickle.dumps(detector)), JsonOutlierDetector.load(tmp_path / "baseline.json", threads=1)]:
        assert_array_equal(copy.decision_function(events), detector.decision_function(events))


def test_contamination_is_the_share_of_outliers(events: list[Record]) -> None:
    detector = clone(JsonOutlierDetector(contamination=0.05))
    assert is_outlier_detector(detector)
    assert np.mean(detector.fit_predict(events) == -1) == pytest.approx(0.05, abs=0.01)


def test_an_excluded_field_affects_no_score(events: list[Record]) -> None:
    without = [{"host": event["host"], "ms": event["ms"]} for event in events]
    scores = JsonOutlierDetector(exclude=".port").fit(events).score_samples(events)
    assert_array_equal(scores, JsonOutlierDetector().fit(without).score_samples(without))
    with pytest.raises(PathError, match=r"did you mean '\.port'"):
        JsonOutlierDetector(exclude=".prot").fit(events)


def test_bad_arguments(events: list[Record]) -> None:
    with pytest.raises(NotFittedError):
        JsonOutlierDetector().predict(events)
    with pytest.raises(ValueError, match="contamination must be"):
        JsonOutlierDetector(contamination=0.9).fit(events)
    with pytest.raises(ValueError, match="not both"):
        JsonOutlierDetector(contamination=0.1, threshold=2).fit(events)
    with pytest.raises(RecordError, match=r"^record 3000: "):
        JsonOutlierDetector().fit(events).predict([*events, "{bad", *events, "{bad"])
