"""Lists and objects: typed, or written as JSON or as Python or PostgreSQL prints them."""

import ast
import csv
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import pyarrow as pa

from mmdcli.sources.cells import arrow

SHARE = 0.9  # of a column's values that must parse, for it to hold lists or objects
MOST_FIELDS = 256  # of one column
# The chance that a key of one object is in another. Above the first they are records, below the second maps.
STEADY, SCATTERED = 0.6, 0.1
_DATA_KEY = re.compile(r".@|://|^[\d\W]{6,}$|^[0-9a-fA-F]{8}-")  # an address, a date, a long number, a UUID
_NUMPY_GAP = re.compile(r"(?<=['\d.])\s+(?=['\d-])")


def parsed(text: str) -> list[Any] | dict[str, Any] | None:
    """None for anything but a list or an object. `{}` is taken for a list."""
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return None
    if text[0] == "{" and not re.match(r"""\{\s*(["']).*?\1\s*:""", text, re.S):
        items = next(csv.reader([text[1:-1].replace("\n", " ")], escapechar="\\", skipinitialspace=True), [])
        return [None if item == "NULL" else item for item in items]
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        try:
            value = ast.literal_eval(text if "," in text or text[0] == "{" else _NUMPY_GAP.sub(",", text))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return None
    return value if isinstance(value, list | dict) else None


def written_nature(words: Sequence[str]) -> str | None:
    """Whether these values are "objects" or "lists". `{word}` alone is as likely a placeholder or a GUID."""
    values = [parsed(word) for word in words]
    objects, lists = (sum(isinstance(value, kind) for value in values) for kind in (dict, list))
    if not values or objects + lists < SHARE * len(values):
        return None
    if objects:
        return "objects"
    return "lists" if any(word[0] == "[" or "," in word for word in words) else None


def fields_of(value: object, whole: Collection[str] = (), prefix: str = "") -> dict[str, Any]:
    """What an object holds, by dotted name. A null field is not there, and those in `whole` stay closed."""
    fields: dict[str, Any] = {}
    for key, item in value.items() if isinstance(value, dict) else ():
        if isinstance(item, dict) and f"{prefix}{key}" not in whole:
            fields |= fields_of(item, whole, f"{prefix}{key}.")
        elif item is not None:
            fields[f"{prefix}{key}"] = item
    return fields


def maps_among(objects: Iterable[object], prefix: str = "") -> list[str]:
    """Where the keys are data and no names: how the dotted names below each such place begin."""
    held: dict[str, list[object]] = {}
    filled = 0
    for value in objects:
        items = [pair for pair in value.items() if pair[1] is not None] if isinstance(value, dict) else []
        filled += bool(items)
        for key, item in items:
            held.setdefault(str(key), []).append(item)
    if held and _is_map(held, filled):
        return [prefix]
    return [place for key, items in held.items() for place in maps_among(items, f"{prefix}{key}.")]


def outside(field: str, maps: Iterable[str]) -> str:
    """The dotted name without any key of a map: that of the map itself, which is empty for the outermost."""
    return next((place[:-1] for place in maps if field.startswith(place)), field)


def _is_map(held: dict[str, list[object]], objects: int) -> bool:
    """A record's optional fields come and go as well, but they seldom all hold one type."""
    entries = sum(map(len, held.values()))
    steadiness = sum(len(items) ** 2 for items in held.values()) / (entries * objects)
    types = Counter(float if type(item) is int else type(item) for items in held.values() for item in items)
    least = STEADY if max(types.values()) >= SHARE * entries else SCATTERED
    return steadiness < least or any(map(_DATA_KEY.search, held))


def written(value: object) -> str | None:
    """As a cell of a CSV file would hold it."""
    if isinstance(value, list | dict | tuple):
        return json.dumps(value, default=str, skipkeys=True, ensure_ascii=False)
    return None if value is None else str(value)


def python_values(array: pa.Array) -> list[Any]:
    """Of a nested array. Maps are objects."""
    try:
        values: list[Any] = array.to_pylist()
    except OverflowError:  # Python's times have no room for infinity
        values = array.cast(arrow.with_times_as_text(array.type)).to_pylist()
    return [pairs and dict(pairs) for pairs in values] if pa.types.is_map(array.type) else values
