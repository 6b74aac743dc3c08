"""`JsonVectorizer` inside scikit-learn."""

import inspect
import json
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from conftest import Record, Run, Write
from numpy.testing import assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, ShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline

from jsonvec import Encoder, PathError
from jsonvec.sklearn import JsonVectorizer


@pytest.fixture
def labels(records: list[Record]) -> np.ndarray:
    return np.array([record.pop("label") for record in records])


def test_it_has_every_setting_and_clones() -> None:
    assert set(inspect.signature(Encoder).parameters) < set(JsonVectorizer().get_params())
    vectorizer = JsonVectorizer(learn="rarity", exclude=[".id"], weights={".age": 2})
    assert clone(vectorizer).get_params() == vectorizer.get_params()


def test_only_learning_needs_fit(records: list[Record]) -> None:
    assert_array_equal(JsonVectorizer(dim=64).transform(records), Encoder(dim=64).encode(records))
    with pytest.raises(NotFittedError):
        JsonVectorizer(learn="rarity").transform(records)
    rows = JsonVectorizer(learn="rarity").fit_transform(iter(records), range(600))
    assert_array_equal(rows, Encoder().fit(records).encode(records))


def test_grid_search_over_a_pipeline(records: list[Record], labels: np.ndarray) -> None:
    pipeline = make_pipeline(JsonVectorizer(dim=256, exclude=".id"), LogisticRegression(C=100))
    grid = {"jsonvectorizer__learn": [None, "rarity", "labels"]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(records[:500], labels[:500])
    assert min(search.cv_results_["mean_test_score"]) > 0.9
    assert pickle.loads(pickle.dumps(search)).score(records[500:], labels[500:]) > 0.9


@pytest.mark.parametrize("columns", ["json", ["json"]])
def test_column_transformer(records: list[Record], columns: Any) -> None:
    frame = pd.DataFrame({"json": map(json.dumps, records), "n": range(600)}, index=range(600, 0, -1))
    transformer = ColumnTransformer([("v", JsonVectorizer(dim=16), columns)], remainder="passthrough")
    table = transformer.set_output(transform="pandas").fit_transform(frame)
    assert list(table.columns[[0, -1]]) == ["v__jsonvectorizer0", "remainder__n"]
    assert_array_equal(table.iloc[:, :16], Encoder(dim=16).encode(records))


def test_cross_fitting_gives_chance_accuracy_on_random_labels() -> None:
    rng = np.random.default_rng(0)
    records = [{"words": [f"w{word}" for word in rng.integers(3000, size=12)]} for _ in range(1500)]
    labels, vectorizer = rng.integers(2, size=1500), JsonVectorizer(learn="labels")

    def accuracy(rows: np.ndarray) -> float:
        folds = KFold(5, shuffle=True, random_state=1)
        return float(cross_val_score(LogisticRegression(), rows, labels, cv=folds).mean())

    assert accuracy(vectorizer.fit_transform(records, labels)) == pytest.approx(0.5, abs=0.05)
    assert accuracy(vectorizer.transform(records)) > 0.57


def test_cross_fitted_rows_line_up_with_later_rows(records: list[Record], labels: np.ndarray) -> None:
    vectorizer = JsonVectorizer(learn="labels")
    crossed = vectorizer.fit_transform(pa.array(map(json.dumps, records)), labels)
    assert 0.9 < np.mean(np.sum(crossed * vectorizer.transform(records), axis=1)) < 1
    assert clone(vectorizer).fit(records, labels).encoder_.space == vectorizer.encoder_.space
    assert vectorizer.fit_transform(records, [record["spend"] for record in records]).shape == (600, 1024)


@pytest.mark.parametrize("preset", ["default", "sparse", "table"])
def test_a_class_may_have_one_member(records: list[Record], preset: str) -> None:
    vectorizer = JsonVectorizer(preset=preset, learn="labels", cv=KFold(3))
    rows = vectorizer.fit_transform(records[:40], [0] * 39 + [1])
    assert rows.shape == (40, vectorizer.encoder_.dim)


@pytest.mark.parametrize("preset", ["default", "sparse", "table"])
def test_groups_keep_a_label_from_the_rest_of_its_group(preset: str) -> None:
    """Each patient has a random label and several visits. Only leaks from other visits could predict it."""
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(400), 4)
    labels = rng.integers(2, size=400)[groups]
    visits = [{"note": f"patient{group} common visit{at % 4}"} for at, group in enumerate(groups)]

    def leak(**arguments: Any) -> float:
        """How well a score follows the label or, without scores, how near rows are to those that saw every label."""
        vectorizer = JsonVectorizer(preset=preset, learn="labels")
        rows = vectorizer.fit_transform(visits, labels, **arguments)
        if columns := vectorizer.encoder_.columns:
            scores = rows[:, [column.is_score for column in columns]]
            return max(abs(np.corrcoef(score, labels)[0, 1]) for score in scores.T)
        return float(np.mean((rows @ vectorizer.transform(visits).T).diagonal()))

    if preset == "table":
        assert leak(groups=groups) < 0.2 and leak() > 0.6
    else:
        assert leak(groups=groups) < leak() - 0.05


def test_groups_reach_it_through_a_pipeline(records: list[Record], labels: np.ndarray) -> None:
    groups = np.arange(600) // 3
    pipeline = make_pipeline(JsonVectorizer(dim=64, learn="labels", cv=GroupKFold(2)), LogisticRegression())
    pipeline.fit(records, labels, jsonvectorizer__groups=groups)
    with config_context(enable_metadata_routing=True):
        scores = cross_val_score(pipeline, records, labels, cv=GroupKFold(2), params={"groups": groups})
    assert min(scores) > 0.6


def test_models_go_both_ways(cli: Run, write: Write, records: list[Record], labels: np.ndarray, tmp_path: Path) -> None:
    vectorizer = JsonVectorizer(learn="labels").fit(records, labels)
    vectorizer.encoder_.save(tmp_path / "python.json")
    cli("fit", write(records), "--label=.plan", "-o", "cli.json")
    for model, fitted in [("python.json", vectorizer), ("cli.json", JsonVectorizer(model=tmp_path / "cli.json"))]:
        assert cli("encode", "in.jsonl", "--model", model, "--format=raw").stdout == fitted.transform(records).tobytes()


def test_paths_are_checked_by_fit_alone(records: list[Record]) -> None:
    with pytest.raises(PathError, match=r"did you mean '\.label"):
        JsonVectorizer(exclude=".lable").fit(records)
    assert JsonVectorizer(exclude=".label").fit(records).transform([{"age": 1}]).shape == (1, 1024)


def test_bad_arguments(records: list[Record], labels: np.ndarray) -> None:
    with pytest.raises(ValueError, match="requires y"):
        JsonVectorizer(learn="labels").fit(records)
    with pytest.raises(ValueError, match="learn must be"):
        JsonVectorizer(learn="all").fit(records)
    with pytest.raises(ValueError, match="exactly one test set"):
        JsonVectorizer(learn="labels", cv=ShuffleSplit(2)).fit_transform(records, labels)
    with pytest.raises(TypeError, match="not one dict"):
        JsonVectorizer().transform(records[0])
