"""Ties between two columns that held in almost every past row, and the share of rows that break them.

The dew point is never above the temperature, and a calm hour has no wind direction. Such a tie stays put
while both columns follow the season.
"""

from collections.abc import Sequence

import numpy as np

from mmdcli.metrics.readings import Measure, Readings
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.relations import Pair

EXCEPTIONS = 0.02  # of the rows that a tie concerns
INVARIANT_ROWS = 20
SEARCHED_ROWS, SEARCHED_COLUMNS = 8_192, 200
MOST_HABITS = 24  # of each kind


def habits(rows: Frame, related: Sequence[Pair]) -> tuple[Measure, ...]:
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
        found += [Measure(kind, (names[i], names[partners[i]])) for i in np.flatnonzero(tied.any(axis=1))][
            :MOST_HABITS
        ]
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
    return (*found, *ordered[:MOST_HABITS])


def broken(rows: Frame, ties: Sequence[Measure]) -> Readings:
    columns = dict(zip(rows.schema.numeric, rows.numbers, strict=True))
    hits = [_breaking(tie.kind, *(columns[name] for name in tie.columns)).sum() for tie in ties]
    return Readings.shares(ties, hits, len(rows))


def _breaking(kind: str, a: Array, b: Array) -> Array:
    if kind == "zero_alone":
        return (a == 0) & (b != 0)
    return np.isnan(a) & ~np.isnan(b) if kind == "missing_alone" else a > b
