"""Zeros and negative numbers, which defaults and lost signs leave behind."""

from typing import ClassVar

import numpy as np

from mmdcli.metrics.base import Kind, Metric
from mmdcli.metrics.past import Past
from mmdcli.metrics.readings import Readings, each
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.summary import Summary


class Zeros(Metric):
    name, two_sample = "zeros", False
    kinds: ClassVar = {
        "zero": Kind("share", 0.08, tails=24, near_zero=1),
        "negative": Kind("share", 0.15, near_zero=1),
    }

    def sums(self, rows: Frame) -> Array:
        finite = np.isfinite(rows.numbers)
        return np.count_nonzero([finite, rows.numbers == 0, finite & (rows.numbers < 0)], axis=2)

    def read(self, table: Summary, past: Past) -> Readings:
        finite, *hits = self.state(table)
        shares = zip(self.kinds, hits, strict=True)
        return Readings.beside([Readings.shares(each(kind, self.columns), n, finite) for kind, n in shares])
