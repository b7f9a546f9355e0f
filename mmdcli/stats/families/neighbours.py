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
from mmdcli.stats.graph import FEWEST_POINTS, MANY_DIMENSIONS, Graph, directions, within

PILOT_ROWS = 2_048
NUMBER_POINTS, VECTOR_POINTS = (256, 512), (256, 1_024)  # at least, and at most
BASELINE_POINTS = 512  # for vectors, where no point can be a row of the later table
REMOTE = (0.01, 0.05)  # shares of the pilot that count as far from all the points
CONE, CONE_ROWS = (0.035, 0.015), (24, 10)  # of the pilot, inside a cone's edge and its core; and at least


@record
class Neighbours(PairScreen):
    """For each space: whether a row is far from all points, its link to each, and whether it is in its cone.

    Links suit a small cluster in a sparse place, and cones a part of a crowded one. A fit on a baseline alone
    has no point in a new cluster, whose rows then link to the nearest ones, or are far.
    """

    name, sees = "neighbours", "a small cluster of vectors that is new or lost"
    gated = False  # the gate scans each period for clusters instead
    enough_rows = 4_096
    saved_as = ("prior", "spaces", "points", "cones", "remote")
    spaces: Array  # positions among the vector columns; −1 for the numbers together
    points: tuple[Array, ...]  # for each space, directions (points, width)
    cones: tuple[Array, ...]  # for each space, the cosines of the edges and of the cores (2, points)
    remote: tuple[Array, ...]  # for each space, the closeness below which a row is far (REMOTE, 1)

    @classmethod
    def suits(cls, schema: Schema) -> bool:
        return bool(_spaces(schema))

    @classmethod
    def fit(cls, pilot: Pilot) -> Self:
        # Many while the kernels can afford all of theirs, and again once most rows go unread.
        afforded = pilot.points**2 // 256 * cls.stride(pilot.fewest_rows) or PILOT_ROWS
        spaces, points, cones, remote, prior = [], [], [], [], []
        for space in _spaces(pilot.rows.frame.schema):
            rows = _directions(pilot.rows, space, PILOT_ROWS)
            if len(rows := rows[rows.any(axis=1)]) < FEWEST_POINTS:
                continue
            if pilot.fewest_rows is None and space >= 0:  # moved points would leave the fringes unwatched
                graph = Graph(rows[:BASELINE_POINTS].copy())
            else:
                graph = Graph.among(rows, np.clip(afforded, *(NUMBER_POINTS if space < 0 else VECTOR_POINTS)))
            cosines, inside = rows @ graph.points.T, np.maximum(np.multiply(CONE, len(rows)), CONE_ROWS)
            spaces.append(space)
            points.append(graph.points)
            cones.append(np.sort(cosines.T).T[-inside.astype(int)])
            remote.append(np.quantile(graph.links(cosines)[1], REMOTE).astype(np.float32)[:, None])
            prior += [0.1] * len(REMOTE) + [1 / len(graph.points)] * (2 * len(graph.points))
        return cls(np.array(prior), np.array(spaces, int), tuple(points), tuple(cones), tuple(remote))

    @property
    def weight(self) -> float:
        """The other families see little of a vector, and much of a table of numbers."""
        return 6.0 if (self.spaces >= 0).any() else 0.5

    def features(self, schema: Schema) -> list[Feature]:
        features = []
        for space, points in zip(self.spaces.tolist(), self.points, strict=True):
            measures = [f"share as remote as the outer {share:.0%}" for share in REMOTE]
            measures += [f"share {how} point {i}" for how in ("near", "around") for i in range(len(points))]
            features += [Feature((schema.vector[space],) if space >= 0 else (), m) for m in measures]
        return features

    def values(self, rows: Encoded) -> Array:
        blocks = [np.zeros((0, len(rows.frame)), np.float32)]
        for space, graph, cones, remote in zip(
            self.spaces, self._graphs, self.cones, self.remote, strict=True
        ):
            own = _directions(rows, space)
            links, closeness = graph.links(cosines := own @ graph.points.T)
            blocks.append(
                np.vstack([1 - within(closeness, remote, remote), links.T, within(cosines, *cones).T])
            )
            blocks[-1] *= own.any(axis=1)  # a missing vector is nowhere
        return np.vstack(blocks)

    def describe(self, feature: int, means: Array, gap: Gap) -> tuple[float, float, float]:
        before, after = means[:, feature].tolist()
        return before, after, gap.size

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
