"""The steps between a fact and its words: a finding's fields become figures, and cell values are withheld."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from mmdcli.facts import Draft, Fact, fact
from mmdcli.findings import Condition, Finding

# The value in a folder such as area=north/ is a cell. A date there only names a period.
_PARTITION = re.compile(
    r"((?:^[^/\\=\s]+|[/\\][^/\\=]+)=)(?!(?:\d{4}(?:-\d\d)*|\d\d?)[/\\])([^/\\]+)(?=[/\\])"
)
Part = Fact | Draft[Any] | str


def spelled(value: Any) -> Any:
    """With each finding's own fields among its figures or examples too, which is where templates look."""
    return _everywhere(value, _spelled)


def hidden(value: Any) -> Any:
    """All of --hide-rows. It runs before any wording, so no sentence or format can show what it removes."""
    return _everywhere(spelled(value), partial(_hidden, {}))


def _everywhere(value: Any, change: Callable[[Any], Any]) -> Any:
    """Changes every fact, draft and text, however deep."""
    if isinstance(value, Fact):
        return change(replace(value, figures=_everywhere(value.figures, change)))
    if isinstance(value, Draft):
        return change(replace(value, fields=_everywhere(value.fields, change)))
    if type(value) is str:
        return change(value)
    if isinstance(value, dict):
        return {key: _everywhere(item, change) for key, item in value.items()}
    return type(value)(_everywhere(item, change) for item in value) if type(value) in (tuple, list) else value


def _spelled(one: Part) -> Part:
    if not isinstance(one, Finding):
        return one
    conditions = tuple(map(_condition, one.segment))
    own = {
        "measure": one.measure,
        "period": one.period,
        "conditions": conditions,
        one.excuse: bool(one.excuse),
    }
    figures: dict[str, Any] = {name: figure for name, figure in own.items() if name and figure}
    figures |= {} if one.effect is None else {"effect": one.effect}
    values = {} if one.observed is None else {"observed": one.observed, "expected": one.expected}
    if one.in_cells:
        return replace(one, figures=figures | {**one.figures}, examples=values | {**one.examples})
    return replace(one, figures=figures | values | {**one.figures})


def _hidden(folders: dict[str, int], one: Part) -> Part:
    """`folders` numbers the values that were met in paths, so that files can still be told apart."""
    if isinstance(one, str):
        return _PARTITION.sub(lambda at: f"{at[1]}(value {folders.setdefault(at[2], len(folders) + 1)})", one)
    if isinstance(one, Finding):
        one = (
            replace(one, segment=(), observed=None, expected=None)
            if one.in_cells
            else replace(one, segment=())
        )
    return replace(one, examples={})


def _condition(condition: Condition) -> Fact:
    column, label, low, high = condition
    if label is not None:
        return fact("where.label", column, examples={"label": label})
    if low is None or high is None:
        return fact("where.missing", column)
    if low == high:
        return fact("where.value", column, examples={"value": low})
    ends = {name: end for name, end in (("low", low), ("high", high)) if math.isfinite(end)}
    return fact("where.range" if ends else "where.present", column, examples=ends)
