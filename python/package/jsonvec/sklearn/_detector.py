"""`JsonOutlierDetector`: the `outliers` command as a scikit-learn outlier detector."""

from __future__ import annotations

import json
from collections.abc import Mapping
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils.validation import check_is_fitted

from jsonvec import _native, _records
from jsonvec._encoder import Encoder
from jsonvec._settings import File, Paths, thread_limit
from jsonvec.sklearn._inputs import records_of, set_input_tags


class JsonOutlierDetector(OutlierMixin, BaseEstimator):  # type: ignore[misc]
    """Finds records that are unusual beside those it was fitted on, and says why.

    `X` is any collection that `Encoder.encode` takes. Give records in the order in which they happened, if they have
    one. A record's score means that about one baseline record in `10**score` is as odd.

    Args:
        contamination: The share of the fitted records that `predict` calls outliers, or "auto" to use `threshold`.
        threshold: The least score of an outlier. By default it is 3: one baseline record in a thousand.

    The other arguments are those of `Encoder`. Excluded fields affect no score and appear in no reason.

    Attributes:
        offset_: What `decision_function` subtracts from `score_samples`.
    """

    # Pickles name the class by its public module.
    __module__ = "jsonvec.sklearn"

    def __init__(
        self,
        *,
        contamination: float | Literal["auto"] = "auto",
        threshold: float | None = None,
        only: Paths | None = None,
        exclude: Paths | None = None,
        weights: Mapping[str, float] | None = None,
        fields: Mapping[str, str] | None = None,
        threads: int | None = None,
    ) -> None:
        self.contamination = contamination
        self.threshold = threshold
        self.only = only
        self.exclude = exclude
        self.weights = weights
        self.fields = fields
        self.threads = threads

    def fit(self, X: Any, y: Any = None) -> JsonOutlierDetector:
        """Learns what is usual in `X`. `y` is ignored."""
        share = self._contamination()
        records = _records.collect(records_of(X))
        encoder = Encoder(only=self.only, exclude=self.exclude, weights=self.weights, fields=self.fields)
        self.baseline_ = _native.Baseline.fit(encoder._core, records, thread_limit(self.threads))
        self.offset_ = self._fixed_offset() if share is None else float(np.quantile(self.score_samples(records), share))
        return self

    def fit_predict(self, X: Any, y: Any = None) -> NDArray[np.int_]:
        """Fits, and gives -1 for each outlier of `X` and 1 for the rest. Each record is judged against the others."""
        records = _records.collect(records_of(X))
        return self.fit(records).predict(records)

    def score_samples(self, X: Any) -> NDArray[np.float64]:
        """Each record's score, negated: scikit-learn has the most unusual lowest."""
        check_is_fitted(self)
        return -self.baseline_.scores(_records.collect(records_of(X)), thread_limit(self.threads))

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Negative for outliers, and not for the rest."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> NDArray[np.int_]:
        """-1 for each outlier, and 1 for the rest."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def explain(self, X: Any) -> list[dict[str, Any]]:
        """Each record's `score` and `reasons`, as the command prints them. The largest reason is first."""
        check_is_fitted(self)
        verdicts = self.baseline_.explain(_records.collect(records_of(X)), thread_limit(self.threads))
        return list(json.loads(verdicts))

    def save(self, path: File) -> None:
        """Writes the baseline, for `load` or the command line's `--baseline`."""
        check_is_fitted(self)
        self.baseline_.save(path)

    @classmethod
    def load(cls, path: File, *, threshold: float | None = None, threads: int | None = None) -> JsonOutlierDetector:
        """A fitted detector with a saved baseline, which also fixes how records are read."""
        detector = cls(threshold=threshold, threads=threads)
        detector.baseline_ = _native.Baseline.load(path)
        detector.offset_ = detector._fixed_offset()
        return detector

    def _contamination(self) -> float | None:
        if self.contamination == "auto":
            return None
        if not isinstance(self.contamination, Real) or not 0 < self.contamination <= 0.5:
            raise ValueError(f"contamination must be 'auto', or over 0 and at most 0.5, not {self.contamination!r}")
        if self.threshold is not None:
            raise ValueError("give contamination or threshold, not both")
        return float(self.contamination)

    def _fixed_offset(self) -> float:
        """A score that just reaches the threshold is an outlier's, so it must come out below zero."""
        threshold = _native.OUTLIER_THRESHOLD if self.threshold is None else self.threshold
        return float(np.nextafter(-threshold, np.inf))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        set_input_tags(tags)
        return tags
