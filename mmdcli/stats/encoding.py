"""Rows of a table as points in space, for the kernels that work on distances.

Each column has a step, the size of an ordinary difference in it. Whatever has no size of its own (a label, a
missing value, an infinity) is measured in steps, so a change of units changes no verdict.
"""

import numpy as np

from mmdcli.records import record
from mmdcli.stats.frame import Array, Frame, Labels
from mmdcli.stats.labels import LabelLevels
from mmdcli.stats.ranks import mid_ranks
from mmdcli.stats.state import Saveable

LARGEST = 1e300  # coordinates are cut here, so that their differences stay finite
FLAG_STEPS = 2.0  # how far a missing or infinite value lies from the middle of its column
LABEL_WIDTH, ALL_LABELS_WIDTH = 64, 2_048  # most coordinates for one categorical column, and for all
RANK_KNOTS, ALL_RANK_KNOTS = 4_096, 1 << 20


@record
class Encoder(Saveable):
    """Coordinates: numbers, their missing and infinite flags, a spare flag, one-hot labels, vectors."""

    saved_as = (
        *("scale", "centre", "divisor", "steps", "knots", "missing", "infinite"),
        *("labels", "buckets", "label_step", "vector_centres", "vector_divisors", "vector_steps"),
    )
    scale: str
    centre: Array  # this and the next two: for each numeric column
    divisor: Array
    steps: Array  # after scaling
    knots: tuple[Array, ...]  # under the rank scale, each numeric column's order statistics
    missing: Array  # positions of the numeric columns that have a flag for missing values
    infinite: Array  # and for infinities
    labels: tuple[tuple[str, ...], ...]  # those with a coordinate of their own, for each categorical column
    buckets: Array  # coordinates that each column's other labels are hashed to
    label_step: float
    vector_centres: tuple[Array, ...]
    vector_divisors: Array
    vector_steps: Array

    @staticmethod
    def fit(pooled: Frame, scale: str) -> "Encoder":
        """From rows of both tables together: the fit must not know which table a row is from."""
        numbers, vectors = _Spread.of(pooled.numbers), [_Spread.of(vector.T) for vector in pooled.vectors]
        # A vector is scaled as one block, which keeps its geometry and gives it one column's weight.
        blocks = np.array([np.hypot.reduce(v.typical if scale == "none" else v.deviation) for v in vectors])
        if scale == "none":
            spreads = np.concatenate([numbers.typical, blocks])
            varying = np.sort(spreads[spreads > 0])
            label_step = float(varying[(len(varying) - 1) // 2]) if len(varying) else 1.0
            divisors, steps = np.ones(len(spreads)), np.where(spreads > 0, spreads, label_step)
        else:
            spreads = np.concatenate([numbers.deviation, blocks])
            sizes = np.concatenate([np.abs(numbers.centre), [np.abs(v.centre).max() for v in vectors]])
            divisors = np.where(spreads > 0, spreads, np.where(sizes > 0, sizes, 1.0))
            label_step, steps = 1.0, np.ones(len(spreads))
        count = len(pooled.numbers)
        width = max(4, min(LABEL_WIDTH, ALL_LABELS_WIDTH // max(1, len(pooled.labels))))
        levels = [LabelLevels.fit(c, width - 2, (width // 2, (width - 1) // 2)) for c in pooled.labels]
        return Encoder(
            scale=scale,
            centre=numbers.centre,
            divisor=divisors[:count],
            steps=steps[:count],
            knots=_knots(pooled.numbers) if scale == "rank" else (),
            missing=np.flatnonzero(numbers.missing),
            infinite=np.flatnonzero(numbers.infinite),
            labels=tuple(column.named for column in levels),
            buckets=np.array([column.hashed for column in levels], np.int64),
            label_step=label_step,
            vector_centres=tuple(vector.centre for vector in vectors),
            vector_divisors=divisors[count:],
            vector_steps=steps[count:],
        )

    @property
    def owners(self) -> Array:
        """For each coordinate, its column's position among the schema's names; -1 for the spare flag."""
        count = len(self.centre)
        widths = [len(names) + buckets + 1 for names, buckets in zip(self.labels, self.buckets, strict=True)]
        widths += [len(centre) + 1 for centre in self.vector_centres]
        others = np.repeat(count + np.arange(len(widths)), np.array(widths, np.int64))
        return np.concatenate(
            [np.arange(count), self.missing, self.infinite, np.full(min(count, 1), -1), others]
        )

    def __call__(self, frame: Frame) -> Array:
        """Finite float64 coordinates (rows, d), with each column's middle at 0."""
        out = np.zeros((len(frame), len(self.owners)))
        with np.errstate(over="ignore"):
            at = self._numbers(frame.numbers, out) if len(self.centre) else 0
            for column, names, buckets in zip(frame.labels, self.labels, self.buckets.tolist(), strict=True):
                out[np.arange(len(frame)), at + _slots(column, names, buckets)] = self.label_step
                at += len(names) + buckets + 1
            for i, vector in enumerate(frame.vectors):
                block, absent = out[:, at : at + vector.shape[1]], ~np.isfinite(vector)
                np.subtract(vector, self.vector_centres[i], out=block)
                block /= self.vector_divisors[i]
                block[absent] = 0
                at += vector.shape[1] + 1
                out[:, at - 1] = FLAG_STEPS * self.vector_steps[i] * np.sqrt(absent.mean(axis=1))
        return np.clip(out, -LARGEST, LARGEST, out=out)

    def shares(self, z: Array) -> Array:
        """Each column's share of the mean squared distance between encoded rows; all 0 if those are equal."""
        gaps = z - z[0]
        sizes = np.abs(gaps).max(axis=0)
        if not sizes.any():
            return np.zeros(len(self.centre) + len(self.labels) + len(self.vector_centres))
        # A column that varies keeps a share above 0, however far below the others it is.
        relative = np.where(sizes > 0, np.maximum(sizes / sizes.max(), 1e-100), 0)
        variances = np.var(gaps / np.where(sizes > 0, sizes, 1), axis=0) * relative**2
        return np.bincount(self.owners + 1, variances)[1:] / variances.sum()

    def _numbers(self, numbers: Array, out: Array) -> int:
        """Fill the numeric columns' coordinates, and return how many they are."""
        count, spare = len(numbers), len(numbers) + len(self.missing) + len(self.infinite)
        values = out[:, :count]
        if self.scale == "rank":
            for i, knots in enumerate(self.knots):
                values[:, i] = mid_ranks(numbers[i], knots) * np.sqrt(12)  # variance 1, but for ties
        else:
            np.subtract(numbers.T, self.centre, out=values)
            if self.scale != "none":
                values /= self.divisor
        absent = ~np.isfinite(numbers)
        if not absent.any():
            return spare + 1
        values[absent.T] = 0
        heights = FLAG_STEPS * self.steps[:, None]
        nan, inf = np.isnan(numbers[self.missing]), np.isinf(numbers[self.infinite])
        signs = np.where(inf, np.sign(numbers[self.infinite]), 0)
        out[:, count : count + len(nan)] = np.where(nan, heights[self.missing], 0).T
        out[:, count + len(nan) : spare] = (signs * np.minimum(heights[self.infinite], LARGEST)).T
        # Columns that were complete in the fit share one flag, so a complete table grows by one coordinate.
        absent[self.missing] &= ~nan
        absent[self.infinite] &= ~inf
        late = np.flatnonzero(absent.any(axis=1))
        out[:, spare] = np.hypot.reduce(np.where(absent[late], heights[late], 0), axis=0, initial=0)
        return spare + 1


@record
class _Spread:
    """Of the finite values in each line of a (columns, rows) array."""

    centre: Array  # the median
    deviation: Array  # the standard deviation
    typical: Array  # the same for a normal column, but from quantiles where they differ, so deaf to outliers
    missing: Array
    infinite: Array

    @staticmethod
    def of(columns: Array) -> "_Spread":
        values = np.array(columns, float, order="C")
        missing, infinite = np.isnan(values), np.isinf(values)
        values[infinite] = np.nan
        np.clip(values, -LARGEST, LARGEST, out=values).sort(axis=1)  # NaN goes last
        counts = values.shape[1] - np.count_nonzero(missing | infinite, axis=1)
        positions = np.rint(np.maximum(counts - 1, 0)[:, None] * np.array([0, 0.16, 0.5, 0.84, 1])).astype(
            int
        )
        least, low, centre, high, most = np.nan_to_num(np.take_along_axis(values, positions, axis=1)).T
        size = np.where(most > least, most - least, 1.0)  # divided out first, or squares could overflow
        values -= centre[:, None]
        values /= size[:, None]
        values[np.isnan(values)] = 0
        counts = np.maximum(counts, 1)
        variance = np.einsum("ij,ij->i", values, values) / counts - (values.sum(axis=1) / counts) ** 2
        deviation = size * np.sqrt(variance)
        typical = np.where(high > low, (high - low) / 2, deviation)
        return _Spread(centre.copy(), deviation, typical, missing.any(axis=1), infinite.any(axis=1))


def _knots(numbers: Array) -> tuple[Array, ...]:
    most = min(RANK_KNOTS, ALL_RANK_KNOTS // max(1, len(numbers)))
    columns = (np.sort(column[np.isfinite(column)]) for column in numbers)
    return tuple(
        c if len(c) <= most else c[(2 * np.arange(most) + 1) * len(c) // (2 * most)] for c in columns
    )


def _slots(column: Labels, names: tuple[str, ...], buckets: int) -> Array:
    """Each row's coordinate: a named label's own, then the buckets, then one for missing."""
    slot_of_level = np.r_[: len(names), len(names) + buckets, len(names) : len(names) + buckets]
    return slot_of_level[LabelLevels(names, buckets).levels(column)]
