"""Runs the examples of the manual and the recipes, in order, from a folder that has the repository's fixtures."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import COMMAND, ROOT, Write
from numpy.testing import assert_array_equal

from jsonvec import Encoder


def blocks(page: str, language: str) -> list[str]:
    text = (ROOT / "docs" / page).read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def run_python_blocks(page: str) -> None:
    names: dict[str, object] = {}
    for number, block in enumerate(blocks(page, "python"), 1):
        exec(compile(block, f"{page}, block {number}", "exec"), names)  # noqa: S102
    assert names


@pytest.fixture(autouse=True)
def in_checkout(checkout: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(checkout)
    monkeypatch.setenv("PATH", str(COMMAND.parent), prepend=os.pathsep)
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.mark.parametrize("page", ["python.md", "recipes.md"])
def test_python_blocks_run(page: str) -> None:
    run_python_blocks(page)


@pytest.mark.usefixtures("spark")
def test_spark_blocks_run() -> None:
    run_python_blocks("spark.md")


def test_the_pgvector_recipe_loads_all_of_a_batch_or_none(write: Write, tmp_path: Path) -> None:
    """A function stands in for `psql`, and keeps what it is given to load."""
    recipe = "".join(block for block in blocks("recipes.md", "console") if "psql" in block)
    stand_in = f'psql() {{ if [[ $* == *COPY* ]]; then cat >> "{tmp_path}/loaded"; fi; }}\n'
    good = (ROOT / "fixtures/customers.jsonl").read_text("utf-8").splitlines()
    damaged = write([*good * 10, "{bad"])
    script = stand_in + re.sub(r"^\$ ", "", recipe, flags=re.MULTILINE) + f'if load "{damaged}"; then exit 1; fi'
    subprocess.run(["bash", "-e", "-c", script], check=True)
    assert len((tmp_path / "loaded").read_text().splitlines()) == 300


def test_the_duckdb_recipe_gives_the_rows_of_the_records() -> None:
    """DuckDB's Python package runs the query, in place of its command."""
    ragged = [{"id": "a", "name": 'x, "y"\n', "home": {"city": "Oslo"}}, {"id": "b", "age": 3, "home": {"floor": 1}}]
    pq.write_table(pa.Table.from_struct_array(pa.array(ragged)), "customers.parquet")
    (recipe,) = (block for block in blocks("recipes.md", "console") if "duckdb" in block)
    stand_in = f"""duckdb() {{ "{sys.executable}" -c 'import duckdb, sys; duckdb.sql(sys.argv[1])' "$2"; }}\n"""
    subprocess.run(["bash", "-e", "-c", stand_in + recipe.removeprefix("$ ")], check=True)
    assert_array_equal(np.load("vecs.npy"), Encoder(exclude=".id").encode(ragged))
