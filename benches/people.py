"""Two tables of synthetic people, in which half of the records have a damaged copy in the other table.

Names and towns are made of syllables, and are drawn so that a few are very common, as real ones are. The fields are
those of Splink's tutorial.
"""

import datetime
import itertools
import json
import random
import string
from dataclasses import dataclass
from pathlib import Path

FIELDS = ("first_name", "surname", "dob", "city", "email")
ONSETS = ["", *"bcdfghjklmnprstvwz", "br", "ch", "cl", "gr", "sh", "st", "th"]
VOWELS = [*"aeiouaeio", "ai", "ee", "ou", "y"]
CODAS = ["", "", "", *"lnrstmd", "ck", "ng", "rd"]
DOMAINS = ["example.com", "example.org", "example.net", "mail.example", "post.example"]
FIRST_BIRTHDAY = datetime.date(1940, 1, 1)
# The chances that a value is absent from any record, mistyped in a copy, or wholly different in a copy.
ABSENT, MISTYPED, REPLACED = 0.06, 0.15, 0.03

Person = dict[str, str]


class Words:
    """Words whose frequencies fall with their rank, after a plateau of about `common` of them."""

    def __init__(self, rng: random.Random, count: int, common: int) -> None:
        def syllable() -> str:
            return rng.choice(ONSETS) + rng.choice(VOWELS) + rng.choice(CODAS)

        self.rng = rng
        self.words = ["".join(syllable() for _ in range(rng.choice((2, 2, 3)))).title() for _ in range(count)]
        self.weights = list(itertools.accumulate(1 / (rank + common) for rank in range(count)))

    def draw(self) -> str:
        return self.rng.choices(self.words, cum_weights=self.weights)[0]


class Population:
    def __init__(self) -> None:
        self.rng = random.Random(0)
        self.first_names = Words(self.rng, 5_000, common=10)
        self.surnames = Words(self.rng, 100_000, common=20)
        self.cities = Words(self.rng, 2_000, common=2)

    def person(self) -> Person:
        first, last = self.first_names.draw(), self.surnames.draw()
        born = FIRST_BIRTHDAY + datetime.timedelta(self.rng.randrange(365 * 65))
        user = self.rng.choice((f"{first}.{last}", f"{first[0]}{last}", f"{first}{last[0]}"))
        email = f"{user}{self.rng.randrange(100)}@{self.rng.choice(DOMAINS)}".lower()
        return dict(zip(FIELDS, (first, last, born.isoformat(), self.cities.draw(), email), strict=True))

    def mistype(self, text: str) -> str:
        at = self.rng.randrange(len(text) - 1)
        if text[0].isdigit():
            at = self.rng.choice((3, 6, 9))
            return text[:at] + self.rng.choice(string.digits) + text[at + 1 :]
        letter = self.rng.choice(string.ascii_lowercase)
        a, b = text[at], text[at + 1]
        return text[:at] + self.rng.choice((b, b + a, letter + b, a + letter + b)) + text[at + 2 :]

    def damage(self, person: Person) -> Person:
        copy = dict(person)
        for field in FIELDS:
            luck = self.rng.random()
            if luck < MISTYPED:
                copy[field] = self.mistype(copy[field])
            elif luck < MISTYPED + REPLACED:
                copy[field] = self.person()[field]
        return copy

    def line(self, person: Person) -> str:
        return json.dumps({field: value for field, value in person.items() if self.rng.random() >= ABSENT}) + "\n"


@dataclass
class Tables:
    left: Path
    right: Path
    matches: set[tuple[int, int]]


def write_tables(folder: Path, size: int) -> Tables:
    population = Population()
    tables = Tables(folder / f"left-{size}.jsonl", folder / f"right-{size}.jsonl", set())
    right_rows = population.rng.sample(range(size), size)
    right_lines = [""] * size
    with tables.left.open("w") as left:
        for left_row, right_row in enumerate(right_rows):
            person = population.person()
            left.write(population.line(person))
            if left_row % 2 == 0:
                tables.matches.add((left_row, right_row))
                right_lines[right_row] = population.line(population.damage(person))
            else:
                right_lines[right_row] = population.line(population.person())
    tables.right.write_text("".join(right_lines))
    return tables
