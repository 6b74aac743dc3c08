"""Hashes, word vectors and matrices, as docs/encoding.md defines them."""

import math
from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

Settings = dict[str, Any]
Vector = NDArray[np.float64]
MASK = 2**64 - 1


class Tag(IntEnum):
    WORD = 1
    GRAM = 2
    LITERAL = 3
    INTEGER = 4
    FLOAT = 5
    SPELLING = 6
    RUNG = 7
    THRESHOLD = 8
    KEY = 9
    STEP = 10


class Step(NamedTuple):
    hash: int
    position: int | None = None


class Symbol(NamedTuple):
    hash: int
    gram: str | None = None


Steps = tuple[Step, ...]


def mix(x: int) -> int:
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & MASK
    x = (x ^ x >> 27) * 0x94D049BB133111EB & MASK
    return x ^ x >> 31


def nth(base: int, n: int) -> int:
    return mix(base + n * 0x9E3779B97F4A7C15 & MASK)


def path_hash(path: Steps) -> int:
    return mix(nth(path_hash(path[:-1]), 1) ^ path[-1].hash) if path else 0


class Hashes:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.element = Step(self.hash(Tag.STEP, "element"))
        self.member = Step(self.hash(Tag.STEP, "member"))

    def hash(self, tag: Tag, name: str | bytes) -> int:
        data = name.encode() if isinstance(name, str) else name
        return xxhash.xxh3_64_intdigest(data, seed=nth(mix(self.seed), tag))

    def position(self, k: int) -> Step:
        return Step(nth(self.hash(Tag.STEP, "position"), k), k)


def chacha8(key: int, blocks: range) -> list[int]:
    """The words of those blocks. The state is 4 by 4 by block, so a quarter round takes four columns at once."""
    start = np.zeros((4, 4, len(blocks)), np.uint32)
    start[0] = np.frombuffer(b"expand 32-byte k", "<u4")[:, None]
    start[1, 0], start[1, 1], start[3, 0] = key & 0xFFFFFFFF, key >> 32, blocks
    a, b, c, d = start.copy()
    for turn in (1, -1) * 4:
        for x, y, z, bits in (a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7):
            x += y
            z ^= x
            z[:] = z << bits | z >> 32 - bits
        # Turning the rows puts the diagonals in columns, and the next round turns them back.
        b, c, d = (row[(np.arange(4) + turn * by) % 4] for by, row in enumerate((b, c, d), 1))
    return [int(word) for word in (np.stack([a, b, c, d]) + start).reshape(16, -1).T.ravel().tolist()]


def stream(key: int) -> Iterator[int]:
    for first in count(0, 32):
        yield from chacha8(key, range(first, first + 32))


@cache
def signs(key: int, d: int) -> NDArray[np.int8]:
    words = np.array(list(islice(stream(key), math.ceil(d / 32))))
    i = np.arange(d)
    return np.where(words[i // 32] >> i % 32 & 1, -1, 1).astype(np.int8)


def sparse(symbol: int, k: int, d: int) -> Vector:
    vector = np.zeros(d)
    for j in range(k):
        r = (symbol if j < 4 else nth(symbol, j // 4)) >> 16 * (j % 4) & 0xFFFF
        a, b = j * d // k, (j + 1) * d // k
        vector[a + r * min(b - a, 65535) // 65536] = (-1 if r % 2 else 1) / math.sqrt(k)
    return vector


def wide(symbol: int, k: int, d: int) -> Vector:
    vector = np.zeros(d)
    for j in range(k):
        h = nth(symbol, j) if j else symbol
        a, b = j * d // k, (j + 1) * d // k
        vector[a + ((h >> 32) * (b - a) >> 32)] = (-1 if h % 2 else 1) / math.sqrt(k)
    return vector


@cache
def permutation(step: int, d: int, lane_bits: int) -> tuple[list[int], list[int]]:
    """Each coordinate's new place and sign."""
    bits = (d - 1).bit_length()
    words = list(islice(stream(step), 4))
    if lane_bits == 16:
        rounds = [(word & 0xFFFF | 1, word >> 16) for word in words[:2]]
    else:
        rounds = [(words[0] | 1, words[1]), (words[2] | 1, words[3])]

    def follow(x: int, sign: int) -> tuple[int, int]:
        for a, c in rounds:
            p = (x * a + c) % 2**lane_bits
            sign = -sign if p >= 2 ** (lane_bits - 1) else sign
            x = p % 2**bits
            x ^= x >> math.ceil(bits / 2)
        return (x, sign) if x < d else follow(x, sign)

    moves = [follow(x, 1) for x in range(d)]
    return [place for place, _ in moves], [sign for _, sign in moves]


def gaussians(key: int) -> Iterator[float]:
    uniform = ((word + 0.5) / 2**31 - 1 for word in stream(key))
    for u, v in zip(uniform, uniform, strict=True):
        if (s := u * u + v * v) < 1:
            m = math.sqrt(-2 * math.log(s) / s)
            yield from (u * m, v * m)


@cache
def haar(step: int, d: int) -> tuple[list[Vector], Vector]:
    """The normal of each reflection H_j, and the diagonal of D."""
    normals, diagonal = [], np.zeros(d)
    for j in range(d):
        x = np.fromiter(gaussians(nth(step, j)), np.float64, d - j)
        diagonal[j] = -np.sign(x[0])
        x[0] += np.sign(x[0]) * np.linalg.norm(x)
        normals.append(x / np.linalg.norm(x))
    return normals, diagonal


def unit(vector: Vector) -> Vector:
    return vector / (float(np.linalg.norm(vector)) or 1.0)


class Codebook:
    def __init__(self, settings: Settings, d: int, words: dict[str, Vector]) -> None:
        self.binding, self.nonzeros, self.d = settings["binding"], settings["nonzeros"], d
        self.wide = settings.get("wide", False)
        self.hashes = Hashes(settings["seed"])
        mean = np.mean(list(words.values()), axis=0) if settings["centre_word_vectors"] and len(words) > 1 else 0.0
        self.dictionary = {
            self.hashes.hash(Tag.WORD, word): np.pad(unit(vector - mean), (0, d - len(vector)))
            for word, vector in words.items()
        }

    def vector(self, symbol: Symbol) -> Vector:
        if symbol.hash in self.dictionary:
            return self.dictionary[symbol.hash]
        if self.binding == "diagonal" and symbol.gram is not None:
            product = np.ones(self.d)
            for character in symbol.gram:
                product = np.roll(product, 1) * signs(self.hashes.hash(Tag.WORD, character), self.d)
            return product / math.sqrt(self.d)
        if self.nonzeros == "all":
            return signs(symbol.hash, self.d).astype(np.float64) / math.sqrt(self.d)
        return (wide if self.wide else sparse)(symbol.hash, int(self.nonzeros), self.d)

    def bind(self, step: Step, vector: Vector) -> Vector:
        """The step's matrix times the vector."""
        if self.binding == "permutation":
            places, flips = permutation(step.hash, self.d, 32 if self.wide else 16)
            moved = np.zeros(self.d)
            moved[places] = vector * flips
            return moved
        if self.binding == "diagonal":
            return vector * signs(step.hash, self.d) if step.position is None else np.roll(vector, step.position + 1)
        if step.position is None:
            return self._rotate(step.hash, vector)
        for _ in range(step.position + 1):
            vector = self._rotate(self.hashes.position(0).hash, vector)
        return vector

    def _rotate(self, step: int, vector: Vector) -> Vector:
        normals, diagonal = haar(step, self.d)
        vector = vector * diagonal
        for j in reversed(range(self.d)):
            vector[j:] -= 2 * (normals[j] @ vector[j:]) * normals[j]
        return vector
