"""The bands themselves: each alert's history for a chart, and the columns whose bands are too wide."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mmdcli.facts import Draft, Fact, draft, fact
from mmdcli.metrics.readings import Measure
from mmdcli.results.comparison import Band, BandPoint
from mmdcli.stats.frame import Schema
from mmdcli.verdict.gate.alerts import Held, Reading
from mmdcli.verdict.gate.findings import as_fact, telling
from mmdcli.verdict.gate.forecast import Forecast
from mmdcli.verdict.gate.kinds import in_units, kind_of
from mmdcli.verdict.gate.replay import Course

MOST_CHARTS, CHARTED_PERIODS = 12, 90
BLIND_EFFECT, BLIND_FACTOR, BLIND_SPREADS = 0.9, 5.0, 4.0  # limits beyond all three catch no change of values


def band_charts(made: Forecast, alerts: Sequence[Sequence[Reading]]) -> tuple[Draft[Band], ...]:
    """`alerts` has those of each period of the batch."""
    course, charts = made.course, dict[Measure, Reading]()
    for own in alerts:
        charts |= {a.measure: a for a in telling(own, course.readings.measures) if a.measure not in charts}
    return tuple(_chart(made, alert) for alert in list(charts.values())[:MOST_CHARTS])


def _chart(made: Forecast, alert: Reading) -> Draft[Band]:
    course, measure = made.course, alert.measure
    i, recent = course.readings.places[measure], slice(-CHARTED_PERIODS, None)
    value = course.readings.value[recent, i]
    others = value - course.series.value[recent, i]
    ends = (
        np.where(np.isfinite(end[recent, i]), end[recent, i] + others, np.nan)
        for end in (made.past.low, made.past.high)
    )
    figures = zip(course.names[recent], *(in_units(measure, x).tolist() for x in (value, *ends)), strict=True)
    points = [BandPoint(*point) for point in figures if not np.isnan(point[1])]
    for judged in made.periods:
        if now := judged.held.of(measure):
            points.append(
                BandPoint(judged.portion.name or "this batch", now.observed, now.low, now.high, batch=True)
            )
    finding, shown = as_fact(alert, {}), {"points": tuple(points)}
    in_cells = "observed" in finding.examples
    return draft(
        Band,
        shown if in_cells else {},
        title=replace(finding, kind="band.title"),
        columns=measure.columns,
        measure=measure.kind,
        share=kind_of(measure).scale == "share" or measure.kind in ("starts", "ends"),
        **({} if in_cells else shown),
    )


def blind(held: Held, course: Course, schema: Schema) -> list[str]:
    """Columns whose bands would pass a fivefold change, a shift of four deviations, and all rows moving."""

    def width(kind: str, name: str) -> float:
        i = held.readings.places.get(Measure(kind, (name,)))
        if i is None:
            return np.inf
        unit = (
            np.median(course.readings.spread[:, i]) * BLIND_SPREADS
            if kind == "mean"
            else np.log(BLIND_FACTOR)
        )
        return float((held.high[i] - held.low[i]) / 2 / unit) if unit else 0.0

    def too_wide(name: str) -> bool:
        effect = held.of(Measure("effect", (name,)))
        numeric = schema.kinds[name] == "numeric"
        shares = [
            i for i, m in enumerate(held.readings.measures) if m.kind == "share" and m.columns == (name,)
        ]
        if (effect and effect.high < BLIND_EFFECT) or (held.low[shares] > 0).any():
            return False
        return not numeric or min(width("size", name), width("mean", name)) > 1

    return [name for name in schema.names if too_wide(name)]


def blind_columns(held: Held, course: Course, schema: Schema) -> tuple[Fact, ...]:
    names = blind(held, course, schema)
    return (fact("gate.blind", *names),) if names else ()
