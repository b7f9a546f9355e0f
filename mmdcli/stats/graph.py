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


@record
class Graph:
    points: Array  # directions, of which there are at least FEWEST_POINTS

    def links(self, rows: Array) -> tuple[Array, Array]:
        """From 0 to 1 for each row and point; and each row's closeness, the cosine to its nearest points.

        The row and the point have an equal say in what is near, so a sparse place has as many links as a
        crowded one.
        """
        cosines = rows @ self.points.T
        (edge, core), (their_edge, their_core) = self._bounds(cosines), self._own_bounds
        cosines -= core[:, None] / 2
        cosines -= their_core / 2
        cosines /= ((core - edge) / 2 + TIED)[:, None] + (their_core - their_edge) / 2
        cosines += 1
        return np.multiply(cosines.clip(0, 1, out=cosines), rows.any(axis=1)[:, None], out=cosines), core

    @cached_property
    def spread(self) -> Array:
        """Times a row's links: how far it belongs, from 0 to about 1, to each point's wider neighbourhood."""
        links = self.links(self.points)[0]
        return links / np.einsum("ij,ij->j", links, links)

    @cached_property
    def _own_bounds(self) -> tuple[Array, Array]:
        return self._bounds(self.points @ self.points.T)

    def _bounds(self, cosines: Array) -> tuple[Array, Array]:
        reach = max(len(self.points) // REACH, LEAST_REACH)
        nearest = np.sort(np.partition(cosines, -1 - reach)[:, -1 - reach :])
        return nearest[:, 0], nearest[:, -1 - reach // CORE]
