"""Threads, fork and Ctrl-C."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import COMMAND, Record
from numpy.testing import assert_array_equal

from jsonvec import Encoder

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork, signals and named pipes")
LONG_TEXT = json.dumps(" ".join(f"w{number}" for number in range(20_000)))


def test_threads_share_an_encoder(records: list[Record]) -> None:
    encoder = Encoder()
    with ThreadPoolExecutor(4) as pool:
        for rows in pool.map(encoder.encode, [records] * 16):
            assert_array_equal(rows, Encoder(threads=1).encode(records))


def test_python_runs_while_records_are_encoded() -> None:
    with ThreadPoolExecutor(1) as pool:
        job, ticks = pool.submit(Encoder(dim=16, threads=1).encode, [LONG_TEXT] * 600), 0
        while not job.done():
            time.sleep(0.001)
            ticks += 1
    assert len(job.result()) == 600
    assert ticks > 10


@posix
def test_a_forked_child_encodes_and_fits(records: list[Record]) -> None:
    encoder = Encoder(threads=2)

    def work() -> bytes:
        return encoder.encode(records).tobytes() + encoder.fit(records).encode(records).tobytes()

    expected = work()
    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(work() != expected), daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


@posix
@pytest.mark.parametrize("call", ["encode([text] * 2_000_000)", "encode_file(pipe)", "fit_file(pipe)"])
def test_ctrl_c_stops_a_call_that_would_take_minutes(call: str, tmp_path: Path) -> None:
    script = f"""
import os, signal, threading, jsonvec
text, pipe, encoder = {LONG_TEXT!r}, "pipe", jsonvec.Encoder(dim=16, threads=2)
os.mkfifo(pipe)
def feed():
    file = os.open(pipe, os.O_RDWR)
    while True:
        os.write(file, b'{{"a": 1}}\\n' * 50)
threading.Thread(target=feed, daemon=True).start()
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    encoder.{call}
except KeyboardInterrupt:
    print("interrupted", len(encoder.encode({{}})))
"""
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    said = subprocess.check_output(
        [sys.executable, "-"], input=script.encode(), cwd=tmp_path, env=environment, timeout=20
    )
    assert said == b"interrupted 16\n"
    assert [path.name for path in tmp_path.iterdir()] == ["pipe"]


@posix
@pytest.mark.parametrize(
    ("inherited", "status", "files"), [(signal.SIG_DFL, -signal.SIGINT, []), (signal.SIG_IGN, 0, ["v.parquet"])]
)
def test_ctrl_c_ends_the_command_unless_ignored(
    tmp_path: Path, inherited: signal.Handlers, status: int, files: list[str]
) -> None:
    with subprocess.Popen(
        [COMMAND, "encode", "--quiet", "--dim=16", "-o", "v.parquet"],
        cwd=tmp_path,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, inherited),  # noqa: PLW1509
    ) as command:
        # This is more than a pipe holds, so the command is reading by the time it is written.
        command.stdin.write(f"{LONG_TEXT}\n".encode() * 10)
        command.stdin.flush()
        command.send_signal(signal.SIGINT)
        if status:
            command.wait(20)
        assert (command.communicate(timeout=20)[1], command.returncode) == (b"", status)
    assert [path.name for path in tmp_path.iterdir()] == files
