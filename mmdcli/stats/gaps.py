"""The gap in share of rows between two samples, with the part of it that sampling alone would give."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from mmdcli.records import record
from mmdcli.stats.frame import Array
from mmdcli.stats.state import Saveable

CUTS = 64  # quantiles of each side at which a range may start or end
MAX_NOISE = 0.9  # samples of a few rows would otherwise leave nothing to rescale


@record
class Gaps(Saveable):
    """Arrays of one shape, all in shares of rows."""

    saved_as = ("raw", "noise", "spread")
    raw: Array  # as observed
    noise: Array  # its mean, were both samples drawn from one distribution
    spread: Array  # the standard error of the least certain share

    @staticmethod
    def concat(pieces: Sequence["Gaps"]) -> "Gaps":
        return Gaps(*np.concatenate([[g.raw, g.noise, g.spread] for g in pieces], axis=1))

    @property
    def effect(self) -> Array:
        return self.without_noise(self.raw)

    def without_noise(self, gap: Array) -> Array:
        """√((gap² − noise²) / (1 − noise²)): noise adds in squares, and a gap of 1 stays 1."""
        floor = np.minimum(self.noise, MAX_NOISE) ** 2
        return np.sqrt(np.clip((gap**2 - floor) / (1 - floor), 0, 1))

    def by_chance(self, z: float) -> Array:
        """The effect that sampling alone exceeds at most as often as a normal variable exceeds z."""
        return self.without_noise(self.noise + z * self.spread)


def range_gaps(baseline: Array, current: Array, steps: int = CUTS, ordered: bool = False) -> Gaps:
    """For each row of two (columns, rows) arrays, the largest gap in share over any range of values.

    The missing values (NaN) join the range where that widens the gap. With none, this is Kuiper's
    distance (1960), max(F − G) + max(G − F), taken at quantiles of both sides. They may come `ordered`.
    """
    sides = [side if ordered else np.sort(side, axis=1) for side in (baseline, current)]
    steps = min(steps, max(baseline.shape[1], current.shape[1]))  # then every value is a cut already
    filled = [side.shape[1] - np.isnan(side).sum(axis=1, keepdims=True) for side in sides]
    quantiles = [
        np.take_along_axis(side, np.arange(steps + 1) * np.maximum(count - 1, 0) // steps, axis=1)
        for side, count in zip(sides, filled, strict=True)
    ]
    cuts = np.sort(np.concatenate(quantiles, axis=1), axis=1)
    before, after = (_cell_counts(side, count, cuts) for side, count in zip(sides, filled, strict=True))

    change = after / current.shape[1] - before / baseline.shape[1]
    walk = np.cumsum(change[:, :-1], axis=1)  # starts at 0: no value lies below the first cut
    gained = (walk - np.minimum.accumulate(walk, axis=1)).max(axis=1) + np.maximum(change[:, -1], 0)
    lost = (np.maximum.accumulate(walk, axis=1) - walk).max(axis=1) + np.maximum(-change[:, -1], 0)

    # The mean range of a Brownian bridge is √(π/2). The second term shrinks it for a walk of few steps,
    # by as much as makes it exact for two values.
    errors, spread = _standard_errors(before, after)
    variance = (errors**2).sum(axis=1)
    noise = 1.253 * np.sqrt(variance) - 0.974 * variance / np.maximum(errors.sum(axis=1), 1e-300)
    return Gaps(np.maximum(gained, lost).round(12), noise, spread)


def cell_gap(before: Array, after: Array) -> Gaps:
    """Total variation, ½ Σ |p − q|, between two vectors of counts over the same cells."""
    raw = np.abs(after / after.sum() - before / before.sum()).sum(keepdims=True) / 2
    errors, spread = _standard_errors(before[None], after[None])
    return Gaps(raw.round(12), errors.sum(axis=1) / np.sqrt(2 * np.pi), spread)


def chance_of_split(before: Array | int, n: Array | int, after: Array | int, m: Array | int) -> Array:
    """About how often `before` of n rows and `after` of m would differ so much by chance.

    This is the Chernoff bound exp(−G/2), with G the likelihood-ratio statistic of the 2 × 2 table.
    """

    def log_likelihood(count: Array | int, rows: Array | int) -> Array:
        return np.sum([k * np.log(np.maximum(k, 1) / rows) for k in (count, rows - count)], axis=0)

    apart = log_likelihood(before, n) + log_likelihood(after, m)
    return np.exp(np.clip(log_likelihood(before + after, n + m) - apart, -700, 0))


def chance_of_shares(
    before: Array | float, n: Array | float, after: Array | float, m: Array | float
) -> Array:
    """The same for shares, in whole rows that are rounded toward each other: a fraction is no evidence."""
    rows, others, gained = np.maximum(np.rint(n), 1), np.maximum(np.rint(m), 1), np.greater(after, before)
    old = np.where(gained, np.ceil(before * rows - 1e-6), np.floor(before * rows + 1e-6))
    new = np.where(gained, np.floor(after * others + 1e-6), np.ceil(after * others - 1e-6))
    return np.where((new / others > old / rows) == gained, chance_of_split(old, rows, new, others), 1.0)


def normal_bound(alpha: float, tests: int) -> float:
    """The z that any of so many normal variables exceeds with a chance of at most alpha."""
    return -NormalDist().inv_cdf(min(alpha / max(tests, 1), 0.4))


def _cell_counts(ordered: Array, filled: Array, cuts: Array) -> Array:
    """Rows below each cut and rows at it, in turn, then the missing rows."""
    edges = np.empty((len(cuts), 2 * cuts.shape[1]), np.int64)
    for values, at, out in zip(ordered, cuts, edges, strict=True):
        out[::2], out[1::2] = values.searchsorted(at, "left"), values.searchsorted(at, "right")
    edges = np.minimum(np.maximum.accumulate(edges, axis=1), filled)  # cuts may repeat, or be NaN
    return np.diff(edges, axis=1, prepend=0, append=ordered.shape[1])


def _standard_errors(before: Array, after: Array) -> tuple[Array, Array]:
    """Of the gap in each cell, and of the gap over the set of cells that is nearest to half of the rows."""
    n, m = before.sum(axis=1, keepdims=True), after.sum(axis=1, keepdims=True)
    shares, size = (before + after) / (n + m), 1 / n + 1 / m
    half = np.minimum(0.5, 1 - shares.max(axis=1))
    return np.sqrt(shares * (1 - shares) * size), np.sqrt(half * (1 - half) * size[:, 0])
