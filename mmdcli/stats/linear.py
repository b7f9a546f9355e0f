"""The linear-time test (Gretton et al., "A Kernel Two-Sample Test", 2012, section 6).

MMD² is the mean of h = k(x, x′) + k(y, y′) − k(x, y′) − k(x′, y) over disjoint pairs of shuffled rows.
"""

import math
import sys

import numpy as np

from mmdcli.stats.frame import Array
from mmdcli.stats.kernels import Kernel
from mmdcli.stats.permutation import p_value

NORMAL_TERMS = 100  # terms of like size that a sum needs before its normal tail is trusted
FLIPPED_TERMS = 256
ROUNDING = 1e-14  # of a sum of four kernel values


def linear_terms(x: Array, y: Array, kernel: Kernel) -> Array:
    """h for each two consecutive rows. x and y have the same, even number of rows, in random order."""
    x1, x2, y1, y2 = x[::2], x[1::2], y[::2], y[1::2]
    within = kernel.paired(x1, x2) + kernel.paired(y1, y2)
    terms = within - (kernel.paired(x1, y2) + kernel.paired(x2, y1))
    return np.where(np.abs(terms) > ROUNDING * np.abs(within), terms, 0.0)


def linear_p_value(terms: Array, draws: int, rng: np.random.Generator) -> float:
    """One-sided, for the sum of the terms.

    Swapping x′ and y′ negates h, so under the null each term's sign is a coin toss and the sum has variance
    Σh². Where a few terms make up the sum, it is not normal, and the coins are tossed `draws` times instead.
    """
    if not terms.any():
        return 1.0
    terms = terms / np.abs(terms).max()
    squares = terms**2
    if squares.sum() ** 2 >= NORMAL_TERMS * (squares @ squares):
        return max(math.erfc(terms.sum() / math.sqrt(2 * squares.sum())) / 2, sys.float_info.min)
    order = np.argsort(-squares)
    sums = rng.normal(0, math.sqrt(squares[order[FLIPPED_TERMS:]].sum()), draws)
    for term in terms[order[:FLIPPED_TERMS]]:
        sums += rng.choice([-term, term], draws)
    return p_value(np.append(terms.sum(), sums), tolerance=1e-10)
