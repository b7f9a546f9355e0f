"""The share of a period's vectors that entered or left one cluster, against the earlier periods' rows.

No one feature's mean shows a small new topic: it is the scan over all places that does.
"""

from typing import ClassVar

import numpy as np

from mmdcli.metrics.base import Kind, Metric
from mmdcli.metrics.past import Past
from mmdcli.metrics.readings import Readings, each
from mmdcli.stats.clusters import changed_clusters
from mmdcli.stats.frame import Array
from mmdcli.stats.graph import MANY_DIMENSIONS
from mmdcli.stats.summary import Summary

ROWS = 2_048  # of the period and of the past, at most
BEYOND_DOUBT = 1.15  # a cluster's strength. A weaker one reads 0, so the reading has next to no noise


class Topics(Metric):
    name, two_sample, costly = "topics", False, True
    kinds: ClassVar = {"topic": Kind("effect", 0.015, side=1, relative=True)}

    def read(self, table: Summary, past: Past) -> Readings:
        sides = (
            zip(self.columns, past.sample.vectors, table.sample.vectors, strict=True) if past.known else ()
        )
        moved = {
            name: _moved(x, y, table.independent) for name, x, y in sides if x.shape[1] >= MANY_DIMENSIONS
        }
        return Readings.of(each("topic", list(moved)), list(moved.values()), 0, len(table.sample))


def _moved(before: Array, after: Array, independent: float) -> float:
    x, y = (rows[np.isfinite(rows).all(axis=1)] for rows in (before[:ROWS], after[:ROWS]))
    found = changed_clusters(x, y, independent, most=1)
    return sum(abs(one.shares[1] - one.shares[0]) for one in found if one.strength >= BEYOND_DOUBT)
