"""MMD² over a ladder of bandwidths, and how far it stands above its own noise.

A test's power grows with MMD² over its standard deviation under the alternative (Sutherland et al.,
"Generative Models and Model Criticism via Optimized Maximum Mean Discrepancy", 2017). With w the witness and
k̃ the doubly centred kernel, the variance of the unbiased estimator is close to

    4 (Var w(X) / n + Var w(Y) / m)  +  2 mean k̃² (1/n + 1/m)²

The second term is all that is left under the null. It keeps the ratio finite where the first vanishes.
"""

import numpy as np

from mmdcli.records import record
from mmdcli.stats.frame import Array
from mmdcli.stats.kernels import Kernel
from mmdcli.stats.strips import ONE_THREAD, Strip, Tiling, map_strips

LADDER = 2.0 ** np.arange(-5, 3.5, 0.5)  # times the median: fine structure lies far below it
TILE = (256, 512)
LEAST_VARIANCE = 1e-8  # of kernel values. Below it a few close pairs make up the statistic, and it is noise


@record
class Rung:
    bandwidth: float
    biased: float
    unbiased: float
    power: float


def sweep(
    z: Array, current: Array, name: str, median: float, dtype: str = "float64", tiling: Tiling = ONE_THREAD
) -> list[Rung]:
    """For a kernel with k(x, x) = 1, and at least two rows a side."""
    return [
        _rung(z, current, Kernel(name, (float(median * factor),)), dtype, tiling.part(i, len(LADDER)))
        for i, factor in enumerate(LADDER)
    ]


def _rung(z: Array, current: Array, kernel: Kernel, dtype: str, tiling: Tiling) -> Rung:
    sums, squares = _side_sums(z, current, kernel, dtype, tiling)
    size, m = len(z), int(current.sum())
    n = size - m
    of_x, of_y = sums[~current] / (n - 1, m), sums[current] / (n, m - 1)  # each row's mean kernel to X and Y
    (xx, xy), yy = of_x.mean(axis=0), of_y[:, 1].mean()
    unbiased = xx + yy - 2 * xy
    biased = unbiased + (1 - xx) / n + (1 - yy) / m
    means = sums.sum(axis=1) / (size - 1)
    centred = squares / (size * (size - 1)) - 2 * np.mean(means**2) + means.mean() ** 2
    variance = 4 * (np.var(of_x[:, 0] - of_x[:, 1]) / n + np.var(of_y[:, 0] - of_y[:, 1]) / m)
    variance += 2 * max(centred, LEAST_VARIANCE) * (1 / n + 1 / m) ** 2
    return Rung(
        kernel.bandwidths[0], max(float(biased), 0.0), float(unbiased), float(unbiased / variance**0.5)
    )


def _side_sums(z: Array, current: Array, kernel: Kernel, dtype: str, tiling: Tiling) -> tuple[Array, float]:
    """Each row's kernel sums over X and over Y, and the sum of all squared values, without the diagonal."""
    sides = np.column_stack([~current, current]).astype(dtype)

    def reduce(rows: slice, tiles: Strip) -> tuple[Array, float]:
        sums, square = np.zeros((len(z), 2)), next(tiles)[1]
        np.fill_diagonal(square, 0)
        sums[rows], squares = square @ sides[rows], float(np.vdot(square, square))
        for columns, tile in tiles:
            sums[rows] += tile @ sides[columns]
            sums[columns] += tile.T @ sides[rows]
            squares += 2 * float(np.vdot(tile, tile))
        return sums, squares

    strips = list(map_strips(kernel.against(z, dtype), reduce, tiling, TILE))
    return np.sum([sums for sums, _ in strips], axis=0), sum(squares for _, squares in strips)
