"""The share of a period's rows that moved from the earlier ones': in each column, and in all together."""

from typing import ClassVar

import numpy as np

from mmdcli.metrics.base import Kind, Metric
from mmdcli.metrics.past import Past
from mmdcli.metrics.readings import Measure, Readings, each
from mmdcli.stats.effects import column_gaps
from mmdcli.stats.gaps import Gaps
from mmdcli.stats.joint import JOINT, joint_gaps
from mmdcli.stats.summary import Summary

CHANCE = 4.0  # an effect's sampling noise is skewed, so it is matched this many deviations out


class Effects(Metric):
    name, two_sample, costly = "effects", False, True
    kinds: ClassVar = {
        "effect": Kind("effect", 0.1, side=1, relative=True),
        **dict.fromkeys(JOINT, Kind("effect", 0.15, side=1, topic="joint", relative=True, joint=True)),
    }

    def read(self, table: Summary, past: Past) -> Readings:
        if not past.known:
            return Readings.beside([])
        gaps, rows = (
            Gaps.concat([column_gaps(past, table, ordered=True), joint_gaps(past.sample, table.sample)]),
            len(table.sample),
        )
        measures = [*each("effect", table.schema.names), *map(Measure, JOINT)]
        return Readings.of(measures, gaps.effect, gaps.by_chance(CHANCE) / CHANCE * np.sqrt(rows), rows)
