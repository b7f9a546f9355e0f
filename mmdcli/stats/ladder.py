"""Gaussian kernels of several widths on whole rows, as Gram matrices or at reference points."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Self

import numpy as np

from mmdcli.records import record
from mmdcli.stats.distances import Distances, squared_distances
from mmdcli.stats.frame import Array
from mmdcli.stats.kernels import Kernel
from mmdcli.stats.slabs import Slabs
from mmdcli.stats.state import Saveable

RUNGS = 5
NEIGHBOURS = 10
MAX_HALVINGS = 4  # of σ², from one rung to the next
FLOOR = -7  # log₂ of the smallest kernel value: four squarings keep it clear of float32's slow subnormals
DISTANCE_ROWS = 768  # of the pilot, for the quantiles of distance
TILE_CELLS = 1 << 19  # with less work a call, threads spend their time handing over Python's lock
ROW_COST, SLAB_COST = 100, 800  # of a row's kernels and of a slab's sum, in coordinates of a distance


@record
class Ladder(Saveable):
    """Gaussian kernels whose σ² shrinks by a power of two a rung, so each is a power of the one before."""

    saved_as = ("sigma2", "rungs", "halvings", "points")
    sigma2: float  # of the first rung
    rungs: int
    halvings: int
    points: Array  # (reference points, coordinates)

    @classmethod
    def at_median(cls, space: Array, points: int) -> Self:
        """One kernel at the median distance."""
        median, _ = distance_scale(space)
        return cls(median, 1, 0, space[:, :points].T.copy())

    @classmethod
    def down_to_neighbours(cls, space: Array, points: int) -> Self:
        """From below the median distance down to that of near neighbours."""
        median, near = distance_scale(space[:, : DISTANCE_ROWS // 2])
        halvings = np.clip(np.rint(np.log2(4 * median / near) / (RUNGS - 1)), 1, MAX_HALVINGS)
        return cls(median / 2, RUNGS, int(halvings), space[:, :points].T.copy())

    @property
    def kernel(self) -> Kernel:
        """The first rung."""
        return Kernel("gaussian", (self.sigma2**0.5,))

    def gram(self, space: Array) -> Array:
        """The first rung's kernel between all rows."""
        return self.kernel(space.T, space.T).astype(space.dtype)

    def local_grams(self, space: Array) -> Iterator[Array]:
        """Kernels between all rows that give sparse places as much say as crowded ones.

        Each rung is divided by the roots of both rows' degrees. One more kernel takes each row's σ from its
        own neighbours (Zelnik-Manor and Perona's local scaling).
        """
        squared = squared_distances(space.T, space.T).astype(space.dtype)
        for kernel in self._climb(squared * (-0.5 / self.sigma2)):
            weight = kernel.sum(axis=0) ** -0.5
            yield kernel * weight * weight[:, None]
        neighbour = min(NEIGHBOURS, len(squared) - 1)
        reach = np.sqrt(np.partition(squared, neighbour, axis=1)[:, neighbour] + 1e-8 * self.sigma2)
        yield np.exp(-np.minimum(squared / reach / reach[:, None], 30))

    def kernel_sums(self, space: Array, edges: Array) -> Array:
        """(bins, rungs × points) sums of the kernels between rows and reference points.

        On a local ladder each row shares out one unit among the points, so rows in sparse places count fully.
        """
        if not len(self.points):
            return np.zeros((len(edges) - 1, 0))
        slabs, points = Slabs.of(edges, SLAB_COST / (len(space) + ROW_COST)), len(self.points)
        prepared = self._distances.prepare(space.take(slabs.rows, axis=1, mode="wrap").T)
        real, ones = slabs.real.astype(space.dtype), np.ones(points, space.dtype)
        sums = np.empty((len(slabs), self.rungs, points), space.dtype)
        step = min(len(slabs), max(1, TILE_CELLS // (points * slabs.length)))
        tile = np.empty((step * slabs.length, points), space.dtype)
        for first in range(0, len(slabs), step):
            own = slice(first * slabs.length, (first + step) * slabs.length)
            exponent = self._distances.tile(prepared[own], slice(None), tile[: len(real[own])])
            for rung, kernel in enumerate(self._climb(exponent)):
                weights = real[own] / (kernel @ ones + 1e-6) if self.rungs > 1 else real[own]
                slabs.sum(weights, kernel, sums[first : first + step, rung])
        return slabs.bin_sums(sums.reshape(len(slabs), -1))

    @cached_property
    def _distances(self) -> Distances:
        """Its tiles are the first rung's natural logarithms: `exp2` is vectorised on fewer processors."""
        return Distances(self.points, self.sigma2**0.5, -0.5, False, self.points.dtype.name)

    @cached_property
    def whitening(self) -> Array:
        """Maps the first rung's values to Nyström features, whose squared mean gap is the textbook MMD²."""
        values, vectors = np.linalg.eigh(self.kernel(self.points, self.points))
        kept = values > 1e-5 * values[-1]
        return vectors[:, kept] / np.sqrt(values[kept])

    def nystrom_features(self, z: Array) -> Array:
        """Those of single rows, of which `kernel_sums` and `whitening` give the sums."""
        return np.maximum(self.kernel(z, self.points), 2.0**FLOOR) @ self.whitening

    def _climb(self, exponent: Array) -> Iterator[Array]:
        kernel = np.exp(exponent.clip(FLOOR * math.log(2), 0, out=exponent), out=exponent)
        yield kernel
        for halving in range((self.rungs - 1) * self.halvings):
            if halving and halving % 4 == 0:
                np.maximum(kernel, 2.0**FLOOR, out=kernel)
            np.square(kernel, out=kernel)
            if (halving + 1) % self.halvings == 0:
                yield kernel


def distance_scale(space: Array) -> tuple[float, float]:
    """The median and first percentile of the positive squared distances."""
    squared = squared_distances(*[space[:, :DISTANCE_ROWS].T] * 2).ravel()
    if not len(positive := squared[squared > 1e-10 * max(1.0, squared.mean())]):
        return 1.0, 1.0
    positive.partition(places := [len(positive) // 2, len(positive) // 100])
    return float(positive[places[0]]), float(positive[places[1]])
