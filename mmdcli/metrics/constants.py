"""A column that holds one value in each table, but not the same one, has changed however few the rows."""

from typing import ClassVar

import numpy as np

from mmdcli.findings import Finding
from mmdcli.metrics.base import Kind, Metric
from mmdcli.metrics.past import Past
from mmdcli.metrics.readings import CERTAIN, Differences, Measure, Readings, each
from mmdcli.stats.summary import Summary


class Constants(Metric):
    name = "constants"
    kinds: ClassVar = {"constant": Kind("share", topic="constant")}

    def read(self, table: Summary, past: Past) -> Readings:
        """A gate has a column's mean and its labels' shares, which tell the same."""
        return Readings.beside([])

    def compare(self, table: Summary, baseline: Past) -> Differences:
        before, after = _constants(baseline), _constants(table)
        measures = each("constant", (n for n, value in before.items() if after.get(n, value) != value))
        return Differences.of(Readings.shares(measures, 0, 1), Readings.shares(measures, CERTAIN, CERTAIN))

    def describe(self, measure: Measure, table: Summary, past: Summary) -> Finding | None:
        (name,) = measure.columns
        values = {"before": _constants(past)[name], "after": _constants(table)[name]}
        return Finding("constant", (name,), {}, {} if name in table.schema.vector else values, effect=1)


def _constants(table: Summary) -> dict[str, object]:
    """The one value of each column that has it in every row."""
    schema, profile = table.schema, table.profile
    single = np.flatnonzero((profile.low == profile.high) & (profile.infinite == 0))
    found: dict[str, object] = {schema.numeric[i]: profile.low[i] for i in single}
    found |= {n: min(own) for n, own in zip(schema.categorical, profile.labels, strict=True) if len(own) == 1}
    vectors = zip(schema.vector, table.sample.vectors, strict=True)
    found |= {name: rows[0].tolist() for name, rows in vectors if (rows == rows[0]).all()}
    gappy = {schema.names[i] for i in np.flatnonzero(profile.missing)}
    return {name: value for name, value in found.items() if name not in gappy}
