"""The export as a whole: its rows, their copies, and how much of their period they cover."""

from typing import ClassVar

import numpy as np

from mmdcli.metrics.base import Kind, Metric
from mmdcli.metrics.past import Past
from mmdcli.metrics.readings import Measure, Readings
from mmdcli.stats.summary import Summary

ROWS, REPEATS, STARTS, ENDS = map(Measure, ("rows", "repeats", "starts", "ends"))
COUNT_SPREAD = 0.5  # half of a Poisson count's, since many tables have a fixed number of rows


class Export(Metric):
    name, two_sample = "export", False  # two tables may well differ in size
    kinds: ClassVar = {
        "rows": Kind("log", 0.25, topic="rows", any_hour=True, of_size=True),
        "repeats": Kind("share", 0.08, side=1, tails=24, topic="repeats", any_hour=True),
        "starts": Kind("plain", 0.25, side=1, topic="times", any_hour=True, of_size=True),
        "ends": Kind("plain", 0.08, side=-1, topic="times", any_hour=True, of_size=True),
    }

    def read(self, table: Summary, past: Past) -> Readings:
        rows, copies = table.rows, table.profile.copies
        counted = int(copies.counts.sum()) if copies else 0
        return Readings.beside(
            [
                Readings.of([ROWS], np.log(rows), COUNT_SPREAD, rows),
                Readings.shares([REPEATS], counted * copies.repeated if copies else 0, counted),
                # The gap before the first of n rows is about 1/n of the period.
                Readings.of([STARTS, ENDS], table.profile.covered, rows**-0.5, rows),
            ]
        )
