"""The judge that forecasts: it holds one period's readings against their bands."""

import numpy as np

from mmdcli.metrics.export import ENDS, ROWS, STARTS
from mmdcli.metrics.readings import Measure, Readings
from mmdcli.metrics.table import kind_of
from mmdcli.records import record
from mmdcli.stats.frame import Array
from mmdcli.verdict.gate.budget import Budget
from mmdcli.verdict.gate.series import is_contrast
from mmdcli.verdict.gate.tracker import SATURATED, Outlook
from mmdcli.verdict.judgement import Reading

PARTIAL = 3.0  # widens the bands for a part of a period, whose mix of hours is not the whole one's
TOGETHER = 0.3  # few rows and an early end add up to an alert once each is this far toward its own


@record
class Held:
    """One period against its bands. Arrays have an entry a measure, on the scale that is forecast."""

    readings: Readings
    expected: Array
    low: Array
    high: Array
    ratio: Array
    rhythmic: Array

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
        return [
            self.reading(i)
            for i in np.argsort(-self.ratio, kind="stable")[: np.count_nonzero(self.ratio > 1)]
        ]

    @property
    def firsts(self) -> list[Reading]:
        """Those that are no alert, but worth a note because none was expected."""
        new = np.flatnonzero((self.expected == 0) & (self.readings.value[0] > 0) & (self.ratio <= 1))
        return [self.reading(i) for i in new.tolist() if kind_of(self.readings.measures[i]).noted]


class ForecastJudge:
    def __init__(self, measures: tuple[Measure, ...], budget: Budget) -> None:
        self.budget, self.places = budget, {measure: i for i, measure in enumerate(measures)}
        self.side = np.array([kind_of(measure).side for measure in measures])
        self.contrast = np.array([is_contrast(measure) for measure in measures], bool)
        self.effect = np.array([kind_of(measure).scale == "effect" for measure in measures], bool)
        self.fixed = np.array([kind_of(measure).any_hour for measure in measures], bool)

    def __call__(
        self, readings: Readings, series: Array, outlooks: list[Outlook], lately: Array, widening: float = 1.0
    ) -> Held:
        """Of several outlooks, any may apply. `lately` is what the readings have been in the last periods."""
        first = self._held(readings, series, outlooks, lately, np.where(self.fixed, 1, widening))
        if any(first.ratio[self.places[end]] > 1 for end in (STARTS, ENDS) if end in self.places):
            return self._held(
                readings, series, outlooks, lately, np.where(self.fixed, 1, max(widening, PARTIAL))
            )
        return first

    def _held(
        self, readings: Readings, series: Array, outlooks: list[Outlook], lately: Array, widening: Array
    ) -> Held:
        bands = np.array([outlook.band(self.budget, widening) for outlook in outlooks])
        low, high = bands[:, 0].min(axis=0), bands[:, 1].max(axis=0)
        expected = np.median(
            [o.base + (o.below + o.above) / 2 * (o.below * o.above > 0) for o in outlooks], axis=0
        )
        expected = expected.clip(low, high)
        high[self.effect & (expected > SATURATED)] = np.inf
        miss, room = series - expected, np.where(series > expected, high - expected, expected - low)
        ratio = np.nan_to_num(np.abs(miss) / np.maximum(room, 1e-300) * (self.side * miss >= 0), posinf=1e300)
        # A segment that stayed where it was is not to blame for standing apart from rows that moved.
        ratio[self.contrast & (np.abs(readings.value[0] - lately) < np.abs(miss) / 2)] = 0
        if ROWS in self.places and ENDS in self.places:
            both = [self.places[ROWS], self.places[ENDS]]
            if (miss[both] < 0).all() and ratio[both].min() > TOGETHER and ratio[both].sum() > 1:
                low[both] = expected[both] + miss[both] / ratio[both].sum()
                ratio[both] = ratio[both].sum()
        others = np.nan_to_num(readings.value[0] - series)  # what a segment's contrast was taken from
        rhythmic = (outlooks[0].rhythm > 0) & (len(outlooks) == 1)
        return Held(readings, expected + others, low + others, high + others, ratio, rhythmic)
