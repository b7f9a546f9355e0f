"""Broken rules and keys, and suggested ones."""

import re
import shlex
from collections.abc import Mapping
from functools import partial
from typing import Any

from mmdcli.facts import Fact
from mmdcli.report import text
from mmdcli.report.sentences.templates import Words, fill

_PLAIN_IN_DOUBLE_QUOTES = re.compile(r'[^"$`\\!]*')


def _offences(template: str, fact: Fact) -> str:
    places, cells = fact.figures["at"], fact.examples.get("values")
    shown = [
        _row(place) + (f" ({_cells(fact.columns, cells[i])})" if cells and fact.kind != "key.missing" else "")
        for i, place in enumerate(places)
    ]
    more = fact.figures["count"] - len(shown)
    return f"{fill(template, fact)}: {', '.join(shown)}" + (f" and {more:,} more" if more else "")


def _row(place: Mapping[str, Any]) -> str:
    row = f"row {place['row']}" + (f" of {place['file']}" if place["file"] else "")
    return f"{row} repeats {_row(place['repeats'])}" if "repeats" in place else row


def _cells(columns: tuple[str, ...], values: tuple[str | None, ...]) -> str:
    shown = [text.cell(None) if value is None else text.label(value) for value in values]
    return shown[0] if len(shown) == 1 else ", ".join(map(" ".join, zip(columns, shown, strict=True)))


def _flag(name: str, value: str) -> str:
    """Double quotes where a shell takes them literally, since the labels stand in single ones."""
    is_plain = "'" in value and _PLAIN_IN_DOUBLE_QUOTES.fullmatch(value)
    return f'{name} "{value}"' if is_plain else f"{name} {shlex.quote(value)}"


SENTENCES: dict[str, Words] = {
    "rule.broken": partial(_offences, "{columns}: the rule ({rule}) fails in {count:,} of {rows:#row}"),
    "key.broken": partial(_offences, "{columns}: the key is repeated in {count:,} of {rows:#row}"),
    "key.missing": partial(_offences, "{columns}: the key is missing in {count:,} of {rows:#row}"),
    "rule.unchecked": "{column}: the column is gone, so the rule ({rule}) cannot be checked",
    "key.unchecked": "{column}: the column is gone, so the key ({rule}) cannot be checked",
    "rule.idle": "the rule ({rule}) judged no row, because a value that it needs is missing in all of them; "
    "add 'and COLUMN is not null' to make that fail",
    "rule.in_baseline": "{finding}; it is saved all the same",
    "rule.suggested": lambda fact: _flag("--rule", fact.examples["rule"]),
    "key.suggested": lambda fact: _flag("--key", fact.columns[0].replace(",", "\\,")),
}
