"""The residuals family: how far each number lies from what the row's other columns say it should be."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from mmdcli.records import record
from mmdcli.stats.evidence import Feature
from mmdcli.stats.families.base import Gap, Pilot
from mmdcli.stats.families.coordinates import Encoded
from mmdcli.stats.families.design import LOG, SQUARE, VALUE, Design
from mmdcli.stats.families.screen import PairScreen
from mmdcli.stats.frame import Array, Schema
from mmdcli.stats.ranks import LEVELS, quantiles

TAILS = (0.5, 0.15, 0.06, 0.03, 0.012, 0.004)  # shares of the pilot's rows whose misfit counts as large
RAMP = 0.25  # a misfit counts fully this far beyond its threshold: a hard step would magnify rounding
MAX_RESIDUALS = 24
RIDGE = 0.1
PREDICTABLE = 0.85  # the largest looseness: the ratio of a residual's size to that of the column itself
PARABOLA = 1.7  # times tighter than a rising curve, to be chosen
TRIMMED, TIGHT = 0.04, 0.4  # a tight relation is fitted again without its worst rows, which would blur it
FINEST = 1e-3  # of a column's spread: the scale of an exact relation's residual, well above rounding
ROWS_TO_FIT, JUDGED_ROWS = 40, 1_024


@record
class Residuals(PairScreen):
    """For each predictable column: the residual's bounded value, and whether it is in each of `TAILS`."""

    name, sees = "residuals", "rows that do not fit their other columns"
    saved_as = ("prior", "design", "columns", "coefficients", "thresholds")
    design: Design
    columns: Array  # (residuals, 2): the predicted column, and the one that it leans on most
    coefficients: Array  # (residuals, terms); they give residuals in units of their usual size
    thresholds: Array  # (tails, residuals, 1)

    @classmethod
    def fit(cls, pilot: Pilot) -> Self:
        design = Design.fit(pilot)
        rows, terms = pilot.rows, design.terms(pilot.rows)
        present = {column: rows.levels[column] < LEVELS for column in design.numeric.tolist()}
        best = Regressions(terms, design.owners(len(rows.levels)), design.curves).best(present, MAX_RESIDUALS)
        columns = np.array([fit.columns for fit in best], int).reshape(-1, 2)
        coefficients = np.array([fit.coefficients for fit in best], np.float32).reshape(-1, len(terms))
        sizes = np.abs(coefficients @ terms)
        sizes[_unknown(pilot.rows, columns)] = np.nan
        thresholds = np.fmax(quantiles(np.sort(sizes, axis=1), 1 - np.array(TAILS)), 0.5)
        prior = np.outer([2] + [1] * len(TAILS), [1 / (0.2 + fit.looseness) for fit in best])
        return cls(prior.ravel(), design, columns, coefficients, thresholds.T[:, :, None].astype(np.float32))

    def features(self, schema: Schema) -> list[Feature]:
        measures = ["residual", *(f"misfit beyond {1 - share:.1%}" for share in TAILS)]
        return [Feature((schema.names[a], schema.names[b]), m) for m in measures for a, b in self.columns]

    def residuals(self, rows: Encoded) -> Array:
        """(residuals, rows); 0 where the column or the one that it leans on is missing."""

        def compute() -> Array:
            if not len(self.columns):
                return np.zeros((0, len(rows.frame)), np.float32)
            residuals = self.coefficients @ self.design.terms(rows)
            np.copyto(residuals, 0, where=_unknown(rows, self.columns))
            return residuals

        return rows.once("residuals", compute)

    def scores(self, rows: Encoded) -> Array:
        """The residuals within ±3, so that heavy tails cost no more than they would with ranks."""
        residuals = self.residuals(rows)
        return rows.once("residual scores", lambda: residuals / (np.abs(residuals) * (1 / 3) + 0.5))

    def values(self, rows: Encoded) -> Array:
        values = np.empty((1 + len(TAILS), len(self.columns), len(rows.frame)), np.float32)
        values[0], tails = self.scores(rows), values[1:]
        np.multiply(np.abs(self.residuals(rows)), 1 / (RAMP * self.thresholds), out=tails)
        tails -= 1 / RAMP
        tails.clip(0, 1, out=tails)
        return values.reshape(-1, len(rows.frame))

    def describe(self, feature: int, means: Array, gap: Gap) -> tuple[float, float, float]:
        before, after, effect = super().describe(feature, means, gap)
        return before, after, effect if feature < len(self.columns) else gap.size


def _unknown(rows: Encoded, columns: Array) -> Array:
    """(residuals, rows). A label that is missing is one more label, so only numbers count."""
    numeric = np.where(columns < len(rows.levels), columns, columns[:, :1])
    return (rows.levels[numeric] == LEVELS).any(axis=1)


class Fit(NamedTuple):
    looseness: float
    columns: tuple[int, int]  # the predicted one, and the one that it leans on most
    coefficients: Array  # of the terms: they give the residual, centred and in units of its usual size


class _Choice(NamedTuple):
    looseness: float
    column: int
    mix: Array  # of the column's own terms: what is predicted
    spread: float  # of that mix
    coefficients: Array


class Regressions:
    """Ridge regressions of one column's curves on the terms of all the others.

    With P the inverse of the Gram matrix and B the column's own terms, the residuals' coefficients are
    P[:, B] P[B, B]⁻¹. So one inverse serves every column that has no missing values.
    """

    def __init__(self, terms: Array, owners: Array, curves: int) -> None:
        self.owners, self.curves = owners, curves
        self.mean = terms.mean(axis=1) * (owners >= 0)
        self.terms = terms - self.mean[:, None]
        deviation = np.sqrt(np.einsum("tr,tr->t", self.terms, self.terms) / terms.shape[1])
        self.gain = np.where(deviation > 1e-3, 1 / np.maximum(deviation, 1e-3), 0)
        self.terms *= self.gain[:, None]
        self.gram = (self.terms @ self.terms.T).astype(float) + RIDGE * np.eye(len(terms))
        self.inverse = np.linalg.inv(self.gram)

    def best(self, present: Mapping[int, Array], most: int) -> list[Fit]:
        """The tightest fits, among columns that are each given with the rows that have them."""
        found = filter(None, (self._choose(column, rows) for column, rows in present.items()))
        chosen = sorted(found, key=lambda choice: choice.looseness)[:most]
        if not chosen:
            return []
        sizes = np.abs(np.array([choice.coefficients for choice in chosen], np.float32) @ self.terms)
        refitted = np.array(
            [self._refit(c, present[c.column], s) for c, s in zip(chosen, sizes, strict=True)]
        )
        residuals = refitted.astype(np.float32) @ self.terms
        return [
            self._finish(choice, coefficients, left[present[choice.column]])
            for choice, coefficients, left in zip(chosen, refitted, residuals, strict=True)
        ]

    def _choose(self, column: int, present: Array) -> _Choice | None:
        own, count = np.flatnonzero(self.owners == column), int(present.sum())
        if count < max(ROWS_TO_FIT, 3 * len(self.gram)) or len(own) + 1 == len(self.gram):
            return None
        # Filled-in values bend a fit little while they are few, and the refit leaves them out.
        block, left = self._block(own, ~present & (count < (1 - TRIMMED) * len(present)))
        total, freedom = self.gram[np.ix_(own, own)], 1 - len(self.gram) / count
        mixes = np.eye(len(own))[: min(self.curves, LOG + 1)]
        if self.curves > SQUARE:  # on a ring, only a parabola of one column follows from the other
            mixes = np.vstack([mixes, _tightest_parabola(total, left)])
        if np.min(np.diag(mixes @ left @ mixes.T) / np.diag(mixes @ total @ mixes.T)) > 0.95 * freedom:
            return None

        judged = np.flatnonzero(present)[:JUDGED_ROWS]
        terms = self.terms[:, : judged[-1] + 1]
        spreads = _mean_deviation((mixes @ terms[own])[:, judged])
        sizes = _mean_deviation(((mixes @ block.T).astype(np.float32) @ terms)[:, judged]) / np.sqrt(freedom)
        looseness = np.where(spreads > 1e-3, sizes / np.maximum(spreads, 1e-3), np.inf)
        best = int(np.argmin(looseness * np.where(np.arange(len(mixes)) > LOG, PARABOLA, 1)))
        if looseness[best] > PREDICTABLE:
            return None
        return _Choice(float(looseness[best]), column, mixes[best], float(spreads[best]), block @ mixes[best])

    def _refit(self, choice: _Choice, present: Array, sizes: Array) -> Array:
        if choice.looseness > TIGHT:
            return choice.coefficients
        cut = len(sizes) - 1 - int(TRIMMED * present.sum())
        left_out = ~present | (sizes > np.partition(sizes * present, cut)[cut])
        return self._block(np.flatnonzero(self.owners == choice.column), left_out)[0] @ choice.mix

    def _finish(self, choice: _Choice, coefficients: Array, residuals: Array) -> Fit:
        middle = len(residuals) // 2
        centre = np.partition(residuals, middle)[middle]
        scale = max(np.partition(np.abs(residuals - centre), middle)[middle] / 0.6745, FINEST * choice.spread)
        raw = coefficients * self.gain
        raw[-1] -= raw @ self.mean + centre
        return Fit(choice.looseness, (choice.column, self._partner(choice.column, coefficients)), raw / scale)

    def _block(self, own: Array, left_out: Array) -> tuple[Array, Array]:
        """The coefficients (terms, own terms) of each own term's residual, and the residuals' Gram matrix."""
        if left_out.any():
            terms = self.terms[:, left_out]
            inverse = np.linalg.solve(self.gram - terms @ terms.T, np.arange(len(terms))[:, None] == own)
        else:
            inverse = self.inverse[:, own]
        left = np.linalg.inv(inverse[own])
        return inverse @ left, left

    def _partner(self, column: int, coefficients: Array) -> int:
        """The column whose terms' part of the prediction covaries most with what is predicted."""
        parts = -coefficients * (self.gram @ (coefficients * (self.owners == column)))
        shares = np.bincount(self.owners[:-1], parts[:-1])
        shares[np.bincount(self.owners[:-1]) == 0] = shares[column] = -np.inf
        return int(np.argmax(shares))


def _tightest_parabola(total: Array, left: Array) -> Array:
    """The mix of a column's value and square that leaves the least of itself unexplained."""
    both, mix = np.ix_([VALUE, SQUARE], [VALUE, SQUARE]), np.zeros(len(total))
    sizes, directions = np.linalg.eig(np.linalg.solve(total[both], left[both]))
    mix[[VALUE, SQUARE]] = directions[:, sizes.real.argmin()].real
    return mix * np.sign(mix[VALUE] or 1)


def _mean_deviation(values: Array) -> Array:
    return np.abs(values - values.mean(axis=1, keepdims=True)).mean(axis=1)
