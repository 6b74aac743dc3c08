"""`JsonVectorizer`: the encoder as a scikit-learn transformer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from jsonvec import _records
from jsonvec._encoder import Encoder
from jsonvec._native import Records
from jsonvec._settings import File, Paths
from jsonvec.sklearn._cross_fit import CrossFit, make_folds
from jsonvec.sklearn._inputs import records_of, set_input_tags


class JsonVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns a column of JSON records into a float32 matrix. `X` is any collection that `Encoder.encode` takes.

    Args:
        learn: What `fit` learns. With None it only checks the paths, and `transform` works without it, except that the
            `table` preset always learns its columns. With "rarity" it weighs terms by how few records have them, and
            with "labels" by what they say about `y`.
        cv: With `learn="labels"`, the folds on which `fit_transform` cross-fits: a number, or a splitter whose test
            sets hold each record once.
        random_state: Shuffles the records into that number of folds.

    The other arguments are those of `Encoder`.

    Attributes:
        encoder_: The `Encoder` that `fit` made. Its `save` writes a model for the command line, and for a `table` its
            `columns` give each column's field.
    """

    # With metadata routing on, the groups that a search splits by come here too, unasked.
    __metadata_request__fit: ClassVar = {"groups": True}
    # Pickles name the class by its public module.
    __module__ = "jsonvec.sklearn"
    _null_cells = False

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
        encoding: int | None = None,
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
        self.encoding = encoding
        self.threads = threads

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> JsonVectorizer:
        """Checks the paths against `X`, and learns what `learn` names. Only `fit_transform` uses `groups`."""
        self._fit(_records.collect(records_of(X)), y)
        return self

    def transform(self, X: Any) -> Any:
        """A row for each record: an array, or for the `sparse` preset a CSR matrix."""
        check_is_fitted(self)
        records = records_of(X)
        if self._null_cells and not hasattr(self, "encoder_"):
            records = _records.with_null_cells(records)
        encoder = self._encoder()
        return encoder.encode(encoder._collect(records))

    def fit_transform(self, X: Any, y: Any = None, groups: Any = None) -> Any:
        """Fits, and gives a row for each record.

        With `learn="labels"` each row comes from a model fitted on the other folds, as in `TargetEncoder`, so that no
        row carries its own label. It therefore differs from `fit(X, y).transform(X)`. Records that have one value in
        `groups`, such as the visits of one patient, share a fold.

        A `table` has folds of its own, so it is refitted only to follow `groups` or a splitter.
        """
        records = _records.collect(records_of(X))
        unfitted = self._fit(records, y)
        is_table = self.encoder_.columns is not None
        if self.learn != "labels" or (is_table and groups is None and isinstance(self.cv, Integral)):
            return self.encoder_.encode(records)
        labels = column_or_1d(y)
        cross_fit = CrossFit(unfitted, records, labels, make_folds(self.cv, labels, groups, self.random_state))
        return cross_fit.table_rows(self.encoder_) if is_table else cross_fit.rows()

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The names of a `table`'s columns. Other presets' columns are only numbered."""
        check_is_fitted(self)
        encoder = self._encoder()
        if encoder.columns is None:
            return np.array([f"{type(self).__name__.lower()}{at}" for at in range(encoder.dim)], object)
        return np.array([column.name for column in encoder.columns], object)

    def _fit(self, records: Records, y: Any) -> Encoder:
        """Sets `encoder_`, and returns the encoder that it was fitted from."""
        if self.learn not in (None, "rarity", "labels"):
            raise ValueError(f"learn must be None, 'rarity' or 'labels', not {self.learn!r}")
        unfitted = self._new_encoder()
        labels = None
        if self.learn == "labels":
            if y is None:
                raise ValueError("learn='labels' requires y to be passed, but the target y is None")
            labels = column_or_1d(y)
            # The models of the folds must agree on what each column means.
            unfitted = unfitted._with_core(unfitted._core.without_own_coordinates())
        unfitted.check(records)
        self.encoder_ = unfitted.fit(records, labels) if self._learns() else unfitted
        return unfitted

    def _learns(self) -> bool:
        return self.learn is not None or (self.preset == "table" and self.model is None)

    def _new_encoder(self) -> Encoder:
        settings = self.get_params(deep=False)
        return Encoder(**{name: settings[name] for name in settings.keys() - {"learn", "cv", "random_state"}})

    def _encoder(self) -> Encoder:
        return self.encoder_ if hasattr(self, "encoder_") else self._new_encoder()

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle of 0.1 that was never fitted holds only its arguments, which stood for encoding 1.
        if "encoding" not in state:
            state = {**state, "encoding": 1, "_null_cells": True}
        super().__setstate__(state)

    def __sklearn_is_fitted__(self) -> bool:
        return not self._learns() or hasattr(self, "encoder_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        set_input_tags(tags)
        tags.target_tags.required = self.learn == "labels"
        tags.transformer_tags.preserves_dtype = []
        tags.requires_fit = self._learns()
        return tags
