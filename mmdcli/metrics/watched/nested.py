"""Lists of varying length, by their length and their items, and objects, by the fields that they fill."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mmdcli.metrics.watched.values import Measured, Values
from mmdcli.sources.cells import spelling
from mmdcli.sources.cells.nested import fields_of, parsed, written

READ_ITEMS = 200  # of each list
_NUMBER = re.compile(spelling.NUMBER)


def measure_lists(values: Values) -> Measured:
    values = replace(values, clustered=False)
    found = [parsed(word) for word in values.words]
    are_lists = np.array([isinstance(value, list) for value in found], bool)
    lists = [value if isinstance(value, list) else [] for value in found]
    items = [[text for item in own[:READ_ITEMS] for text in _texts(item)] for own in lists]
    tallies = {
        "type": values.types(),
        "item_count": values.tally_numbers(np.where(are_lists, list(map(len, lists)), np.nan)),
    }
    # The items of one list are not independent, so one of them stands for it.
    for measure, drawn in _drawn_numbers(values.words, items).items():
        tallies[measure] = values.tally_numbers(drawn)
    labels = (dict.fromkeys(_label(field, text) for field, text in own) for own in items)
    return Measured(tallies | {"items": values.tally_each(labels, are_lists)})


def measure_objects(values: Values) -> Measured:
    fields = (list(fields_of(parsed(word))) for word in values.words)
    return Measured({"type": values.types(), "fields": values.tally_each(fields, by_row=True)})


def _texts(item: object) -> list[tuple[str, str]]:
    """An item's values, each with the name of its field if the item is an object."""
    fields = fields_of(item) if isinstance(item, dict) else {"": item}
    return [(name, written(value) or "null") for name, value in fields.items()]


def _label(field: str, text: str) -> str:
    """Small whole numbers are often codes, so they count as labels too."""
    label = spelling.label(text)
    shown = "a number" if _NUMBER.fullmatch(label) and not (label.isdigit() and len(label) < 4) else label
    return f"{field}={shown[:60]}" if field else shown[:60]


def _drawn_numbers(words: Sequence[str], items: list[list[tuple[str, str]]]) -> dict[str, np.ndarray]:
    drawn: dict[str, np.ndarray] = {}
    for i, own in enumerate(items):
        numbers: dict[str, list[str]] = {}
        for field, text in own:
            if _NUMBER.fullmatch(text) and not field.lower().endswith("id"):
                numbers.setdefault(f"item_values:{field}".rstrip(":"), []).append(text)
        for measure, texts in numbers.items():
            if measure in drawn or len(drawn) < 16:
                column = (
                    drawn[measure]
                    if measure in drawn
                    else drawn.setdefault(measure, np.full(len(words), np.nan))
                )
                column[i] = float(texts[zlib.crc32(f"{float(texts[0]):.5g}{i}".encode()) % len(texts)])
    return drawn
