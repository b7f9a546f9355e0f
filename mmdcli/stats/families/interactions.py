"""Two families for what correlations miss: products of three columns, and waves across two."""

from itertools import combinations
from statistics import NormalDist
from typing import Self

import numpy as np

from mmdcli.records import record
from mmdcli.stats.bins import product_sums
from mmdcli.stats.evidence import Feature
from mmdcli.stats.families.base import Pilot
from mmdcli.stats.families.coordinates import Encoded
from mmdcli.stats.families.pairs import studied_columns
from mmdcli.stats.families.residuals import Residuals
from mmdcli.stats.families.screen import PairScreen
from mmdcli.stats.frame import Array, Schema
from mmdcli.stats.ranks import SCORES

MAX_SCORES, ROWS_A_FEATURE = 20, 3
SIGN = 0.7  # the first two factors are clipped here: half way between "high or low" and a straight line
WAVE_COLUMNS = 4  # wider tables have too many pairs for so many features each
HALF_WAVES = np.arange(1, 9)

_PHASES = np.pi * np.outer(HALF_WAVES, [NormalDist().cdf(score) for score in SCORES])
_WAVES = np.pad(np.vstack([np.cos(_PHASES), np.sin(_PHASES)]), ((0, 0), (0, 1))).astype(np.float32)


@record
class Triples(PairScreen):
    """Products of three scores, the last a residual where its column has one. Then of two scores' sizes."""

    name, sees = "triples", "how three columns move together"
    gated, costly, weight = False, True, 0.25
    saved_as = ("prior", "scores", "owners", "mean", "gain", "size", "replaced", "cells", "residuals")
    scores: Array  # rows of `Encoded.scores`
    owners: Array  # their columns
    mean: Array  # (scores, 1), as are the next two
    gain: Array
    size: Array  # the mean of the absolute standardised score
    replaced: Array  # (n, 2): a score, and the residual that stands for it as the third factor
    cells: Array  # (triples, 2): a pair of scores, and the third
    residuals: Residuals

    @classmethod
    def fit(cls, pilot: Pilot) -> Self:
        rows, owners, residuals = pilot.rows, pilot.coordinates.score_owners(), pilot.fitted(Residuals)
        most = min(MAX_SCORES, int(np.cbrt(6 * len(rows.frame) / ROWS_A_FEATURE)) + 1)
        scores = np.searchsorted(owners, studied_columns(pilot, most))  # of a label column, the commonest
        scores = scores[rows.scores[scores].std(axis=1) > 0.25]
        values, owners = rows.scores[scores].astype(np.float32), owners[scores]
        mean, gain = values.mean(axis=1, keepdims=True), 1 / values.std(axis=1, keepdims=True)
        size = np.abs((values - mean) * gain).mean(axis=1, keepdims=True)
        replaced = np.argwhere(owners[:, None] == residuals.columns[:, 0])
        first, second = (side[:, None] for side in np.triu_indices(len(scores), 1))
        third = np.arange(len(scores))
        # Three plain scores make one product in any order. Each residual among them makes one more.
        plain = ~np.isin(third, replaced[:, 0])
        last = ((third > first) | ~plain[first]) & ((third > second) | ~plain[second])
        cells = np.argwhere((last | ~plain) & (third != first) & (third != second))
        prior = np.r_[np.ones(len(cells)), np.full(len(first), max(len(cells) / max(2 * len(first), 1), 1))]
        return cls(prior, scores, owners, mean, gain, size, replaced, cells, residuals)

    def features(self, schema: Schema) -> list[Feature]:
        names = [schema.names[owner] for owner in self.owners]
        pairs = list(combinations(names, 2))
        triples = [Feature((names[third], *pairs[pair]), "product") for pair, third in self.cells.tolist()]
        return triples + [Feature(pair, "product of sizes") for pair in pairs]

    def sums(self, rows: Encoded, edges: Array) -> Array:
        z = (rows.scores[self.scores].astype(np.float32, copy=False) - self.mean) * self.gain
        first, second = np.triu_indices(len(z), 1)
        signs = z.clip(-SIGN, SIGN)
        products, sizes = np.empty((len(first), z.shape[1]), np.float32), np.abs(z) - self.size
        for score, start in enumerate(np.searchsorted(first, np.arange(len(z) - 1)).tolist()):
            np.multiply(signs[score], signs[score + 1 :], out=products[start : start + len(z) - 1 - score])
        z[self.replaced[:, 0]] = self.residuals.scores(rows)[self.replaced[:, 1]]
        triples = product_sums(products, z, self.cells[:, 0], self.cells[:, 1], edges)
        return np.hstack([triples, product_sums(sizes, sizes, first, second, edges)])


@record
class Waves(PairScreen):
    """Products of sines and cosines of two columns' ranks: Neyman's smooth test, in two dimensions."""

    name, sees = "waves", "fine patterns across two columns of a narrow table"
    gated, costly = False, True
    signals = False  # a frequency means nothing to a user; the witness says where the rows moved
    saved_as = ("prior", "columns")
    columns: Array

    @classmethod
    def fit(cls, pilot: Pilot) -> Self:
        levels = pilot.rows.levels
        columns = np.flatnonzero(
            [len(np.unique(row)) > len(HALF_WAVES) for row in levels[: 2 * WAVE_COLUMNS]]
        )
        if len(columns) > WAVE_COLUMNS or len(levels) > 2 * WAVE_COLUMNS:
            columns = columns[:0]
        return cls(np.ones(len(columns) * (len(columns) - 1) // 2 * len(_WAVES) ** 2), columns)

    @property
    def weight(self) -> float:
        return 2.6 / max(len(self.columns), 1) ** 1.5

    def features(self, schema: Schema) -> list[Feature]:
        pairs = combinations((schema.names[column] for column in self.columns), 2)
        return [Feature(pair, f"wave {i}") for pair in pairs for i in range(len(_WAVES) ** 2)]

    def sums(self, rows: Encoded, edges: Array) -> Array:
        waves = [_WAVES.take(rows.levels[column], axis=1) for column in self.columns]
        first, second = np.divmod(np.arange(len(_WAVES) ** 2), len(_WAVES))
        blocks = [product_sums(a, b, first, second, edges) for a, b in combinations(waves, 2)]
        return np.hstack([np.zeros((len(edges) - 1, 0), np.float32), *blocks])
