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


KANA_AND_KANJI = "".join(map(chr, [*range(0x3042, 0x3094), *range(0x30A2, 0x30F4), *range(0x4E00, 0x4F00)]))
MESSAGES = [
    prose(KANA_AND_KANJI, range(4, 14), "\u3001", 7),
    prose("абвгдежзиклмнопрстуфхцчшыэюя", range(2, 11), " ", 16),
    prose("abcdefghijklmnopqrstuvwxyzé", range(2, 10), " ", 18),
]


def account(number: int) -> dict[str, object]:
    """The same number gives the same account, as a busy author's is in many records."""
    r = random.Random(number)
    name = "".join(r.choices("abcdefghijklmnopqrstuvwxyz_", k=9))
    pages = ("followers", "following", "posts", "events", "likes")
    return {
        "id": r.getrandbits(40),
        "login": name,
        "about": r.choice(MESSAGES)(r),
        "avatar_url": f"https://images.example.com/u/{r.getrandbits(60):x}/normal.png?v=4",
        **{f"{page}_url": f"https://api.example.com/v2/users/{name}/{page}" for page in pages},
        **{f"{page}_count": int(r.paretovariate(0.5)) for page in pages},
        **{flag: r.random() < 0.2 for flag in ("verified", "protected", "site_admin", "default_profile")},
        "created_at": instant(r),
        "time_zone": None,
    }


def post(r: random.Random) -> object:
    """A wide record of a web API: URLs, ids, flags, and text in three scripts."""
    number = r.getrandbits(60)
    link = {"url": f"https://t.example/{r.getrandbits(48):x}", "indices": [r.randrange(99), r.randrange(99)]}
    return {
        "id": number,
        "id_str": str(number),
        "request_id": str(uuid.UUID(int=r.getrandbits(128))),
        "url": f"https://api.example.com/v2/posts/{number}",
        "created_at": instant(r),
        "body": r.choice(MESSAGES)(r),
        "lang": r.choice(("ja", "ru", "fr")),
        "source": r.choice(("web", "Client for Android", "Client for iPhone")),
        "author": account(int(r.paretovariate(0.2))),
        "entities": {"urls": [link] * r.randrange(2), "hashtags": [], "mentions": []},
        **dict.fromkeys(("in_reply_to_id", "in_reply_to_user", "geo", "place", "contributors")),
        **{flag: r.random() < 0.1 for flag in ("truncated", "liked", "shared", "sensitive")},
    }


REMARKS = prose("abcdefghijklmnopqrstuvwxyz", range(2, 10), " ", 9)


def shipment(r: random.Random) -> dict[str, object]:
    """A business record: codes, prices and dates as people write them, a remark, and a list of parcels."""
    parcels = [{"sku": f"K{r.randrange(5000)}", "kg": round(r.lognormvariate(0, 1), 2)} for _ in range(r.randrange(4))]
    return {
        "reference": f"SH-{r.getrandbits(36):X}",
        "carrier": r.choice(("Post", "Rail Freight", "Night Courier", "Sea Line")),
        "postcode": f"{r.randrange(100_000):05}",
        "price": f"${r.lognormvariate(5, 1.5):,.2f}",
        "sent": datetime.fromtimestamp(r.uniform(1.6e9, 1.8e9), UTC).strftime("%d %b %Y %H:%M"),
        "remark": REMARKS(r) if r.random() < 0.7 else None,
        "parcels": parcels,
        "late": r.random() < 0.1 + 0.1 * len(parcels),
    }


SHAPES: dict[str, Shape] = {
    "wide API records": post,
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
