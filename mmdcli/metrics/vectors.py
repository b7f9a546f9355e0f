"""The lengths of a column's vectors. A model that fails often writes zeros."""

from typing import ClassVar

import numpy as np

from mmdcli.metrics.base import Kind, Metric
from mmdcli.metrics.past import Past
from mmdcli.metrics.readings import Differences, Readings, each
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.summary import Summary


class Vectors(Metric):
    name = "vectors"
    kinds: ClassVar = {
        "length": Kind("units", 0.0, 0.15),
        "zero_vectors": Kind("share", 0.04, side=1, topic="zero_vectors"),
    }

    def sums(self, rows: Frame) -> Array:
        return np.array([(len(rows), np.sum(~vectors.any(axis=1))) for vectors in rows.vectors]).T

    def read(self, table: Summary, past: Past) -> Readings:
        parts = [self._zeros(table)]
        for name, vectors in zip(self.columns, table.sample.vectors, strict=True):
            lengths = np.sqrt(np.einsum("rd,rd->r", vectors, vectors, dtype=float))
            if len(known := lengths[np.isfinite(lengths)]):
                parts.append(Readings.of(each("length", [name]), known.mean(), known.std(), len(known)))
        return Readings.beside(parts)

    def compare(self, table: Summary, baseline: Past) -> Differences:
        """The permutation test sees the lengths."""
        return Differences.of(self._zeros(baseline), self._zeros(table))

    def _zeros(self, table: Summary) -> Readings:
        rows, zeros = self.state(table)
        return Readings.shares(each("zero_vectors", self.columns), zeros, rows)
