"""KID (Bińkowski et al., 2018) and CMMD (Jayasumana et al., 2024), as their papers define them."""

import numpy as np

from mmdcli.stats.frame import Array

KID_SUBSETS, KID_ROWS = 100, 1_000
CMMD_SIGMA, CMMD_FACTOR = 10.0, 1_000  # of the biased MMD², under a Gaussian kernel, on unit-length vectors


def kid(x: Array, y: Array, rng: np.random.Generator) -> tuple[float, float]:
    """The mean and the deviation, over random subsets, of the unbiased MMD² under k = (x·y / d + 1)³."""
    size, values = min(KID_ROWS, len(x), len(y)), []
    for _ in range(1 if size == len(x) == len(y) else KID_SUBSETS):
        a, b = (side[rng.choice(len(side), size, replace=False)] for side in (x, y))
        within = sum(gram.sum(dtype=float) - gram.trace(dtype=float) for gram in (_cubic(a, a), _cubic(b, b)))
        values.append(within / (size * (size - 1)) - 2 * _cubic(a, b).mean(dtype=float))
    return float(np.mean(values)), float(np.std(values))


def kid_kernel(squares: Array, rows: Array, columns: Array) -> Array:
    """The same kernel, on a tile of squared distances."""
    x, y = (np.einsum("ij,ij->i", side, side) for side in (rows, columns))
    return _cubed((x[:, None] + y - squares) / 2, rows.shape[1])


def _cubic(x: Array, y: Array) -> Array:
    return _cubed(x @ y.T, x.shape[1])


def _cubed(products: Array, width: int) -> Array:
    base = products / width + 1
    return base * base * base
