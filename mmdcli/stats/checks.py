"""Direct checks: changes that are plain to see in the counts, yet may hardly move a statistic."""

import numpy as np

from mmdcli.records import record
from mmdcli.stats.effects import aligned_counts, all_counted, emptied
from mmdcli.stats.frame import Array
from mmdcli.stats.gaps import chance_of_split
from mmdcli.stats.state import Saveable
from mmdcli.stats.summary import Summary

CHECKS = ("null_rate", "infinities", "new_labels", "lost_labels", "range")
NULL_RATE, INFINITIES, NEW_LABELS, LOST_LABELS, RANGE = range(len(CHECKS))
FAR = 3  # a value is far out beyond the extreme plus this many times the extreme's distance from the median
FEW_LABELS, ENOUGH_ROWS = 20, 30  # for a list of labels to look complete
NOTABLE = 0.05  # a chance, below which a label is worth naming


@record
class Checks(Saveable):
    """Arrays of (checks, columns)."""

    saved_as = ("share", "chance", "plain")
    share: Array  # of the rows, that the check found changed
    chance: Array  # of so clear a change between two samples of one distribution
    plain: Array  # worth a mention however few rows it concerns


def run_checks(baseline: Summary, current: Summary) -> Checks:
    schema, n, m = baseline.schema, baseline.rows, current.rows
    shape, numeric = (len(CHECKS), len(schema.names)), slice(len(schema.numeric))
    share, chance, plain = np.zeros(shape), np.ones(shape), np.zeros(shape, bool)

    old, new = baseline.profile, current.profile
    for check, columns, before, after in (
        (NULL_RATE, slice(None), old.missing, new.missing),
        (INFINITIES, numeric, old.infinite, new.infinite),
    ):
        share[check, columns] = np.abs(after / m - before / n)
        chance[check, columns] = chance_of_split(before, n, after, m)
    plain[INFINITIES, numeric] = (old.infinite > 0) != (new.infinite > 0)

    far = far_rows(current, *fences(baseline))
    share[RANGE, numeric] = far / len(current.sample)
    chance[RANGE, numeric] = chance_of_split(0, n, far, len(current.sample))

    for i in range(len(schema.categorical)):
        column = len(schema.numeric) + i
        if not all(all_counted(side, i) and side.profile.labels[i] for side in (baseline, current)):
            continue  # with labels left uncounted, none is known to be absent
        _, before, after = aligned_counts(old.labels[i], new.labels[i])
        for check, sides in ((NEW_LABELS, (before, after)), (LOST_LABELS, (after, before))):
            chance[check, column], plain[check, column] = _one_sided_labels(*sides)
        plain[LOST_LABELS, column] &= chance[LOST_LABELS, column] <= NOTABLE  # rare labels often miss a batch
        share[NEW_LABELS, column] = after[before == 0].sum() / m
        # Any small batch lacks many rare labels, so only the commonest of the lost ones counts.
        share[LOST_LABELS, column] = before[after == 0].max(initial=0) / n
    return Checks(share, chance, plain)


def outright(baseline: Summary, current: Summary) -> Array:
    """Columns that are drift whatever the p-value: empty on one side, or constant on each but different."""
    old, new = baseline.profile, current.profile
    constant = (old.low == old.high) & (new.low == new.high) & (old.infinite + new.infinite == 0)
    labels = [
        len(a) == len(b) == 1 and a.keys() != b.keys() for a, b in zip(old.labels, new.labels, strict=True)
    ]
    vectors = [
        (a == a[0]).all() and (b == b[0]).all() and (a[0] != b[0]).any()
        for a, b in zip(baseline.sample.vectors, current.sample.vectors, strict=True)
    ]
    different = np.concatenate([constant & (old.low != new.low), np.array(labels + vectors, bool)])
    return (different & (old.missing + new.missing == 0)) | emptied(baseline, current)


def fences(baseline: Summary) -> tuple[Array, Array]:
    """The values below and above which each numeric column is far outside the baseline's range."""
    low, high = baseline.profile.low, baseline.profile.high
    head = baseline.sample.numbers[:, :255]
    ordered = np.sort(np.where(np.isfinite(head), head, np.nan), axis=1)
    median = ordered[np.arange(len(head)), np.isfinite(head).sum(axis=1) // 2]
    with np.errstate(over="ignore"):  # an infinite fence is right: nothing lies beyond it
        # Where half of the rows sit on an extreme, the whole range stands in for that side's.
        below, above = (np.where(reach > 0, reach, high - low) for reach in (median - low, high - median))
        return low - FAR * below, high + FAR * above


def far_rows(current: Summary, low: Array, high: Array) -> Array:
    """Finite values beyond the fences in each numeric column of the sample."""
    rows = np.zeros(len(low), np.int64)
    for i in np.flatnonzero((current.profile.low < low) | (current.profile.high > high)):
        rows[i] = len(beyond(current.sample.numbers[i], low[i], high[i]))
    return rows


def beyond(values: Array, low: float, high: float) -> Array:
    return values[np.isfinite(values) & ((values < low) | (values > high))]


def _one_sided_labels(lacking: Array, having: Array) -> tuple[float, bool]:
    """For the labels that only one side has: their chance, and whether the other's list looks complete."""
    only, n, m = having[lacking == 0], int(lacking.sum()), int(having.sum())
    if not len(only):
        return 1.0, False
    chance = chance_of_split(0, n, int(only.max()), m) * len(having)
    # Good (1953): unseen labels take about the share that labels seen once had. Rows that share a label
    # come and go together, hence the root.
    once = int((lacking == 1).sum())
    if only.sum() / m > once / n:
        chance = min(chance, chance_of_split(once + 1, n + 1, int(only.sum()), m) ** (1 / 3))
    complete = once == 0 and n >= ENOUGH_ROWS and int(np.count_nonzero(lacking)) <= FEW_LABELS
    return min(float(chance), 1.0), complete
