"""Seeded records of shapes that the public data sets lack."""

import random
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import accumulate

import orjson

Shape = Callable[[random.Random], object]


def prose(alphabet: str, lengths: range, gap: str, words: int) -> Shape:
    """Text whose words follow Zipf's law."""
    maker = random.Random(0)
    lexicon = ["".join(maker.choices(alphabet, k=maker.choice(lengths))) for _ in range(30_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(lexicon) + 1)))
    return lambda r: {"text": gap.join(r.choices(lexicon, cum_weights=weights, k=words)).capitalize()}


def nested(r: random.Random, depth: int = 30) -> object:
    return {"level": depth, "tag": r.choice("abcdef"), "next": nested(r, depth - 1)} if depth else None


def instant(r: random.Random) -> str:
    return datetime.fromtimestamp(r.uniform(1.5e9, 1.8e9), UTC).isoformat()


SHAPES: dict[str, Shape] = {
    "long prose": prose("abcdefghijklmnopqrstuvwxyz", range(2, 10), " ", 1500),
    "Cyrillic": prose("абвгдежзиклмнопрстуфхцчшыэюя", range(2, 11), " ", 100),
    "Chinese": prose("".join(map(chr, range(0x4E00, 0x5A00))), range(2, 9), "\uff0c", 40),
    "float arrays": lambda r: {"v": [round(r.gauss(0, 1), 6) for _ in range(256)]},
    "timestamps": lambda r: {key: instant(r) for key in ("created", "updated", "seen", "due")},
    "wide flat": lambda r: {f"column_{at}": r.choice((r.randrange(100), "yes", "no", None)) for at in range(400)},
    "deep nesting": nested,
    "keys that are data": lambda r: {"by_user": {f"u{r.randrange(10**7)}": r.randrange(9) for _ in range(10)}},
    "unique ids": lambda r: {key: str(uuid.UUID(int=r.getrandbits(128))) for key in ("id", "trace", "span", "user")},
}


def lines(shape: str, size: int) -> list[bytes]:
    """About `size` bytes of records."""
    r, out = random.Random(1), []
    while size > 0:
        out.append(orjson.dumps(SHAPES[shape](r)) + b"\n")
        size -= len(out[-1])
    return out
