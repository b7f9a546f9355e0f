"""The ways to divide the rows into segments, and how the probes' means changed within each."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mmdcli.explain.pool import Pool
from mmdcli.explain.segments.probes import Probe
from mmdcli.findings import Condition
from mmdcli.records import record
from mmdcli.stats.frame import Array
from mmdcli.stats.partition import Partition, equal_to, meets

ROWS_A_SIDE = 4  # of a segment, in each table
MOST_SPLITS, MOST_SEGMENTS, SEARCHED = 12, 1_000, 200
FEW_CODES, SCREENED_ROWS, MOST_CODES = 32, 2_048, 256


@record
class Split:
    codes: Array  # each row's segment. The last code holds the rows that are in none
    segments: Sequence[tuple[Condition, ...]]
    doubt: float  # taken off a segment's z²: the more segments there are, the further one strays

    @cached_property
    def columns(self) -> set[str]:
        return {condition.column for condition in self.segments[0]}

    @staticmethod
    def by(pool: Pool, column: str) -> "Split | None":
        partition = Partition.of(pool.frame, column)
        size, numeric = len(partition.values), column in pool.frame.schema.numeric
        rows = np.minimum(*(np.bincount(c, minlength=size) for c in np.split(partition.codes, [pool.split])))
        if numeric:  # a missing number is seldom a kind of row, and mostly the trace of another fault
            rows[-1] = 0
        common = np.argsort(-rows, kind="stable")[: min(MOST_SEGMENTS, (rows >= ROWS_A_SIDE).sum())]
        lookup = np.full(size, len(common))
        lookup[common] = np.arange(len(common))
        if not len(common) or np.ptp(codes := lookup[partition.codes]) == 0:
            return None
        doubt = 2 * math.log(len(common)) + numeric * (1 if size <= FEW_CODES else 4)
        return Split(codes, [(equal_to(column, partition.values[code]),) for code in common.tolist()], doubt)

    @staticmethod
    def whole(pool: Pool) -> "Split":
        return Split(np.zeros(len(pool.frame), np.intp), [], 0.0)

    @staticmethod
    def around(pool: Pool, segment: tuple[Condition, ...]) -> "Split":
        """One segment and the rest. A range or a pair must beat a plain label clearly."""
        return Split((~meets(pool.frame, segment)).astype(np.intp), [segment], 12.0)


def likely_splits(pool: Pool) -> list[Split]:
    """By columns of labels, and then by those of few whole numbers, since stores often go by number."""
    schema, sizes = pool.frame.schema, {}
    for name, values in zip(schema.numeric[:SEARCHED], pool.frame.numbers[:, :SCREENED_ROWS], strict=False):
        known = values[np.isfinite(values)]
        if (known == np.rint(known)).all() and 1 < (size := len(np.unique(known))) <= MOST_CODES:
            sizes[name] = size
    labels = [name for name in schema.categorical if name not in schema.blanks]
    names = [*labels[:MOST_SPLITS], *sorted(sizes, key=sizes.__getitem__)][: MOST_SPLITS + 4]
    return [split for name in names if (split := Split.by(pool, name))][:MOST_SPLITS]


@record
class Changes:
    """Arrays of (probes, segments + 1)."""

    change: Array  # of the probe's mean
    variance: Array  # of that change
    weight: Array  # 0 where a table has too few rows
    mean: Array  # over both tables

    @staticmethod
    def of(tallies: Array) -> "Changes":
        """From (3, 2, probes, segments + 1): each table's rows, sums and sums of squares."""
        rows, sums, squares = tallies
        enough, rows = rows.min(axis=0) >= ROWS_A_SIDE, np.maximum(rows, 2)
        means, total = sums / rows, rows.sum(axis=0)
        mean, weight = sums.sum(axis=0) / total, rows.prod(axis=0) / total
        # The pooled variance errs where a small table has an outlier, and Welch's where it has no spread.
        pooled = (squares.sum(axis=0) / total - mean**2) / weight
        welch = ((squares / rows - means**2) / (rows - 1)).sum(axis=0)
        variance = np.maximum(np.maximum(pooled, welch), 1e-4 / weight)
        return Changes((means[1] - means[0]) * enough, variance, weight * enough, mean)

    @cached_property
    def squares(self) -> Array:
        """Each change's z²."""
        return self.change**2 / self.variance

    def over(self, segments: Array) -> tuple[Array, Array]:
        """Each probe's average change within these segments, which their mix cannot move; its variance."""
        weight = self.weight[:, segments]
        total = np.maximum(weight.sum(axis=1), 1e-9)
        variance = (weight**2 * self.variance[:, segments]).sum(axis=1) / total**2
        return (weight * self.change[:, segments]).sum(axis=1) / total, np.where(variance > 0, variance, 1e9)


class ProbeValues:
    """Probes on some of the rows, ready to be tallied under one split after another."""

    def __init__(self, probes: Sequence[Probe], current: Array, rows: Array | slice = slice(None)) -> None:
        self.rows, self.current, self.values = rows, current[rows], np.array([p.values[rows] for p in probes])
        self.unknown = [np.flatnonzero(np.isnan(values)) for values in self.values]
        self.values[np.isnan(self.values)] = 0
        # Most probes are flags, which few rows raise.
        self.raised = [
            np.flatnonzero(values != 0) if 4 * np.count_nonzero(values) < len(values) else slice(None)
            for values in self.values
        ]
        self.squares = self.values**2

    def changes(self, split: Split) -> Changes:
        cells, size = 2 * split.codes[self.rows] + self.current, 2 * len(split.segments) + 2
        rows, tallies = np.bincount(cells, minlength=size), np.empty((3, len(self.values), size))
        for i, (unknown, raised) in enumerate(zip(self.unknown, self.raised, strict=True)):
            tallies[0, i] = rows - np.bincount(cells[unknown], minlength=size)
            tallies[1, i] = np.bincount(cells[raised], self.values[i, raised], size)
            tallies[2, i] = np.bincount(cells[raised], self.squares[i, raised], size)
        return Changes.of(tallies.reshape(3, len(self.values), -1, 2).transpose(0, 3, 1, 2).copy())
