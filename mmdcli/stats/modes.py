"""How far rows may have moved between small neighbourhoods, as when some of many clusters are lost."""

import numpy as np

from mmdcli.stats.frame import Array
from mmdcli.stats.rare import SIGN, variation_bound

CELL_ROWS, MOST_CELLS = 10, 1_024
FITTED_ROWS, ROUNDS = 8_192, 2  # of each table; of Lloyd's algorithm
BLOCK_ROWS = 1_024
MANY_DIMENSIONS = 16
BLUR = 1.3  # in many dimensions cells straddle clusters, and show as little of a loss as one over this


def modes_bound(points: Array, baseline_rows: int, z: float, inflation: float) -> float:
    """An upper bound on the total variation over the cells of k-means, fitted to both samples as one.

    `points` is (rows, d): the baseline's rows in random order, and then the current table's. Cells so small
    could never show a likeness, so the bound is 0 unless they show a change, which a lost cluster soon does.
    """
    points, n, m = points.astype(np.float32), baseline_rows, len(points) - baseline_rows
    points -= points.mean(axis=0)
    fitted, rng = np.vstack([points[:n][:FITTED_ROWS], points[n:][:FITTED_ROWS]]), np.random.default_rng(0)
    fitted = fitted[np.unique(fitted @ rng.normal(size=fitted.shape[1]), return_index=True)[1]]
    cells = min(len(fitted), MOST_CELLS, max(2, 2 * min(n, m) // CELL_ROWS))
    centres = rng.choice(fitted, cells, replace=False)
    for _ in range(ROUNDS if cells < len(fitted) else 0):
        nearest = _nearest(fitted, centres)
        sums, counts = np.zeros_like(centres), np.bincount(nearest, minlength=cells)
        np.add.at(sums, nearest, fitted)
        centres[counts > 0] = sums[counts > 0] / counts[counts > 0, None]
    before, after = (np.bincount(side, minlength=cells) for side in np.split(_nearest(points, centres), [n]))
    upper, score = variation_bound(before, after, n, m, z * inflation)
    upper *= BLUR if points.shape[1] > MANY_DIMENSIONS else 1
    return min(upper, 1.0) if score > SIGN * inflation else 0.0


def _nearest(points: Array, centres: Array) -> Array:
    """In many dimensions by angle, or the centres near the middle would take nearly every row."""
    halves = (centres**2).sum(axis=1) / 2
    if centres.shape[1] > MANY_DIMENSIONS:
        centres, halves = centres / np.sqrt(np.maximum(halves, 1e-12))[:, None], 0 * halves
    blocks = np.split(points, range(BLOCK_ROWS, len(points), BLOCK_ROWS))
    return np.concatenate([(block @ centres.T - halves).argmax(axis=1) for block in blocks])
