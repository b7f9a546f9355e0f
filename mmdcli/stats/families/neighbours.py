"""The neighbours family: a scan for a small cluster that came or went, in a space of many dimensions."""

from functools import cached_property
from typing import Self

import numpy as np

from mmdcli.records import record
from mmdcli.stats.evidence import Feature
from mmdcli.stats.families.base import Gap, Pilot
from mmdcli.stats.families.coordinates import Encoded
from mmdcli.stats.families.screen import PairScreen
from mmdcli.stats.frame import Array, Schema
from mmdcli.stats.graph import FEWEST_POINTS, MANY_DIMENSIONS, Graph, directions

LEAST_POINTS, VECTOR_POINTS, NUMBER_POINTS = 256, 2_048, 512  # the last two: at most
BASELINE_POINTS = 512  # at least, for vectors, where no point can be a row of the later table
REMOTE = (0.01, 0.05)  # shares of the pilot that count as far from all the points


@record
class Neighbours(PairScreen):
    """For each space: how far a row is a neighbour of each of some pilot rows, or far from them all.

    A fit on a baseline alone has no point in a new cluster. Its rows then crowd the nearest ones, or are far.
    """

    name, sees = "neighbours", "a small cluster of vectors that is new or lost"
    enough_rows = 4_096
    saved_as = ("prior", "spaces", "points", "remote")
    spaces: Array  # positions among the vector columns; −1 for the numbers together
    points: tuple[Array, ...]  # for each space, directions (points, width)
    remote: Array  # (spaces, REMOTE): the closeness below which a row is far

    @classmethod
    def suits(cls, schema: Schema) -> bool:
        return bool(_spaces(schema))

    @classmethod
    def fit(cls, pilot: Pilot) -> Self:
        # Many while the kernels can afford all of theirs, and again once most rows go unread.
        afforded = pilot.points**2 // 128 * cls.stride(pilot.fewest_rows) or VECTOR_POINTS
        least = BASELINE_POINTS if pilot.fewest_rows is None else LEAST_POINTS
        spaces, points, remote, prior = [], [], [], []
        for space in _spaces(pilot.rows.frame.schema):
            rows = _directions(pilot.rows, space, VECTOR_POINTS)
            rows = rows[rows.any(axis=1)]
            if len(rows) >= FEWEST_POINTS:
                limits = (least, VECTOR_POINTS) if space >= 0 else (LEAST_POINTS, NUMBER_POINTS)
                graph = Graph(rows[: np.clip(afforded, *limits)].copy())
                spaces.append(space)
                points.append(graph.points)
                remote.append(np.quantile(graph.links(rows)[1], REMOTE))
                prior += [0.1] * len(REMOTE) + [1 / len(graph.points)] * len(graph.points)
        return cls(np.array(prior), np.array(spaces, int), tuple(points), np.reshape(remote, (-1, 2)))

    @property
    def weight(self) -> float:
        """The other families see little of a vector, and much of a table of numbers."""
        return 6.0 if (self.spaces >= 0).any() else 0.5

    def features(self, schema: Schema) -> list[Feature]:
        features = []
        for space, points in zip(self.spaces.tolist(), self.points, strict=True):
            measures = [f"share as remote as the outer {share:.0%}" for share in REMOTE]
            measures += [f"share near point {i}" for i in range(len(points))]
            features += [Feature((schema.vector[space],) if space >= 0 else (), m) for m in measures]
        return features

    def values(self, rows: Encoded) -> Array:
        blocks = [np.zeros((0, len(rows.frame)), np.float32)]
        for space, graph, remote in zip(self.spaces.tolist(), self._graphs, self.remote, strict=True):
            own = _directions(rows, space)
            links, closeness = graph.links(own)
            far = ((remote[:, None] - closeness) * 50).clip(0, 1)  # a hard step would magnify rounding
            blocks += [far * own.any(axis=1), links.T]
        return np.vstack(blocks, dtype=np.float32)

    def tested_sums(self, sums: Array, means: Array) -> Array:
        """Each point with its own neighbours, so that a cluster counts whole whatever its shape."""
        tested, start = sums.copy(), 0
        for graph in self._graphs:
            own = slice(start + len(REMOTE), start := start + len(REMOTE) + len(graph.points))
            tested[:, own] = sums[:, own] @ graph.spread
        return tested

    def describe(self, feature: int, means: Array, gap: Gap) -> tuple[float, float, float]:
        before, after = self.tested_sums(means, means)[:, feature].tolist()
        return before, after, gap.size

    def forecasts(self, feature: Feature) -> bool:
        """The gate has closer measures of a table's numbers."""
        return bool(feature.columns)

    @cached_property
    def _graphs(self) -> list[Graph]:
        return [Graph(points) for points in self.points]


def _spaces(schema: Schema) -> list[int]:
    widths = (len(schema.numeric), *schema.widths)
    return [space for space, width in enumerate(widths, -1) if width >= MANY_DIMENSIONS]


def _directions(rows: Encoded, space: int, most: int | None = None) -> Array:
    """Both kinds of space are centred on the pilot."""
    if space < 0:
        return directions(rows.scores[: len(rows.levels), :most].T)
    return directions(rows.vectors[space][:most, : rows.frame.schema.widths[space]])
