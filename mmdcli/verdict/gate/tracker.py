"""Follow every measure through the periods: expect, then learn. Incidents are kept out, steps followed."""

import numpy as np

from mmdcli.metrics.export import ENDS, ROWS, STARTS
from mmdcli.metrics.readings import Measure
from mmdcli.metrics.table import kind_of
from mmdcli.records import record
from mmdcli.refset.calendar import Calendar
from mmdcli.stats.frame import Array
from mmdcli.verdict.gate.budget import Budget
from mmdcli.verdict.gate.moments import Moment
from mmdcli.verdict.gate.outliers import Echoes, Outliers
from mmdcli.verdict.gate.smoothers import LEVEL_GAINS, Smoothers

SATURATED = 0.6  # an effect ends at 1, so one that is usually larger than this cannot tell a further move
UNKNOWN_PHASE = 3.0  # widens the band for a weekday or an hour that the history lacks
FURTHEST = 3.0  # the most that skipped periods widen the usual error
NEAR = 2.0  # an outlier within so many bands may be a turn of the season, so a part of it is learnt
SHRUNK = 0.25  # of the old spread
SMALL_BATCH = 0.35  # the usual error grows with this power of how many times fewer rows a batch has
CLEAR, FEWEST_FOR_BOUNDS = 5.0, 5  # deviations that all of so many readings keep from a bound


@record
class Outlook:
    """What the past says of one period, for each measure."""

    base: Array  # the best smoother's forecast
    below: Array  # this and the next: how far the calendar may move it, at least and at most
    above: Array
    usual: Array  # the error beyond sampling noise
    errors: Array  # how many that is known from
    noise: Array
    spread: Array
    least: Array  # the narrowest that half the band can be
    rhythm: Array  # 0 where none is used
    lowest: Array  # this and the next: a share that was never near none, or all, may not get there
    highest: Array

    def reach(self, budget: Budget) -> Array:
        return np.maximum(budget.reach(self.usual, self.errors, self.noise, self.spread), self.least)

    def band(self, budget: Budget, widening: Array | float = 1.0) -> tuple[Array, Array]:
        reach = self.reach(budget) * widening
        low, high = self.base + self.below - reach, self.base + self.above + reach
        bounded = np.less(widening, 2)  # a part of a period may well lack a label
        return np.where(bounded, np.maximum(low, self.lowest), low), np.where(
            bounded, np.minimum(high, self.highest), high
        )


class Tracker:
    def __init__(
        self, measures: tuple[Measure, ...], calendar: Calendar, rhythms: int, budget: Budget
    ) -> None:
        size, scales = len(measures), np.array([kind_of(measure).scale for measure in measures], str)
        self.calendar, self.budget, self.smoothers = calendar, budget, Smoothers(rhythms, size)
        self.outliers, self.echoes = Outliers(size, calendar.lasting), Echoes(size)
        self.in_units, self.is_share = scales == "units", scales == "share"
        # A short export must not widen the very bands that would catch it.
        self.of_export = np.array([measure in (ROWS, STARTS, ENDS) for measure in measures], bool)
        self.is_effect = scales == "effect"
        self.least, self.most = np.full(size, np.inf), np.full(size, -np.inf)  # of the readings learnt
        self.spread, self.count, self.noise = np.zeros((3, size))  # usual ones; the noise is squared
        self.awaited = np.zeros(size, bool)  # a new level was accepted, but has had no reading yet

    def expect(self, moment: Moment, spread: Array, count: Array) -> Outlook:
        return self._expect(moment, spread, count, *self.smoothers.forecasts(moment))

    def follow(
        self,
        moment: Moment,
        value: Array,
        spread: Array,
        count: Array,
        skipped: Array,
        accepted: Array,
        suspect: Array,
    ) -> tuple[Outlook, Array, Array]:
        """Take in a period. Gives what was expected of it, its outliers, and `Step.outcome`.

        `skipped` readings teach nothing, `accepted` ones are a new level at once, and a `suspect` is
        an outlier whatever its band.
        """
        bank, known = self.smoothers, np.isfinite(value)
        accepted, self.awaited = accepted | self.awaited, (accepted | self.awaited) & ~known
        made, seen = bank.forecasts(moment)
        outlook = self._expect(moment, spread, count, made, seen)
        error, reach = np.where(known & (bank.age > 0), value - outlook.base, 0), outlook.reach(self.budget)
        beyond = np.maximum(outlook.below - error, error - outlook.above)
        outlier = known & ((beyond > reach) | (value < outlook.lowest) | (value > outlook.highest) | suspect)
        accepted &= known & (bank.age > 0)
        taken, spike = known & ~skipped & ~accepted, np.abs(error) > reach / 2
        near = taken & ~suspect & (reach < beyond) & (beyond < NEAR * reach)
        # A spike that the calendar explains, as on a month's last day, says nothing of the level.
        learnt = taken & ~outlier & ~(spike & self.echoes.expects(moment, error))
        self.echoes.note(moment, error * spike * ~accepted)

        # A small period says less of its values, but no less of its size.
        weight = taken * np.where(self.of_export, 1, np.minimum(1, 2 * count / np.maximum(self.count, 1)))
        errors = np.where(known, value - made, 0)
        errors[..., near] = errors[..., near].clip(-reach[near] / 2, reach[near] / 2)
        bank.score(errors, seen, weight * ~suspect, learnt | near, reach)
        bank.learn(moment, errors, seen, weight * (learnt | near), taken & outlier & ~near & ~suspect)
        self.least = np.where(learnt | near, np.minimum(self.least, value), self.least)
        self.most = np.where(learnt | near, np.maximum(self.most, value), self.most)
        gain = np.minimum(1, weight * learnt * np.maximum(0.05, 1 / np.maximum(bank.age, 1e-9)))
        self.spread += gain * (spread - self.spread)
        self.count += gain * (count - self.count)
        self.noise += gain * (spread**2 / np.maximum(count, 1) - self.noise)

        step = self.outliers.follow(error, reach, spread, taken, outlier & taken, accepted)
        if step.moved.any():
            scalable = step.moved & self.in_units & (step.spread > 0) & (self.spread > 0)
            scale = np.divide(step.spread, self.spread, out=np.ones(len(value)), where=scalable).clip(
                1e-30, 1e30
            )
            by = np.where(self.is_effect & (value > SATURATED), value, step.by)  # at every phase of a rhythm
            # After a fall to a far smaller unit, the old level's own error would dwarf the new level.
            by = np.where(scale < SHRUNK, value - bank.forecasts(moment)[0], by)
            bank.shift(step.moved, by, scale, step.periods, moment)
            self.spread, self.noise = np.where(step.moved, step.spread, self.spread), self.noise * scale**2
            self.least[step.moved], self.most[step.moved] = 0, np.pi / 2
        return outlook, outlier, step.outcome

    def _expect(self, moment: Moment, spread: Array, count: Array, made: Array, seen: Array) -> Outlook:
        bank = self.smoothers
        best = rhythm, gain, each = bank.best(seen)
        base, errors, count = made[best], bank.errors[rhythm, 0, each], np.maximum(count, 1)
        between = np.sqrt(np.maximum(bank.square[best] - self.noise * errors / (errors + 4), 0))
        # A new level is known from few periods, and so is the scale that its errors were carried over at.
        doubt = np.where(bank.settled < bank.age, 1 + 1 / np.maximum(bank.settled, 1), 1)
        ahead = np.minimum(np.sqrt(1 + (bank.gap(moment) - 1) * LEVEL_GAINS[gain, 0] ** 2), FURTHEST)
        smaller = np.where(self.of_export, 1, np.maximum(self.count / count, 1))
        usual = between * doubt * ahead * smaller**SMALL_BATCH
        noise = doubt * np.maximum(spread, self.spread) / np.sqrt(count)
        if self.calendar.cyclic:
            usual = np.where(seen[1, 0] == 0, UNKNOWN_PHASE * np.hypot(usual, noise), usual)

        below, above = self.echoes.allowance(moment)
        for other in range(1, len(made)):  # a phase seen once may be a rhythm or an accident: allow both
            for forecast in (made[other, gain, each], made[0, gain, each]):
                gap = np.where(seen[other, 0] == 1, forecast - base, np.nan)
                below, above = np.fmin(below, gap), np.fmax(above, gap)

        rounding = np.abs(base) * np.where(self.spread == 0, 1e-6, 1e-12)  # a constant may come as float32
        least = np.where((errors < 1.5) | self.awaited, np.inf, np.maximum(self.outliers.recurring, rounding))
        bounded = self.is_share & (errors >= FEWEST_FOR_BOUNDS) & ~self.awaited
        clear, half_row = CLEAR * np.hypot(noise, between / 2), np.sqrt(0.5 / count)
        lowest = np.where(bounded & (self.least > clear), half_row, -np.inf)
        highest = np.where(bounded & (np.pi / 2 - self.most > clear), np.pi / 2 - half_row, np.inf)
        return Outlook(
            base, below, above, usual, errors, noise, self.spread.copy(), least, rhythm, lowest, highest
        )
