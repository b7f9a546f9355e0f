"""Permuted labels and the one p-value routine."""

import numpy as np

from mmdcli.stats.frame import Array

BATCH = 1_024  # splits that are scored at a time, which bounds memory


def batches(permutations: int) -> list[int]:
    """Permutations in each batch. With the observed split in the first, their sizes are within 1."""
    count = permutations // BATCH + 1
    return [(permutations + 1 + i) // count - (i == 0) for i in range(count)]


def permuted_labels(current: Array, permutations: int, rng: np.random.Generator) -> Array:
    """Booleans (1 + permutations, units), true for the current table. Row 0 is the observed split."""
    labels = np.tile(np.asarray(current, bool), (1 + permutations, 1))
    rng.permuted(labels[1:], axis=1, out=labels[1:])
    return labels


def row_labels(current: Array, groups: Array | None, permutations: int, rng: np.random.Generator) -> Array:
    """`permuted_labels` for rows. With groups, the rows of one table that share a group move together."""
    if groups is None:
        return permuted_labels(current, permutations, rng)
    keys = np.column_stack([groups, current.astype(np.uint64)])
    units, unit_of_row = np.unique(keys, axis=0, return_inverse=True)
    return permuted_labels(units[:, 1] == 1, permutations, rng)[:, unit_of_row.ravel()]


def contrasts(labels: Array, counts: Array | None = None, dtype: type = np.float64) -> Array:
    """Weights that turn the units' feature sums into baseline mean minus current mean, for each split.

    Units of unequal size (`counts` rows each) give splits of unequal balance. Each split is rescaled to the
    observed one's null variance, or the lopsided splits would crowd the tail.
    """
    counts = np.ones(labels.shape[1]) if counts is None else counts.astype(float)
    m = np.einsum("bu,u->b", labels, counts)[:, None]
    n = counts.sum() - m
    balance = np.sqrt(n * m / (n[0] * m[0]))
    return np.where(labels, (-balance / m).astype(dtype), (balance / n).astype(dtype))


def p_value(statistics: Array, tolerance: float = 0.0) -> float:
    """(1 + #{permuted ≥ observed}) / (1 + B), the observed statistic first.

    Values within `tolerance` tie. Scale it to the sums that the statistic is a difference of.
    """
    return float(np.mean(statistics >= statistics[0] - tolerance))


def p_values(statistics: Array, tolerance: float = 0.0) -> Array:
    """`p_value` of every split, as if it were the observed one."""
    return 1 - np.searchsorted(np.sort(statistics), statistics - tolerance) / len(statistics)
