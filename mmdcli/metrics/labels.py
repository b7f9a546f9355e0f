"""The labels of a categorical column: the shares of the common ones, and those that are new or gone."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from mmdcli.findings import Condition, Finding
from mmdcli.metrics.base import Kind, Metric
from mmdcli.metrics.past import Past
from mmdcli.metrics.readings import Differences, Measure, Readings, each
from mmdcli.stats.effects import aligned_counts, all_counted
from mmdcli.stats.frame import Array
from mmdcli.stats.gaps import chance_of_split
from mmdcli.stats.summary import Summary

COMMON_LABELS = 512  # followed one by one, in all columns together
COMMON_ROWS, COMMON_SHARE = 3, 0.002  # of a period, on average
COUNTED = 0.98  # of the rows. Where a file had room for fewer labels, none is known to be new
FEW_LABELS, ENOUGH_ROWS = 20, 30  # for a list of labels to look complete
CLUSTER = 3  # rows that share a label come and go together, so this many count as one
LISTED_LABELS = 3
MOSTLY_REAL = 4  # one-sided labels are all named if they hold this many times the rows that chance gives
NOTABLE = 0.05  # a chance, below which a label is worth naming


class LabelShares(Metric):
    name = "labels"
    kinds: ClassVar = {
        "new": Kind(
            "share", 0.05, side=1, topic="new_labels", tails=24, relative=True, any_hour=True, noted=True
        ),
        "lost": Kind("share", side=-1, topic="lost_labels"),
        "share": Kind("share", 0.04),
        "rare": Kind("share", 0.08, side=1, relative=True),
    }

    def read(self, table: Summary, past: Past) -> Readings:
        return Readings.beside([self._shares(table, past, i) for i in range(len(self.columns))])

    def compare(self, table: Summary, baseline: Past) -> Differences:
        """The permutation test sees the shares, so only labels that one table lacks are read."""
        parts = []
        for i, name in enumerate(self.columns):
            _, before, after = aligned_counts(*_comparable(baseline, table, i))
            if before.any() and after.any():
                gained, lost = _one_sided(before, after), _one_sided(after, before)
                expected = Readings.shares(
                    each("new", [name]) + each("lost", [name]), *zip(gained[0], lost[1], strict=True)
                )
                observed = Readings.shares(expected.measures, *zip(gained[1], lost[0], strict=True))
                parts.append(Differences.of(expected, observed, [gained[2], lost[2]]))
        return Differences.beside(parts)

    def describe(self, measure: Measure, table: Summary, past: Summary) -> Finding | None:
        if measure.kind not in ("new", "lost"):
            return None
        name = measure.columns[0]
        old, new = _comparable(past, table, self.columns.index(name))
        sides = (new, old, table) if measure.kind == "new" else (old, new, past)
        found = _only_in(self.kinds[measure.kind].topic, name, *sides)
        shares = (0.0, found.effect) if measure.kind == "new" else (found.effect, 0.0)
        return replace(found, expected=shares[0], observed=shares[1])

    def _shares(self, table: Summary, past: Past, i: int) -> Readings:
        name, counts, known = self.columns[i], table.profile.labels[i], past.profile.labels[i]
        fewest = max(COMMON_ROWS * past.periods, COMMON_SHARE * sum(known.values()))
        common = sorted((-rows, label) for label, rows in known.items() if rows >= fewest)
        steady = [label for _, label in common if past.occurrences[i][label] >= past.periods / 2]
        steady = steady[: max(8, COMMON_LABELS // len(self.columns))]
        hits = {
            Measure("share", (name,), (Condition(name, label),)): counts.get(label, 0) for label in steady
        }
        if past.known:
            hits[Measure("rare", (name,))] = _filled(table, i) - sum(hits.values())
        if past.known and sum(known.values()) >= COUNTED * _filled(past, i):
            hits[Measure("new", (name,))] = sum(rows for label, rows in counts.items() if label not in known)
        hits[Measure("commonest", (name,))] = max(counts.values(), default=1) - 1
        return Readings.shares(hits, list(hits.values()), _filled(table, i))


def _filled(table: Summary, column: int) -> int:
    return table.rows - int(table.profile.missing[len(table.schema.numeric) + column])


def _comparable(old: Summary, new: Summary, column: int) -> tuple[dict[str, int], dict[str, int]]:
    """Each side's rows by label. Where some were left uncounted, the samples serve."""
    if sum(old.profile.labels[column].values()) >= COUNTED * _filled(old, column) and all_counted(
        new, column
    ):
        return old.profile.labels[column], new.profile.labels[column]
    return old.sample.labels[column].counts(), new.sample.labels[column].counts()


def _one_sided(lacking: Array, having: Array) -> tuple[tuple[float, float], tuple[float, float], int]:
    """The labels that only one side has, as (rows, of so many) on each side, and the places looked at.

    Unseen labels take about the share that labels seen once had (Good 1953). One that is common stands out
    even among many of those, so the clearer of the two accounts is given.
    """
    only, n, m = having[lacking == 0], int(lacking.sum()), int(having.sum())
    once, top, total = int((lacking == 1).sum()), int(only.max(initial=0)), int(only.sum())
    if not once and n >= ENOUGH_ROWS and np.count_nonzero(lacking) <= FEW_LABELS:
        return (0, n), (total, m), len(having)
    together = chance_of_split(once + 1, n + 1, total, m) ** (1 / CLUSTER) if total / m > once / n else 1
    if chance_of_split(0, n, top, m) * len(having) < min(together, NOTABLE):
        return (0, n), (top, m), len(having)
    return ((once + 1) / CLUSTER, (n + 1) / CLUSTER), (total / CLUSTER, m / CLUSTER), 1


def _only_in(
    kind: str, column: str, having: dict[str, int], lacking: dict[str, int], table: Summary
) -> Finding:
    """The labels that one side has alone, as far as chance does not explain them.

    Two samples of a column of rare labels each lack many of the other's. Were the rows dealt at random, a
    label of c rows would fall wholly on a side that has the share q of all rows with a chance of about qᶜ.
    """
    names, here, there = aligned_counts(having, lacking)
    m, n, both = int(here.sum()), int(there.sum()), here + there
    rows = m * table.rows / max(1, _filled(table, table.schema.categorical.index(column)))
    only = sorted(np.flatnonzero(there == 0).tolist(), key=lambda i: (-here[i], names[i]))
    found, expected = here[only].sum(), (both * (m / (n + m)) ** both).sum()
    if len(only) > LISTED_LABELS and found < MOSTLY_REAL * expected:
        clear = (chance_of_split(0, n, here[only], m) * len(names) <= NOTABLE).sum()
        if not clear or 2 * here[only[:clear]].sum() < found - expected:
            figures = {"share": found / rows, "by_chance": expected / rows}
            return Finding(f"{kind}.rare", (column,), figures, effect=max(found - expected, 0) / rows)
        only = only[:clear]
    examples, share = {"labels": [names[i] for i in only[:LISTED_LABELS]]}, here[only].sum() / rows
    return Finding(kind, (column,), {"count": len(only), "share": share}, examples, effect=share)
