"""The periods before one, as the table that it is held against.

Only earlier periods count, for a period of the history as for a new batch. Otherwise the past would look
more ordinary than any batch can.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import compress
from typing import TypeVar

import numpy as np

from mmdcli.records import record
from mmdcli.stats.census import Census
from mmdcli.stats.frame import Array, Frame, Schema
from mmdcli.stats.summary import Profile, Summary
from mmdcli.stats.watch import Watch, pooled_watches

T = TypeVar("T")

SAMPLE_ROWS = 8_192  # of the earlier periods
FEWEST_PERIODS = 2
RECENT = 5  # periods, whose middle extreme the usual range also covers, so that it follows a trend
USUAL_EXTREME = 0.75  # this quantile of the periods' extremes bounds the usual range; incidents lie beyond


@record
class Past(Summary):
    known: bool = True  # there is enough of it to call anything in a period new or far out
    periods: int = 1
    occurrences: tuple[Counter[str], ...] = ()  # for each categorical column: the periods that had each label
    censuses: tuple[Census, ...] = ()  # of a panel, oldest first

    @staticmethod
    def standing_for(table: Summary, known: bool = True) -> "Past":
        occurrences = tuple(Counter(counts.keys()) for counts in table.profile.labels if not known)
        return Past(table.rows, table.sample, table.profile, known, 1, occurrences)


class Precedent:
    """Gathers a `Past`, period by period."""

    def __init__(self, schema: Schema) -> None:
        self.schema, self.periods = schema, list[Summary]()
        self.whole: list[bool] = []  # for each period: all its columns count
        self.missing, self.extremes = np.zeros(len(schema.names), np.int64), list[Array]()
        self.labels = [Counter[str]() for _ in schema.categorical]  # rows
        self.occurrences = [Counter[str]() for _ in schema.categorical]  # periods
        self.watched: list[dict[str, Watch]] = []
        self.censuses: list[Census] = []

    def add(self, period: Summary, without: Collection[str] = ()) -> None:
        """The columns `without` set no precedent: they count as missing."""
        profile, blank = period.profile, np.array([name in without for name in self.schema.names])
        self.periods.append(period)
        self.whole.append(not blank.any())
        self.missing += np.where(blank, period.rows, profile.missing)
        self.extremes.append(np.where(blank[: len(profile.low)], np.nan, [-profile.low, profile.high]))
        self.watched.append({name: own for name, own in profile.watched.items() if name not in without})
        if profile.census and {*profile.census.entity}.isdisjoint(without):
            self.censuses.append(profile.census.without(without))
        for i, name in enumerate(self.schema.categorical):
            if name not in without:
                self.labels[i].update(profile.labels[i])
                self.occurrences[i].update(profile.labels[i].keys())

    def sound(self, each: Sequence[T]) -> list[T]:
        """The entries of the periods to sample: those with no bad column, if there are enough."""
        kept = list(compress(each, self.whole))
        return kept if len(kept) >= FEWEST_PERIODS else list(each)

    def past(self, sample: Frame) -> Past:
        """With this uniform sample of the periods' rows, and a range that bad periods cannot stretch."""
        extremes = np.array(self.extremes)
        usual = np.array([_usual_extreme(extremes[:, end]) for end in (0, 1)])
        flat = -usual[0] >= usual[1]  # then the rare other values are all the range that there is
        low, high = np.where(flat, np.fmax.reduce(extremes), usual)
        self.watched = [pooled_watches(self.watched)]
        infinite = np.sum([period.profile.infinite for period in self.periods], axis=0)
        profile = Profile(self.missing.copy(), infinite, -low, high, tuple(self.labels), self.watched[0])
        rows, periods = sum(period.rows for period in self.periods), len(self.periods)
        known = periods >= FEWEST_PERIODS and len(sample) > 1
        return Past(rows, sample, profile, known, periods, tuple(self.occurrences), tuple(self.censuses))


def _usual_extreme(highs: Array) -> Array:
    def quantile(values: Array, share: float) -> Array:
        last = np.maximum(np.isfinite(values).sum(axis=0) - 1, 0)
        return np.sort(values, axis=0)[np.ceil(share * last).astype(int), np.arange(values.shape[1])]

    return np.fmax(quantile(highs, USUAL_EXTREME), quantile(highs[-RECENT:], 0.5))
