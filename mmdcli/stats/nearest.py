"""Each row's nearest rows, from tiles of squared distances."""

import threading

import numpy as np

from mmdcli.stats.distances import Distances
from mmdcli.stats.frame import Array
from mmdcli.stats.strips import ONE_THREAD, Strip, Tiling, map_strips

TILE, SEARCH_TILE = (512, 512), (256, 1_024)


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
    count = min(count, len(searched.points))

    def search(own: slice, tiles: Strip) -> tuple[Array, Array]:
        each, places, squares = np.arange(own.stop - own.start), [], []
        for columns, tile in tiles:
            for _ in range(count):  # for so few, quicker than a partition
                best = tile.argmin(axis=1)
                places.append(columns.start + best)
                squares.append(tile[each, best])
                tile[each, best] = np.inf
        return np.array(places)[np.argmin(squares, axis=0), each], np.sort(squares, axis=0)[:count].T

    places, squares = zip(*map_strips(searched, search, tiling, SEARCH_TILE, rows), strict=True)
    return np.concatenate(places), np.concatenate(squares)
