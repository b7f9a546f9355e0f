"""The witness function (Gretton et al., "A Kernel Two-Sample Test", 2012, section 2.3)."""

import numpy as np

from mmdcli.stats.frame import Array
from mmdcli.stats.kernels import Kernel

ROWS, COLUMNS = 256, 512


def witness(x: Array, y: Array, at: Array, kernel: Kernel) -> Array:
    """w(t) = mean k(X, t) − mean k(Y, t) at each row t of `at`: positive where x is the denser.

    Its mean over x less its mean over y is the biased MMD². Memory does not grow with len(x) · len(at).
    """
    pooled = np.concatenate([x, y])
    weights = np.repeat([1 / len(x), -1 / len(y)], [len(x), len(y)])
    values = np.zeros(len(at))
    for start in range(0, len(pooled), COLUMNS):
        some = slice(start, start + COLUMNS)
        against = kernel.against(pooled[some])
        for row in range(0, len(at), ROWS):
            values[row : row + ROWS] += against(at[row : row + ROWS]) @ weights[some]
    return values
