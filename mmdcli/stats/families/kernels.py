"""The two families on whole rows: a Gaussian kernel at the median distance, and a ladder of narrower ones."""

from typing import Self

import numpy as np

from mmdcli.records import record
from mmdcli.stats.evidence import Feature
from mmdcli.stats.families.base import Family, Pilot, Splits
from mmdcli.stats.families.columns import pooled_statistics
from mmdcli.stats.families.coordinates import Encoded
from mmdcli.stats.families.fusion import standardised
from mmdcli.stats.frame import Array, Schema
from mmdcli.stats.ladder import Ladder

STRIP = 192  # columns of a Gram matrix at a time


@record
class KernelFamily(Ladder, Family):
    signals = False  # a reference point means nothing to a user; the witness says where the rows moved
    costly = True
    gated = False  # the gate forecasts one joint effect for each of the two kernels instead

    def features(self, schema: Schema) -> list[Feature]:
        places = np.ndindex(self.rungs, len(self.points))
        return [Feature((), f"kernel {rung} at point {point}") for rung, point in places]


@record
class Wide(KernelFamily):
    name, sees = "wide", "many small shifts"
    weight = 1.5  # its statistics pool the columns, so it gains least from the other families

    @classmethod
    def fit(cls, pilot: Pilot) -> Self:
        return cls.at_median(pilot.rows.ranked, pilot.points // 2)

    def sums(self, rows: Encoded, edges: Array) -> Array:
        return self.kernel_sums(rows.ranked, edges)

    def statistics(self, splits: Splits) -> Array:
        """Many small changes that no column shows alone: in any direction, or all the same way."""
        if splits.rows is None:
            mmd2 = ((splits.weights @ self._nystrom(splits)) ** 2).sum(axis=1)
        else:
            mmd2 = _quadratic(splits.weights, self._gram(splits.rows))
        return standardised(np.column_stack([mmd2, *pooled_statistics(splits)]))

    def mmd2(self, splits: Splits, counts: Array, current: Array) -> float:
        """Unbiased: from the inner products of the units' sums, without each unit's product with itself."""
        if splits.rows is None:
            gram = (nystrom := self._nystrom(splits)) @ nystrom.T
        else:
            gram = self._gram(splits.rows)
        sides = np.column_stack([~current, current]).astype(float)
        products = sides.T @ gram @ sides - np.diag(gram.diagonal() @ sides)
        pairs = np.outer(counts @ sides, counts @ sides) - np.diag(counts**2 @ sides)
        means = np.divide(products, pairs, out=np.zeros((2, 2)), where=pairs > 0)
        return float(means[0, 0] + means[1, 1] - 2 * means[0, 1])

    def _gram(self, rows: Encoded) -> Array:
        return rows.once("wide gram", self.gram, rows.ranked)

    def _nystrom(self, splits: Splits) -> Array:
        return splits.sums[self.name] @ self.whitening


@record
class Local(KernelFamily):
    name, sees = "local", "clusters, anomalies and shapes"
    weight = 0.8

    @classmethod
    def fit(cls, pilot: Pilot) -> Self:
        return cls.down_to_neighbours(pilot.rows.valued, pilot.points)

    def sums(self, rows: Encoded, edges: Array) -> Array:
        return self.kernel_sums(rows.valued, edges)

    def statistics(self, splits: Splits) -> Array:
        if splits.rows is None:
            rungs = np.split(splits.sums[self.name], self.rungs, axis=1)
            sizes = [((splits.weights @ _evened(rung)) ** 2).sum(axis=1) for rung in rungs]
        else:
            sizes = [_quadratic(splits.weights, gram) for gram in self.local_grams(splits.rows.valued)]
        return standardised(np.column_stack(sizes))


def _quadratic(weights: Array, gram: Array) -> Array:
    if np.ptp(gram) <= 1e-5 * gram.max():  # all rows are equal, and only rounding would be left
        return np.zeros(len(weights), gram.dtype)
    means = gram.mean(axis=0, dtype=float).astype(gram.dtype)  # centring spares a cancellation in float32
    centred, total = gram - means, np.zeros(len(weights), gram.dtype)
    centred -= (means - means.mean())[:, None]
    for start in range(0, len(gram), STRIP):  # the matrix is symmetric, so its lower triangle is enough
        own = slice(start, start + STRIP)
        centred[start + STRIP :, own] *= 2
        total += np.einsum("bi,bi->b", weights[:, start:] @ centred[start:, own], weights[:, own])
    return total


def _evened(kernel_sums: Array) -> Array:
    """Weigh reference points by their noise, or those in crowded places drown the rest."""
    noise = (kernel_sums.astype(float) ** 2).sum(axis=0)
    return (kernel_sums / np.sqrt(noise + noise.mean() + 1e-30)).astype(kernel_sums.dtype)
