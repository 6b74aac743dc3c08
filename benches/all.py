"""Times every command, setting, input form and output format, and prints the tables of docs/benchmarks.md."""

import subprocess
import sys
from pathlib import Path

import commands
import encoding
from harness import Bench, main


def headline(bench: Bench) -> None:
    files = sorted((bench.data / "speed").glob("*.jsonl.gz"))
    subprocess.run([sys.executable, Path(__file__).with_name("speed.py"), bench.binary, *files], check=True)


def python(bench: Bench) -> None:
    subprocess.run([sys.executable, Path(__file__).with_name("bindings.py"), bench.data], check=True)


if __name__ == "__main__":
    of_encode = [encoding.inputs, encoding.outputs, encoding.settings, encoding.shapes, encoding.scale, encoding.memory]
    main(__doc__, [headline, *of_encode, encoding.dense, commands.fit, commands.search, commands.decode, python])
