"""Measures that hold a period against the ones before it: effects, labels, and values never seen.

Only earlier periods count, for a period of the history as for a new batch. Otherwise the past would look
more ordinary than any batch can.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import compress
from typing import TypeVar

import numpy as np

from mmdcli.metrics.readings import Measure, Readings
from mmdcli.metrics.shapes import each
from mmdcli.stats.checks import far_rows, fences
from mmdcli.stats.effects import column_gaps
from mmdcli.stats.frame import Array, Frame, Schema
from mmdcli.stats.gaps import Gaps
from mmdcli.stats.joint import JOINT, joint_gaps
from mmdcli.stats.summary import Profile, Summary

T = TypeVar("T")
SAMPLE_ROWS = 8_192  # of the earlier periods
FEWEST_PERIODS = 2
COMMON_LABELS = 512  # followed one by one, in all columns together
COMMON_ROWS, COMMON_SHARE = 3, 0.002  # of a period, on average
COUNTED = 0.98  # of the rows. Where a file had room for fewer labels, none is known to be new
RECENT = 5  # periods, whose middle extreme the usual range also covers, so that it follows a trend
USUAL_EXTREME = 0.75  # this quantile of the periods' extremes bounds the usual range; incidents lie beyond
RECURRING = 0.5  # share of a numeric column's sampled values that must recur, for an unseen one to be news
CHANCE = 4.0  # an effect's sampling noise is skewed, so it is matched this many deviations out


class Precedent:
    """What the periods so far have held."""

    def __init__(self, schema: Schema) -> None:
        self.schema, self.periods = schema, list[Summary]()
        self.whole: list[bool] = []  # for each period: all its columns count
        self.labels = [Counter[str]() for _ in schema.categorical]  # rows
        self.occurrences = [Counter[str]() for _ in schema.categorical]  # periods
        self.filled = [0] * len(schema.categorical)  # rows that have a label, whether it was counted or not

    def add(self, period: Summary, without: Collection[str] = ()) -> None:
        """The labels and the range of the columns `without` set no precedent."""
        profile, blank = period.profile, [np.nan if name in without else 0 for name in self.schema.numeric]
        self.periods.append(
            replace(period, profile=replace(profile, low=profile.low + blank, high=profile.high + blank))
        )
        self.whole.append(self.schema.kinds.keys().isdisjoint(without))
        for i, name in enumerate(self.schema.categorical):
            if name not in without:
                self.labels[i].update(profile.labels[i])
                self.occurrences[i].update(profile.labels[i].keys())
                self.filled[i] += period.rows - int(profile.missing[len(self.schema.numeric) + i])

    def sound(self, each: Sequence[T]) -> list[T]:
        """The entries of the periods to sample: those with no bad column, if there are enough."""
        kept = list(compress(each, self.whole))
        return kept if len(kept) >= FEWEST_PERIODS else list(each)

    def summary(self, sample: Frame) -> Summary:
        """The periods as one table with this sample, and with a range that bad periods cannot stretch."""
        profiles = [period.profile for period in self.periods]
        profile = Profile(
            np.sum([p.missing for p in profiles], axis=0),
            np.sum([p.infinite for p in profiles], axis=0),
            -_usual_extreme(-np.array([p.low for p in profiles])),
            _usual_extreme(np.array([p.high for p in profiles])),
            tuple(self.labels),
        )
        flat = profile.low >= profile.high  # then the rare other values are all the range that there is
        low = np.where(flat, np.fmin.reduce([p.low for p in profiles]), profile.low)
        high = np.where(flat, np.fmax.reduce([p.high for p in profiles]), profile.high)
        return Summary(
            sum(period.rows for period in self.periods), sample, replace(profile, low=low, high=high)
        )

    def readings(self, period: Summary, sample: Frame) -> Readings:
        """`sample` is a uniform one of the earlier periods' rows."""
        parts = [self._labels(period, i) for i in range(len(self.labels))]
        if len(self.periods) >= FEWEST_PERIODS and len(sample) > 1:
            earlier, rows, names = self.summary(sample), len(period.sample), self.schema.names
            parts += [
                _effects(each("effect", names), column_gaps(earlier, period), rows),
                _effects([Measure(kind) for kind in JOINT], joint_gaps(sample, period.sample), rows),
                Readings.shares(each("far", self.schema.numeric), far_rows(period, *_fences(earlier)), rows),
                *map(_unseen, self.schema.numeric, sample.numbers[:, :SAMPLE_ROWS], period.sample.numbers),
            ]
        return Readings.beside([Readings.of((), 0, 0, 0), *parts])

    def _labels(self, period: Summary, i: int) -> Readings:
        name, counts, periods = self.schema.categorical[i], period.profile.labels[i], len(self.periods)
        known = self.labels[i] if periods else Counter(counts)
        fewest = max(COMMON_ROWS * max(periods, 1), COMMON_SHARE * known.total())
        common = sorted((-rows, label) for label, rows in known.items() if rows >= fewest)
        steady = [label for _, label in common if self.occurrences[i][label] >= periods / 2]
        steady = steady[: max(8, COMMON_LABELS // len(self.labels))]
        filled = period.rows - int(period.profile.missing[len(self.schema.numeric) + i])
        measures, hits = (
            [Measure("share", (name,), (name, label)) for label in steady],
            [counts.get(label, 0) for label in steady],
        )
        if periods >= FEWEST_PERIODS:
            measures.append(Measure("rare", (name,)))
            hits.append(filled - sum(hits))
        if periods >= FEWEST_PERIODS and known.total() >= COUNTED * self.filled[i]:
            measures.append(Measure("new", (name,)))
            hits.append(sum(rows for label, rows in counts.items() if label not in known))
        measures.append(Measure("commonest", (name,)))
        return Readings.shares(measures, [*hits, max(counts.values(), default=1) - 1], filled)


def _effects(measures: list[Measure], gaps: Gaps, rows: int) -> Readings:
    return Readings.of(measures, gaps.effect, gaps.by_chance(CHANCE) / CHANCE * np.sqrt(rows), rows)


def _unseen(name: str, before: Array, after: Array) -> Readings:
    """Prices, counts and gauges keep to a set of values. After a change of unit they are all new."""
    with np.errstate(over="ignore"):
        before, after = (values[np.isfinite(values)].astype(np.float32) for values in (before, after))
    known, counts = np.unique(before, return_counts=True)
    if not len(known) or (counts == 1).sum() > (1 - RECURRING) * len(before):
        return Readings.of((), 0, 0, 0)
    unseen = known[np.minimum(np.searchsorted(known, after), len(known) - 1)] != after
    # Values beyond the known ones are growth or a new season, which other measures judge.
    inside = (after >= known[0]) & (after <= known[-1])
    return Readings.shares([Measure("unseen", (name,))], (unseen & inside).sum(), inside.sum())


def _fences(earlier: Summary) -> tuple[Array, Array]:
    """Where most rows sit near one end of the range, its width still sets the distance, but not across 0."""
    low, high = earlier.profile.low, earlier.profile.high
    below, above = fences(earlier)
    with np.errstate(over="ignore"):
        lowest = np.fmax(low - 2 * (high - low), np.where(low >= 0, 0, -np.inf))
        return np.fmin(below, lowest), np.fmax(above, high + 2 * (high - low))


def _usual_extreme(highs: Array) -> Array:
    def quantile(values: Array, share: float) -> Array:
        last = np.maximum(np.isfinite(values).sum(axis=0) - 1, 0)
        return np.sort(values, axis=0)[np.ceil(share * last).astype(int), np.arange(values.shape[1])]

    return np.fmax(quantile(highs, USUAL_EXTREME), quantile(highs[-RECENT:], 0.5))
