"""Bounded numbers, one a row, whose means show the ways in which a column can change."""

from typing import NamedTuple

import numpy as np

from mmdcli.explain.pool import Pool
from mmdcli.explain.views import CLEAR, share_score
from mmdcli.stats.frame import Array
from mmdcli.stats.partition import Partition, column_values
from mmdcli.stats.ranks import own_ranks

FAR, MISFIT = 0.005, 0.95  # quantiles of the baseline's values, and of its residuals' sizes
MOST_LABELS = 4
OF_VALUES, OF_RESIDUALS = ("rank", "spread", "far"), ("residual", "misfit")


class Probe(NamedTuple):
    kind: str  # rank, spread, far, missing, value, label, residual, misfit or scale
    values: Array  # NaN where a row says nothing
    cell: str | float | None = None  # the value or the label that it flags


def probes_of(pool: Pool, column: str, related: bool) -> list[Probe]:
    """With `related`, also of how the column fits the others."""
    if column in pool.frame.schema.categorical:
        return _of_labels(pool, Partition.of(pool.frame, column))
    values = pool.numbers(column)
    missing, (before, after) = np.isnan(column_values(pool.frame, column)), pool.sides(values)
    found = [Probe("missing", missing.astype(float))] if missing.any() else []
    if not len(before) or not len(after):
        return found
    ranks, (low, high) = own_ranks(values[None])[0], np.quantile(before, [FAR, 1 - FAR])
    unknown = 0 * values
    found += [Probe("value", (values == value) + unknown, value) for value in _risen_value(before, after)]
    found += [Probe("rank", ranks), Probe("spread", np.abs(ranks))]
    found += [Probe("far", ((values < low) | (values > high)) + unknown)]
    if related and (residuals := pool.residuals(column)) is not None:
        usual = np.quantile(np.abs(pool.sides(residuals)[0]), MISFIT) + finest(before)
        found += [
            Probe("residual", residuals / (np.abs(residuals) + usual / 2)),
            Probe("misfit", np.clip(np.abs(residuals) / usual - 0.5, 0, 1)),
        ]
    return found


def own_scale(pool: Pool, column: str) -> list[Probe]:
    """Each number against its own table's centre and spread, which one factor on all rows leaves alone."""
    if column not in pool.frame.schema.numeric or not all(
        map(len, sides := pool.sides(values := pool.numbers(column)))
    ):
        return []
    low, centre, high = np.array([np.quantile(side, [0.25, 0.5, 0.75]) for side in sides]).T
    if (high == low).any():
        return []
    side = pool.current.astype(int)
    return [Probe("scale", np.arcsinh((values - centre[side]) / (high - low)[side]).clip(-8, 8))]


def finest(values: Array) -> float:
    """Smaller residuals than this are rounding, as when one column is the sum of two others."""
    return max(0.01 * float(np.abs(values - np.median(values)).mean()), 1e-300)


def _risen_value(before: Array, after: Array) -> list[float]:
    """A default, such as 0, that took the place of other values."""
    values, counts = np.unique(after, return_counts=True)
    ordered = np.sort(before)
    was = np.searchsorted(ordered, values, "right") - np.searchsorted(ordered, values)
    scores = share_score(was, len(before), counts, len(after))
    zero = [0.0] if 0 in values else []
    return [float(values[scores.argmax()])] if scores.max() >= CLEAR + 0.5 else zero


def _of_labels(pool: Pool, labels: Partition) -> list[Probe]:
    size, missing = len(labels.values), labels.codes == len(labels.values) - 1
    before, after = (np.bincount(c, minlength=size)[:-1] for c in np.split(labels.codes, [pool.split]))
    scores = np.abs(share_score(before, before.sum(), after, after.sum()))
    found = [Probe("missing", missing.astype(float))] if missing.any() else []
    return found + [
        Probe("label", np.where(missing, np.nan, labels.codes == code), labels.values[code])
        for code in np.argsort(-scores, kind="stable")[:MOST_LABELS].tolist()
    ]
