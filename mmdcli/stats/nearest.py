"""Each row's nearest rows, from tiles of squared distances."""

import threading

import numpy as np

from mmdcli.stats.distances import Distances
from mmdcli.stats.frame import Array
from mmdcli.stats.strips import ONE_THREAD, Strip, Tiling, map_strips

TILE = (512, 512)


def distances_to(points: Array) -> Distances:
    """Squared, in the points' own precision, and right even for rows that nearly coincide."""
    return Distances(points, 1.0, gain=1.0, sharp=True, dtype=points.dtype.name)


class Smallest:
    """The few smallest values of each row so far, in order. Threads may share one."""

    def __init__(self, rows: int, count: int, dtype: np.dtype) -> None:
        self.values, self._lock = np.full((rows, count), np.inf, dtype), threading.Lock()

    def add(self, rows: slice, tile: Array) -> None:
        kept, count = self.values[rows], self.values.shape[1]
        better = np.flatnonzero(tile.min(axis=1) < kept[:, -1])  # after a few tiles, most rows gain nothing
        found = np.ascontiguousarray(tile[better])
        found.partition(min(count, tile.shape[1]) - 1, axis=1)
        with self._lock:
            kept[better] = np.sort(np.hstack([kept[better], found[:, :count]]), axis=1)[:, :count]


def nearest(rows: Array, searched: Distances, count: int, tiling: Tiling = ONE_THREAD) -> tuple[Array, Array]:
    """Each row's nearest point, the first of equals, and its squared distances to the `count` nearest."""
    smallest = Smallest(len(rows), min(count, len(searched.points)), searched.dtype)

    def search(own: slice, tiles: Strip) -> Array:
        best = np.zeros(own.stop - own.start, int)
        for columns, tile in tiles:
            closer = tile.min(axis=1) < smallest.values[own, 0]
            best[closer] = columns.start + tile[closer].argmin(axis=1)
            smallest.add(own, tile)
        return best

    return np.concatenate(list(map_strips(searched, search, tiling, TILE, rows))), smallest.values
