"""Turns any JSON record into one fixed-length vector, so that similar records get similar vectors.

`Encoder` gives NumPy arrays and SciPy matrices, `search` finds rows, and `link` matches two tables. `jsonvec.sklearn`
and `jsonvec.spark` put the encoder in those libraries, and are imported by name.
"""

from jsonvec._encoder import Column, Encoder
from jsonvec._errors import DriftWarning, FieldWarning, PathError, RecordError, SkipWarning
from jsonvec._link import Groups, Pair, Pairs, link
from jsonvec._native import VERSION
from jsonvec._search import Hit, Index, search

__all__ = [
    "Column",
    "DriftWarning",
    "Encoder",
    "FieldWarning",
    "Groups",
    "Hit",
    "Index",
    "Pair",
    "Pairs",
    "PathError",
    "RecordError",
    "SkipWarning",
    "link",
    "search",
]
__version__ = VERSION
