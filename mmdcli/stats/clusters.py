"""The clusters of vectors that hold clearly different shares of two tables: Kulldorff's scan, over cones."""

from typing import NamedTuple

import numpy as np

from mmdcli.stats.frame import Array
from mmdcli.stats.graph import FEWEST_POINTS, Graph, directions

CANDIDATES = 1_024
BY_CHANCE = 11.0  # a log-likelihood ratio that the best cone of two like samples seldom reaches
LOOSEST = 1 / 3  # of the nearest row's cosine to the axis. A wider cone would take in unrelated clusters
WILD = 100  # times the usual largest entry. Beyond it, a few rows would set the centre
SIZES = 48  # of a cone, that are tried along every axis


class Cluster(NamedTuple):
    members: tuple[Array, Array]  # rows of each table, the most central first
    shares: tuple[float, float]
    strength: float  # 1 is the edge of chance
    direction: Array

    @property
    def side(self) -> int:
        """The table that has more of it."""
        return int(self.shares[1] > self.shares[0])


def changed_clusters(x: Array, y: Array, independent: float = 1.0, most: int = 4) -> list[Cluster]:
    """Of rows in random order, of which a share are `independent`. Each is sought among the rows left."""
    if not len(x) or not len(y):
        return []
    pooled, current = _centred(x, y), np.arange(len(x) + len(y)) >= len(x)
    # Each table's rows are spread evenly, so that the first of any length stand for both.
    left = np.argsort(np.r_[np.arange(len(x)) / len(x), np.arange(len(y)) / len(y)], kind="stable")
    left, found = left[pooled[left].any(axis=1)], list[Cluster]()
    while len(found) < most and len(left) >= FEWEST_POINTS and np.ptp(1 * current[left]):
        rows, sides = pooled[left], current[left]
        direction, inside, evidence = _best_cone(directions(rows), sides)
        if evidence * independent < BY_CHANCE or _is_shift(rows, sides, direction, inside, evidence):
            break
        old, new = left[inside][~sides[inside]], left[inside][sides[inside]] - len(x)
        strength = (evidence * independent / BY_CHANCE) ** 0.5
        found.append(Cluster((old, new), (len(old) / len(x), len(new) / len(y)), strength, direction))
        left = np.delete(left, inside)
    return found


def cluster_map(x: Array, y: Array, clusters: list[Cluster]) -> Array:
    """(rows of both, 2): in the plane that sets the clusters furthest apart, and else the other rows."""
    rows = directions(_centred(x, y))
    spread = rows[:: 1 + len(rows) // 256]
    guides = np.vstack([*(cluster.direction for cluster in clusters), spread / len(spread) ** 0.5])
    return np.pad(rows @ np.linalg.svd(guides, full_matrices=False)[2][:2].T, ((0, 0), (0, 1)))[:, :2]


def _centred(x: Array, y: Array) -> Array:
    rows = np.vstack([x, y], dtype=float)
    unit = np.median(np.abs(rows).max(axis=1)) or 1.0
    rows = rows.clip(-WILD * unit, WILD * unit) / unit
    return (rows - rows.mean(axis=0)).astype(np.float32)


def _best_cone(rows: Array, current: Array) -> tuple[Array, Array, float]:
    """Its axis, its rows from the axis outwards, and its evidence."""
    axes = Graph.among(rows, CANDIDATES).points
    cosines, sizes = axes @ rows.T, np.unique(np.geomspace(4, len(rows) // 2, SIZES).astype(int))
    nearest = np.argsort(-cosines)
    hits = np.cumsum(current[nearest], axis=1, dtype=np.int32)
    widest = np.sum(cosines >= LOOSEST * cosines.max(axis=1, keepdims=True), axis=1).clip(max=sizes[-1])
    best = (_evidence(hits[:, sizes - 1], sizes, current) * (sizes <= widest[:, None])).max(axis=1).argmax()
    # Along the best axis every edge is tried, but none between copies of a vector.
    edges = 1 + np.flatnonzero(np.diff(cosines[best, nearest[best]], append=-2) < -1e-5)
    edges = edges[edges <= max(widest[best], edges[0])]
    evidence = _evidence(hits[best, edges - 1], edges, current)
    return axes[best], nearest[best, : edges[evidence.argmax()]], float(evidence.max())


def _is_shift(rows: Array, current: Array, direction: Array, inside: Array, evidence: float) -> bool:
    """Whether most of the evidence goes once each table is centred on its own mean."""
    means = np.array([rows[side].mean(axis=0) for side in (~current, current)])
    nearest = np.argsort(-directions(rows - means[1 * current]) @ direction)[: len(inside)]
    return bool(_evidence(current[nearest].sum(), len(nearest), current) < evidence / 4)


def _evidence(hits: Array, size: Array | int, current: Array) -> Array:
    """The log-likelihood ratio for `hits` current rows among `size`, against one share for all."""

    def likelihood(ones: Array, rows: Array | int) -> Array:
        counts = np.array([ones, rows - ones], float)
        return np.sum(counts * np.log(np.maximum(counts, 1) / np.maximum(rows, 1)), axis=0)

    total, rows = current.sum(), len(current)
    return likelihood(hits, size) + likelihood(total - hits, rows - size) - likelihood(total, rows)
