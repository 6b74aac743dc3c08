"""A slow implementation of docs/encoding.md in double precision."""

import base64
import math
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from codebook import Codebook, Step, Vector, path_hash, unit
from leaves import Reader, Term, fold
from walk import Walk


def read_dictionary(path: Path, reader: Reader) -> dict[str, Vector]:
    """A text file of word vectors, with or without word2vec's header."""
    lines = [line.rstrip().split(" ") for line in path.read_text(encoding="utf-8").splitlines()]
    words: dict[str, Vector] = {}
    for word, *numbers in lines[1:] if len(lines[0]) == 2 else lines:
        if (vector := np.array(numbers, np.float64)).any():
            words.setdefault(reader.bare(fold(word)), vector)
    return words


class Encoder:
    def __init__(self, model: dict[str, Any]) -> None:
        """Takes a parsed model or .meta.json."""
        self.settings = settings = model["settings"]
        self.normalize = settings["normalize"].split(",")
        fitted = model["fitted"] or {"quantiles": {}, "terms": {"entries": "", "unseen": 160}}
        entries = np.frombuffer(base64.b64decode(fitted["terms"]["entries"]), "<u8").tolist()
        self.table = {entry >> 24: (entry >> 16 & 0xFF, entry & 0xFFFF) for entry in entries}
        self.unseen = (fitted["terms"]["unseen"], 0)
        self.d = settings["dim"] - max((owned for _, owned in self.table.values()), default=0)

        reader = Reader(settings)
        words = read_dictionary(Path(settings["word_vectors"]["path"]), reader) if settings["word_vectors"] else {}
        self.codebook = Codebook(settings, self.d, words)
        self.walk = Walk(model, reader, self._length)

    def rows(self, groups: Iterable[list[Any]]) -> Vector:
        """One row for each group of records. Without --group-by, each record is a group."""
        return np.array([self._row(group) for group in groups]).reshape(-1, self.settings["dim"])

    def _row(self, records: list[Any]) -> Vector:
        shared, owned_part = [], np.zeros(self.settings["dim"] - self.d)
        for term in self.walk.merged(term for record in records for term in self.walk.terms(record)):
            weight = term.weight
            if not term.linear:
                level, owned = self.table.get((path_hash(term.path) ^ term.symbol.hash) >> 24, self.unseen)
                weight *= 2.0 ** (level // 16 - 10) * (1 + level % 16 / 16)
                if owned:
                    owned_part[owned - 1] += weight * math.sqrt(3) / 2
                    weight /= 2
            shared.append(term._replace(weight=weight))
        row = np.concatenate([self._bound(shared), owned_part])
        return unit(row) if "records" in self.normalize else row

    def _bound(self, terms: list[Term], depth: int = 0) -> Vector:
        """The terms' sum, with each matrix applied once to all that is under it."""
        total = np.zeros(self.d)
        under: dict[Step, list[Term]] = defaultdict(list)
        for term in terms:
            if len(term.path) == depth:
                total += term.weight * self.codebook.vector(term.symbol)
            else:
                under[term.path[depth]].append(term)
        for step, deeper in under.items():
            total += self.codebook.bind(step, self._bound(deeper, depth + 1))
        return total

    def _length(self, terms: list[Term]) -> float:
        return float(np.linalg.norm(self._bound(self.walk.merged(terms)))) or 1.0
