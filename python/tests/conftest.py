"""Records, files and the installed command, shared by the tests."""

import json
import os
import random
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from jsonvec import Encoder

Record = dict[str, Any]
Run = Callable[..., "subprocess.CompletedProcess[bytes]"]
Write = Callable[..., Path]

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(sysconfig.get_path("scripts")) / "jsonvec"


@pytest.fixture(scope="session")
def checkout(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A folder that stands in for the root of the repository."""
    return shutil.copytree(ROOT / "fixtures", tmp_path_factory.mktemp("checkout") / "fixtures").parent


@pytest.fixture(scope="session")
def spark(checkout: Path) -> Iterator[Any]:
    """Spark on loopback.

    For separate executor processes, set JSONVEC_SPARK_MASTER=local-cluster[2,1,1024], SPARK_SCALA_VERSION=2.13, and
    SPARK_HOME to the folder of the pyspark package.
    """
    from pyspark.sql import SparkSession

    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings = {
        "spark.master": os.environ.get("JSONVEC_SPARK_MASTER", "local[2]"),
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "128",
    }
    with pytest.MonkeyPatch.context() as patch:
        # Spark resolves relative paths in the folder where it started.
        patch.chdir(checkout)
        session = SparkSession.builder.config(map=settings).getOrCreate()
    with session:
        yield session


@pytest.fixture
def cli(tmp_path: Path) -> Run:
    """Runs `jsonvec` in the test's folder, and checks its exit status."""

    def run(*arguments: object, status: int = 0) -> "subprocess.CompletedProcess[bytes]":
        done = subprocess.run([COMMAND, *map(str, arguments)], cwd=tmp_path, capture_output=True, check=False)
        assert done.returncode == status, done.stderr.decode()
        return done

    return run


@pytest.fixture
def write(tmp_path: Path) -> Write:
    """Writes records, or their JSON text, as a JSON Lines file in the test's folder."""

    def write_lines(records: Iterable[object], name: str = "in.jsonl") -> Path:
        lines = (record if isinstance(record, str) else json.dumps(record) for record in records)
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return tmp_path / name

    return write_lines


@pytest.fixture
def records() -> list[Record]:
    """Nested records of every JSON type, whose `label` follows from `plan`."""
    rng = random.Random(0)
    words = ["red", "Zürich", "東京", 'say "hi"', "tab\there", "back\\slash", "🙂", "line\nbreak"]
    return [
        {
            "id": f"r{number}",
            "plan": (plan := rng.choice(["basic", "team", "business"])),
            "age": rng.randrange(-5, 90),
            "spend": rng.random() * 10.0 ** rng.randrange(-9, 22),
            "joined": f"20{rng.randrange(10, 25)}-0{rng.randrange(1, 10)}-1{rng.randrange(10)}",
            "tags": rng.sample(words, rng.randrange(4)),
            "address": {"city": rng.choice(words), "floor": rng.choice([None, 1, 2])},
            "label": plan == "team",
        }
        for number in range(600)
    ]


def random_labels() -> tuple[list[Record], np.ndarray]:
    """Records of rare words, each given twice, and labels that only the record itself could give away."""
    rng = np.random.default_rng(0)
    records = [{"text": " ".join(f"w{word}" for word in rng.integers(3000, size=12))} for _ in range(1000)]
    return records * 2, np.tile(rng.integers(2, size=1000), 2)


def assert_scores_are_chance(table: Encoder, rows: np.ndarray, labels: np.ndarray) -> None:
    scores = rows[:, [column.is_score for column in table.columns or []]]
    assert scores.size
    assert max(abs(np.corrcoef(score, labels)[0, 1]) for score in scores.T) < 0.12
