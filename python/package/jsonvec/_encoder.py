"""The `Encoder`: Python's spelling of the settings and the calls, over the native encoder."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

from jsonvec import _native, _records

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

File: TypeAlias = str | PathLike[str]
Paths: TypeAlias = str | Iterable[str]


def _listed(values: Paths | None) -> list[str]:
    return [values] if isinstance(values, str) else [] if values is None else list(values)


def _rules(name: str, rules: Mapping[str, object] | None) -> list[str]:
    if not isinstance(rules, Mapping | None):
        raise TypeError(f"{name} must be a dict whose keys are paths, not a {type(rules).__name__}")
    return [f"{path}={value}" for path, value in (rules or {}).items()]


def _unsigned(name: str, value: int | None) -> int | None:
    if value is not None and not 0 <= operator.index(value) < 2**64:
        raise ValueError(f"{name} cannot be {value}")
    return value


class Encoder:
    """Turns JSON records into float32 vectors. It can be pickled, shared by threads, and used after a fork.

    The settings are the command line's flags, and one that is left out comes from the preset.

    Args:
        preset: "default", "match", "mbat" or "kanerva".
        dim: The length of a vector.
        seed: The seed of the random vectors and matrices.
        binding: "permutation" or "dense".
        nonzeros: The non-zero entries of a random word vector, or "all".
        word_vectors: A GloVe, word2vec or fastText file.
        normalize: What is scaled to unit length: "none", or any of "records", "strings" and "arrays".
        only: If given, only these paths are encoded.
        exclude: Paths that are not encoded.
        weights: The weights of paths, as in `{".title": 2}`.
        fields: The kinds of paths, as in `{".zip": "category"}`.
        model: A model or `.meta.json` file that fixes every setting.
        threads: The most threads that a call uses. By default there is one for each core.

    A mistyped `exclude` would leak a label. So each path must match some record of the first call that has records,
    or that call raises `PathError`. A path that ends in `?` may be absent, and so may the paths of a model.
    """

    def __init__(
        self,
        *,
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
        self._threads = _unsigned("threads", threads) or 0
        self._core = _native.Encoder(
            {
                "model": model,
                "preset": preset,
                "dim": _unsigned("dim", dim),
                "seed": _unsigned("seed", seed),
                "binding": binding,
                "nonzeros": None if nonzeros is None else str(nonzeros),
                "word_vectors": word_vectors,
                "normalize": None if normalize is None else ",".join(_listed(normalize)) or "none",
                "only": _listed(only),
                "exclude": _listed(exclude),
                "weights": _rules("weights", weights),
                "fields": _rules("fields", fields),
            }
        )

    @classmethod
    def load(cls, path: File, *, threads: int | None = None) -> Encoder:
        """The encoder in a model file, or in the `.meta.json` beside an output."""
        return cls(model=path, threads=threads)

    def save(self, path: File) -> None:
        """Writes a model file, for `Encoder.load` or the command line's `--model`."""
        self._core.save(path)

    @property
    def dim(self) -> int:
        """The length of a vector."""
        return self._core.dim

    @property
    def space(self) -> str:
        """A fingerprint of all that decides a vector. Vectors can be compared only within one space."""
        return self._core.space

    def encode(self, records: Iterable[Any]) -> NDArray[np.float32]:
        """A matrix with a row for each record, or a vector for one dict, string or bytes.

        A record is a Python value, or JSON text as a string or bytes. Records come in any iterable, a pandas Series,
        an Arrow array, or a table whose rows are records. A missing entry is the record `null`.

        Raises:
            RecordError: For the first record that is not JSON or has no JSON form.
            PathError: If a path has never matched a record.
        """
        if isinstance(records, _records.SINGLE):
            return self._core.encode([records], 1, False)[0].reshape(-1)
        return self._core.encode(_records.native(records), self._threads, False)[0]

    def encode_file(self, path: File, *, records: str | None = None) -> NDArray[np.float32]:
        """A row for each record of a JSON Lines or JSON file, which may be gzip or zstd.

        `records` says where the records are in each top-level value, as in ".features[]". The rows pass through a
        temporary file.
        """
        # Imported here so that the `jsonvec` command starts without them.
        import tempfile

        import numpy as np

        with tempfile.TemporaryDirectory(prefix="jsonvec-") as folder:
            output = f"{folder}/rows.raw"
            self._core.encode_file(path, records, output, self._threads)
            return np.fromfile(output, np.float32).reshape(-1, self.dim)

    def fit(self, records: Iterable[Any], labels: Iterable[Any] | None = None, *, label: str | None = None) -> Encoder:
        """A new encoder with these settings, and with weights learned from the records. This one is unchanged.

        Terms weigh by their rarity, or by what they say about a label. Give either `labels`, one for each record, or
        `label`, the path of a field that the new encoder then excludes. Rows whose labels it saw score too well in
        validation, so split the data first.
        """
        if labels is not None and label is not None:
            raise TypeError("give labels or label, not both")
        if isinstance(labels, str):
            raise TypeError(f"labels holds one value for each record; for a path, write label={labels!r}")
        listed = None if labels is None else _records.values(labels)
        return _wrap(self._core.fit(_records.native(records), label, listed, self._threads), self._threads)

    def fit_file(self, path: File, *, records: str | None = None, label: str | None = None) -> Encoder:
        """`fit` on a file, read as `encode_file` reads it, in bounded memory."""
        return _wrap(self._core.fit_file(path, records, label, self._threads), self._threads)

    def check(self, records: Iterable[Any]) -> None:
        """Checks the paths against these records, so that later calls may lack them. Raises `PathError`."""
        self._core.check(_records.native(records))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._core.to_json(), self._core.unchecked(), self._threads)

    def __repr__(self) -> str:
        return f"<jsonvec.Encoder dim={self.dim} space={self.space}>"


def _wrap(core: _native.Encoder, threads: int) -> Encoder:
    encoder = Encoder.__new__(Encoder)
    encoder._core, encoder._threads = core, threads
    return encoder


def _restore(json: str, unchecked: list[tuple[str, str]], threads: int) -> Encoder:
    return _wrap(_native.Encoder.from_json(json, unchecked), threads)
