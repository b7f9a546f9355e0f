"""Which rows are neighbours of which points, by the angle between them as seen from the centre of all."""

from functools import cached_property

import numpy as np

from mmdcli.records import record
from mmdcli.stats.frame import Array

MANY_DIMENSIONS = 32  # with fewer, kernels on distances still tell near from far
FEWEST_POINTS = 32
REACH, LEAST_REACH = 40, 12  # a link fades out at the nearest 1/40 of the points, or at this many
CORE = 8  # and is whole within this part of those
TIED = 0.02  # cosines so near are alike, or copies of one vector would be no neighbours


def directions(centred: Array) -> Array:
    """Rows of length 1, or 0 for a row of zeros. Unlike distances, angles favour no row near the centre."""
    lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred))[:, None]
    return (centred / np.maximum(lengths, 1e-20)).astype(np.float32, copy=False)


def within(cosines: Array, edge: Array, core: Array) -> Array:
    """0 outside the edge and 1 within the core. A hard step would magnify rounding."""
    ramp = cosines - core
    ramp /= core - edge + TIED
    ramp += 1
    return ramp.clip(0, 1, out=ramp)


@record
class Graph:
    points: Array  # directions, of which there are at least FEWEST_POINTS

    @staticmethod
    def among(rows: Array, points: int) -> "Graph":
        """Each of the first rows, moved to the mean of its neighbours, which is nearer a cluster's middle."""
        first = Graph(rows[:points])
        return Graph(directions(first.links(rows @ first.points.T)[0].T @ rows))

    def links(self, cosines: Array) -> tuple[Array, Array]:
        """From their cosines, 0 to 1 for each row and point; and each row's closeness to its nearest points.

        The row and the point have an equal say in what is near, so a sparse place has as many links as a
        crowded one.
        """
        (edge, core), (their_edge, their_core) = self._bounds(cosines), self._own_bounds
        return within(
            cosines, np.add.outer(edge / 2, their_edge / 2), np.add.outer(core / 2, their_core / 2)
        ), core

    @cached_property
    def _own_bounds(self) -> tuple[Array, Array]:
        return self._bounds(self.points @ self.points.T)

    def _bounds(self, cosines: Array) -> tuple[Array, Array]:
        reach = max(len(self.points) // REACH, LEAST_REACH)
        nearest = np.sort(np.partition(cosines, -1 - reach)[:, -1 - reach :])
        return nearest[:, 0], nearest[:, -1 - reach // CORE]
