"""The share of rows that lack a value, in a column of any kind."""

from typing import ClassVar

import numpy as np

from mmdcli.metrics.base import Kind, Metric
from mmdcli.metrics.past import Past
from mmdcli.metrics.readings import CERTAIN, Differences, Readings, each
from mmdcli.stats.effects import emptied
from mmdcli.stats.summary import Summary


class Missing(Metric):
    name = "missing"
    kinds: ClassVar = {"missing": Kind("share", 0.08, topic="null_rate")}

    def read(self, table: Summary, past: Past) -> Readings:
        counts = {name: (watch.missing, watch.rows) for name, watch in table.profile.watched.items()}
        counts |= {
            name: (n, table.rows) for name, n in zip(table.schema.names, table.profile.missing, strict=True)
        }
        missing, rows = np.array([counts.get(name, (0, 0)) for name in self.columns]).T
        return Readings.shares(each("missing", self.columns), missing, rows)

    def compare(self, table: Summary, baseline: Past) -> Differences:
        """A column that is empty on one side only has changed, however few the rows."""
        found, empty = super().compare(table, baseline), np.flatnonzero(emptied(baseline, table))
        names = {table.schema.names[i] for i in empty}
        found.observed.count[0, [name in names for name in self.columns]] = CERTAIN
        return found
