"""The median heuristic (Gretton et al., "A Kernel Two-Sample Test", 2012, section 8)."""

import numpy as np

from mmdcli.stats.distances import Distances
from mmdcli.stats.encoding import LARGEST
from mmdcli.stats.frame import Array

EXACT_ROWS = 1_000  # up to here every pair counts
SAMPLE_ROWS, PARTNERS = 4_096, 6  # beyond, each of a sample's rows is paired with a few others


def median_bandwidth(z: Array, rng: np.random.Generator) -> float:
    """The median of the positive distances between rows; 1 if all rows are the same."""
    sample = z if len(z) <= EXACT_ROWS else _sample(z, rng)
    # Distances are squared in a unit near their median, so that values like 1e200 or 1e-200 survive it.
    unit = _typical_gap(sample[1:257], sample[:-1][:256]) or _typical_gap(z, z[:1])
    if not unit:
        return 1.0
    squares = _all_squares(z, unit) if len(z) <= EXACT_ROWS else _some_squares(sample, unit)
    squares = squares[squares > 0]
    median = _median_root(squares) if len(squares) else 1.0  # a sample can miss the few rows that differ
    return min(max(unit * median, 1 / LARGEST), LARGEST)


def _median_root(squares: Array) -> float:
    middle = len(squares) // 2
    squares.partition(middle)
    below = squares[middle] if len(squares) % 2 else squares[:middle].max()
    return float(np.sqrt(below) + np.sqrt(squares[middle])) / 2


def _sample(z: Array, rng: np.random.Generator) -> Array:
    """Random rows, drawn from a sorted order, so that the order of rows and tables changes nothing."""
    order = np.argsort(np.einsum("ij,j->i", z, rng.uniform(0.5, 1, z.shape[1])))
    return z.take(order[rng.choice(len(z), min(len(z), SAMPLE_ROWS), replace=False)], axis=0)


def _typical_gap(x: Array, y: Array) -> float:
    gaps = np.abs(x - y).max(axis=1, initial=0)
    gaps = np.sort(gaps[gaps > 0])
    return float(gaps[len(gaps) // 2]) if len(gaps) else 0.0


def _all_squares(z: Array, unit: float) -> Array:
    distances, step = Distances(z, unit, gain=1.0, sharp=True, dtype=np.float64), 128
    strips = []
    for start in range(0, len(z), step):
        rows = distances.points[start : start + step]
        strip = distances.tile(rows, slice(start, None), np.empty((len(rows), len(z) - start)))
        strips += [strip[np.triu_indices(len(rows), 1)], strip[:, len(rows) :].ravel()]
    return np.concatenate(strips)


def _some_squares(sample: Array, unit: float) -> Array:
    squares, step = [], max(64, (1 << 15) // sample.shape[1])
    with np.errstate(over="ignore"):
        for start in range(0, len(sample), step):
            block = sample[start : start + step + PARTNERS]
            for shift in range(1, PARTNERS + 1):
                gaps = (block[shift:] - block[:-shift])[:step]
                gaps /= unit
                squares.append(np.einsum("ij,ij->i", gaps, gaps))
    return np.minimum(np.concatenate(squares), 1e200)
