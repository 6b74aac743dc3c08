"""What the benchmarks share: running and timing the binary, and printing Markdown tables."""

import argparse
import gzip
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

Argument = str | int | Path
SPEED_SETS = ("adult", "fhir", "movies", "restaurants", "zeek_dns")


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least time that `work` takes. Noise only ever adds to it."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


@dataclass
class Bench:
    binary: Path
    data: Path
    scratch: Path

    def run(self, *arguments: Argument) -> str:
        return self._call(arguments, subprocess.PIPE)

    def time(self, *arguments: Argument, repeats: int = 3) -> float:
        """The whole process, with its standard output discarded."""
        return seconds(lambda: self._call(arguments, subprocess.DEVNULL), repeats)

    def _call(self, arguments: tuple[Argument, ...], stdout: int) -> str:
        """Warnings are not shown, and an error ends the benchmark."""
        command = [str(self.binary), *map(str, arguments), "--quiet"]
        done = subprocess.run(command, check=False, stdout=stdout, stderr=subprocess.PIPE, text=True, cwd=self.scratch)
        if done.returncode:
            raise SystemExit(done.stderr)
        return done.stdout

    def encode(self, source: Path, *flags: Argument, repeats: int = 3) -> float:
        return self.time("encode", source, "--format", "raw", *flags, repeats=repeats)

    def shell(self, script: str, repeats: int = 3) -> float:
        """A script in which `$0` is the binary."""
        command = ["bash", "-o", "pipefail", "-c", script, str(self.binary)]
        return seconds(
            lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL, cwd=self.scratch), repeats
        )

    def peak(self, source: str, *arguments: Argument) -> tuple[float, float]:
        """The seconds and peak megabytes of the binary reading what the shell command `source` prints."""
        flags = " ".join(map(str, arguments))
        elapsed = self.shell(f'{source} | /usr/bin/time -f %M -o peak "$0" {flags} --quiet', repeats=1)
        return elapsed, int((self.scratch / "peak").read_text()) / 1024

    def write(self, name: str, text: bytes) -> Path:
        (self.scratch / name).write_bytes(text)
        return self.scratch / name

    def speed_set(self, name: str, size: int = 0) -> Path:
        """One of the speed sets, unpacked, and repeated to about `size` bytes."""
        text = gzip.decompress((self.data / "speed" / f"{name}.jsonl.gz").read_bytes())
        return self.write(f"{name}.jsonl", text * max(1, size // len(text)))


def main(description: str | None, sections: Sequence[Callable[[Bench], None]]) -> None:
    by_name = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("binary", type=Path, help="the jsonvec executable")
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("--only", action="append", choices=by_name, help="run just this section; repeatable")
    args = parser.parse_args()
    for name in args.only or by_name:
        with tempfile.TemporaryDirectory() as scratch:
            by_name[name](Bench(args.binary.resolve(), args.data.resolve(), Path(scratch)))
