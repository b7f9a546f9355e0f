"""Run the tracker through a history."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from mmdcli.metrics.readings import Readings
from mmdcli.metrics.table import rests_on
from mmdcli.records import record
from mmdcli.refset.calendar import Calendar
from mmdcli.refset.history import History
from mmdcli.stats.frame import Array, Schema
from mmdcli.verdict.gate.budget import Budget
from mmdcli.verdict.gate.moments import Moment, moment_of
from mmdcli.verdict.gate.series import contrasts, forecastable
from mmdcli.verdict.gate.tracker import Outlook, Tracker

EARLY = 21  # periods whose bands, going forward, may be too wide to tell an incident
LOOKED_BACK = 35


@record
class Course:
    """A history as the tracker takes it. The arrays are (periods, measures)."""

    calendar: Calendar
    names: Sequence[str]
    moments: Sequence[Moment]
    readings: Readings
    series: Readings  # the same, but with segments as contrasts
    skipped: Array  # kept, but not learnt from
    accepted: Array  # a new level begins
    budget: Budget  # tells incidents from ordinary periods, whatever the sensitivity

    def take(self, t: slice) -> "Course":
        tables = self.readings.take(t), self.series.take(t), self.skipped[t], self.accepted[t]
        return Course(self.calendar, self.names[t], self.moments[t], *tables, self.budget)

    def only(self, kept: Array) -> "Course":
        tables = (
            self.readings.only(kept),
            self.series.only(kept),
            self.skipped[:, kept],
            self.accepted[:, kept],
        )
        return Course(self.calendar, self.names, self.moments, *tables, self.budget.only(kept))


@record
class Replay:
    tracker: Tracker  # ready for the next period
    low: Array  # the band that each period had, from earlier ones only
    high: Array
    incidents: Array  # the outliers that were no new level
    steps: Array  # true where one began


def course_of(history: History, schema: Schema) -> Course:
    """With the measures that a table of these columns has."""
    ledger, calendar, names = history.ledger, history.calendar, list(history.periods)
    absent = set(history.schema.names) - set(schema.names)
    kept = forecastable(ledger.readings)
    if absent:
        kept &= [not rests_on(m, absent) for m in ledger.readings.measures]
    readings, moments = (
        ledger.readings.only(kept),
        [moment_of(calendar, name, t) for t, name in enumerate(names)],
    )
    skipped, accepted = (ledger.marked(kind)[:, kept] for kind in (ledger.excluded, ledger.accepted))
    return Course(
        calendar,
        names,
        moments,
        readings,
        contrasts(readings),
        skipped,
        accepted,
        Budget.of(readings.measures, 1),
    )


def lately(course: Course, periods: int = 7) -> Array:
    """Each measure's median over the last periods that it was learnt from. NaN if there is none."""
    recent = np.sort(np.where(course.skipped[-periods:], np.nan, course.readings.value[-periods:]), axis=0)
    return recent[np.maximum(np.isfinite(recent).sum(axis=0) - 1, 0) // 2, np.arange(recent.shape[1])]


def replay(
    course: Course,
    budget: Budget,
    suspects: Array | None = None,
    each: Callable[[int, Outlook], None] | None = None,
) -> Replay:
    """`budget` sets the bands that are given back. `suspects` are incidents whatever their band."""
    series = course.series
    tracker = Tracker(series.measures, course.calendar, len(course.moments[0].phases), course.budget)
    low, high = np.empty((2, *series.value.shape))
    incidents, steps = np.zeros((2, *series.value.shape), bool)
    suspects = np.zeros_like(incidents) if suspects is None else suspects
    for t, moment in enumerate(course.moments):
        now = (array[t] for array in (*series.arrays, course.skipped, course.accepted, suspects))
        outlook, incidents[t], outcome = tracker.follow(moment, *now)
        low[t], high[t] = outlook.band(budget)
        if each:
            each(t, outlook)
        for i in np.flatnonzero(outcome).tolist():
            taken = np.flatnonzero(np.isfinite(series.value[: t + 1, i]) & ~course.skipped[: t + 1, i])
            stepped, run = outcome[i] > 0, taken[-int(abs(outcome[i])) :]
            incidents[run, i], steps[run[0], i] = not stepped, stepped
            incidents[t, i] = False
    return Replay(tracker, low, high, incidents & ~course.accepted, steps)


def with_hindsight(course: Course, budget: Budget) -> Replay:
    """Gross incidents among the first periods are found by going through those backwards."""
    start = course.take(slice(LOOKED_BACK))
    backwards = replace(start, accepted=np.zeros_like(start.accepted)).take(slice(None, None, -1))
    found, early = replay(backwards, course.budget), np.zeros_like(course.skipped)
    value, width = backwards.series.value, found.high - found.low
    with np.errstate(invalid="ignore"):  # a band is infinite at first
        gross = found.incidents & ((value > found.high + width / 2) | (value < found.low - width / 2))
    early[:EARLY] = gross[::-1][:EARLY]
    return replay(course, budget, early)
