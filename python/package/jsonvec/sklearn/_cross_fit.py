"""Rows that do not carry their own labels: each comes from a model that was fitted on the other folds."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold, check_cv

from jsonvec._encoder import Encoder
from jsonvec._errors import PathError
from jsonvec._native import Records

Indices = NDArray[np.intp]


@dataclass
class Fold:
    train: Indices
    test: Indices


def make_folds(cv: Any, labels: NDArray[Any], groups: Any, random_state: Any) -> list[Fold]:
    """`cv` is a number of folds or a splitter. With `groups`, that number of folds keeps each group whole."""
    indices = np.arange(len(labels))
    if groups is not None and len(groups) != len(labels):
        raise ValueError(f"there are {len(labels)} records and {len(groups)} groups")
    if not isinstance(cv, Integral):
        splits = check_cv(cv).split(indices, labels, groups)
    elif groups is not None:
        splits = _group_splits(int(cv), _codes(groups), random_state)
    else:
        classes = _codes(labels)
        splitter = StratifiedKFold if np.bincount(classes).min() >= cv else KFold
        splits = splitter(cv, shuffle=True, random_state=random_state).split(indices, classes)
    folds = [Fold(indices[train], indices[test]) for train, test in splits]
    if not np.array_equal(np.sort(np.concatenate([fold.test for fold in folds])), indices):
        raise ValueError("cv must put each record in exactly one test set")
    return folds


def _codes(values: Any) -> Indices:
    """A number for each distinct value. The values need not be of types that can be sorted."""
    seen: dict[object, int] = {}
    return np.array([seen.setdefault(value, len(seen)) for value in np.asarray(values).tolist()])


def _group_splits(count: int, groups: Indices, random_state: Any) -> Any:
    folds = min(count, max(2, int(groups.max()) + 1))
    return GroupKFold(folds, shuffle=True, random_state=random_state).split(groups, groups=groups)


@dataclass
class CrossFit:
    unfitted: Encoder
    records: Records
    labels: NDArray[Any]
    folds: list[Fold]

    def rows(self) -> Any:
        """Each record's row, dense or sparse. The folds' models must agree on what each column means."""
        if self.unfitted._core.is_sparse:
            stacked = scipy.sparse.vstack([rows for _, _, rows in self._held_out()], format="csr")
            return stacked[np.argsort(np.concatenate([fold.test for fold in self.folds]))]
        whole = np.empty((len(self.records), self.unfitted.dim), np.float32)
        for test, _, rows in self._held_out():
            whole[test] = rows
        return whole

    def table_rows(self, fitted: Encoder) -> Any:
        """The rows of `fitted`, a table, with each score taken from the model of the other folds.

        Each model chooses its own columns, so they are matched by name. A score that a fold's model lacks is NaN.
        """
        whole = fitted.encode(self.records)
        scores = {column.name: at for at, column in enumerate(fitted.columns or []) if column.is_score}
        whole[:, list(scores.values())] = np.nan
        for test, encoder, rows in self._held_out():
            for at, column in enumerate(encoder.columns or []):
                if column.name in scores:
                    whole[test, scores[column.name]] = rows[:, at]
        return whole

    def _held_out(self) -> Iterator[tuple[Indices, Encoder, Any]]:
        """Each fold's test records, the model of its other records, and the test records' rows."""
        for fold in self.folds:
            train = self.records.take(fold.train.tolist())
            try:
                encoder = self.unfitted.fit(train, self.labels[fold.train])
            except PathError:
                # The paths were checked on all records. So the labels here are all alike, as when the only member of
                # a class is held out, and they say nothing about any term.
                encoder = self.unfitted.fit(train)
            yield fold.test, encoder, encoder.encode(self.records.take(fold.test.tolist()))
