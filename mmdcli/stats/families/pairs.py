"""The pairs family: products of two columns' scores, which see a broken join when no column moved."""

from itertools import pairwise
from typing import Self

import numpy as np

from mmdcli.records import record
from mmdcli.stats.evidence import Feature
from mmdcli.stats.families.base import Family, Pilot, Splits
from mmdcli.stats.families.coordinates import Encoded
from mmdcli.stats.families.fusion import standardised
from mmdcli.stats.frame import Array, Schema

MAX_SCORES = 64  # wider tables keep the scores that are most related to another column's
CANDIDATES = 2_048  # scores among which those are sought
RELATED = 0.3


@record
class Pairs(Family):
    name, sees = "pairs", "spread, and how columns move together"
    gated = False  # the gate forecasts rank correlations instead, which a moved column leaves alone
    weight = 0.5  # the residuals see most of what it does
    saved_as = ("kept", "mean", "gain", "first", "second", "slope", "starts", "columns")
    kept: Array  # rows of the scores
    mean: Array  # (kept, 1), as is `gain`
    gain: Array
    first: Array  # this, `second` and `slope`: one entry a product, sorted by pair of columns
    second: Array
    slope: Array
    starts: Array  # each pair's first product
    columns: Array  # (pairs, 2)

    @classmethod
    def fit(cls, pilot: Pilot) -> Self:
        scores, owners = pilot.rows.scores, pilot.coordinates.score_owners()
        mean, deviation = scores.mean(axis=1, keepdims=True), scores.std(axis=1, keepdims=True)
        gain = 1 / np.maximum(deviation, 0.25)  # a rare label must not outweigh a common one
        kept = np.flatnonzero(np.ptp(scores, axis=1) > 0)[:CANDIDATES]
        unit = (scores[kept] - mean[kept]) / deviation[kept]
        correlation = (unit @ unit.T / scores.shape[1]) * (owners[kept, None] != owners[kept])
        if len(kept) > MAX_SCORES:
            strength = np.abs(correlation).max(axis=1)
            first_of_column = np.r_[True, np.diff(owners[kept]) > 0]
            merit = strength + RELATED * first_of_column
            best = np.sort(np.argsort(-merit, kind="stable")[:MAX_SCORES])
            kept, correlation = kept[best], correlation[np.ix_(best, best)]

        owner = owners[kept]
        first, second = np.nonzero(owner[:, None] < owner)
        order = np.lexsort((owner[second], owner[first]))
        first, second = first[order], second[order]
        columns, starts = np.unique(np.column_stack([owner[first], owner[second]]), axis=0, return_index=True)
        rho = correlation[first, second]
        return cls(kept, mean[kept], gain[kept], first, second, rho / (1 + rho**2), starts, columns)

    def features(self, schema: Schema) -> list[Feature]:
        return [
            Feature((schema.names[first], schema.names[second]), f"product {i}")
            for (first, second), count in zip(
                self.columns, np.diff([*self.starts, len(self.first)]), strict=True
            )
            for i in range(count)
        ]

    def sums(self, rows: Encoded, edges: Array) -> Array:
        """Bin sums of xy − ρ/(1 + ρ²)·(x² + y²), the score function of a Gaussian's correlation ρ.

        For closely related columns it is far less noisy than xy, and it ignores a change of spread.
        """
        z = (rows.scores[self.kept] - self.mean) * self.gain
        if edges[-1] == len(edges) - 1:  # a row a bin
            products, squares = (z[self.first] * z[self.second]).T, z.T**2
        else:
            twin = z.copy()  # BLAS takes twice as long over a small matrix times its own transpose
            grams = np.array([z[:, start:stop] @ twin[:, start:stop].T for start, stop in pairwise(edges)])
            products, squares = grams[:, self.first, self.second], grams.diagonal(axis1=1, axis2=2)
        return products - self.slope * (squares[:, self.first] + squares[:, self.second])

    def statistics(self, splits: Splits) -> Array:
        """One for each pair of columns."""
        squares = (splits.weights @ splits.sums[self.name]) ** 2
        return standardised(np.add.reduceat(squares, self.starts, axis=1) if len(self.starts) else squares)

    def feature_of(self, statistic: int) -> int:
        return int(self.starts[statistic])


def studied_columns(pilot: Pilot, most: int) -> Array:
    """Sorted positions of numeric and categorical columns. Of too many, the most related ones come first."""
    count = len(pilot.rows.levels) + len(pilot.rows.label_levels)
    if count <= most:
        return np.arange(count)
    pairs, strength = pilot.fitted(Pairs), np.zeros(len(pilot.rows.frame.schema.names))
    owners = pilot.coordinates.score_owners()[pairs.kept]
    for side in (pairs.first, pairs.second):
        np.maximum.at(strength, owners[side], np.abs(pairs.slope))
    strength[strength < 4 / np.sqrt(len(pilot.rows.frame))] = 0  # chance is no reason to prefer a column
    return np.sort(np.argsort(-strength[:count], kind="stable")[:most])
