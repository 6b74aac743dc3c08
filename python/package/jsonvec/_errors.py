"""The exceptions and warnings that the native module raises."""

import inspect
import warnings


class RecordError(ValueError):
    """A record that cannot be encoded.

    `index` is its place in the batch, from 0. For a file it is None, and the message gives the line.
    """

    def __init__(self, cause: str, index: int | None = None) -> None:
        super().__init__(cause, index)
        self.cause = cause
        self.index = index

    def __str__(self) -> str:
        return self.cause if self.index is None else f"record {self.index}: {self.cause}"

    def _in_table(self, table: str) -> "RecordError":
        return RecordError(f"in the {table} table: {self.cause}", self.index)


class PathError(ValueError):
    """A path that matches no record, or a label with nothing to learn from."""


class FieldWarning(UserWarning):
    """A field is not encoded as you might expect. The message names the setting that would help."""


class DriftWarning(FieldWarning):
    """The records differ from those that the model was fitted on."""


class SkipWarning(UserWarning):
    """Bad records of a file were passed over, as `skip_invalid` allowed."""


def warn(message: str, category: type[Warning]) -> None:
    """Warns, and points at the line that called into this package."""
    frame = inspect.currentframe()
    level = 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)
