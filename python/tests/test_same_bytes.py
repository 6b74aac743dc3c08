"""The command line, the Rust library, Python and Spark give the same bytes."""

import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import ROOT, Record, Run, Write

import jsonvec.spark
from jsonvec import Encoder


@pytest.fixture(scope="module")
def library(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """library.rs, linked to the checkout's own build of the crate, which `cargo test` has usually made already."""
    built = subprocess.check_output(["cargo", "build", "--lib", "--locked", "--message-format=json"], cwd=ROOT)
    files = [Path(name) for line in built.splitlines() for name in json.loads(line).get("filenames", [])]
    rlib = next(file for file in files if file.name == "libjsonvec.rlib")
    program = tmp_path_factory.mktemp("rust") / "library"
    linking = [f"--extern=jsonvec={rlib}", *{f"-Ldependency={file.parent}" for file in files}]
    subprocess.run(
        ["rustc", "--edition=2024", "python/tests/library.rs", *linking, "-o", program], cwd=ROOT, check=True
    )
    return program


@pytest.mark.parametrize("fitted", [False, True])
def test_every_interface(
    cli: Run, write: Write, records: list[Record], tmp_path: Path, spark: Any, library: Path, fitted: bool
) -> None:
    source, flags, encoder = write(records), ["--dim=300", "--exclude=.id"], Encoder(dim=300, exclude=".id")
    if fitted:
        cli("fit", source, *flags, "--label=.label", "-o", "model.json")
        flags, encoder = ["--model=model.json"], encoder.fit(records, label=".label")
    cli("encode", source, *flags, "-o", "v.raw")
    expected = (tmp_path / "v.raw").read_bytes()
    assert len(expected) == 600 * 300 * 4 and any(expected)

    assert subprocess.check_output([library, tmp_path / "v.raw.meta.json"], input=source.read_bytes()) == expected
    assert encoder.encode(records).tobytes() == expected
    assert encoder.encode_file(source).tobytes() == expected
    frame = spark.createDataFrame(list(enumerate(map(json.dumps, records))), "n long, json string").repartition(3)
    rows = sorted(jsonvec.spark.encode(frame, "json", encoder).collect())
    assert np.array([row.vector for row in rows], np.float32).tobytes() == expected
