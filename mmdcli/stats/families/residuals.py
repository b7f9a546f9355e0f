"""The residuals family: how far each number lies from what the row's other columns say it should be."""

from typing import Self

import numpy as np

from mmdcli.records import record
from mmdcli.stats.evidence import Feature
from mmdcli.stats.families.base import Gap, Pilot
from mmdcli.stats.families.coordinates import Encoded
from mmdcli.stats.families.design import Design
from mmdcli.stats.families.regression import Regressions
from mmdcli.stats.families.screen import PairScreen
from mmdcli.stats.frame import Array, Schema
from mmdcli.stats.ranks import LEVELS, quantiles

TAILS = (0.5, 0.15, 0.06, 0.03, 0.012, 0.004)  # shares of the pilot's rows whose misfit counts as large
RAMP = 0.25  # a misfit counts fully this far beyond its threshold: a hard step would magnify rounding
MAX_RESIDUALS = 24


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
