"""Times `encode` with every setting and input form, and `fit`, dense `search` and `decode`."""

import subprocess
import sys
from pathlib import Path

import commands
import encoding
from harness import Bench, main


def headline(bench: Bench) -> None:
    files = sorted((bench.data / "speed").glob("*.jsonl.gz"))
    for flags in ([], ["--sparse"]):
        subprocess.run([sys.executable, Path(__file__).with_name("speed.py"), bench.binary, *files, *flags], check=True)


if __name__ == "__main__":
    of_encode = [encoding.inputs, encoding.settings, encoding.shapes, encoding.scale, encoding.memory]
    main(__doc__, [headline, *of_encode, encoding.dense, commands.fit, commands.search, commands.decode])
