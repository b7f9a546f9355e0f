"""What a run was given: its inputs and settings, and the columns that it left out."""

from collections import defaultdict
from collections.abc import Sequence

from mmdcli.report import text
from mmdcli.report.sections.table import Grid, more
from mmdcli.results.base import Ignored, Result
from mmdcli.results.comparison import Comparison

NAMES_SHOWN = 6


def filtered(result: Result, side: str) -> str:
    """To follow the name of the baseline or current side: its filter may be all that tells the two apart."""
    where = result.settings.get(f"{side}_where")
    return f" where {text.shorten(where, 200)}" if where else ""


def inputs(result: Result, names: Sequence[str], rows: Sequence[int]) -> str:
    return " against ".join(
        f"{text.shorten(name, 200)}{filtered(result, side)} ({text.count(size, 'row')})"
        for name, size, side in zip(names, rows, ("baseline", "current"), strict=False)
    )


def compared(result: Comparison) -> str:
    names, rows = result.inputs, result.rows
    return inputs(result, (names.baseline, names.current), (rows.baseline, rows.current))


def left_out(column: Ignored, result: Result) -> str:
    """Why, and through what it is watched instead."""
    watched = next((own for own in getattr(result, "watched", ()) if own.name == column.name), None)
    return column.reason + (f"; watched through {', '.join(watched.measures)}" if watched else "")


def left_out_briefly(result: Result) -> list[str]:
    """A line for the columns that are watched instead, and one for the others."""
    watched, lines = {column.name for column in getattr(result, "watched", ())}, []
    for label, watching in (("left out but watched", True), ("left out", False)):
        names = defaultdict[str, list[str]](list)
        for column in result.ignored:
            names[column.reason] += [column.name] * ((column.name in watched) == watching)
        if groups := [f"{_few(group, ', ')} ({reason})" for reason, group in names.items() if group]:
            lines.append(f"{label}: {_few(groups, '; ')}")
    return lines


def _few(items: list[str], separator: str) -> str:
    rest = len(items) - NAMES_SHOWN
    return separator.join(items[:NAMES_SHOWN]) + f" and {rest:,} more" if rest > 1 else separator.join(items)


def ignored(result: Result, most: int) -> Grid:
    rows = [(column.name, left_out(column, result)) for column in result.ignored[:most]]
    return Grid("Columns left out", ("column", "why"), rows, "<<", more(len(result.ignored) - most, "column"))


def settings(result: Result) -> Grid:
    rows = [(name, _setting(value)) for name, value in result.settings.items()]
    return Grid("Settings", ("option", "value"), rows, "<<")


def _setting(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}={item}" for key, item in value.items())
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
