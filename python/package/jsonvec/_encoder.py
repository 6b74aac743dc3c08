"""The `Encoder`: Python's spelling of the settings and the calls, over the native encoder."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from jsonvec import _native, _records
from jsonvec._records import Source
from jsonvec._settings import File, Paths, listed, path_settings, thread_limit, unsigned

# NumPy and SciPy are imported when they are first used, so that the `jsonvec` command starts without them.
if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    # An array, or a SciPy CSR matrix. Naming that type would make every caller with dense rows rule it out.
    Rows: TypeAlias = NDArray[np.float32] | Any


class Column(NamedTuple):
    """One column of a fitted `table`."""

    name: str
    """A name that LightGBM and XGBoost accept, and that a spreadsheet reads as text."""
    field: str
    """The path that the column comes from, by which importances can be summed."""
    is_score: bool
    """Whether its values are a model's scores for the label."""


class Encoder:
    """Turns JSON records into float32 vectors. It can be pickled, shared by threads, and used after a fork.

    The settings are the command line's flags, and one that is left out comes from the preset.

    Args:
        preset: "default", "sparse", "table", "match", "mbat" or "kanerva". "table" needs `fit`.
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
        encoding: The version of the encoding, for a space that an earlier release defined. By default, the latest.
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
        encoding: int | None = None,
        threads: int | None = None,
    ) -> None:
        self._threads = thread_limit(threads)
        self._null_cells = False
        self._core = _native.Encoder(
            {
                "model": model,
                "preset": preset,
                "encoding": unsigned("encoding", encoding),
                "dim": unsigned("dim", dim),
                "seed": unsigned("seed", seed),
                "binding": binding,
                "nonzeros": None if nonzeros is None else str(nonzeros),
                "word_vectors": word_vectors,
                "normalize": None if normalize is None else ",".join(listed(normalize)) or "none",
                **path_settings(only=only, exclude=exclude, weights=weights, fields=fields),
            }
        )

    @classmethod
    def load(cls, path: File, *, threads: int | None = None) -> Encoder:
        """The encoder in a model file, in the `.meta.json` beside an output, or in a Parquet output."""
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

    @property
    def columns(self) -> list[Column] | None:
        """The name and the field of each column of a fitted `table`. Other encoders have None."""
        columns = self._core.columns()
        return None if columns is None else [Column(*column) for column in columns]

    def encode(self, records: Source, *, sparse: bool | None = None) -> Rows:
        """A float32 matrix with a row for each record, or one row for one dict, string or bytes.

        A record is a Python value, or JSON text as a string or bytes. Records come in any iterable, in a pandas, polars
        or Arrow column, or as the rows of a table, in which a missing cell is an absent key. A missing entry of a
        column is the record `null`.

        With `sparse`, which is the default for the preset of that name, the rows are a SciPy CSR matrix.

        Raises:
            RecordError: For the first record that is not JSON or has no JSON form.
            PathError: If a path has never matched a record.
        """
        is_single = _records.is_single(records)
        collected = _native.Records([records]) if is_single else self._collect(records)
        if self._core.is_sparse if sparse is None else sparse:
            return _csr_matrix(self._core.encode_sparse(collected, self._threads, False)[0], self.dim)
        rows = self._core.encode(collected, self._threads, False)[0]
        return rows.reshape(-1) if is_single else rows

    def encode_file(
        self,
        path: File,
        *,
        records: str | None = None,
        input_format: str | None = None,
        skip_invalid: bool = False,
        sparse: bool | None = None,
    ) -> Rows:
        """A row for each record of a file or a folder, read as the command line reads it.

        Args:
            path: JSON Lines, JSON, CSV or TSV, which may be gzip or zstd; or a folder of those.
            records: Where the records are in each top-level value, as in ".features[]".
            input_format: The form of the file, if its name does not tell.
            skip_invalid: Whether to pass over bad records, with a warning that counts them.
            sparse: As in `encode`.
        """
        file = self._file(path, records, input_format, skip_invalid)
        if self._core.is_sparse if sparse is None else sparse:
            return _csr_matrix(self._core.encode_file_sparse(file), self.dim)
        return self._core.encode_file(file).reshape(-1, self.dim)

    def fit(self, records: Source, labels: Iterable[Any] | None = None, *, label: str | None = None) -> Encoder:
        """A new encoder with these settings, and with what it learned from the records. This one is unchanged.

        Terms weigh by their rarity, or by what they say about a label. Give either `labels`, one for each record, or
        `label`, the path of a field that the new encoder then excludes. Split the data first: only with the `table`
        preset does no row carry its own label.
        """
        if labels is not None and label is not None:
            raise TypeError("give labels or label, not both")
        if isinstance(labels, str):
            raise TypeError(f"labels holds one value for each record; for a path, write label={labels!r}")
        values = None if labels is None else _records.values(labels)
        return self._with_core(self._core.fit(self._collect(records), label, values, self._threads))

    def fit_file(
        self,
        path: File,
        *,
        records: str | None = None,
        input_format: str | None = None,
        skip_invalid: bool = False,
        label: str | None = None,
    ) -> Encoder:
        """`fit` on a file or a folder, read as `encode_file` reads it, in bounded memory."""
        return self._with_core(self._core.fit_file(self._file(path, records, input_format, skip_invalid), label))

    def check(self, records: Source) -> None:
        """Checks the paths against these records, so that later calls may lack them. Raises `PathError`."""
        self._core.check(self._collect(records))

    def _collect(self, records: Source) -> _native.Records:
        return _records.collect(_records.with_null_cells(records) if self._null_cells else records)

    def _file(self, path: File, records: str | None, input_format: str | None, skip_invalid: bool) -> dict[str, object]:
        return {
            "path": path,
            "records": records,
            "input_format": input_format,
            "skip_invalid": skip_invalid,
            "threads": self._threads,
        }

    def _with_core(self, core: _native.Encoder) -> Encoder:
        return _wrap(core, self._threads, self._null_cells)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._core.to_json(), self._core.unchecked(), self._threads, self._null_cells)

    def __repr__(self) -> str:
        return f"<jsonvec.Encoder dim={self.dim} space={self.space}>"


def _csr_matrix(parts: _native._Csr, dim: int) -> Any:
    from scipy.sparse import csr_matrix

    values, indices, starts = parts
    # No index reaches 2^31, so the sign costs nothing, and SciPy can use the array without a copy.
    return csr_matrix((values, indices.view("int32"), starts), shape=(len(starts) - 1, dim))


def _wrap(core: _native.Encoder, threads: int, null_cells: bool) -> Encoder:
    encoder = Encoder.__new__(Encoder)
    encoder._core = core
    encoder._threads = threads
    encoder._null_cells = null_cells
    return encoder


def _restore(json: str, unchecked: list[tuple[str, str]], threads: int, null_cells: bool = True) -> Encoder:
    """Pickles name this function. Those of 0.1 lack the last argument: their models were trained on null cells."""
    return _wrap(_native.Encoder.from_json(json, unchecked), threads, null_cells)
