"""The bands themselves: each alert's history for a chart, and the columns whose bands are too wide."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mmdcli.facts import Draft, Fact, draft, fact
from mmdcli.findings import Finding
from mmdcli.metrics.entities import is_own
from mmdcli.metrics.readings import Measure
from mmdcli.metrics.table import kind_of
from mmdcli.results.comparison import Band, BandPoint
from mmdcli.stats.frame import Schema
from mmdcli.verdict.gate.alerts import Held
from mmdcli.verdict.gate.forecast import Forecast
from mmdcli.verdict.gate.replay import Course

MOST_CHARTS, CHARTED_PERIODS = 12, 90
BLIND_EFFECT, BLIND_FACTOR, BLIND_SPREADS = 0.9, 5.0, 4.0  # limits beyond all three catch no change of values


def band_charts(made: Forecast, findings: Sequence[Finding]) -> tuple[Draft[Band], ...]:
    """One for each measure that a finding gives the band of."""
    charts: dict[Measure, Finding] = {}
    for finding in findings:
        alerts = (
            one for judged in made.periods if judged.label == finding.period for one in judged.held.alerts
        )
        if finding.kind.endswith(".band") and len(charts) < MOST_CHARTS:
            wanted = (finding.measure, finding.columns), finding.strength
            charts |= {a.measure: finding for a in alerts if (a.measure[:2], a.strength) == wanted}
    return tuple(_chart(made, *chart) for chart in charts.items())


def _chart(made: Forecast, measure: Measure, finding: Finding) -> Draft[Band]:
    course, kind = made.course, kind_of(measure)
    i, recent = course.readings.places[measure], slice(-CHARTED_PERIODS, None)
    value = course.readings.value[recent, i]
    others = value - course.series.value[recent, i]
    ends = (
        np.where(np.isfinite(end[recent, i]), end[recent, i] + others, np.nan)
        for end in (made.past.low, made.past.high)
    )
    figures = zip(course.names[recent], *(kind.in_units(x).tolist() for x in (value, *ends)), strict=True)
    points = [BandPoint(*point) for point in figures if not np.isnan(point[1])]
    for judged in made.periods:
        if (now := judged.held.of(measure)) and now.band:
            points.append(BandPoint(judged.period.name or "this batch", now.observed, *now.band, batch=True))
    shown, in_cells = {"points": tuple(points)}, finding.in_cells
    return draft(
        Band,
        shown if in_cells else {},
        title=replace(finding, kind="band.title"),
        columns=measure.columns,
        measure=measure.kind,
        share=kind.scale == "share" or measure.kind in ("starts", "ends"),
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
        if (effect and effect.band and effect.band[1] < BLIND_EFFECT) or (held.low[shares] > 0).any():
            return False
        return not numeric or min(width("size", name), width("mean", name)) > 1

    watched = {name for m in held.readings.measures if m.kind == "twice" or is_own(m) for name in m.columns}
    return [name for name in schema.names if name not in watched and too_wide(name)]


def blind_columns(held: Held, course: Course, schema: Schema) -> tuple[Fact, ...]:
    names = blind(held, course, schema)
    return (fact("gate.blind", *names),) if names else ()
