"""What scikit-learn passes as `X`."""

from typing import Any


def records_of(X: Any) -> Any:
    """A table of one column stands for that column, since `ColumnTransformer` gives a table for a list of one name."""
    if getattr(X, "shape", ())[1:] != (1,):
        return X
    if hasattr(X, "iloc"):
        return X.iloc[:, 0]
    return X.column(0) if hasattr(X, "column") else X[:, 0]


def set_input_tags(tags: Any) -> None:
    """Tells scikit-learn that `X` is a column of records, and not a matrix of numbers."""
    tags.input_tags.dict = True
    tags.input_tags.string = True
    tags.input_tags.allow_nan = True
    tags.input_tags.two_d_array = False
