"""Judge a batch's periods by what the history forecasts for each."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mmdcli.metrics.export import ENDS, ROWS, STARTS, export_readings
from mmdcli.metrics.precedent import SAMPLE_ROWS, Precedent
from mmdcli.metrics.readings import Readings
from mmdcli.records import record
from mmdcli.refset.calendar import Moment
from mmdcli.refset.history import MIN_PERIODS, History
from mmdcli.stats.frame import Array, Frame, Schema
from mmdcli.stats.seeds import generator
from mmdcli.stats.summary import Summary, pooled_sample
from mmdcli.verdict.gate.alerts import PARTIAL, Held, Judge
from mmdcli.verdict.gate.batch import Portion
from mmdcli.verdict.gate.budget import Budget
from mmdcli.verdict.gate.replay import Course, Replay, course_of, lately, with_hindsight
from mmdcli.verdict.gate.series import contrasts

STRADDLING = 1.25  # widens the bands for an export that has a few hours of another day
YEAR, REMEMBERED = 371, 120  # days: short of a year and a week, older ones hardly weigh in a forecast
TWIN_ROWS = 20  # fewer rows may match a past period's by chance


@record
class Judged:
    portion: Portion
    held: Held
    twin: str | None  # a past period that has the very same values


@record
class Forecast:
    """A batch against a history."""

    periods: tuple[Judged, ...]
    earlier: Summary  # the periods that were learnt from, as one table
    course: Course
    past: Replay


def forecast(history: History, schema: Schema, portions: Sequence[Portion], sensitivity: float) -> Forecast:
    """With the columns of `schema`, and from the periods before the batch's where there are enough."""
    names, first = list(history.periods), portions[0].name
    before = sum(name < first for name in names) if first else len(names)
    everything = course_of(history, schema)
    course = everything.take(slice(before)) if before >= MIN_PERIODS else everything
    if (
        history.calendar.unit in (None, "day")
        and course.moments[-1].position - course.moments[0].position < YEAR
    ):
        course = course.take(slice(-REMEMBERED, None))
    precedent = _precedent(history, names, schema)
    sample = history.summary().sample.select(schema)
    if len(sound := precedent.sound(precedent.periods)) < len(names):
        sample = pooled_sample(sound, SAMPLE_ROWS, generator(history.seed, "gate"))
    readings = [_readings(history, precedent, sample, p).aligned(course.readings.measures) for p in portions]
    twins = [_twin(everything, own, portion) for own, portion in zip(readings, portions, strict=True)]

    calendar = history.calendar
    moments = [
        [calendar.moment(p.name, 0)] if p.name else calendar.undated(course.moments[-1]) for p in portions
    ]
    budget = Budget.of(course.readings.measures, sensitivity, len(portions))
    series = [contrasts(own) for own in readings]
    kept = np.any(
        [_worth_a_forecast(course, s, m[0], budget) for s, m in zip(series, moments, strict=True)], axis=0
    )
    course, budget = course.only(kept), budget.only(kept)
    past, judge, recent = (
        with_hindsight(course, budget),
        Judge(course.readings.measures, budget),
        lately(course),
    )
    judged = []
    for portion, own, now, possible, twin in zip(portions, readings, series, moments, twins, strict=True):
        value, spread, count = (array[0, kept] for array in now.arrays)
        outlooks = [past.tracker.expect(moment, spread, count) for moment in possible]
        widening = PARTIAL if portion.partial else STRADDLING if portion.straddles else 1.0
        judged.append(Judged(portion, judge(own.only(kept), value, outlooks, recent, widening), twin))
    return Forecast(tuple(judged), precedent.summary(sample), course, past)


def _precedent(history: History, names: Sequence[str], schema: Schema) -> Precedent:
    precedent = Precedent(schema)
    for name in [name for name in names if history.ledger.teaches(name)] or names:
        precedent.add(history.periods[name].select(schema), history.ledger.unlearnt.get(name) or ())
    return precedent


def _readings(history: History, precedent: Precedent, sample: Frame, portion: Portion) -> Readings:
    period = portion.summary
    unknown = (ROWS, STARTS, ENDS) if portion.partial else (STARTS, ENDS) if portion.straddles else ()
    export = export_readings(portion.core or period, history.by, history.calendar.bounds(portion.name or ""))
    own = history.ledger.instruments.meter(period.sample).readings(period, portion.sums)
    return Readings.beside(
        [export.where(lambda m: m not in unknown), own, precedent.readings(period, sample)]
    )


def _twin(course: Course, readings: Readings, portion: Portion) -> str | None:
    """The latest past period with the same rows. Where past periods repeat each other, that is no fault."""
    telling = [m.kind in ("rows", "mean", "size", "share") and not m.family for m in readings.measures]
    past, own = course.readings.value[:, telling], readings.value[0, telling]

    def same(a: Array, b: Array) -> Array:
        return (np.isclose(a, b, rtol=1e-9, atol=1e-12) | np.isnan(a + b)).all(axis=1)

    twins = [
        name
        for name, alike in zip(course.names, same(past, own), strict=True)
        if alike and name != portion.name
    ]
    if (
        portion.summary.rows < TWIN_ROWS
        or np.isfinite(own).sum() < 3
        or same(past[1:], past[:-1]).mean() > 0.1
    ):
        return None
    return twins[-1] if twins else None


def _worth_a_forecast(course: Course, now: Readings, moment: Moment, budget: Budget) -> Array:
    """Spares the many segments and features that lie well within chance of all their recent past."""
    value, spread, count = (array[0] for array in now.arrays)
    alike = [t for t, past in enumerate(course.moments) if past.phases[:1] == moment.phases[:1]][-1:]
    recent = np.vstack(
        [course.series.value[[-1, *alike]], lately(replace(course, readings=course.series), 28)]
    )
    reach = budget.reach(
        0 * value, 0 * value, spread / np.sqrt(np.maximum(count, 1)), course.series.spread.min(axis=0)
    )
    quiet = (np.abs(recent - value) < reach / 2).all(axis=0) | np.isnan(value)
    many = np.array([bool(measure.segment or measure.family) for measure in now.measures], bool)
    return ~(many & quiet) | any(isinstance(occasion, str) for occasion in moment.occasions)
