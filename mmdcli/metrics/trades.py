"""Two labels that have traded places, as after a wrong lookup. Their shares need not show it.

The other columns tell the rows of two labels apart along one direction (Fisher's discriminant). After a
trade the labels lie the other way round along it.
"""

from itertools import combinations
from typing import ClassVar, NamedTuple

import numpy as np

from mmdcli.findings import Finding
from mmdcli.metrics.base import Kind, Metric
from mmdcli.metrics.past import Past
from mmdcli.metrics.readings import Measure, Readings, each
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.ranks import own_ranks
from mmdcli.stats.summary import Summary

FITTED_ROWS, MOST_COLUMNS, MOST_LABELS = 4_096, 24, 6  # columns of each kind, and labels of each
LABEL_ROWS = 10
RIDGE = 0.05
CROSSED = 0.75  # of the way to the other label's place
UNEQUAL = 2.0  # times the rows of another label
DISTINCT = 3.0  # standard errors between two labels, for their order to be read


class Trade(NamedTuple):
    way: float  # 0 until the labels have crossed, and 1 where each is in the other's place
    error: float
    labels: tuple[str, str]


class Trades(Metric):
    name, two_sample, costly = "trades", False, True
    kinds: ClassVar = {"traded": Kind("plain", 0.5, side=1, tails=24, topic="traded", relative=True)}

    def read(self, table: Summary, past: Past) -> Readings:
        found, rows = _trades(past.sample, table.sample) if past.known else {}, len(table.sample)
        errors = np.array([trade.error for trade in found.values()])
        ways = [trade.way for trade in found.values()]
        return Readings.of(each("traded", found), ways, errors * np.sqrt(rows), rows)

    def describe(self, measure: Measure, table: Summary, past: Summary) -> Finding:
        trade = _trades(past.sample, table.sample)[measure.columns[0]]
        return Finding("traded", measure.columns, {}, {"labels": list(trade.labels)})


def _trades(before: Frame, after: Frame) -> dict[str, Trade]:
    """For each column of labels, the pair that has gone furthest."""
    before, after = before.take(slice(FITTED_ROWS)), after.take(slice(FITTED_ROWS))
    labels = []
    for i, column in enumerate(before.labels[:MOST_COLUMNS]):
        counts = column.counts()
        labels += [(i, name) for name in sorted(counts, key=lambda n: (-counts[n], n))[:MOST_LABELS]]
    if not labels:
        return {}
    members = [np.array([_rows_of(rows, *label) for label in labels]) for rows in (before, after)]
    old, new = (np.vstack([m, _scores(rows)]) for m, rows in zip(members, (before, after), strict=True))
    unit = np.maximum(old.std(axis=1, keepdims=True), 0.1)
    old, new = old / unit, new / unit
    rows_before, rows_after = (own.sum(axis=1) for own in members)
    centres_before = old @ members[0].T / np.maximum(rows_before, 1)
    centres_after = new @ members[1].T / np.maximum(rows_after, 1)
    covariance, found = np.cov(old, bias=True).reshape(len(old), -1), {}
    owners = np.array([i for i, _ in labels] + [-1] * (len(old) - len(labels)))
    enough = np.minimum(rows_before, rows_after) >= LABEL_ROWS
    for i in dict.fromkeys(owners[: len(labels)].tolist()):
        others, trades = owners != i, [Trade(0, 0, ("", ""))]
        inverse = np.linalg.inv(covariance[np.ix_(others, others)] + RIDGE * np.eye(others.sum()))
        for a, b in combinations(np.flatnonzero(~others[: len(labels)] & enough).tolist(), 2):
            odds = [rows[a] / rows[b] for rows in (rows_before, rows_after)]
            if min(odds) > UNEQUAL or max(odds) < 1 / UNEQUAL:  # in a trade they would swap their sizes too
                continue
            was, now = (c[others, a] - c[others, b] for c in (centres_before, centres_after))
            chance_before, chance_after = (1 / rows[a] + 1 / rows[b] for rows in (rows_before, rows_after))
            apart = was @ inverse @ was - len(was) * chance_before  # squared, less what the fit invents
            if apart > DISTINCT**2 * (chance_before + chance_after):
                way = (1 - now @ inverse @ was / apart) / 2
                trades.append(
                    Trade(
                        min(way, 1) * (way > CROSSED),
                        np.sqrt(chance_after / apart) / 2,
                        (labels[a][1], labels[b][1]),
                    )
                )
        found[before.schema.categorical[i]] = max(trades)
    return found


def _rows_of(rows: Frame, column: int, label: str) -> Array:
    own = rows.labels[column]
    return np.asarray(own.codes == (own.names.index(label) if label in own.names else -2))


def _scores(rows: Frame) -> Array:
    """Ranks within the table itself, so that a season or a new unit leaves them alone."""
    return np.nan_to_num(own_ranks(rows.numbers[:MOST_COLUMNS]))
