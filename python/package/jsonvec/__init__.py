"""Turns any JSON record into one fixed-length vector, so that similar records get similar vectors.

`Encoder` gives NumPy arrays. `jsonvec.sklearn` and `jsonvec.spark` put it in those libraries, and are imported by name.
"""

from jsonvec._encoder import Encoder
from jsonvec._errors import FieldWarning, PathError, RecordError
from jsonvec._native import VERSION

__all__ = ["Encoder", "FieldWarning", "PathError", "RecordError"]
__version__ = VERSION
