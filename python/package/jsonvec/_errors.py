"""The exceptions and the warning that the native module raises."""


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


class PathError(ValueError):
    """A path that matches no record, or a label with nothing to learn from."""


class FieldWarning(UserWarning):
    """A field is not encoded as you might expect. The message names the setting that would help."""
