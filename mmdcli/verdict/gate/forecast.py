"""Judge a batch's periods by what the history forecasts for each."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from mmdcli.findings import Finding
from mmdcli.metrics.entities import is_summed
from mmdcli.metrics.export import ENDS, ROWS, STARTS
from mmdcli.metrics.past import SAMPLE_ROWS, Past
from mmdcli.metrics.readings import Measure, Readings
from mmdcli.metrics.roster import LACKING
from mmdcli.metrics.table import Meter
from mmdcli.records import record
from mmdcli.refset.calendar import covering, span
from mmdcli.refset.history import MIN_PERIODS, History
from mmdcli.refset.ledger import EveryRow
from mmdcli.stats.frame import Array
from mmdcli.stats.seeds import generator
from mmdcli.stats.summary import Summary, Sums, pooled_sample
from mmdcli.verdict.gate.alerts import PARTIAL, ForecastJudge, PeriodBands
from mmdcli.verdict.gate.batch import BatchPeriod
from mmdcli.verdict.gate.budget import Budget
from mmdcli.verdict.gate.moments import Moment, moment_of, undated
from mmdcli.verdict.gate.noise import Scatter
from mmdcli.verdict.gate.replay import (
    Replay,
    TrackedHistory,
    early_incidents,
    lately,
    replay,
    tracked_history,
)
from mmdcli.verdict.gate.series import contrasts
from mmdcli.verdict.gate.totals import like_for_like

STRADDLING = 1.25  # widens the bands for an export that has a few hours of another day
TWIN_ROWS = 20  # fewer rows may match a past period's by chance


@record
class JudgedPeriod:
    period: BatchPeriod
    label: str | None  # its name or, where several have none that the calendar knows, its number
    bands: PeriodBands
    twin: str | None  # a past period that has the very same values
    stayed: frozenset[Measure]  # totals that would be in range with the usual entities


@record
class Forecast:
    """A batch against a history."""

    periods: tuple[JudgedPeriod, ...]
    timing: tuple[Finding, ...]  # on the batch's times
    earlier: Past  # the periods that were learnt from, as one table
    meter: Meter
    tracked: TrackedHistory
    past: Replay


def forecast(
    history: History,
    batch: Summary,
    periods: Sequence[BatchPeriod],
    sensitivity: float,
    every_row: EveryRow | None = None,
    timing: Sequence[Finding] = (),
) -> Forecast:
    """With the batch's columns, and from the periods before its own where there are enough.

    A batch of one period is measured on its sample, which is large. Several have to share that.
    """
    parts, schema = periods or [BatchPeriod(None, batch)], batch.schema
    names, first = list(history.periods), parts[0].name
    before = sum(name < first for name in names) if first else len(names)
    everything = tracked_history(history, schema, batch.profile.census is not None)
    tracked = everything.take(slice(before)) if before >= MIN_PERIODS else everything
    calendar, holidays, last = history.calendar, history.ledger.holidays, tracked.moments[-1]
    moments = [
        [moment_of(calendar, p.name, 0, holidays)] if p.name else undated(calendar, last) for p in parts
    ]
    if not any(own[0].holiday for own in moments):
        tracked = tracked.take(slice(-calendar.remembered(tracked.names), None))
    precedent = history.ledger.precedent(history.periods, schema)
    sample = history.summary().sample.select(schema).take(slice(SAMPLE_ROWS))
    if len(sound := precedent.sound(precedent.periods)) < len(names):
        sample = pooled_sample(sound, SAMPLE_ROWS, generator(history.seed, "gate"))
    earlier, meter = precedent.past(sample), history.ledger.meter(batch.sample)
    sums = every_row(meter) if every_row and sum(not p.summary.whole for p in parts) > 1 else {}
    parts = [replace(p, summary=p.summary.at(own[0].position)) for p, own in zip(parts, moments, strict=True)]
    readings = [
        _readings(history, meter, earlier, p, sums.get(p.name or "")).aligned(tracked.readings.measures)
        for p in parts
    ]
    twins = [_twin(everything, own, period) for own, period in zip(readings, parts, strict=True)]

    budget = Budget.of(tracked.readings.measures, sensitivity, len(parts))
    series = [contrasts(own, everything.readings) for own in readings]
    kept = np.any(
        [_worth_a_forecast(tracked, s, m[0], budget) for s, m in zip(series, moments, strict=True)], axis=0
    )
    every_measure, tracked, budget = tracked, tracked.only(kept), budget.only(kept)
    past, recent = replay(tracked, budget, early_incidents(tracked)), lately(tracked)
    judge = ForecastJudge(tracked.readings.measures, budget)
    judged: list[JudgedPeriod] = []
    for period, own, now, possible, twin in zip(parts, readings, series, moments, twins, strict=True):
        value, spread, count = (array[0, kept] for array in now.arrays)
        expectations = [past.tracker.expect(moment, spread, count) for moment in possible]
        widening = PARTIAL if period.partial else STRADDLING if period.straddles else 1.0
        label = period.name or (f"period {len(judged) + 1}" if parts[1:] else None)
        bands = judge(own.only(kept), value, expectations, recent, widening)
        stayed = like_for_like(every_measure, own, possible[0], bands)
        judged.append(JudgedPeriod(period, label, bands, twin, stayed))
    return Forecast(tuple(judged), tuple(timing), earlier, meter, tracked, past)


def _readings(
    history: History, meter: Meter, earlier: Past, period: BatchPeriod, sums: Mapping[str, Sums] | None
) -> Readings:
    unknown = (ROWS, STARTS, ENDS) if period.partial else (STARTS, ENDS) if period.straddles else ()
    times, bounds = (
        span(period.summary, history.by),
        history.calendar.bounds(period.name or ""),
    )
    return meter.read(covering(period.summary, times, bounds), earlier, sums).where(
        lambda m: m not in unknown and not (period.partial and (m.kind in LACKING or is_summed(m)))
    )


def _twin(tracked: TrackedHistory, readings: Readings, period: BatchPeriod) -> str | None:
    """The latest past period with the same rows. Where past periods repeat each other, that is no fault."""
    telling = [m.kind in ("rows", "mean", "size", "share") and not m.family for m in readings.measures]
    past, own = tracked.readings.value[:, telling], readings.value[0, telling]

    def same(a: Array, b: Array) -> Array:
        return (np.isclose(a, b, rtol=1e-9, atol=1e-12) | np.isnan(a + b)).all(axis=1)

    twins = [name for name in compress(tracked.names, same(past, own)) if name != period.name]
    habitual = same(past[1:], past[:-1]).mean() > 0.1
    if period.summary.rows < TWIN_ROWS or np.isfinite(own).sum() < 3 or habitual:
        return None
    return twins[-1] if twins else None


def _worth_a_forecast(tracked: TrackedHistory, now: Readings, moment: Moment, budget: Budget) -> Array:
    """Spares the many segments and features that lie well within chance of all their recent past."""
    value, spread, count = (array[0] for array in now.arrays)
    alike = [t for t, past in enumerate(tracked.moments) if past.phases[:1] == moment.phases[:1]][-1:]
    alike += [t for t, past in enumerate(tracked.moments) if {*past.dates} & {*moment.dates}][-3:]
    recent = np.vstack(
        [tracked.series.value[[-1, *alike]], lately(replace(tracked, readings=tracked.series), 28)]
    )
    chance = Scatter(0 * value, spread / np.sqrt(np.maximum(count, 1)))
    reach = budget.reach(chance, 0 * value, tracked.series.spread.min(axis=0))
    quiet = (np.abs(recent - value) < reach / 2).all(axis=0) | np.isnan(value)
    many = np.array([bool(m.segment or m.family) and m.kind != "share" for m in now.measures], bool)
    return ~(many & quiet)
