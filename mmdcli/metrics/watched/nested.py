"""Lists and maps, by their length and their items, and other objects, by the fields that they fill."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mmdcli.metrics.watched.values import Measured, Values
from mmdcli.sources.cells import spelling
from mmdcli.sources.cells.nested import fields_of, maps_among, outside, parsed, written
from mmdcli.stats.watch import Tally

READ_ITEMS = 200  # of each list
_NUMBER = re.compile(spelling.NUMBER)


def measure_lists(values: Values) -> Measured:
    lists = [value if isinstance(value, list) else None for value in map(parsed, values.words)]
    return Measured({"type": values.types(), **_item_tallies(values, lists)})


def measure_maps(values: Values) -> Measured:
    """The values are a list's items. The keys are counted as labels are, and never name a measure."""
    maps = [_entries(parsed(word)) for word in values.words]
    items = [None if own is None else list(own.values()) for own in maps]
    return Measured(
        {
            "type": values.tally(["text" if own is None else "objects" for own in maps], by_row=True),
            "fields": values.tally_each([own or () for own in maps], by_row=True),
            **_item_tallies(values, items),
        }
    )


def measure_objects(values: Values) -> Measured:
    fields = (list(fields_of(parsed(word))) for word in values.words)
    return Measured({"type": values.types(), "fields": values.tally_each(fields, by_row=True)})


def _entries(value: object) -> dict[str, Any] | None:
    """Without null ones, which a struct has for the keys of other rows, and in one order."""
    if not isinstance(value, dict):
        return {} if value == [] else None
    return {str(key): value[key] for key in sorted(value, key=str) if value[key] is not None}


def _item_tallies(values: Values, lists: Sequence[list[Any] | None]) -> dict[str, Tally]:
    values = replace(values, clustered=False)
    lengths = np.array([np.nan if own is None else len(own) for own in lists], float)
    read = [(own or [])[:READ_ITEMS] for own in lists]
    maps = maps_among(item for own in read for item in own)
    items = [[text for item in own for text in _texts(item)] for own in read]
    tallies = {"item_count": values.tally_numbers(lengths)}
    # The items of one list are not independent, so one of them stands for it.
    for measure, drawn in _drawn_numbers(items, maps).items():
        tallies[measure] = values.tally_numbers(drawn)
    labels = (dict.fromkeys(_label(field, text) for field, text in own) for own in items)
    return tallies | {"items": values.tally_each(labels, ~np.isnan(lengths))}


def _texts(item: object) -> list[tuple[str, str]]:
    """An item's values, each with the name of its field if the item is an object."""
    fields = fields_of(item) if isinstance(item, dict) else {"": item}
    return [(name, written(value) or "null") for name, value in fields.items()]


def _label(field: str, text: str) -> str:
    """Small whole numbers are often codes, so they count as labels too."""
    label = spelling.label(text)
    shown = "a number" if _NUMBER.fullmatch(label) and not (label.isdigit() and len(label) < 4) else label
    return f"{field}={shown[:60]}" if field else shown[:60]


def _drawn_numbers(items: list[list[tuple[str, str]]], maps: list[str]) -> dict[str, np.ndarray]:
    drawn: dict[str, np.ndarray] = {}
    for i, own in enumerate(items):
        numbers: dict[str, list[str]] = {}
        for field, text in own:
            if _NUMBER.fullmatch(text) and not field.lower().endswith("id"):
                numbers.setdefault(f"item_values:{outside(field, maps)}".rstrip(":"), []).append(text)
        for measure, texts in numbers.items():
            if measure in drawn or len(drawn) < 16:
                column = (
                    drawn[measure]
                    if measure in drawn
                    else drawn.setdefault(measure, np.full(len(items), np.nan))
                )
                column[i] = float(texts[zlib.crc32(f"{float(texts[0]):.5g}{i}".encode()) % len(texts)])
    return drawn
