"""Whether some outcomes depend on the inputs alike in two tables, however the inputs themselves moved.

Both the table that a row is from and its outcomes are regressed on the same terms of the inputs. With no
change of relation the two residuals are uncorrelated, provided that either regression is right: this is the
generalised covariance measure of Shah and Peters (2020).
"""

import numpy as np

from mmdcli.records import record
from mmdcli.stats.frame import Array
from mmdcli.stats.permutation import batches, p_value

STEPS = 7  # Newton's, for the logistic fit
PENALTY, RIDGE = 4.0, 1.0  # on standardised terms, in rows
ODDS = 30  # a row whose inputs are this much likelier in one table has too few peers in the other
MISFIT = 0.03  # the correlation allowed between the two regressions' errors and what they predict


@record
class Adjusted:
    """The rows whose inputs both tables have."""

    rows: Array  # their positions
    surprise: Array  # 1 for a current row and 0 for the baseline's, less what its inputs suggest
    tilt: float  # how far the inputs moved: the root mean square of that suggestion about its mean
    terms: Array  # (rows, terms)
    inverse: Array

    @staticmethod
    def fit(terms: Array, current: Array) -> "Adjusted":
        """`terms` are (rows, terms), standardised, and the last is the constant."""
        penalty = np.diag(np.r_[np.full(terms.shape[1] - 1, PENALTY), 1e-6])
        usual, slopes = np.log(current.mean() / (1 - current.mean())), np.zeros(terms.shape[1])
        for _ in range(STEPS):
            chance = _logistic(usual + terms @ slopes.astype(terms.dtype))
            weighted = terms * np.sqrt(chance * (1 - chance) + 0.002, dtype=terms.dtype)[:, None]
            gradient = (current - chance).astype(terms.dtype) @ terms - penalty @ slopes
            slopes += np.linalg.solve(weighted.T @ weighted + penalty, gradient)
        odds = terms @ slopes.astype(terms.dtype)
        rows = np.flatnonzero(np.abs(odds) < np.log(ODDS))
        chance, terms = _logistic(usual + odds[rows]), terms[rows].astype(float)
        inverse = np.linalg.inv(terms.T @ terms + RIDGE * np.eye(terms.shape[1]))
        # A fit on noise alone has a scatter of this variance.
        noise = terms.shape[1] / len(current) * current.var()
        tilt = float(np.sqrt(max(chance.var() - noise, 0))) if len(rows) else 0.0
        return Adjusted(rows, current[rows] - chance, tilt, terms, inverse)

    def residuals(self, outcomes: Array) -> Array:
        """Of (outcomes, shared rows)."""
        outcomes = outcomes - outcomes.mean(axis=1, keepdims=True)
        return outcomes - (outcomes @ self.terms @ self.inverse) @ self.terms.T

    def gap(self, residuals: Array, rows: Array | slice = slice(None)) -> float:
        """Current less baseline, for the same inputs."""
        surprise = self.surprise[rows]
        return float(surprise @ residuals[rows] / max(surprise @ surprise, 1e-9))

    def test(
        self, features: Array, handicaps: Array, groups: Array | None, draws: int, rng: np.random.Generator
    ) -> tuple[float, Array]:
        """The p-value of the largest z² less its handicap, and each feature's own such score.

        `features` are residuals times functions of the inputs. The null comes from random signs.
        """
        products = (features * self.surprise).T
        if groups is not None:
            units = np.unique(groups[self.rows], return_inverse=True)[1]
            products = np.array([np.bincount(units, column) for column in products.T]).T
        # Residuals of a fit on the same rows are too small, by the share of the rows that its terms use up.
        spent = min(float(len(self.inverse) - RIDGE * np.trace(self.inverse)) / len(self.rows), 0.9)
        deviation = np.sqrt(np.einsum("uf,uf->f", products, products) + 1e-12)
        allowance = MISFIT * self.tilt * np.sqrt(np.einsum("fr,fr->f", features, features) * len(self.rows))
        sizes = np.maximum(np.abs(products.sum(axis=0)) - allowance, 0) * np.sqrt(1 - spent)
        scores, scaled = (sizes / deviation) ** 2 - handicaps, (products / deviation).astype(np.float32)
        largest = [scores.max(keepdims=True)]
        for count in batches(draws):
            signs = rng.integers(2, size=(count, len(scaled)), dtype=np.int8) * np.float32(2) - 1
            largest.append(((signs @ scaled) ** 2 - handicaps).max(axis=1))
        return p_value(np.concatenate(largest), 1e-4), scores


def _logistic(odds: Array) -> Array:
    return 1 / (1 + np.exp(-np.clip(odds, -30, 30)))
