"""The judge that forecasts: it holds one period's readings against their bands."""

import numpy as np

from mmdcli.metrics.export import ENDS, ROWS, STARTS
from mmdcli.metrics.readings import Measure, Readings
from mmdcli.metrics.table import kind_of
from mmdcli.records import record
from mmdcli.stats.frame import Array
from mmdcli.verdict.gate.budget import Budget
from mmdcli.verdict.gate.series import is_contrast
from mmdcli.verdict.gate.tracker import SATURATED, Expectation
from mmdcli.verdict.judgement import Reading

PARTIAL = 3.0  # widens the bands for a part of a period, whose mix of hours is not the whole one's
BELL = 0.85  # tanh of so many times z is close to the normal distribution function, from −1 to 1
TOGETHER = 0.3  # few rows and an early end add up to an alert once each is this far toward its own


@record
class PeriodBands:
    """One period against its bands. Arrays have an entry a measure, on the scale that is forecast."""

    readings: Readings
    expected: Array
    low: Array
    high: Array
    ratio: Array
    rhythmic: Array
    holiday: bool = False

    def reading(self, i: int) -> Reading:
        measure = self.readings.measures[i]
        figures = np.array([self.readings.value[0, i], self.expected[i], self.low[i], self.high[i]])
        observed, expected, low, high = kind_of(measure).in_units(figures).tolist()
        rows, rhythmic = int(self.readings.count[0, i]), bool(self.rhythmic[i])
        return Reading(measure, observed, expected, float(self.ratio[i]), rows, (low, high), rhythmic)

    def of(self, measure: Measure) -> Reading | None:
        i = self.readings.places.get(measure)
        return None if i is None or np.isnan(self.readings.value[0, i]) else self.reading(i)

    @property
    def alerts(self) -> list[Reading]:
        """Worst first."""
        order = np.argsort(-self.ratio, kind="stable")
        return [self.reading(i) for i in order[: np.count_nonzero(self.ratio > 1)]]

    @property
    def firsts(self) -> list[Reading]:
        """Those that are no alert, but worth a note because none was expected."""
        new = np.flatnonzero((self.expected == 0) & (self.readings.value[0] > 0) & (self.ratio <= 1))
        return [self.reading(i) for i in new.tolist() if kind_of(self.readings.measures[i]).noted]


class ForecastJudge:
    def __init__(self, measures: tuple[Measure, ...], budget: Budget) -> None:
        self.budget, self.places = budget, {measure: i for i, measure in enumerate(measures)}
        kinds = [kind_of(measure) for measure in measures]
        self.side, self.near_zero = np.array([(kind.side, kind.near_zero) for kind in kinds]).reshape(-1, 2).T
        self.contrast = np.array([is_contrast(measure) for measure in measures], bool)
        self.effect = np.array([kind.scale == "effect" for kind in kinds], bool)
        self.fixed = np.array([kind.any_hour for kind in kinds], bool)
        self.means = np.array([self.places.get(Measure("mean", m.columns), -1) for m in measures], int)

    def __call__(
        self,
        readings: Readings,
        series: Array,
        possible: list[Expectation],
        lately: Array,
        widening: float = 1.0,
    ) -> PeriodBands:
        """Any of the `possible` may apply. `lately` is what the readings have been in the last periods."""
        bands = np.array([one.band(self.budget, np.where(self.fixed, 1, widening)) for one in possible])
        low, high = bands[:, 0].min(axis=0), bands[:, 1].max(axis=0)
        expected = np.median([one.middle for one in possible], axis=0).clip(low, high)
        slack = self.near_zero * self._toward_zero(readings, series.clip(low, high), lately, possible[0])
        low, high = low - slack, high + slack
        high[self.effect & (expected > SATURATED)] = np.inf
        miss, room = series - expected, np.where(series > expected, high - expected, expected - low)
        ratio = np.nan_to_num(np.abs(miss) / np.maximum(room, 1e-300) * (self.side * miss >= 0), posinf=1e300)
        # A segment that stayed where it was is not to blame for standing apart from rows that moved.
        ratio[self.contrast & (np.abs(readings.value[0] - lately) < np.abs(miss) / 2)] = 0
        if widening < PARTIAL and any(ratio[self.places[end]] > 1 for end in {STARTS, ENDS} & {*self.places}):
            return self(readings, series, possible, lately, PARTIAL)
        if ROWS in self.places and ENDS in self.places:
            both = [self.places[ROWS], self.places[ENDS]]
            if (miss[both] < 0).all() and ratio[both].min() > TOGETHER and ratio[both].sum() > 1:
                low[both] = expected[both] + miss[both] / ratio[both].sum()
                ratio[both] = ratio[both].sum()
        others = np.nan_to_num(readings.value[0] - series)  # what a segment's contrast was taken from
        rhythmic = (possible[0].rhythm > 0) & (len(possible) == 1)
        return PeriodBands(
            readings, expected + others, low + others, high + others, ratio, rhythmic, possible[0].holiday
        )

    def _toward_zero(self, readings: Readings, plausible: Array, lately: Array, usual: Expectation) -> Array:
        """How far a bell's negative share would move with the mean of each measure's column.

        A temperature that has been falling will pass zero. A fault may move the mean or the deviation, so
        the account that moves less counts.
        """
        own = np.unique(self.means[self.means >= 0])
        means = np.array([lately, plausible, readings.value[0]])[:, own]
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = means / np.array([usual.spread, usual.spread, readings.spread[0]])[:, own]
        before, *now = np.arcsin(np.sqrt((1 - np.tanh(BELL * scores)) / 2))
        moved = np.zeros(len(self.means) + 1)
        moved[own] = np.nan_to_num(np.abs(now - before).min(axis=0)) * (usual.spread[own] > 0)
        return moved[self.means]
