"""From the many measures that one fault moves to the few findings that tell it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mmdcli.facts import Fact, fact
from mmdcli.metrics.readings import Measure
from mmdcli.verdict.gate.alerts import Reading
from mmdcli.verdict.gate.kinds import KINDS, kind_of

MOST = {"share": 2, "segment": 3, "value": 1, "feature": 2}  # findings of each sort, for one column
MOST_PAIRS = 10
VAGUE = ("effect", "rare", "commonest")  # left unsaid where another finding tells what happened
ORDER = {kind: i for i, kind in enumerate(KINDS)}


def sort_of(measure: Measure) -> str:
    if measure.family:
        return "feature"
    if not measure.columns:
        return "export" if kind_of(measure).finding else "joint"
    if len(measure.columns) > 1 or measure.kind == "unexplained":
        return "pair"
    if measure.segment:
        return "share" if measure.kind == "share" else "segment"
    return "check" if kind_of(measure).finding else "value"


def telling(alerts: Sequence[Reading], measures: Sequence[Measure]) -> list[Reading]:
    """The export's faults, then each column's, worst column first, then those of pairs and of all."""
    blame, kept, taken = blames(alerts), list[Reading](), Counter[tuple[Any, ...]]()
    by_sort = {(sort_of(a.measure), a.measure.columns) for a in alerts}
    everywhere = _in_most_segments(alerts, measures)

    def order(alert: Reading) -> tuple[Any, ...]:
        measure, sort = alert.measure, sort_of(alert.measure)
        place = 0 if sort == "export" else 3 if sort == "joint" else 2 if sort == "pair" else 1
        worst = -blame.get(measure.columns[0], 0) if place == 1 and measure.columns else 0
        rank = 0 if sort == "pair" and len(measure.columns) > 1 else ORDER.get(measure.kind, len(ORDER))
        return (
            place,
            worst,
            sort != "segment" and alert.observed > 0,
            sort != "segment",
            rank,
            -alert.ratio * np.sqrt(alert.rows),
        )

    for alert in sorted(alerts, key=order):
        measure, sort = alert.measure, sort_of(alert.measure)
        own = {
            other for other in ("check", "value", "share", "segment") if (other, measure.columns) in by_sort
        }
        if sort == "segment":
            whole = Measure("missing", measure.columns) if measure.kind == "missing" else None
            wholly = any(a.measure == whole for a in alerts) if whole else "value" in own
            # Where the whole column moved, a mean's contrast is in the new unit too, and says nothing.
            if wholly and (measure.kind == "mean" or _group(measure) in everywhere):
                continue
        if _echoes(alert, alerts) or (sort == "value" and measure.kind in VAGUE and own - {"value"}):
            continue
        key = {"segment": (measure.columns, measure.segment), "pair": measure.columns}.get(sort, measure)
        group = (sort, () if sort in ("pair", "joint") else measure.columns)
        most = MOST.get(sort, MOST_PAIRS if sort == "pair" else 1 if sort == "joint" else len(KINDS))
        if not taken[key] and taken[group] < most and not (sort == "joint" and kept):
            taken.update([key, group])
            kept.append(alert)
    return kept


def blames(alerts: Sequence[Reading]) -> dict[str, float]:
    """Columns with an alert of their own. One that the whole column shows outranks one in a segment."""
    blame: dict[str, float] = {}
    for alert in alerts:
        sort = sort_of(alert.measure)
        tier = 0 if sort in ("segment", "feature") else 2 if sort == "share" and alert.observed == 0 else 1
        for name in alert.measure.columns[:1] if sort != "pair" and not _echoes(alert, alerts) else ():
            blame[name] = max(blame.get(name, 0), tier + 1 - 1 / (1 + np.log1p(alert.ratio)))
    return blame


def _echoes(alert: Reading, alerts: Sequence[Reading]) -> bool:
    """A feature that judges a column by others moves with any of them. So only the clearest cause counts."""

    def relative(measure: Measure) -> bool:
        return bool(measure.family) and len(measure.columns) > 1

    if not relative(alert.measure):
        return False
    plain = [
        a for a in alerts if sort_of(a.measure) not in ("pair", "joint", "export") and not relative(a.measure)
    ]
    return bool(plain) or alert is not max((a for a in alerts if relative(a.measure)), key=lambda a: a.ratio)


def as_fact(alert: Reading, when: Mapping[str, Any], drift: bool = True, **more: Any) -> Fact:
    measure, kind = alert.measure, kind_of(alert.measure)
    lost = measure.kind == "share" and alert.observed == 0 and not measure.family
    topic = {"pair": "pair", "segment": "segment", "joint": "joint"}.get(
        sort_of(measure), kind.finding or "forecast"
    )
    values = {"observed": alert.observed, "expected": alert.expected, "low": alert.low, "high": alert.high}
    figures = {"measure": measure.kind, "rhythmic": alert.rhythmic, "side": kind.side, **when, **more}
    # A mean can be one cell's value, which --hide-rows must withhold.
    in_cells = bool(measure.columns) and kind.scale in ("units", "log")
    examples: dict[str, Any] = values if in_cells else {}
    figures |= {"above": alert.observed > alert.high} | ({} if in_cells else values)
    if measure.segment:
        figures["segment"], examples["label"] = measure.segment
    if measure.family:
        figures["family"] = measure.family
    name = measure.family or ("lost_labels" if lost else topic)
    return fact(f"{name}.band", *measure.columns, examples=examples, drift=drift, **figures)


def _group(measure: Measure) -> tuple[Any, ...]:
    return measure.kind, measure.columns, measure.segment and measure.segment[0]


def _in_most_segments(alerts: Sequence[Reading], measures: Sequence[Measure]) -> set[tuple[Any, ...]]:
    alerted, held = Counter(_group(alert.measure) for alert in alerts), Counter(map(_group, measures))
    return {group for group, count in alerted.items() if count > max(1, held[group] / 2)}
