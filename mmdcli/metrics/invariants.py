"""Ties between two columns that held in almost every past row, and the share of rows that break them.

The dew point is never above the temperature, and a calm hour has no wind direction. Such a tie stays put
while both columns follow the season.
"""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np

from mmdcli.metrics.base import Kind, Metric
from mmdcli.metrics.past import Past
from mmdcli.metrics.readings import Measure, Readings
from mmdcli.metrics.relations import Dependence
from mmdcli.records import record
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.relations import Pair
from mmdcli.stats.summary import Summary

EXCEPTIONS = 0.02  # of the rows that a tie concerns
INVARIANT_ROWS = 20
SEARCHED_ROWS, SEARCHED_COLUMNS = 8_192, 200
MOST_INVARIANTS = 24  # of each kind


@record
class Invariants(Metric):
    name, two_sample = "invariants", False
    kinds: ClassVar = dict.fromkeys(("missing_alone", "zero_alone", "above"), Kind("share", 0.12, side=1))

    measures: tuple[Measure, ...]

    @classmethod
    def fit(cls, columns: tuple[str, ...], rows: Frame, held: Sequence[Measure], scale: float | None) -> Self:
        if scale is not None:  # a tie that no longer holds is dropped
            return cls(columns, _found(rows, Dependence.fit(columns, rows, held, scale).pairs))
        return cls(columns, tuple(measure for measure in held if measure.kind in cls.kinds))

    def read(self, table: Summary, past: Past) -> Readings:
        columns = dict(zip(self.columns, table.sample.numbers, strict=True))
        hits = [_breaking(tie.kind, *(columns[name] for name in tie.columns)).sum() for tie in self.measures]
        return Readings.shares(self.measures, hits, len(table.sample))


def _found(rows: Frame, related: Sequence[Pair]) -> tuple[Measure, ...]:
    rows = rows.take(slice(SEARCHED_ROWS))
    names, numbers, found = rows.schema.numeric, rows.numbers[:SEARCHED_COLUMNS], []
    for kind, flags in (("zero_alone", numbers == 0), ("missing_alone", np.isnan(numbers))):
        both = flags.astype(np.float32) @ flags.T.astype(np.float32)
        own = both.diagonal()
        tied = (
            (both >= (1 - EXCEPTIONS) * own[:, None])
            & (own[:, None] >= INVARIANT_ROWS)
            & (own <= len(rows) / 2)
        )
        np.fill_diagonal(tied, False)
        partners = np.where(tied, own, np.inf).argmin(axis=1) if len(own) else own  # the rarest says most
        first = np.flatnonzero(tied.any(axis=1))[:MOST_INVARIANTS]
        found += [Measure(kind, (names[i], names[partners[i]])) for i in first]
    columns, ordered = dict(zip(names, rows.numbers, strict=True)), []
    for a, b in (pair[::way] for pair in related if columns.keys() >= set(pair) for way in (1, -1)):
        x, y = (columns[name][np.isfinite(columns[a] + columns[b])] for name in (a, b))
        # Were the rows paired at random, many would break the order: it does not come from the ranges alone.
        if (
            len(x) >= INVARIANT_ROWS
            and np.mean(x > y) <= EXCEPTIONS / 10
            and np.mean(x > y[::-1]) >= EXCEPTIONS
        ):
            ordered.append(Measure("above", (a, b)))
    return (*found, *ordered[:MOST_INVARIANTS])


def _breaking(kind: str, a: Array, b: Array) -> Array:
    if kind == "zero_alone":
        return (a == 0) & (b != 0)
    return np.isnan(a) & ~np.isnan(b) if kind == "missing_alone" else a > b
