"""`jsonvec.search` on matrices and on files."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from conftest import Record, Run, Write

from jsonvec import Encoder, Index, RecordError, search

FILMS: list[Record] = [
    {"title": "The Lost World", "year": 1925, "plot": "explorers find dinosaurs on a plateau"},
    {"title": "The General", "year": 1926, "plot": "an engineer chases his stolen locomotive"},
    {"title": "Metropolis", "year": 1927, "plot": "a robot stirs the workers of a city"},
    {"title": "The Iron Horse", "year": 1924, "plot": "a locomotive crosses the plains"},
]


@pytest.mark.parametrize(
    "form", [np.float32, np.float64, np.asfortranarray, scipy.sparse.csr_array, scipy.sparse.coo_matrix]
)
def test_vectors_find_what_numpy_finds(form: Any) -> None:
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(300, 40)) * (rng.random((300, 40)) < 0.5)
    unit = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    cosines = unit[:7] @ unit.T
    found = search(form(rows), form(rows[:7]), k=5)
    assert [[hit.row for hit in hits] for hits in found] == np.argsort(-cosines)[:, :5].tolist()
    assert [hit.score for hit in found[3]] == pytest.approx(np.sort(cosines[3])[::-1][:5], abs=1e-5)
    odd = np.arange(300) % 2 == 1
    wanted = [row for row in np.argsort(-cosines[0]) if odd[row] and cosines[0, row] >= 0.2]
    assert [hit.row for hit in search(form(rows), rows[0], k=300, threshold=0.2, where=odd)] == wanted


@pytest.mark.parametrize("preset", ["default", "sparse"])
def test_records_and_words_in_a_matrix(preset: str) -> None:
    encoder = Encoder(preset=preset)
    rows = encoder.encode(FILMS)
    made_by: dict[str, Any] = {"encoder": encoder, "records": FILMS}
    assert search(rows, {"title": "Metropolis"}, **made_by)[0].row == 2
    assert [hits[0].row for hits in search(rows, pd.DataFrame(FILMS), **made_by)] == [0, 1, 2, 3]
    assert [hits[0].row for hits in search(rows, text=["dinosaurs", "stolen locomotive"], **made_by)] == [0, 1]
    with pytest.raises(RecordError, match=r"record 1: .*\.title"):
        search(rows, [FILMS[0], {"titel": "Metropolis"}], **made_by)
    with pytest.raises(TypeError, match="the encoder and the records"):
        search(rows, {"titel": "Metropolis"}, encoder=encoder)


@pytest.mark.parametrize("preset", ["default", "sparse"])
def test_an_index_reads_the_records_once(preset: str) -> None:
    encoder = Encoder(preset=preset)
    rows = encoder.encode(FILMS)
    index = Index(rows, encoder, iter(FILMS))
    for words in ["dinosaurs", "stolen locomotive"]:
        assert search(index, text=words) == search(rows, text=words, encoder=encoder, records=FILMS)
    assert search(index, {"title": "Metropolis"})[0].row == 2
    assert search(index, rows[[3]])[0][0].row == 3
    with pytest.raises(RecordError, match=r"\.title"):
        search(index, {"titel": "Metropolis"})
    with pytest.raises(TypeError, match="already has"):
        search(index, text="robot", encoder=encoder)


def test_a_field_that_only_a_late_record_has_can_be_searched() -> None:
    records: list[Record] = [{"n": n, "note": None} for n in range(3000)]
    records += [{"n": 1, "note": "a robot"}, {"n": 2, "late": "dinosaurs"}]
    encoder = Encoder(preset="sparse")
    index = Index(encoder.encode(records), encoder, records)
    assert [hits[0].row for hits in search(index, text=["robot", "dinosaurs"])] == [3000, 3001]


@pytest.mark.parametrize(("preset", "name"), [("default", "v.npy"), ("sparse", "v.npz")])
def test_files_give_the_command_lines_hits(cli: Run, write: Write, tmp_path: Path, preset: str, name: str) -> None:
    cli("encode", write(FILMS), "--preset", preset, "--show=.title", "--show=.year", "-o", name)
    printed = [json.loads(line) for line in cli("search", name, "--text=locomotive").stdout.splitlines()]
    hits = search(tmp_path / name, text="locomotive")
    assert [(hit.row, hit.line, hit.fields) for hit in hits] == [(p["row"], p["line"], p["fields"]) for p in printed]
    assert {hit.row for hit in hits[:2]} == {1, 3}
    (only,) = search([str(tmp_path / name)], text="locomotive", where={".year": np.int64(1924)})
    assert only.fields == {"title": "The Iron Horse", "year": 1924}
    assert search(tmp_path / name, FILMS[2], k=1)[0][:2] == (2, 1.0)


def test_bad_arguments(tmp_path: Path) -> None:
    rows = np.eye(3)
    with pytest.raises(TypeError, match="either query or text"):
        search(rows)
    with pytest.raises(ValueError, match="3 columns"):
        search(rows, np.ones(4))
    with pytest.raises(TypeError, match="a boolean for each row"):
        search(rows, rows[0], where=[0, 2])
    with pytest.raises(TypeError, match="no fields"):
        search(rows, rows[0], where={".a": 1})
    with pytest.raises(FileNotFoundError):
        search(tmp_path / "absent.npy", rows[0])
    table = Encoder(preset="table").fit(FILMS * 10)
    with pytest.raises(ValueError, match="no meaningful cosine"):
        search(table.encode(FILMS), FILMS[0], encoder=table, records=FILMS)
