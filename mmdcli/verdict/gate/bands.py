"""The bands themselves: each alert's history for a chart, and the columns whose bands are too wide."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, product

import numpy as np

from mmdcli.facts import Draft, draft
from mmdcli.findings import Finding
from mmdcli.metrics.entities import is_own
from mmdcli.metrics.readings import Measure
from mmdcli.metrics.table import kind_of
from mmdcli.results.comparison import Band, BandPoint
from mmdcli.stats.frame import Schema
from mmdcli.verdict.gate.alerts import PeriodBands
from mmdcli.verdict.gate.findings import band_findings
from mmdcli.verdict.gate.forecast import Forecast

MOST_CHARTS, CHARTED_PERIODS = 12, 90
BLIND_EFFECT, BLIND_FACTOR = 0.9, 5.0  # limits beyond both catch no change of values


def band_charts(made: Forecast, findings: Sequence[Finding]) -> tuple[Draft[Band], ...]:
    """One for each alert that a finding tells, in whatever words."""
    charts: dict[Measure, Finding] = {}
    for finding, judged in product([one for one in findings if one.drift], made.periods):
        for alert in judged.bands.alerts if judged.label == finding.period else ():
            measure, place = alert.measure, (finding.columns, finding.segment)
            told = (
                (measure.columns, measure.segment) == place
                if finding.segment
                else alert.strength == finding.strength
            )
            if told and kind_of(measure).scale != "gap" and len(charts) < MOST_CHARTS:
                charts[measure] = band_findings([alert], judged.bands)[0]
                break
    return tuple(_chart(made, *chart) for chart in charts.items())


def _chart(made: Forecast, measure: Measure, finding: Finding) -> Draft[Band]:
    tracked, kind = made.tracked, kind_of(measure)
    i, recent = tracked.readings.places[measure], slice(-CHARTED_PERIODS, None)
    value = tracked.readings.value[recent, i]
    others = value - tracked.series.value[recent, i]
    ends = (
        np.where(np.isfinite(end[recent, i]), end[recent, i] + others, np.nan)
        for end in (made.past.low, made.past.high)
    )
    figures = zip(tracked.names[recent], *(kind.in_units(x).tolist() for x in (value, *ends)), strict=True)
    points = [BandPoint(*point) for point in figures if not np.isnan(point[1])]
    for judged in made.periods:
        if (now := judged.bands.of(measure)) and now.band:
            points.append(BandPoint(judged.period.name or "this batch", now.observed, *now.band, batch=True))
    shown, in_cells = {"points": tuple(points)}, finding.in_cells
    return draft(
        Band,
        shown if in_cells else {},
        title=replace(finding, kind="band.title"),
        columns=measure.columns,
        measure=measure.kind,
        share=kind.scale == "share" or measure.kind in ("starts", "ends", "absent"),
        **({} if in_cells else shown),
    )


def blind(bands: PeriodBands, schema: Schema) -> list[str]:
    """Columns whose bands would pass a fivefold change, and nearly all rows moving."""
    measures, usual = bands.readings.measures, bands.expected
    scales = np.array([kind_of(measure).scale for measure in measures], str)
    sees = (scales == "log") & (usual + np.log(BLIND_FACTOR) > bands.high)
    sees |= (scales == "units") & ((BLIND_FACTOR * usual < bands.low) | (BLIND_FACTOR * usual > bands.high))
    sees |= (scales == "effect") & (bands.high < BLIND_EFFECT)
    seen = {m.columns for m in compress(measures, sees) if not (m.segment or m.family)}
    seen |= {m.columns for m in compress(measures, bands.low > 0) if m.kind == "share"}
    seen |= {(name,) for m in measures if m.kind == "twice" or is_own(m) for name in m.columns}
    return [name for name in schema.names if (name,) not in seen]
