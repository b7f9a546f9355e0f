"""The tables of a score matrix: several inputs, or the periods of one. Each input is read once."""

from collections.abc import Sequence
from operator import add

import numpy as np

from mmdcli.columns.dataset import Dataset
from mmdcli.errors import InputError
from mmdcli.records import record
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.reference.sums import KernelSums, add_periods
from mmdcli.stats.summary import Summary

MAX_TABLES = 1_000


@record
class Tables:
    datasets: Sequence[Dataset]
    by: str | None = None

    def __post_init__(self) -> None:
        if self.by is not None and not 2 <= (count := len(self.names)) <= MAX_TABLES:
            cure = "shorter periods" if count < 2 else "longer periods, or keep some with --where"
            raise InputError(
                f"a matrix needs 2 to {MAX_TABLES:,} periods, and --by {self.by} gives {count:,}; use {cure}"
            )

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.datasets[0].periods if self.by else (data.name for data in self.datasets))

    @property
    def summaries(self) -> list[Summary]:
        return [*self.datasets[0].periods.values()] if self.by else [data.summary for data in self.datasets]

    def rows(self) -> Frame:
        """All rows, table after table."""
        pooled = Frame.concat([data.frame() for data in self.datasets])
        if pooled.periods is None:
            return pooled
        place = {name: i for i, name in enumerate(self.names)}
        owner = np.array([*(place[name] for name in pooled.periods.names), -1])[pooled.periods.codes]
        return pooled.take(np.argsort(owner, kind="stable")[np.sum(owner < 0) :])

    def means(self, sums: KernelSums) -> Array:
        """Each table's mean kernel value at the points."""
        if self.by is None:
            return np.array([data.fold(sums.total, add) / data.rows for data in self.datasets])
        (data,) = self.datasets
        totals = data.fold(sums.by_period, add_periods)
        return np.array([totals[name] / period.rows for name, period in data.periods.items()])
