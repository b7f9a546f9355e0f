"""The columns family: each column alone, under a few kernels that each see one kind of change."""

from functools import reduce
from typing import Self

import numpy as np

from mmdcli.records import record
from mmdcli.stats.bins import tile_sums
from mmdcli.stats.evidence import Feature
from mmdcli.stats.families.base import Family, Pilot, Splits
from mmdcli.stats.families.coordinates import Encoded
from mmdcli.stats.families.fusion import ABSENT, standardised
from mmdcli.stats.frame import Array, Schema
from mmdcli.stats.ranks import LEVELS, SCORES

SPIKE_COLUMNS = 64  # wider tables keep only the smooth features, which bounds memory
COUNT_CELLS = 1 << 16
GAP_CELLS = 1 << 19  # splits × features held at a time
RESERVE = 0.5  # handicap, in standard deviations, of the statistics for rarer kinds of change


def _smooth_features() -> Array:
    """(levels, features): the score, its square, two tails, missing, and a kernel at six reference points."""
    bumps = [np.exp(-((SCORES - point) ** 2) / (2 * 0.5**2)) for point in np.linspace(-1.75, 1.75, 6)]
    tails = [np.clip(side * SCORES - 1.8, 0, 0.6) for side in (-1, 1)]
    present = np.column_stack([SCORES, SCORES**2 - 1, *tails, 0 * SCORES, *bumps])
    return np.vstack([present, np.eye(present.shape[1])[4]])


_SMOOTH = _smooth_features()
SHIFT, SPREAD, TAILS, MISSING, SHAPE, SPIKES = 0, 1, slice(2, 4), 4, slice(5, 11), slice(11, None)


_MEASURES = ["rank", "rank spread", "low tail", "high tail", "missing", *(f"bump {i}" for i in range(6))]
_MEASURES += [f"level {i}" for i in range(LEVELS + 1)]


@record
class Columns(Family):
    """Its sums are the numeric columns' features, then each categorical and each vector column's."""

    name, sees, saved_as = "columns", "one column among many", ("sizes",)
    signals = False  # every column gets a p-value, and an explanation in its own units
    gated = False  # the gate reads each column in its own units instead
    sizes: tuple[int, ...]  # features of each categorical and each vector column

    @classmethod
    def fit(cls, pilot: Pilot) -> Self:
        labels = (column.size for column in pilot.coordinates.labels)
        return cls((*labels, *(vector.shape[1] for vector in pilot.rows.vectors)))

    def features(self, schema: Schema) -> list[Feature]:
        measures = _MEASURES[: numeric_basis(len(schema.numeric)).shape[1]]
        others = zip(schema.categorical + schema.vector, self.sizes, strict=True)
        return [
            *(Feature((name,), measure) for name in schema.numeric for measure in measures),
            *(Feature((name,), f"level {i}") for name, size in others for i in range(size)),
        ]

    def starts(self, schema: Schema) -> Array:
        """Each column's first feature, and the end of the last one's."""
        numeric = len(schema.numeric)
        return np.cumsum([0, *[numeric_basis(numeric).shape[1]] * numeric, *self.sizes])

    def sums(self, rows: Encoded, edges: Array) -> Array:
        bin_of_row, dtype = np.repeat(np.arange(len(edges) - 1), np.diff(edges)), rows.scores.dtype.name
        blocks = [numeric_sums(rows.levels, bin_of_row, dtype)]
        for size, levels in zip(self.sizes, rows.label_levels, strict=False):
            blocks.append(level_counts(levels[None], size, bin_of_row)[:, 0])
        blocks += [tile_sums(vector.__getitem__, edges) for vector in rows.vectors]
        return np.hstack(blocks, dtype=dtype) if len(blocks) > 1 else blocks[0]

    def statistics(self, splits: Splits) -> Array:
        """One for each column, in the order of the schema."""
        weights, numbers = splits.weights, _numeric_part(splits)
        units, numeric, basis = numbers.shape
        statistics = np.empty((len(weights), numeric + len(self.sizes)), np.result_type(weights, numbers))
        step = max(1, GAP_CELLS // (len(weights) * basis))
        for start in range(0, numeric, step):
            own = slice(start, min(start + step, numeric))
            # Laid out feature by feature, so that each later step runs over one stretch of memory.
            gaps = numbers[:, own].T.reshape(-1, units) @ weights.T
            statistics[:, own] = numeric_statistics(gaps.reshape(basis, -1, len(weights)).T)
        others = np.split(
            splits.sums[self.name][:, numeric * basis :], np.cumsum(self.sizes, dtype=int), axis=1
        )
        labels = len(splits.schema.categorical)
        rest = [label_statistics(weights @ sums) for sums in others[:labels]]
        for sums, width in zip(others[labels:], splits.schema.widths, strict=False):
            rest.append(vector_statistics(weights @ sums, width))
        statistics[:, numeric:] = np.transpose(rest)
        # A watched column has no p-value to list, so a change in its blanks is left to the gaps family.
        statistics[:, numeric + labels - len(splits.schema.blanks) : numeric + labels] = ABSENT
        return statistics


def pooled_statistics(splits: Splits) -> list[Array]:
    """Of the numbers' normal scores: shifts in any direction, shifts all one way, and spreads all one way."""
    numbers, weights = _numeric_part(splits), splits.weights
    shifts, spreads = numbers[..., SHIFT].copy(), numbers[..., SPREAD].sum(axis=1)
    parts = np.array_split(shifts, 1 + shifts.shape[1] * len(weights) // GAP_CELLS, axis=1)
    squares = sum(np.square(weights @ part).sum(axis=1) for part in parts)
    return [np.asarray(squares), (weights @ shifts.sum(axis=1)) ** 2, (weights @ spreads) ** 2]


def _numeric_part(splits: Splits) -> Array:
    """(units, columns, features)."""
    sums, numeric = splits.sums[Columns.name], len(splits.schema.numeric)
    basis = numeric_basis(numeric).shape[1]
    return sums[:, : numeric * basis].reshape(len(sums), numeric, basis)


def numeric_basis(columns: int) -> Array:
    """Turns a numeric column's counts by level into its features."""
    return np.hstack([_SMOOTH, np.eye(LEVELS + 1)]) if columns <= SPIKE_COLUMNS else _SMOOTH


def numeric_sums(levels: Array, bin_of_row: Array, dtype: str) -> Array:
    """(bins, columns × features) from levels (columns, rows), a few columns at a time to stay in cache."""
    bins, basis = int(bin_of_row[-1]) + 1, numeric_basis(len(levels)).astype(dtype)
    sums = np.empty((bins, len(levels), basis.shape[1]), dtype)
    step = max(1, COUNT_CELLS // max(bins * len(basis), len(bin_of_row)))
    for columns in (slice(start, start + step) for start in range(0, len(levels), step)):
        counts = level_counts(levels[columns], len(basis), bin_of_row).reshape(-1, len(basis))
        sums[:, columns] = (counts.astype(dtype) @ basis).reshape(bins, -1, basis.shape[1])
    return sums.reshape(bins, -1)


def level_counts(levels: Array, size: int, bin_of_row: Array) -> Array:
    """(bins, columns, size) from levels (columns, rows), for rows that are sorted by bin."""
    bins, columns = int(bin_of_row[-1]) + 1, len(levels)
    cells = levels + bin_of_row * (columns * size)
    cells += np.arange(columns)[:, None] * size
    return np.bincount(cells.ravel(), minlength=bins * columns * size).reshape(bins, columns, size)


def numeric_statistics(gaps: Array) -> Array:
    """(splits, columns) from the gaps between the two means (splits, columns, features)."""
    squares = gaps**2
    rare = [squares[..., TAILS].sum(axis=2), squares[..., SHAPE].sum(axis=2)]
    if gaps.shape[2] > _SMOOTH.shape[1]:
        rare.append(_weighted(squares[..., SPIKES]).max(axis=2))
    common = [squares[..., SHIFT], squares[..., SPREAD]]
    common += [squares[..., MISSING]] * bool(gaps[..., MISSING].any())
    return reduce(np.maximum, [*map(standardised, common), *(standardised(s) - RESERVE for s in rare)])


def label_statistics(gaps: Array) -> Array:
    """(splits,): chi-square for changes to many labels, and the largest term for a change to one."""
    terms = _weighted(gaps**2)
    return np.maximum(standardised(terms.sum(axis=1)), standardised(terms.max(axis=1)))


def vector_statistics(gaps: Array, width: int) -> Array:
    """(splits,): the mean, one entry, the leading components' variances, the length, and missing rows."""
    squares = gaps**2
    entries, components = squares[:, :width], squares[:, width:-2]
    parts = [entries.sum(axis=1), _weighted(entries).max(axis=1), components.sum(axis=1), squares[:, -2:]]
    return standardised(np.column_stack(parts)).max(axis=1)


def _weighted(squares: Array) -> Array:
    """Each level on the scale of its own noise, but not so far that nearly empty levels take over."""
    noise = squares.mean(axis=0)
    return squares / (noise + 0.02 * noise.mean(axis=-1, keepdims=True) + 1e-30)
