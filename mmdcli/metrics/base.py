"""What a metric is. `table.py` says which columns get which."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple, Self

import numpy as np

from mmdcli.findings import Finding
from mmdcli.metrics.past import Past
from mmdcli.metrics.readings import Differences, Measure, Readings
from mmdcli.records import record
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.summary import Summary


class Kind(NamedTuple):
    """All that a judge knows of a measure."""

    # share (kept as the arcsine of its root), gap (between two such), log, units (the column's own),
    # asinh (of the value in `unit`s: a log that allows zero and below),
    # relation (−1 to 1), effect (the share of rows that moved) or plain (0 to 1)
    scale: str
    floor: float = 0.0  # a smaller move from a forecast does not alert, unless the past was far steadier
    spreads: float = 0.0  # the same, in standard deviations of a row
    side: int = 0  # 1: only a rise alerts; -1: only a fall
    topic: str = ""  # the kind of its findings, where they have one of their own
    caution: float = 1.0  # widens its bands
    tails: float = 8.0  # degrees of freedom of its errors: real periods stray further than a normal variable
    relative: bool = False  # it holds a period against the earlier ones' rows
    joint: bool = False  # a change in any column may move it
    any_hour: bool = False  # it reads the same in a part of a period as in the whole
    of_size: bool = False  # it tells how much of the period arrived, so few rows make it no less certain
    contrasted: bool = False  # a segment's is forecast as its distance from the other rows'
    near_zero: float = 0.0  # how far it moves as its column nears zero, beside the share of negative values
    noted: bool = False  # where none was expected, even one row is worth a note
    unit: float = 1.0

    def in_units(self, values: Array) -> Array:
        """From the scale that is judged to the one that people read."""
        if self.scale in ("share", "gap"):
            return np.sin(values.clip(0, np.pi / 2)) ** 2
        if self.scale == "asinh":
            return np.sinh(values.clip(-400, 400)) * self.unit
        if self.scale == "log":
            return np.exp(values.clip(-700, 700))
        return values if self.scale == "units" else values.clip(-1 if self.scale == "relation" else 0, 1)


@record
class Metric:
    """A new metric needs `name`, `kinds` and `read`, and `sums` if it is to see every row."""

    name: ClassVar[str]
    kinds: ClassVar[Mapping[str, Kind]] = {}  # of its measures
    two_sample: ClassVar[bool] = True  # False where the permutation test sees the same changes
    costly: ClassVar[bool] = False  # then it is not read in periods that are too old to weigh in a forecast

    columns: tuple[str, ...]

    @classmethod
    def fit(cls, columns: tuple[str, ...], rows: Frame, held: Sequence[Measure], scale: float | None) -> Self:
        """A metric of segments or pairs goes on with those that a history has `held`.

        With a `scale` it may choose more. The rows are then a sample of the history in which each stands
        for so many, and has its period's number as its index.
        """
        return cls(columns)

    def sums(self, rows: Frame) -> Array | None:
        """Its state, which adds up over blocks, files, workers and periods. The last axis is the columns."""
        return None

    def state(self, table: Summary) -> Array:
        """The sums over every row or, where they were not kept, over the sample."""
        kept = table.profile.sums.get(self.name)
        if kept and kept.columns == self.columns:
            return kept.values
        if kept and (places := {name: i for i, name in enumerate(kept.columns)}).keys() >= {*self.columns}:
            return kept.values[..., [places[name] for name in self.columns]]
        sums = self.sums(table.sample)
        assert sums is not None
        return sums

    def read(self, table: Summary, past: Past) -> Readings:
        raise NotImplementedError

    def compare(self, table: Summary, baseline: Past) -> Differences:
        return Differences.of(self.read(baseline, baseline), self.read(table, baseline))

    def describe(self, measure: Measure, table: Summary, past: Summary) -> Finding | None:
        """More than the reading says, such as the new labels themselves."""
        return None
