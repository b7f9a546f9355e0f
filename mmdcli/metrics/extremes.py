"""Values at the ends of a numeric column: infinite ones, and those far outside its usual range."""

from typing import ClassVar

import numpy as np

from mmdcli.findings import Finding
from mmdcli.metrics.base import Kind, Metric
from mmdcli.metrics.past import Past
from mmdcli.metrics.readings import Differences, Measure, Readings, each
from mmdcli.stats.frame import Array
from mmdcli.stats.ranks import far_reach
from mmdcli.stats.summary import Summary

LEAST_REACH = 2 / 3  # of the whole range, for where most rows sit near one end of it


class Extremes(Metric):
    name = "extremes"
    kinds: ClassVar = {
        "infinite": Kind("share", 0.05, topic="infinities", any_hour=True, noted=True),
        "far": Kind("share", 0.03, side=1, topic="range", caution=0.75, relative=True, any_hour=True),
    }

    def read(self, table: Summary, past: Past) -> Readings:
        return Readings.beside([self._infinite(table), *([self._far(table, past)] if past.known else [])])

    def compare(self, table: Summary, baseline: Past) -> Differences:
        """The baseline's range is that of all its rows, not of its sample."""
        none = Readings.shares(each("far", self.columns), 0, baseline.rows)
        return Differences.of(Readings.beside([self._infinite(baseline), none]), self.read(table, baseline))

    def describe(self, measure: Measure, table: Summary, past: Summary) -> Finding | None:
        name, i = measure.columns[0], self.columns.index(measure.columns[0])
        if measure.kind != "far":
            return None
        low, high = (fence[0] for fence in fences(past, slice(i, i + 1)))
        if not len(far := _beyond(table.sample.numbers[i], low, high)):
            return None
        which = "value" if far.min() == far.max() else "furthest"
        usual = past.profile.low[i], past.profile.high[i]
        examples = {"usual": usual, which: far.max() if far.max() > high else far.min()}
        share = len(far) / len(table.sample)
        return Finding("range", (name,), {"share": share}, examples, observed=share, expected=0, effect=share)

    def _infinite(self, table: Summary) -> Readings:
        return Readings.shares(each("infinite", self.columns), table.profile.infinite, table.rows)

    def _far(self, table: Summary, past: Summary) -> Readings:
        rows, (low, high) = np.zeros(len(self.columns)), fences(past, slice(None))
        for i in np.flatnonzero((table.profile.low < low) | (table.profile.high > high)):
            rows[i] = len(_beyond(table.sample.numbers[i], low[i], high[i]))
        return Readings.shares(each("far", self.columns), rows, len(table.sample))


def fences(usual: Summary, columns: slice) -> tuple[Array, Array]:
    """The values below and above which a number is far out."""
    low, high = usual.profile.low[columns], usual.profile.high[columns]
    head = usual.sample.numbers[columns, :255]
    ordered = np.sort(np.where(np.isfinite(head), head, np.nan), axis=1)
    median = ordered[np.arange(len(head)), np.isfinite(head).sum(axis=1) // 2]
    with np.errstate(over="ignore"):  # an infinite fence is right: nothing lies beyond it
        least = LEAST_REACH * (high - low)
        down = np.where(low >= 0, np.fmin(least, low / 3), least)  # which reaches to 0, and no further
        return low - far_reach(low, median, down), high + far_reach(high, median, least)


def _beyond(values: Array, low: float, high: float) -> Array:
    return values[np.isfinite(values) & ((values < low) | (values > high))]
