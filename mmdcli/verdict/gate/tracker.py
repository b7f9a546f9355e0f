"""Follow every measure through the periods: expect, then learn. Incidents are kept out, steps followed."""

import numpy as np

from mmdcli.metrics.readings import Measure
from mmdcli.metrics.table import kind_of
from mmdcli.records import record
from mmdcli.refset.calendar import Calendar
from mmdcli.stats.frame import Array
from mmdcli.verdict.gate.budget import Budget
from mmdcli.verdict.gate.moments import Moment, any_weekday
from mmdcli.verdict.gate.noise import FEWEST_ERRORS, RESOLUTION, Noise, Scatter
from mmdcli.verdict.gate.outliers import CalendarSpikes, Outliers
from mmdcli.verdict.gate.smoothers import LEVEL_GAINS, Smoothers

SATURATED = 0.6  # an effect ends at 1, so one that is usually larger than this cannot tell a further move
UNKNOWN_PHASE = 3.0  # widens the band for a weekday, an hour or a holiday that the history lacks
HOLIDAY = 1.5  # widens it for a holiday, which is only roughly like the earlier ones
FURTHEST = 3.0  # the most that skipped periods widen the usual error
NEAR = 2.0  # an outlier within so many bands may be a turn of the season, so a part of it is learnt
SHRUNK = 0.25  # of the old spread
CLEAR = 5.0  # deviations that all readings keep from a bound
UNBOUNDED = np.array([[-np.inf], [np.inf]])


@record
class Expectation:
    """What the past says of one period, for each measure."""

    base: Array  # the best smoother's forecast
    below: Array  # this and the next: how far the calendar may move it, at least and at most
    above: Array
    scatter: Scatter
    errors: Array  # how many that is known from
    spread: Array
    least: Array  # the narrowest that half the band can be
    rhythm: Array  # 0 where none is used
    bounds: Array  # (2, measures): a share that was never near none, or all, may not get there
    holiday: bool

    @property
    def middle(self) -> Array:
        """With the spike that the date promises."""
        return self.base + (self.below + self.above) / 2 * (self.below * self.above > 0)

    def reach(self, budget: Budget) -> Array:
        return np.maximum(budget.reach(self.scatter, self.errors, self.spread), self.least)

    def band(self, budget: Budget, widening: Array | float = 1.0) -> tuple[Array, Array]:
        reach = self.reach(budget) * widening
        low, high = self.base + self.below - reach, self.base + self.above + reach
        # A part of a period may well lack a label.
        lowest, highest = np.where(np.less(widening, 2), self.bounds, UNBOUNDED)
        return np.maximum(low, lowest), np.minimum(high, highest)


class Tracker:
    def __init__(
        self, measures: tuple[Measure, ...], calendar: Calendar, rhythms: int, budget: Budget
    ) -> None:
        size, scales = len(measures), np.array([kind_of(measure).scale for measure in measures], str)
        self.calendar, self.budget, self.smoothers = calendar, budget, Smoothers(rhythms, size)
        self.outliers, self.spikes = Outliers(size, calendar.lasting), CalendarSpikes(size)
        self.noise, self.in_units, self.is_effect = Noise(measures), scales == "units", scales == "effect"
        self.least, self.most = np.full(size, np.inf), np.full(size, -np.inf)  # of the readings learnt
        self.awaited = np.zeros(size, bool)  # a new level was accepted, but has had no reading yet

    def expect(self, moment: Moment, spread: Array, count: Array) -> Expectation:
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
    ) -> tuple[Expectation, Array, Array]:
        """Take in a period. Gives what was expected of it, its outliers, and `Step.outcome`.

        `skipped` readings teach nothing, `accepted` ones are a new level at once, and a `suspect` is
        an outlier whatever its band.
        """
        bank, noise, known = self.smoothers, self.noise, np.isfinite(value)
        accepted, self.awaited = accepted | self.awaited, (accepted | self.awaited) & ~known
        made, seen = bank.forecasts(moment)
        ahead = self._expect(moment, spread, count, made, seen)
        error, reach = np.where(known & (bank.age > 0), value - ahead.base, 0), ahead.reach(self.budget)
        beyond = np.maximum(ahead.below - error, error - ahead.above)
        outlier = known & ((beyond > reach) | (value < ahead.bounds[0]) | (value > ahead.bounds[1]) | suspect)
        accepted &= known & (bank.age > 0)
        spike = error * (~accepted & ((np.abs(error) > reach / 2) | suspect | moment.holiday))
        self.spikes.note(moment, spike)
        # A holiday says nothing of ordinary days, and nor does a spike that has come on this date before.
        below, above = self.spikes.allowance(moment)
        dated = (spike * below > 0) & (spike * above > 0)
        if dated.any():
            self.outliers.explained(spike * dated)
        taken = known & ~skipped & ~accepted & ~dated & (not moment.holiday)
        near = taken & ~suspect & (reach < beyond) & (beyond < NEAR * reach)
        learnt = taken & ~outlier

        # A small period says less of its values, but no less of its size.
        weight = taken * np.where(noise.of_size, 1, np.minimum(1, 2 * count / np.maximum(noise.count, 1)))
        errors = np.where(known, value - made, 0)
        errors[..., near] = errors[..., near].clip(-reach[near] / 2, reach[near] / 2)
        bank.score(errors, seen, weight * ~suspect, learnt | near, reach)
        bank.learn(moment, errors, seen, weight * (learnt | near), taken & outlier & ~near & ~suspect)
        self.least = np.where(learnt | near, np.minimum(self.least, value), self.least)
        self.most = np.where(learnt | near, np.maximum(self.most, value), self.most)
        noise.learn(weight * learnt * np.maximum(0.05, 1 / np.maximum(bank.age, 1e-9)), spread, count)

        step = self.outliers.follow(error, reach, spread, taken, outlier & taken, accepted)
        if step.moved.any():
            scalable = step.moved & self.in_units & (step.spread > 0) & (noise.spread > 0)
            scale = np.divide(step.spread, noise.spread, out=np.ones(len(value)), where=scalable)
            scale = scale.clip(1e-30, 1e30)
            by = np.where(self.is_effect & (value > SATURATED), value, step.by)  # at every phase of a rhythm
            # After a fall to a far smaller unit, the old level's own error would dwarf the new level.
            by = np.where(scale < SHRUNK, value - bank.forecasts(moment)[0], by)
            bank.shift(step.moved, by, scale, step.periods, moment)
            noise.spread = np.where(step.moved, step.spread, noise.spread)
            noise.textbook *= scale**2
            self.least[step.moved], self.most[step.moved] = 0, np.pi / 2
        return ahead, outlier, step.outcome

    def _expect(self, moment: Moment, spread: Array, count: Array, made: Array, seen: Array) -> Expectation:
        bank, noise = self.smoothers, self.noise
        best = rhythm, gain, each = bank.best(seen)
        base, errors, count = made[best], bank.errors[rhythm, 0, each], np.maximum(count, 1)
        usual, sampling, highest_floor = noise.scatter(base, bank.square[best], errors, spread, count)
        # A new level is known from few periods, and so is the scale that its errors were carried over at.
        doubt = np.where(bank.settled < bank.age, 1 + 1 / np.maximum(bank.settled, 1), 1)
        clear = np.maximum(CLEAR * np.hypot(doubt * sampling, usual / 2), np.sqrt(RESOLUTION / count))
        skips = np.minimum(np.sqrt(1 + (bank.gap(moment) - 1) * LEVEL_GAINS[gain, 0] ** 2), FURTHEST)
        usual, sampling = usual * doubt * skips, sampling * doubt
        unknown = seen[1, 0] == 0 if self.calendar.cyclic else False
        unknown |= moment.holiday and len(self.spikes.on(moment.occasions)) < 2
        usual = np.where(unknown, UNKNOWN_PHASE * np.hypot(usual, sampling), usual * HOLIDAY**moment.holiday)

        gaps = [*self.spikes.allowance(moment)]
        for other in range(1, len(made)):  # a phase seen once may be a rhythm or an accident: allow both
            once = seen[other, 0] == 1
            gaps += (np.where(once, made[own, gain, each] - base, np.nan) for own in (other, 0))
        if moment.holiday and self.calendar.cyclic and len(self.spikes.on(moment.dates)) < 2:
            gaps += (bank.forecasts(day)[0][best] - base for day in any_weekday(moment))
        below, above = np.fmin.reduce(gaps), np.fmax.reduce(gaps)

        rounding = np.abs(base) * np.where(noise.spread == 0, 1e-6, 1e-12)  # a constant may come as float32
        least = np.where((errors < 1.5) | self.awaited, np.inf, np.maximum(self.outliers.recurring, rounding))
        bounded = noise.is_share & (errors >= FEWEST_ERRORS) & ~self.awaited & (not moment.holiday)
        kept_clear, half_row = np.array([self.least, np.pi / 2 - self.most]) > clear, np.sqrt(0.5 / count)
        bounds = np.where(bounded & kept_clear, [half_row, np.pi / 2 - half_row], UNBOUNDED)
        scatter, spread = Scatter(usual, sampling, highest_floor), noise.spread.copy()
        return Expectation(base, below, above, scatter, errors, spread, least, rhythm, bounds, moment.holiday)
