"""MMD² between every two of several tables, from one summary of each."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

from mmdcli.stats.frame import Array
from mmdcli.stats.kernels import Kernel
from mmdcli.stats.strips import Tiling

POINTS_A_STRIP = 256


def squared_gaps(means: Array) -> Array:
    """‖μᵢ − μⱼ‖² between rows. Direct differences keep equal tables at exactly 0."""
    return np.array([np.sum((means - mean) ** 2, axis=1) for mean in means])


def unbiased(biased: Array, mean_variances: Array) -> Array:
    """Take off what the sampling noise of each table's mean adds to the biased MMD²."""
    matrix = biased - np.add.outer(mean_variances, mean_variances)
    np.fill_diagonal(matrix, 0)
    return matrix


def exact_gaps(z: Array, rows: Array, kernel: Kernel, dtype: str, tiling: Tiling) -> tuple[Array, Array]:
    """The biased textbook MMD² between consecutive runs of `rows` rows of z, and each run's mean variance."""
    edges, owner = np.r_[0, np.cumsum(rows)], np.repeat(np.arange(len(rows)), rows)
    step = POINTS_A_STRIP * tiling.device.stretch

    def strip(start: int) -> tuple[Array, Array]:
        """These points against the rows up to them: half of the symmetric matrix."""
        stop = min(start + step, len(z))
        tile = kernel.against(z[start:stop], dtype, tiling.device)
        before, own = (tile.sums(z[a:b], np.clip(edges, a, b) - a) for a, b in ((0, start), (start, stop)))
        tables, starts = np.unique(owner[start:stop], return_index=True)
        return tables, np.add.reduceat(
            before + own / 2, starts, axis=1
        )  # its own block is its own mirror image

    products = np.zeros((len(rows), len(rows)))
    with threadpool_limits(1), ThreadPoolExecutor(tiling.threads) as pool:
        for tables, sums in pool.map(strip, range(0, len(z), step)):
            products[:, tables] += sums
    products = (products + products.T) / np.outer(rows, rows)
    own = np.diag(products)
    biased = np.maximum(np.add.outer(own, own) - 2 * products, 0)
    return biased, (np.bincount(owner, kernel.diagonal(z)) / rows - own) / np.maximum(rows - 1, 1)
