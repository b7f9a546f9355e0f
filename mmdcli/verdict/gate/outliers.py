"""What readings outside their band turn out to be: an incident, a new level, a habit or the calendar."""

from collections.abc import Hashable
from itertools import combinations
from typing import NamedTuple

import numpy as np

from mmdcli.stats.frame import Array
from mmdcli.verdict.gate.moments import Moment

MODERATE = 3.0  # an outlier within so many bands is usual once it has happened twice; a grosser one, thrice
RECURRING = 1.5  # the band reaches this many times as far as outliers that recur
FORGETTING = 0.995  # of outliers, each period
ALIKE = 1 / 3  # of their sum, by which two spikes on one date may differ
HOLIDAYS_KEPT = 16
UNDOABLE = 4  # a step that ends within this many times the length that made it one was an incident


class Step(NamedTuple):
    """The measures that go on from another level."""

    moved: Array
    by: Array
    spread: Array  # of a row, at that level
    periods: Array  # that the level is known from
    outcome: Array  # the length of a run that has just proved a level, or minus the age of one just undone


class Outliers:
    def __init__(self, measures: int, lasting: int) -> None:
        self.lasting = lasting  # so many in a row on one side are a new level
        self.run, self.run_error, self.run_spread = np.zeros((3, measures))
        self.episodes = np.zeros((3, measures))  # how the three largest runs began, largest first
        self.step, self.step_age = np.zeros(measures), np.full(measures, np.inf)

    @property
    def recurring(self) -> Array:
        """The size of outlier that has come too often to be news. A run counts once, however long."""
        return RECURRING * self.episodes[2]

    def explained(self, spike: Array) -> None:
        """Earlier outliers like this one were the calendar's too, so they widen no other day's band."""
        self.episodes[np.abs(self.episodes - np.abs(spike)) < ALIKE * (self.episodes + np.abs(spike))] = 0
        self.episodes = -np.sort(-self.episodes, axis=0)

    def follow(
        self, error: Array, reach: Array, spread: Array, taken: Array, outlier: Array, accepted: Array
    ) -> Step:
        self.episodes *= FORGETTING
        self.step_age += taken
        goes_on = outlier & (np.sign(error) == np.sign(self.run_error)) & (self.run > 0)
        for total, term in ((self.run, 1.0), (self.run_error, error), (self.run_spread, spread)):
            total[:] = np.where(taken, total * goes_on + outlier * term, total)
        undone = outlier & (np.abs(error + self.step) < np.abs(self.step) / 4)
        undone &= self.step_age < UNDOABLE * self.lasting
        if (begun := np.flatnonzero(outlier & ~goes_on & ~undone)).size:
            size, past = np.abs(error[begun]), self.episodes[:, begun]
            again = size * ((size < MODERATE * reach[begun]) & (past[0] > 0))
            self.episodes[:, begun] = -np.sort(-np.vstack([past, size, again]), axis=0)[:3]

        proved = (self.run >= self.lasting) & ~undone & ~accepted
        moved, periods = proved | undone | accepted, np.where(proved, self.run, 1)
        by, now = (
            np.where(proved, self.run_error / periods, error),
            np.where(proved, self.run_spread / periods, spread),
        )
        step = Step(moved, by, now, periods, np.where(undone, -self.step_age, proved * self.run))
        self.step[moved], self.step_age[moved] = (by * proved)[moved], self.run[moved]
        for state in (self.run, self.run_error, self.run_spread, self.episodes.T):
            state[moved] = 0
        return step


class CalendarSpikes:
    """Spikes on occasions too rare for a smoother, such as a month's end, the 15th or a holiday."""

    def __init__(self, measures: int) -> None:
        self.none = np.zeros(measures)
        self.spikes: dict[Hashable, list[Array]] = {}  # the last few on each occasion; zero for none

    def note(self, moment: Moment, spike: Array) -> None:
        for occasion in {*moment.occasions, *moment.dates}:
            kept = HOLIDAYS_KEPT if moment.holiday and occasion in moment.occasions else 3
            self.spikes[occasion] = [*self.spikes.get(occasion, []), spike][-kept:]

    def on(self, occasions: tuple[Hashable, ...]) -> list[Array]:
        return [spike for occasion in occasions for spike in self.spikes.get(occasion, [])]

    def allowance(self, moment: Moment) -> tuple[Array, Array]:
        """The least and the most that the date adds. One spike may come again, and two alike will."""
        low, high = np.full((2, len(self.none)), np.nan)
        for date in moment.dates:
            for a, b in combinations(self.on((date,)), 2):
                alike = (a * b > 0) & (np.abs(a - b) < ALIKE * np.abs(a + b))
                low = np.where(alike, np.fmin(low, np.minimum(a, b)), low)
                high = np.where(alike, np.fmax(high, np.maximum(a, b)), high)
        if alike_days := self.on((moment.occasions,)):  # say, months that ended on a weekend
            never = ~np.any(alike_days, axis=0)
            low, high = np.where(never, [np.minimum(low, 0), np.maximum(high, 0)], [low, high])
        allowed = [self.none, *self.on(moment.occasions)]
        low, high = np.where(np.isnan(low), [np.min(allowed, axis=0), np.max(allowed, axis=0)], [low, high])
        return low - np.abs(low) / 4, high + np.abs(high) / 4
