"""Run the tracker through a history."""

from collections.abc import Callable, Sequence

import numpy as np

from mmdcli.metrics.entities import is_of_census
from mmdcli.metrics.readings import Readings
from mmdcli.metrics.table import rests_on
from mmdcli.records import record
from mmdcli.refset.calendar import Calendar
from mmdcli.refset.history import History
from mmdcli.stats.frame import Array, Schema
from mmdcli.verdict.gate.budget import Budget
from mmdcli.verdict.gate.moments import Moment, moment_of
from mmdcli.verdict.gate.noise import Scatter
from mmdcli.verdict.gate.series import contrasts, forecastable
from mmdcli.verdict.gate.tracker import Expectation, Tracker

EARLY = 21  # periods whose bands, going forward, may be too wide to tell an incident
LOOKED_AHEAD = 35
DEVIATION = 2.2  # in median distances from the nearer of two medians


@record
class TrackedHistory:
    """A history as the tracker takes it. The arrays are (periods, measures)."""

    calendar: Calendar
    names: Sequence[str]
    moments: Sequence[Moment]
    readings: Readings
    series: Readings  # the same, but with segments as contrasts
    skipped: Array  # kept, but not learnt from
    accepted: Array  # a new level begins
    budget: Budget  # tells incidents from ordinary periods, whatever the sensitivity

    def take(self, t: slice) -> "TrackedHistory":
        tables = self.readings.take(t), self.series.take(t), self.skipped[t], self.accepted[t]
        return TrackedHistory(self.calendar, self.names[t], self.moments[t], *tables, self.budget)

    def only(self, kept: Array) -> "TrackedHistory":
        tables = (
            self.readings.only(kept),
            self.series.only(kept),
            self.skipped[:, kept],
            self.accepted[:, kept],
        )
        return TrackedHistory(self.calendar, self.names, self.moments, *tables, self.budget.only(kept))


@record
class Replay:
    tracker: Tracker  # ready for the next period
    low: Array  # the band that each period had, from earlier ones only
    high: Array
    incidents: Array  # the outliers that were no new level
    steps: Array  # true where one began


def tracked_history(history: History, schema: Schema, census: bool = True) -> TrackedHistory:
    """With the measures that a table of these columns has. Its `census` needs no key among them."""
    ledger, calendar, names = history.ledger, history.calendar, list(history.periods)
    absent = set(history.schema.names) - set(schema.names)
    kept = forecastable(ledger.readings)
    if absent:
        values = absent.difference(history.entity) if census else absent
        kept &= [not rests_on(m, values if is_of_census(m) else absent) for m in ledger.readings.measures]
    readings, moments = (
        ledger.readings.only(kept),
        [moment_of(calendar, name, t, ledger.holidays) for t, name in enumerate(names)],
    )
    skipped, accepted = (ledger.marked(kind)[:, kept] for kind in (ledger.excluded, ledger.accepted))
    return TrackedHistory(
        calendar,
        names,
        moments,
        readings,
        contrasts(readings),
        skipped,
        accepted,
        Budget.of(readings.measures, 1),
    )


def lately(tracked: TrackedHistory, periods: int = 7) -> Array:
    """Each measure's median over the last periods that it was learnt from."""
    return _median(np.where(tracked.skipped[-periods:], np.nan, tracked.readings.value[-periods:]))


def replay(
    tracked: TrackedHistory,
    budget: Budget,
    suspects: Array | None = None,
    each: Callable[[int, Expectation], None] | None = None,
) -> Replay:
    """`budget` sets the bands that are given back. `suspects` are incidents whatever their band."""
    series = tracked.series
    tracker = Tracker(series.measures, tracked.calendar, len(tracked.moments[0].phases), tracked.budget)
    low, high = np.empty((2, *series.value.shape))
    incidents, steps = np.zeros((2, *series.value.shape), bool)
    suspects = np.zeros_like(incidents) if suspects is None else suspects.copy()
    for t, moment in enumerate(tracked.moments):
        now = (array[t] for array in (*series.arrays, tracked.skipped, tracked.accepted, suspects))
        expectation, incidents[t], outcome = tracker.follow(moment, *now)
        low[t], high[t] = expectation.band(budget)
        if each:
            each(t, expectation)
        for i in np.flatnonzero(outcome).tolist():
            taken = np.flatnonzero(np.isfinite(series.value[: t + 1, i]) & ~tracked.skipped[: t + 1, i])
            stepped, run = outcome[i] > 0, taken[-int(abs(outcome[i])) :]
            incidents[run, i], steps[run[0], i] = not stepped, stepped
            incidents[t, i] = suspects[t:, i] = False
    return Replay(tracker, low, high, incidents & ~tracked.accepted, steps)


def early_incidents(tracked: TrackedHistory) -> Array:
    """The first periods have no bands yet, so their gross incidents are told from the median period."""
    start, early = tracked.take(slice(LOOKED_AHEAD)), np.zeros_like(tracked.skipped)
    value, spread, count = np.where(start.skipped, np.nan, start.series.arrays)
    distance = np.abs(value - _median(value))
    for t, moment in enumerate(start.moments):  # or from the others of their weekday
        alike = [
            u for u, other in enumerate(start.moments) if u != t and other.phases[:1] == moment.phases[:1]
        ]
        if alike or tracked.calendar.cyclic:
            distance[t] = np.fmin(distance[t], np.abs(value[t] - _median(value[alike or [t]])))
    # Where most periods have none of a thing, such as new labels, the few that have some show its size.
    usual, fourth = DEVIATION * _median(distance), np.sort(np.nan_to_num(distance), axis=0)[-4:][0]
    scatter = Scatter(np.where(usual > 0, usual, fourth), spread / np.sqrt(np.maximum(count, 1)))
    gross = distance > 2 * tracked.budget.reach(scatter, np.isfinite(value).sum(axis=0), _median(spread))
    # A history may begin at another level, which is no incident.
    early[:EARLY] = (gross & ~gross[: tracked.calendar.lasting].all(axis=0))[:EARLY]
    return early


def _median(periods: Array) -> Array:
    """Of each measure's readings. NaN if there is none."""
    lower = np.maximum(np.isfinite(periods).sum(axis=0) - 1, 0) // 2
    return np.sort(periods, axis=0)[lower, np.arange(periods.shape[1])]
