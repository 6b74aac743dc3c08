"""The `sparse` and `table` presets, with the models that people train on them."""

import json
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from conftest import Record, Run, Write, assert_scores_are_chance, random_labels
from lightgbm import LGBMClassifier
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from xgboost import XGBClassifier

from jsonvec import DriftWarning, Encoder, RecordError
from jsonvec.sklearn import JsonVectorizer


def assert_same_csr(left: Any, right: Any) -> None:
    assert (left.format, left.shape, left.dtype) == ("csr", right.shape, np.float32)
    for part in ["data", "indices", "indptr"]:
        assert_array_equal(getattr(left, part), getattr(right, part))


def test_sparse_rows_are_the_command_lines(cli: Run, write: Write, records: list[Record], tmp_path: Path) -> None:
    cli("encode", write(records), "--preset=sparse", "-o", "rows.npz")
    expected = scipy.sparse.load_npz(tmp_path / "rows.npz")
    for threads in [1, 3]:
        assert_same_csr(Encoder(preset="sparse", threads=threads).encode(records), expected)
    encoder = Encoder(preset="sparse")
    assert_same_csr(encoder.encode_file(tmp_path / "in.jsonl"), expected)
    assert_same_csr(encoder.encode(records[7]), expected[7:8])
    assert encoder.encode(records).has_canonical_format
    assert encoder.encode([]).shape == (0, encoder.dim)
    with pytest.raises(RecordError, match=r"^record 300: "):
        encoder.encode([*records[:300], *["{bad"] * 300])


def test_any_preset_can_be_sparse_or_dense(records: list[Record]) -> None:
    for encoder in [Encoder(dim=256), Encoder(preset="sparse", dim=256)]:
        assert_array_equal(encoder.encode(records, sparse=True).toarray(), encoder.encode(records, sparse=False))


@pytest.mark.parametrize("learn", [None, "rarity", "labels"])
def test_a_linear_model_takes_sparse_rows(records: list[Record], learn: Any) -> None:
    labels = [record.pop("label") for record in records]
    pipeline = make_pipeline(JsonVectorizer(preset="sparse", learn=learn), LinearSVC())
    assert pipeline.fit(records[:400], labels[:400]).score(records[400:], labels[400:]) > 0.95


def test_a_table_is_the_command_lines(cli: Run, write: Write, records: list[Record], tmp_path: Path) -> None:
    cli("fit", write(records), "--preset=table", "--label=.label", "-o", "model.json")
    cli("encode", "in.jsonl", "--model=model.json", "-o", "rows.csv")
    fitted = pickle.loads(pickle.dumps(Encoder(preset="table").fit(records, label=".label")))
    expected = pd.read_csv(tmp_path / "rows.csv", dtype=np.float32)
    assert [column.name for column in fitted.columns] == list(expected.columns)
    assert_array_equal(fitted.encode(records), expected)
    assert {".age", ".plan", ".joined"} < {column.field for column in fitted.columns}
    assert Encoder().columns is None


def test_a_table_needs_fit(records: list[Record]) -> None:
    with pytest.raises(ValueError, match="fit"):
        Encoder(preset="table").encode(records)
    with pytest.raises(NotFittedError):
        JsonVectorizer(preset="table").transform(records)


@pytest.mark.parametrize("classifier", [LGBMClassifier(n_jobs=1, verbose=-1), XGBClassifier(n_jobs=1)], ids=type)
@pytest.mark.parametrize("learn", [None, "labels"])
def test_boosters_accept_the_names(records: list[Record], classifier: Any, learn: Any) -> None:
    labels = [record.pop("label") for record in records]
    awkward = [{**record, '[a], "b": <c> {d}': record["age"], "a b": 1.5, "a_b": record["spend"]} for record in records]
    vectorizer = JsonVectorizer(preset="table", learn=learn).set_output(transform="pandas")
    pipeline = make_pipeline(vectorizer, classifier).fit(awkward[:400], labels[:400])
    assert pipeline.score(awkward[400:], labels[400:]) > 0.95
    names = [column.name for column in vectorizer.encoder_.columns]
    assert list(classifier.feature_names_in_) == list(vectorizer.get_feature_names_out()) == names


def test_no_row_of_a_table_carries_its_own_label() -> None:
    records, labels = random_labels()
    fitted = Encoder(preset="table").fit(records, labels)
    assert_scores_are_chance(fitted, fitted.encode(records), labels)
    # The order of keys and the layout of the text do not move a record to another fold.
    assert_array_equal(fitted.encode([json.dumps(record, indent=1) for record in records]), fitted.encode(records))
    vectorizer = JsonVectorizer(preset="table", learn="labels")
    rows = vectorizer.fit_transform(records, labels)
    assert_scores_are_chance(vectorizer.encoder_, rows, labels)
    assert_array_equal(rows, vectorizer.transform(records))


def test_drift_is_a_warning(records: list[Record]) -> None:
    fitted = Encoder(preset="table").fit(records)
    fitted.encode(records)
    with pytest.warns(DriftWarning, match=r"\.data"):
        fitted.encode([{"data": record} for record in records] * 4)
