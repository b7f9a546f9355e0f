"""Which rows become reference points. The rows come in random order, and their labels are unknown here."""

from collections.abc import Callable

import numpy as np

from mmdcli.stats.frame import Array
from mmdcli.stats.reference.weights import NullError

THIN_SHARE, THIN_RATIO = 0.05, 2.0


def coverage_points(rows: int, size: int, kernel_at: Callable[[Array], Array]) -> Array:
    """Half at random. Then, one at a time, a random row among those whose Σ_r k(x, r) is below δ.

    No fixed δ suits both a wide and a narrow kernel. It follows the rows left: at most their lowest
    twentieth, and at most twice the least.
    """
    chosen = np.arange(rows) < (size + 1) // 2
    coverage = kernel_at(np.flatnonzero(chosen)).sum(axis=1)
    for _ in range(size - chosen.sum()):
        left = coverage[~chosen]
        delta = min(np.quantile(left, THIN_SHARE, method="lower"), THIN_RATIO * left.min())
        row = np.argmax(~chosen & (coverage <= delta))
        chosen[row] = True
        coverage += kernel_at(np.array([row]))[:, 0]
    return np.flatnonzero(chosen)


def greedy_points(error: NullError, size: int) -> Array:
    """Add the row that most lowers the matched objective once the weights are solved again.

    With weights that only sum to 1 the minimum is 1 / ‖L⁻¹1‖², for L the Cholesky factor of Q on the chosen
    rows. L grows by one column a step. A row that would get a negative weight scores below zero.
    """
    rows = len(error.diagonal)
    factor, unexplained, shortfall = np.zeros((size, rows)), error.diagonal + error.ridge, np.ones(rows)
    chosen: list[int] = []
    for step in range(size):
        pivots = np.sqrt(np.maximum(unexplained, error.ridge))
        gains = shortfall / pivots
        gains[chosen] = -np.inf
        row = int(np.argmax(gains))
        chosen.append(row)
        column = error.block(slice(None), np.array([row]))[:, 0]
        factor[step] = (column - factor[:step, row] @ factor[:step]) / pivots[row]
        unexplained -= factor[step] ** 2
        shortfall -= factor[step] * gains[row]
    return np.array(chosen)


def herded_points(error: NullError, size: int) -> Array:
    """Add the row that most lowers the matched objective under equal weights."""
    costs, chosen = error.diagonal.copy(), []
    for _ in range(size):
        row = int(np.argmin(costs))
        chosen.append(row)
        costs += 2 * error.block(slice(None), np.array([row]))[:, 0]
        costs[row] = np.inf
    return np.array(chosen)
