"""Lists and objects: typed, or written as JSON or as Python or PostgreSQL prints them."""

import ast
import csv
import json
import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

SHARE = 0.9  # of a column's values that must parse, for it to hold lists or objects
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


def fields_of(value: object) -> dict[str, Any]:
    """What an object holds, by dotted name. A field that is null is not there."""
    fields: dict[str, Any] = {}
    for key, item in value.items() if isinstance(value, dict) else ():
        if isinstance(item, dict):
            fields |= {f"{key}.{inner}": held for inner, held in fields_of(item).items()}
        elif item is not None:
            fields[str(key)] = item
    return fields


def written(value: object) -> str | None:
    """As a cell of a CSV file would hold it."""
    if isinstance(value, list | dict | tuple):
        return json.dumps(value, default=str, skipkeys=True, ensure_ascii=False)
    return None if value is None else str(value)


def python_values(array: pa.Array) -> list[Any]:
    """Of a nested array. Maps are objects."""
    values: list[Any] = array.to_pylist()
    return [pairs and dict(pairs) for pairs in values] if pa.types.is_map(array.type) else values
