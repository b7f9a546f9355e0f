"""How far generated rows are from real ones, how sure that is, and in what way.

Write μ_A(t) for the mean of k(a, t) over A's rows. One pass over the tiles of distances gives it at every
row, and with it MMD², its variance, and the relative test of Bounliphone et al. (2016). The same tiles give
each row's ball, which reaches to its k-th neighbour, and so precision and recall (Kynkäänniemi et al., 2019),
density and coverage (Naeem et al., 2020).
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from mmdcli.records import record
from mmdcli.stats.distances import CHUNK_CELLS, PRECISIONS, Distances, squared_distances
from mmdcli.stats.frame import Array
from mmdcli.stats.kernels import KERNELS
from mmdcli.stats.ladder import DISTANCE_ROWS, distance_scale
from mmdcli.stats.nearest import TILE, Smallest, distances_to
from mmdcli.stats.strips import Strip, Tiling, map_strips

NEIGHBOURS = 5
RUNGS, NARROWEST = 4, 1 / 3  # the last σ, as a share of the distance that one pair in 100 is within
LEVEL = 0.05
TIED = {"float64": 1e-10, "float32": 1e-5}  # squared distances this close differ by rounding alone

TileKernel = Callable[[Array, Array, Array], Array]
"""From a tile of squared distances, with its rows and its columns, to a new tile of kernel values."""


@record
class Mixture:
    """A weighted sum of one kernel at several bandwidths."""

    name: str
    bandwidths: tuple[float, ...]
    weights: tuple[float, ...]

    @staticmethod
    def even(name: str, bandwidths: tuple[float, ...]) -> "Mixture":
        return Mixture(name, bandwidths, (1 / len(bandwidths),) * len(bandwidths))

    @staticmethod
    def ladder(name: str, sample: Array) -> "Mixture":
        """From the median distance down to near neighbours'. Each rung is divided by its noise."""
        z = sample[:DISTANCE_ROWS]
        median, near = np.sqrt(distance_scale(z.T))
        if KERNELS[name].anchored:  # its bandwidth is only a factor
            return Mixture.even(name, (float(median),))
        squares, bandwidths = squared_distances(z, z), np.geomspace(median, NARROWEST * near, RUNGS).tolist()
        noise = np.array([_noise(Mixture.even(name, (sigma,))(squares, z, z)) for sigma in bandwidths])
        weights = 1 / np.maximum(noise, 1e-2 * noise.max() + 1e-30)  # few rows may have no near pair
        return Mixture(name, tuple(bandwidths), tuple((weights / weights.sum()).tolist()))

    def __call__(self, squares: Array, rows: Array, columns: Array) -> Array:
        shape, floor = KERNELS[self.name], PRECISIONS[squares.dtype.name].floor
        gains = (shape.gain / np.square(self.bandwidths)).astype(squares.dtype)[:, None]
        clamp = floor if np.abs(gains).max() * squares.max() > -floor else None
        weights, flat = np.array(self.weights, squares.dtype), squares.ravel()
        values = np.empty_like(flat)
        for some in (slice(start, start + CHUNK_CELLS) for start in range(0, len(flat), CHUNK_CELLS)):
            shape.apply(np, terms := gains * flat[some], clamp)
            np.matmul(weights, terms, out=values[some])
        return values.reshape(squares.shape)


def _noise(gram: Array) -> float:
    """The spread of MMD² between two halves of these rows is proportional to this."""
    pairs = ~np.eye(len(gram), dtype=bool)
    means = gram.mean(axis=0, where=pairs)
    return float((gram - means - means[:, None]).std(where=pairs))


class _Means(NamedTuple):
    """Of a kernel matrix."""

    rows: Array
    columns: Array
    square: float

    @property
    def interaction(self) -> float:
        """The mean square of the doubly centred kernel."""
        return max(0.0, float(self.square - self.rows.mean() ** 2 - self.rows.var() - self.columns.var()))


def _walk(
    distances: Distances,
    others: Array | None,
    kernel: TileKernel,
    visit: Callable[[slice, slice, Array], None],
    tiling: Tiling,
) -> _Means:
    """`visit` sees every tile of distances. Without `others`, no row is paired with itself."""
    points, within = distances.points.values, others is None
    left = points if others is None else others

    def strip(rows: slice, tiles: Strip) -> tuple[slice, Array, Array, float]:
        across, down, square = np.zeros(rows.stop - rows.start), np.zeros(len(points)), 0.0
        for columns, tile in tiles:
            values = kernel(tile, left[rows], points[columns])
            if within and rows == columns:
                np.fill_diagonal(tile, np.inf)
                values = np.triu(values, 1)
            across += values @ np.ones(values.shape[1], values.dtype)
            down[columns] = np.ones(len(values), values.dtype) @ values
            square += np.einsum("ij,ij->i", values, values).sum(dtype=float)
            visit(rows, columns, tile)
        return rows, across, down, square

    by_row, by_column, total = np.zeros(len(left)), np.zeros(len(points)), 0.0
    for rows, across, down, square in map_strips(distances, strip, tiling, TILE, others):
        by_row[rows], by_column, total = across, by_column + down, total + square
    if within:
        means = (by_row + by_column) / (len(points) - 1)
        return _Means(means, means, 2 * total / (len(points) * (len(points) - 1)))
    return _Means(by_row / len(points), by_column / len(left), total / (len(left) * len(points)))


@record
class Cloud:
    """A table's points, with what they give among themselves."""

    points: Array
    means: _Means
    reach: Array  # each ball's squared radius
    tied: Array  # the balls that hold more than NEIGHBOURS rows, since the last of them has equals

    @staticmethod
    def of(distances: Distances, kernel: TileKernel, tiling: Tiling) -> "Cloud":
        smallest = Smallest(len(distances.points), NEIGHBOURS + 1, distances.dtype)

        def visit(rows: slice, columns: slice, tile: Array) -> None:
            smallest.add(rows, tile)
            if rows != columns:
                smallest.add(columns, tile.T)

        means = _walk(distances, None, kernel, visit, tiling)
        reach = smallest.values[:, NEIGHBOURS - 1] * (1 + TIED[distances.dtype.name])
        return Cloud(distances.points.values, means, reach, np.flatnonzero(smallest.values[:, -1] <= reach))


@record
class Distance:
    """From one candidate to the real rows."""

    mmd2: float
    bias: float  # what the kernel's diagonal adds to that
    pull: Array  # μ of the candidate, at each real row
    real_part: float  # this and the next: the variance that each side's rows give through the witness
    own_part: float
    real_pairs: float  # this and the next: the variance that is left between equal distributions
    own_pairs: float
    precision: float
    recall: float
    density: float
    coverage: float

    def biased(self) -> "Distance":
        return replace(self, mmd2=self.mmd2 + self.bias, bias=0.0)

    def interval(self) -> tuple[float, float]:
        """The variance grows with the true MMD², and the upper end allows for that, as Wilson's does."""
        z, first = NormalDist().inv_cdf(1 - LEVEL / 2), self.real_part + self.own_part
        variance = max(first, self.real_pairs + self.own_pairs)
        growth = first / max(self.mmd2 + self.bias, math.sqrt(variance), 1e-300)
        above = z**2 * growth / 2 + z * math.sqrt(variance + (z * growth / 2) ** 2)
        return self.mmd2 - z * math.sqrt(variance), max(self.mmd2 + above, 0.0)

    def p_further(self, other: "Distance", candidates: int) -> float:
        """Corrected over all pairs of candidates, since their order was taken from the same rows."""
        pairs = self.own_pairs + other.own_pairs
        first = _mean_variance(2 * (self.pull - other.pull)) + self.own_part + other.own_part
        variance = max(first - pairs, pairs)  # as estimated, the first part holds the second twice
        gap = self.mmd2 - other.mmd2
        one_sided = math.erfc(gap / math.sqrt(2 * variance)) / 2 if variance else float(gap <= 0)
        return min(1.0, one_sided * candidates * (candidates - 1))


def _mean_variance(values: Array) -> float:
    return float(values.var(ddof=1)) / len(values)


class Yardstick:
    """The real rows, made ready once for any number of candidates."""

    def __init__(self, points: Array, kernel: TileKernel, tiling: Tiling) -> None:
        self.kernel, self.distances, self.tiling = kernel, distances_to(points), tiling
        self.cloud = Cloud.of(self.distances, kernel, tiling)

    @cached_property
    def _ball_shares(self) -> Array:
        """One over the other real rows in each ball, so that repeated rows do not inflate the density."""
        real, held = self.cloud, np.full(len(self.cloud.points), float(NEIGHBOURS))

        def count(rows: slice, tiles: Strip) -> None:
            own = real.tied[rows]
            held[own] = sum(np.count_nonzero(tile <= real.reach[own, None], axis=1) for _, tile in tiles) - 1

        list(map_strips(self.distances, count, self.tiling, TILE, real.points[real.tied]))
        return (1 / np.maximum(held, NEIGHBOURS)).astype(real.points.dtype)

    def measure(self, points: Array, tiling: Tiling) -> Distance:
        real, own = self.cloud, Cloud.of(distances_to(points), self.kernel, tiling.part(0, 2))
        n, m, shares = len(real.points), len(points), self._ball_shares
        density, covered, recalled = np.zeros(m), np.zeros(n, bool), np.zeros(n, bool)

        def visit(rows: slice, columns: slice, tile: Array) -> None:
            inside = tile <= real.reach[columns]
            hit = np.flatnonzero(inside.any(axis=0))
            density[rows] += inside[:, hit] @ shares[columns][hit]
            covered[columns][hit] = True  # only ever set, so threads may share them
            recalled[columns][(tile <= own.reach[rows, None]).any(axis=0)] = True

        across = _walk(self.distances, points, self.kernel, visit, tiling.part(1, 2))
        return Distance(
            mmd2=float(real.means.rows.mean() + own.means.rows.mean() - 2 * across.rows.mean()),
            bias=self._bias(real) + self._bias(own),
            pull=across.columns,
            real_part=_mean_variance(2 * (real.means.rows - across.columns)),
            own_part=_mean_variance(2 * (own.means.rows - across.rows)),
            real_pairs=2 * real.means.interaction / (n * (n - 1)),
            own_pairs=2 * own.means.interaction / (m * (m - 1)) + 4 * across.interaction / (n * m),
            precision=float(np.mean(density > 0)),
            recall=float(recalled.mean()),
            density=float(density.mean()),
            coverage=float(covered.mean()),
        )

    def _bias(self, cloud: Cloud) -> float:
        z = cloud.points[: TILE[0]]
        diagonal = self.kernel(np.zeros((len(z), len(z)), z.dtype), z, z).diagonal().mean(dtype=float)
        return float(diagonal - cloud.means.rows.mean()) / len(cloud.points)
