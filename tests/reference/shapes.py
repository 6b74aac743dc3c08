"""Values that stand for something simpler: strings of JSON, type wrappers, and named elements."""

import re
from typing import Any, NamedTuple

from amounts import shortest_decimal

NUMBER_KEYS = ("$numberInt", "$numberLong", "$numberDouble", "$numberDecimal", "N")
WRAPPED_TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("$oid", "$uuid", "$symbol", "$code", "S", "B", *NUMBER_KEYS), (str,)),
    **dict.fromkeys(("L", "SS", "BS", "NS"), (list,)),
    **dict.fromkeys(("BOOL", "NULL", "$undefined"), (bool,)),
    "$date": (str, int, float, dict),
    "M": (dict,),
}
IMPLIED_KINDS = {**dict.fromkeys((*NUMBER_KEYS, "NS"), "wrapped-number"), "$date": "time:epoch-ms"}


class Pair(NamedTuple):
    name_key: str
    value_key: str


def _only_key(value: Any) -> str | None:
    if isinstance(value, dict) and len(value) == 1:
        [(key, content)] = value.items()
        if type(content) in WRAPPED_TYPES.get(key, ()):
            return str(key)
    return None


def wrapper_key(value: Any) -> str | None:
    key = _only_key(value)
    if key in ("M", "L") and not all(map(_only_key, value[key].values() if key == "M" else value[key])):
        return None
    return key


def pair_in(members: dict[str, Any]) -> Pair | None:
    for pair in (Pair(*members), Pair(*reversed(members))) if len(members) == 2 else ():
        name = re.fullmatch("(.*)(?ai:key|name)", pair.name_key, re.DOTALL)
        value = re.fullmatch("(.*?)(?ai:values?)", pair.value_key, re.DOTALL)
        if name and value and name[1] == value[1] and isinstance(members[pair.name_key], str):
            return pair
    return None


def name_of(value: Any) -> str | None:
    """The key that a value gives to the element that it names."""
    if key := wrapper_key(value):
        return name_of(value[key])
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return shortest_decimal(value)
    return value if isinstance(value, str) else None
