"""Each numeric column's mean, size and missing share: in the whole period, and within each segment.

They come from sums over every row. None depends on a fit, so they stay comparable after any change of level.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from mmdcli.findings import Condition
from mmdcli.metrics.base import Kind, Metric
from mmdcli.metrics.past import Past
from mmdcli.metrics.readings import Measure, Readings
from mmdcli.records import record
from mmdcli.stats.frame import Array, Frame, Schema
from mmdcli.stats.summary import Summary

CELLS = 600  # segments times numeric columns, which bounds the time and the file
MOST_SEGMENTS = 256
SEGMENT_ROWS = 4  # of a segment in a period
STEADY = 0.5, 0.9  # share of the periods in which a label, or a whole number, must occur to be a segment
COVERED = 0.5, 0.95  # share of a column's rows that its segments must hold
CLOCK = re.compile(r"(^|_)(hour|hr|minute|min|second|sec|time)s?($|_)", re.I)  # such numbers are no codes
LARGEST = 1e100  # squares stay finite
TILE_ROWS = 4_096


@record
class Means(Metric):
    name, two_sample = "means", False
    kinds: ClassVar = {
        "size": Kind("log", 0.08, 0.05, contrasted=True, near_zero=3),
        "mean": Kind("units", 0.0, 0.15, tails=6, contrasted=True),
    }

    labels: tuple[Condition, ...]  # each marks out a segment
    centres: Array  # near each column's values, so that sums of squares keep their digits

    @classmethod
    def fit(cls, columns: tuple[str, ...], rows: Frame, held: Sequence[Measure], scale: float | None) -> Self:
        used = [measure.segment[0] for measure in held if measure.segment]
        labels = dict.fromkeys([*used, *(() if scale is None else steady_labels(rows, scale))])
        head = np.sort(np.where(np.isfinite(rows.numbers[:, :255]), rows.numbers[:, :255], np.nan), axis=1)
        middle = head[np.arange(len(head)), np.isfinite(head).sum(axis=1) // 2]
        centres = np.nan_to_num(middle).clip(-LARGEST, LARGEST)
        return cls(columns, tuple(labels)[: most_segments(rows.schema)], centres)

    def sums(self, rows: Frame) -> Array:
        """(1 + segments, 1 + 6 × columns): the rows, then six sums a column."""
        total = np.zeros((1 + len(self.labels), 1 + 6 * len(self.centres)))
        members = np.vstack([np.ones(len(rows), bool), *_members(rows, self.labels)])
        for start in range(0, len(rows), TILE_ROWS):
            numbers = rows.numbers[:, start : start + TILE_ROWS]
            present = np.isfinite(numbers)
            nonzero = present & (numbers != 0)
            offsets = np.where(present, numbers.clip(-LARGEST, LARGEST) - self.centres[:, None], 0)
            logs = np.log(np.where(nonzero, np.abs(numbers), 1))
            ones = np.ones((1, numbers.shape[1]))
            terms = np.vstack([ones, present, offsets, offsets**2, nonzero, logs, logs**2])
            total += members[:, start : start + TILE_ROWS].astype(float) @ terms.T
        return total

    def read(self, table: Summary, past: Past) -> Readings:
        sums = self.state(table)
        rows, (present, offsets, squares, nonzero, logs, log_squares) = (
            sums[:, :1],
            np.split(sums[:, 1:], 6, 1),
        )
        enough = rows >= np.r_[1, [SEGMENT_ROWS] * len(self.labels)][:, None]
        cells, (means, sizes, gaps) = self._cells, self._measures

        def mean(
            measures: tuple[Measure, ...], count: Array, total: Array, square: Array, centre: Array
        ) -> Readings:
            average = total / np.maximum(count, 1)
            spread = np.sqrt(np.maximum(square / np.maximum(count, 1) - average**2, 0))
            usable = enough & (count >= np.minimum(SEGMENT_ROWS, rows))
            return Readings.of(measures, (average + centre)[cells], spread[cells], (count * usable)[cells])

        # The profile has the whole period's missing values, and the shares of labels that are no numbers.
        missing, counted = ((x + 0 * present)[1:][cells[1:]] for x in (rows - present, rows * enough))
        coded = [i for i, label in enumerate(self.labels) if label.column in self.columns]
        shares = [Measure("share", (self.labels[i].column,), (self.labels[i],)) for i in coded]
        return Readings.beside(
            [
                mean(means, present, offsets, squares, self.centres),
                mean(sizes, nonzero, logs, log_squares, 0 * self.centres),
                Readings.shares(gaps, missing, counted),
                Readings.shares(shares, rows[1:][coded], rows[0]),
            ]
        )

    @cached_property
    def _cells(self) -> Array:
        """(1 + segments, columns): false for a column within its own segments."""
        owners = np.array([None, *(label.column for label in self.labels)], object)
        return owners[:, None] != np.array(self.columns, object)

    @cached_property
    def _measures(self) -> list[tuple[Measure, ...]]:
        groups = [(), *((label,) for label in self.labels)]
        cells = [((self.columns[j],), groups[i]) for i, j in np.argwhere(self._cells).tolist()]
        inner = [cell for cell in cells if cell[1]]
        kinds = {"mean": cells, "size": cells, "missing": inner}
        return [tuple(Measure(kind, *cell) for cell in own) for kind, own in kinds.items()]


def steady_labels(rows: Frame, scale: float) -> list[Condition]:
    """Labels, and whole numbers that may be codes, that most periods have enough rows of.

    Columns of few labels come first, since each is then covered whole.
    """
    owners, found = rows.index, []
    periods = len(np.unique(owners))
    columns = [
        (0, name, c.codes, c.names) for name, c in zip(rows.schema.categorical, rows.labels, strict=True)
    ]
    for name, values in zip(rows.schema.numeric, rows.numbers, strict=True):
        head = values[:2_048]
        if (
            (head == np.abs(np.floor(head))).all()
            and len(np.unique(head)) <= MOST_SEGMENTS
            and not CLOCK.search(name)
        ):
            distinct, codes = np.unique(values, return_inverse=True)
            columns.append((1, name, codes, tuple(map(_written, distinct.tolist()))))
    for numeric, name, codes, labels in columns:
        counts = np.bincount(codes + 1, minlength=len(labels) + 1)[1:]
        seen = np.bincount(
            np.unique(((codes.astype(np.int64) + 1) << 20) + owners) >> 20, minlength=len(labels) + 1
        )
        by_chance = periods * -np.expm1(-counts / periods)  # a thin sample misses even a steady label
        steady = (counts * scale >= SEGMENT_ROWS * periods) & (seen[1:] >= STEADY[numeric] * by_chance)
        steady &= (counts >= 8) & (counts < len(rows))
        # Otherwise these are the few commonest of very many values.
        if counts[steady].sum() >= COVERED[numeric] * counts.sum():
            order = [i for i in np.argsort(-counts, kind="stable").tolist() if steady[i]]
            found.append((numeric, len(order), [(name, labels[i]) for i in order]))
    return [Condition(*label) for _, _, labels in sorted(found) for label in labels]


def most_segments(schema: Schema) -> int:
    return min(MOST_SEGMENTS, CELLS // max(1, len(schema.numeric)))


def _written(number: float) -> str:
    return str(int(number)) if number.is_integer() else repr(number)


def _members(rows: Frame, segments: tuple[Condition, ...]) -> list[Array]:
    numbers = dict(zip(rows.schema.numeric, rows.numbers, strict=True))
    labels = dict(zip(rows.schema.categorical, rows.labels, strict=True))
    used = {segment.column for segment in segments} & labels.keys()
    codes = {column: {name: i for i, name in enumerate(labels[column].names)} for column in used}
    return [
        numbers[column] == float(label)
        if column in numbers
        else labels[column].codes == codes[column].get(label, -2)
        for column, label in ((one.column, str(one.label)) for one in segments)
    ]
