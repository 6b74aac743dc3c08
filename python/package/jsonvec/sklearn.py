"""`JsonVectorizer`: the encoder as a scikit-learn transformer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.model_selection import KFold, StratifiedKFold, check_cv
from sklearn.utils.validation import check_is_fitted, column_or_1d

from jsonvec import _records
from jsonvec._encoder import Encoder, File, Paths, _wrap

__all__ = ["JsonVectorizer"]


def _collect(X: Any) -> Any:
    """A table of one column stands for that column, since `ColumnTransformer` gives a table for a list of one name."""
    if getattr(X, "shape", ())[1:] == (1,):
        X = X.iloc[:, 0] if hasattr(X, "iloc") else X.column(0) if hasattr(X, "column") else X[:, 0]
    return _records.collect(X)


class JsonVectorizer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns a column of JSON records into a float32 matrix. `X` is any collection that `Encoder.encode` takes.

    Args:
        learn: What `fit` learns. With None it only checks the paths, and `transform` works without it. With "rarity"
            it weighs terms by how few records have them, and with "labels" by what they say about `y`.
        cv: With `learn="labels"`, the folds on which `fit_transform` cross-fits: a number, or a splitter whose test
            sets hold each record once.
        random_state: Shuffles the records into that number of folds.

    The other arguments are those of `Encoder`.

    Attributes:
        encoder_: The `Encoder` that `fit` made. Its `save` writes a model for the command line.
    """

    def __init__(
        self,
        *,
        learn: Literal["rarity", "labels"] | None = None,
        cv: Any = 5,
        random_state: int | np.random.RandomState | None = 0,
        preset: str | None = None,
        dim: int | None = None,
        seed: int | None = None,
        binding: str | None = None,
        nonzeros: int | str | None = None,
        word_vectors: File | None = None,
        normalize: str | Iterable[str] | None = None,
        only: Paths | None = None,
        exclude: Paths | None = None,
        weights: Mapping[str, float] | None = None,
        fields: Mapping[str, str] | None = None,
        model: File | None = None,
        threads: int | None = None,
    ) -> None:
        self.learn = learn
        self.cv = cv
        self.random_state = random_state
        self.preset = preset
        self.dim = dim
        self.seed = seed
        self.binding = binding
        self.nonzeros = nonzeros
        self.word_vectors = word_vectors
        self.normalize = normalize
        self.only = only
        self.exclude = exclude
        self.weights = weights
        self.fields = fields
        self.model = model
        self.threads = threads

    def fit(self, X: Any, y: Any = None) -> JsonVectorizer:
        """Checks the paths against `X`, and learns what `learn` names."""
        self._fit(_collect(X), y)
        return self

    def transform(self, X: Any) -> NDArray[np.float32]:
        """A row for each record."""
        check_is_fitted(self)
        return self._encoder().encode(_collect(X))

    def fit_transform(self, X: Any, y: Any = None) -> NDArray[np.float32]:
        """Fits, and gives a row for each record.

        With `learn="labels"` each row comes from a model fitted on the other folds, as in `TargetEncoder`, so that no
        row carries its own label. It therefore differs from `fit(X, y).transform(X)`.
        """
        records = _collect(X)
        unfitted = self._fit(records, y)
        if self.learn != "labels":
            return self.encoder_.encode(records)
        labels = column_or_1d(y)
        rows = np.empty((len(records), unfitted.dim), np.float32)
        for train, test in self._folds(labels):
            encoder = unfitted.fit(_records.take(records, train), labels[train])
            rows[test] = encoder.encode(_records.take(records, test))
        return rows

    def _fit(self, records: Any, y: Any) -> Encoder:
        """Sets `encoder_`, and returns the encoder that it was fitted from."""
        if self.learn not in (None, "rarity", "labels"):
            raise ValueError(f"learn must be None, 'rarity' or 'labels', not {self.learn!r}")
        unfitted, labels = self._new_encoder(), None
        if self.learn == "labels":
            if y is None:
                raise ValueError("learn='labels' requires y to be passed, but the target y is None")
            labels = column_or_1d(y)
            # The models of the folds must agree on what each column means.
            unfitted = _wrap(unfitted._core.without_own_coordinates(), unfitted._threads)
        unfitted.check(records)
        self.encoder_ = unfitted if self.learn is None else unfitted.fit(records, labels)
        return unfitted

    def _folds(self, labels: NDArray[Any]) -> list[tuple[NDArray[np.intp], NDArray[np.intp]]]:
        indices = np.arange(len(labels))
        if isinstance(self.cv, Integral):
            codes: dict[object, int] = {}
            classes = np.array([codes.setdefault(label, len(codes)) for label in labels.tolist()])
            splitter = StratifiedKFold if np.bincount(classes).min() >= self.cv else KFold
            return list(splitter(self.cv, shuffle=True, random_state=self.random_state).split(indices, classes))
        folds = [(indices[train], indices[test]) for train, test in check_cv(self.cv).split(indices, labels)]
        if not np.array_equal(np.sort(np.concatenate([test for _, test in folds])), indices):
            raise ValueError("cv must put each record in exactly one test set")
        return folds

    def _new_encoder(self) -> Encoder:
        settings = self.get_params(deep=False)
        return Encoder(**{name: settings[name] for name in settings.keys() - {"learn", "cv", "random_state"}})

    def _encoder(self) -> Encoder:
        return self.encoder_ if hasattr(self, "encoder_") else self._new_encoder()

    @property
    def _n_features_out(self) -> int:
        return self._encoder().dim

    def __sklearn_is_fitted__(self) -> bool:
        return self.learn is None or hasattr(self, "encoder_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.dict = tags.input_tags.string = tags.input_tags.allow_nan = True
        tags.input_tags.two_d_array = False
        tags.target_tags.required = self.learn == "labels"
        tags.transformer_tags.preserves_dtype = []
        tags.requires_fit = self.learn is not None
        return tags
