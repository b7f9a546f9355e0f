"""Families of many bounded features, of which a fault moves one or two."""

from typing import NamedTuple

import numpy as np

from mmdcli.records import record
from mmdcli.stats.families.base import Family, Gap, Splits
from mmdcli.stats.families.coordinates import Encoded
from mmdcli.stats.families.fusion import ABSENT
from mmdcli.stats.frame import Array

STEEPNESS = 3.0  # log-likelihood to a unit of a standardised statistic, in its tail
TILE = 192  # features scored at a time, so that their gaps stay in cache
ROUNDING = 3e-6  # in the mean of a feature of about unit size
COUNTED_ROWS = 5  # of the pilot, that a kind of cell needs to be counted


@record
class PairScreen(Family):
    """Each feature's statistic is the log of its prior times the likelihood ratio of its gap."""

    prior: Array  # for each tested feature: how likely a fault is to show there. Only ratios matter

    def extremes(self, splits: Splits) -> tuple[Array, Array]:
        weights, sums = splits.weights, self.tested_sums(splits.sums[self.name], splits.means[self.name])
        first, largest = np.zeros(len(self.prior)), np.full(len(weights), ABSENT)
        if not len(self.prior):
            return first, largest
        noise, handicaps = _Noise.of(splits), (2 * np.log(self.prior / self.prior.sum())).astype(sums.dtype)
        for some in (slice(start, start + TILE) for start in range(0, len(first), TILE)):
            statistics = noise.squared_deviates(sums[:, some])
            statistics += handicaps[some]
            first[some] = statistics[0] / (2 * STEEPNESS)
            np.maximum(largest, statistics.max(axis=1) / (2 * STEEPNESS), out=largest)
        return first, largest


@record
class Counts(PairScreen):
    """Each feature counts the rows of one kind, and a row is of few kinds."""

    gated = False  # the gate has its own measures of single columns

    def hits(self, rows: Encoded) -> tuple[Array, Array]:
        """Features, and beside each a row that it counts."""
        raise NotImplementedError

    def sums(self, rows: Encoded, edges: Array) -> Array:
        bins, size = len(edges) - 1, len(self.prior)
        if not size:
            return np.zeros((bins, 0))
        features, at = self.hits(rows)
        cells = features + np.repeat(np.arange(bins) * size, np.diff(edges))[at]
        return np.bincount(cells, minlength=bins * size).reshape(bins, size)

    def describe(self, feature: int, means: Array, gap: Gap) -> tuple[float, float, float]:
        before, after = means[:, feature].tolist()
        return before, after, gap.size


class _Noise(NamedTuple):
    """What chance does to a gap under these splits."""

    weights: Array
    movable: Array  # 1 for the units that change sides
    balance: float  # the product of the two tables' shares of the units
    step: float  # by which a unit's weight changes with its side
    least: float  # variance, or a feature that varies only by rounding would be scaled up

    @staticmethod
    def of(splits: Splits) -> "_Noise":
        weights = splits.weights
        current = np.count_nonzero(weights < 0, axis=0) / len(weights)
        movable, share = ((current > 0) & (current < 1)).astype(weights.dtype), float(current.mean())
        least = splits.grain / 2 + ROUNDING**2
        return _Noise(weights, movable, max(share * (1 - share), 1e-9), float(np.ptp(weights)), least)

    def squared_deviates(self, sums: Array) -> Array:
        """(splits, features): each gap's z², mended so that features of few rows have the others' tails.

        Between tables of like size, a gap that rests on few rows has lighter tails than a normal one, and
        gets the next term of its Cramér series. Between a large and a small table its tails are Poisson's
        and would drown the rest, so it is shrunk as in Bernstein's inequality.
        """
        gaps, squares = self.weights @ sums, sums**2
        mean = np.full(len(gaps), 1 / len(gaps), gaps.dtype)
        centre, gaps = mean @ gaps, np.square(gaps, out=gaps)
        variance = np.maximum(mean @ gaps - centre**2, 0) + self.least
        total = self.movable @ squares + 1e-30
        jump = self.movable @ squares**2 / total  # the square of a typical unit that matters
        if self.balance < 1 / 6:
            reach = np.sqrt((1 - 6 * self.balance) * jump) * (self.step / 5)
            return np.divide(gaps, variance + reach * np.sqrt(gaps), out=gaps)
        gaps *= 1 / variance
        gain = gaps * ((6 - 1 / self.balance) / 12 * jump / total)
        gain += 1
        return np.multiply(gaps, gain, out=gaps)


def likeliest(prior: Array, most: int) -> Array:
    """The sorted positions of the largest priors above 0."""
    order = np.argsort(-prior, kind="stable")[:most]
    return np.sort(order[prior[order] > 0])
