"""The features that families point at, treated alike whatever the family."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mmdcli.facts import Fact, fact
from mmdcli.findings import Condition
from mmdcli.stats.evidence import Signal
from mmdcli.stats.frame import Array, Schema

OF_CELLS = ("ties", "digits", "strays", "forms")  # the families that count cells of one column


def signal_findings(signals: Sequence[Signal], allowed: Mapping[str, float], overall: float) -> list[Fact]:
    """Of the signals whose effect is above the tolerances of all their columns."""
    findings = []
    for family, (columns, measure, segment, value), p_value, effect, before, after in signals:
        if effect > max((allowed.get(name, overall) for name in columns), default=overall):
            figures: dict[str, Any] = {"measure": measure, "p_value": p_value, "effect": effect}
            examples: dict[str, Any] = {"before": before, "after": after}  # a mean can be one cell's value
            figures["rose"] = after > before
            if value is not None:
                examples["value"] = value
            if segment:
                figures["conditions"] = tuple(map(condition_fact, segment))
            findings.append(fact(family, *columns, examples=examples, drift=True, **figures))
    return findings


def condition_fact(condition: Condition) -> Fact:
    column, label, low, high = condition
    if label is not None:
        return fact("where.label", column, examples={"label": label})
    if low is None or high is None:
        return fact("where.missing", column)
    if low == high:
        return fact("where.value", column, examples={"value": low})
    ends = {name: end for name, end in (("low", low), ("high", high)) if math.isfinite(end)}
    return fact("where.range" if ends else "where.present", column, examples=ends)


def conditions_of(finding: Fact) -> tuple[Condition, ...]:
    """The way back from `condition_fact`."""

    def condition(one: Fact) -> Condition:
        (column,), cells = one.columns, one.examples
        if one.kind in ("where.label", "where.missing"):
            return Condition(column, cells.get("label"))
        low, high = cells.get("low", -math.inf), cells.get("high", math.inf)
        return Condition(column, None, cells.get("value", low), cells.get("value", high))

    return tuple(map(condition, finding.figures.get("conditions", ())))


def is_signal(finding: Fact) -> bool:
    return "rose" in finding.figures


def strengths(findings: Sequence[Fact], schema: Schema) -> Array:
    """For each column: 0 if no finding blames it, and otherwise the more, the earlier one does."""
    places = {name: i for i, finding in enumerate(reversed(findings), 1) for name in finding.columns[:1]}
    return np.array([places.get(name, 0) for name in schema.names])
