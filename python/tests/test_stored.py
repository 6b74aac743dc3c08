"""Pickles and models that earlier releases wrote still give the rows that they gave then.

Beside each pickle in stored/ are its release's rows for the first six customers, and then for `FRAME`.
"""

import json
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT

from jsonvec import Encoder, PathError

STORED = Path(__file__).parent / "stored"
FRAME = pd.DataFrame({"id": ["a", "b"], "plan": ["team", None], "age": np.array([0.1, np.nan], np.float32)})


def rows_of(stored: Any) -> bytes:
    customers = [json.loads(line) for line in (ROOT / "fixtures/customers.jsonl").read_bytes().splitlines()[:6]]
    encode = stored.encode if isinstance(stored, Encoder) else stored.transform
    return np.vstack([encode(customers), encode(FRAME)]).tobytes()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning", "ignore::jsonvec.DriftWarning")
@pytest.mark.parametrize("path", sorted(STORED.glob("*/*.pickle")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_pickles(path: Path) -> None:
    stored = pickle.loads(path.read_bytes())
    expected = np.load(path.with_suffix(".npy")).tobytes()
    assert rows_of(pickle.loads(pickle.dumps(stored))) == expected
    assert rows_of(stored) == expected


def test_an_old_pickle_still_checks_its_paths() -> None:
    encoder = pickle.loads((STORED / "0.1.0/unchecked.pickle").read_bytes())
    with pytest.raises(PathError, match=r"fields=\{'\.plan': \.\.\.\} matches no record"):
        encoder.encode({"id": 1, "age": 2})


@pytest.mark.filterwarnings("ignore::jsonvec.FieldWarning")
@pytest.mark.parametrize("name", ["default", "default-fitted", "match-fitted", "labelled"])
def test_models(name: str) -> None:
    golden = ROOT / "fixtures/golden"
    encoder = Encoder.load(golden / f"stored/{name}.npy.meta.json")
    assert encoder.encode_file(golden / "records.jsonl").tobytes() == np.load(golden / f"stored/{name}.npy").tobytes()
