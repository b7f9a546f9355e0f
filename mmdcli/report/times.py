"""A time column that is tested by its values is a column of seconds. Its figures print as times again."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from mmdcli.facts import Draft, Fact
from mmdcli.report.text import Timestamp

LARGE = 1e7  # no share, effect or factor is, and every time after April 1970 is


def timed(value: Any, columns: Collection[str], own: bool = False) -> Any:
    """With the values of these columns marked as times, in every fact and draft, however deep."""
    if not columns:
        return value
    if isinstance(value, Fact):
        own = value.columns[0] in columns if value.columns else own
        own &= not value.kind.endswith(".watched")
        examples = _marked(value.examples, 0) if own else value.examples
        figures = timed(value.figures, columns, own)
        return replace(value, figures=_marked(figures, LARGE) if own else figures, examples=examples)
    if isinstance(value, Draft):
        own |= value.fields.get("name") in columns
        cells = value.examples.get("values")
        shown = (
            {"values": {k: _marked(v, 0) if k in columns else v for k, v in cells.items()}} if cells else {}
        )
        return replace(value, fields=timed(value.fields, columns, own), examples={**value.examples, **shown})
    if isinstance(value, dict):
        return {key: timed(item, columns, own) for key, item in value.items()}
    if type(value) in (tuple, list):
        return type(value)(timed(item, columns, own) for item in value)
    return value


def _marked(value: Any, least: float) -> Any:
    if isinstance(value, dict):
        return {key: item if key == "factor" else _marked(item, least) for key, item in value.items()}
    if type(value) in (tuple, list):
        return type(value)(_marked(item, least) for item in value)
    return Timestamp(value) if isinstance(value, float) and least <= abs(value) < 6e10 else value
