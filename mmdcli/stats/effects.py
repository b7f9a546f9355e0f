"""Effect sizes: the share of a column's rows that moved."""

from dataclasses import replace

import numpy as np

from mmdcli.stats.frame import Array
from mmdcli.stats.gaps import CUTS, Gaps, cell_gap, chance_of_split, range_gaps
from mmdcli.stats.summary import Summary

BLOCK_CELLS = 1 << 19
NEGLIGIBLE = 1e-6  # chance of a sparse column being empty on one side, below which it counts as emptied


def column_gaps(baseline: Summary, current: Summary, steps: int = CUTS, ordered: bool = False) -> Gaps:
    """The share of each column's rows that moved, from 0 to 1, in the order of the schema's names.

    An effect of 0.2 says that some set of values holds 20 points more of one table's rows than of the
    other's, so at least a fifth of the rows would have to change for the two to match. The set is:

    - for numbers, a range of values. A normal column shifted by 0.1, 0.5 or 1 standard deviation has an
      effect of 0.04, 0.20 or 0.38, and one whose spread doubled has 0.32;
    - for labels, any set of them. Labels too rare to judge one by one are pooled by how often the baseline
      has them, so a flood of unseen labels still shows;
    - for vectors, a range along the direction in which the mean moved, or of distances from the centre.

    Missing is a value like any other. `effect` is the gap less what sampling alone would give, so
    unchanged columns read near 0 and a real change reads about the same at any row count. A column that is
    constant on each side but different, or empty on one side, has an effect of 1.
    """
    before, after = baseline.sample, current.sample
    step = max(1, BLOCK_CELLS // max(len(before), len(after), 8 * steps))
    old, new = (side.ordered if ordered else side.numbers for side in (before, after))
    pieces = [
        range_gaps(old[i : i + step], new[i : i + step], steps, ordered) for i in range(0, len(old), step)
    ]
    pieces += [_label_gap(baseline, current, i) for i in range(len(before.labels))]
    pieces += [_vector_gap(a, b) for a, b in zip(before.vectors, after.vectors, strict=True)]
    gaps = Gaps.concat(pieces)
    return replace(gaps, raw=np.where(emptied(baseline, current), 1.0, gaps.raw))


def worth_ordering(*tables: Summary) -> bool:
    """Effects and histograms share one sort, unless the sorted copy would weigh on a wide table's memory."""
    return all(table.sample.numbers.size <= 4 * BLOCK_CELLS for table in tables)


def emptied(baseline: Summary, current: Summary) -> Array:
    """Columns that are empty on one side only, unless they are so sparse that chance could do it."""
    n, m = baseline.rows, current.rows
    before, after = baseline.profile.missing, current.profile.missing
    certain = (before == 0) | (after == 0) | (chance_of_split(before, n, after, m) < NEGLIGIBLE)
    return ((before == n) != (after == m)) & certain


def all_counted(summary: Summary, column: int) -> bool:
    """Whether the profile has every label of this categorical column."""
    missing = summary.profile.missing[len(summary.schema.numeric) + column]
    return bool(sum(summary.profile.labels[column].values()) + missing == summary.rows)


def aligned_counts(before: dict[str, int], after: dict[str, int]) -> tuple[list[str], Array, Array]:
    """Every label of either side, and both sides' counts of them."""
    merged = dict.fromkeys(before, 0) | after
    old = np.zeros(len(merged), np.int64)
    old[: len(before)] = np.fromiter(before.values(), np.int64, len(before))
    return list(merged), old, np.fromiter(merged.values(), np.int64, len(merged))


def direction_gap(values: Array, baseline_rows: int, missing: Array) -> Gaps:
    """The larger gap of two: along the direction in which the mean moved, and in distance from the centre.

    `values` is (rows, d), the baseline's rows first. Each half of the rows is measured with the direction and
    the centre of the other half: fitted on the rows that it measures, a direction separates any two samples
    of enough dimensions.
    """
    sides = np.split(np.arange(len(values)), [baseline_rows])
    halves = [[side[start::2] if len(side) > 1 else side for side in sides] for start in (0, 1)]
    squares = np.einsum("rd,rd->r", values, values)
    folds = []
    for fit, measured in (halves, halves[::-1]):
        old, new = (values[rows].mean(axis=0) for rows in fit)
        scores = np.array([values @ (new - old), squares - values @ (new + old)]).round(6)  # keeps ties tied
        scores[:, missing] = np.nan
        folds.append(range_gaps(scores[:, measured[0]], scores[:, measured[1]]))
    both = Gaps(*np.mean([[fold.raw, fold.noise, fold.spread] for fold in folds], axis=0))
    best = [both.effect.argmax()]
    return Gaps(both.raw[best], both.noise[best], both.spread[best])


def standardised(vectors: Array) -> Array:
    """Each dimension at mean 0 and deviation 1, with 0 for what is not finite."""
    known = np.isfinite(vectors)
    values, counts = np.where(known, vectors, 0).astype(float, copy=False), np.maximum(known.sum(axis=0), 1)
    values /= np.maximum(np.maximum(values.max(axis=0), -values.min(axis=0)), 1e-300)  # squares stay finite
    values -= values.sum(axis=0) / counts
    values *= known
    values /= np.maximum(np.sqrt(np.einsum("rd,rd->d", values, values) / counts), 1e-14)
    return values


def _vector_gap(baseline: Array, current: Array) -> Gaps:
    vectors = np.concatenate([baseline, current])
    return direction_gap(standardised(vectors), len(baseline), np.isnan(vectors).all(axis=1))


def _label_gap(baseline: Summary, current: Summary, column: int) -> Gaps:
    (old, old_missing), (new, new_missing) = label_counts(baseline, column), label_counts(current, column)
    _, before, after = aligned_counts(old, new)
    n, m, pooled = before.sum() + old_missing, after.sum() + new_missing, before + after
    common = common_labels(pooled, n, m)
    cells = [np.append(before[common], old_missing), np.append(after[common], new_missing)]
    most = cell_gap(np.append(before, old_missing), np.append(after, new_missing)).raw
    if not common.all():
        # A rare label's row goes by how many other baseline rows share the label: 0, 1 to 3, 4 to 15, ...
        # Leaving the row itself out makes that count alike on both sides (as in Good-Turing estimation).
        before, after = before[~common], after[~common]
        for side, (others, rows) in enumerate([(np.maximum(before - 1, 0), before), (before, after)]):
            pools = np.bincount((np.frexp(others)[1] + 1) // 2, rows, minlength=32)
            cells[side] = np.append(cells[side], pools)
    gaps = cell_gap(*cells)
    return replace(gaps, raw=np.minimum(gaps.raw, most))  # the pools of a copy differ, though no label moved


def common_labels(rows: Array, n: int, m: int) -> Array:
    """Those with enough `rows` in both tables together to be judged one by one."""
    return rows >= max(5, min(10 / min(n, m), 0.02) * (n + m))


def label_counts(summary: Summary, column: int) -> tuple[dict[str, int], int]:
    """Rows by label and missing rows: of the whole table if every label was counted, else of its sample."""
    if all_counted(summary, column):
        return summary.profile.labels[column], int(
            summary.profile.missing[len(summary.schema.numeric) + column]
        )
    labels = summary.sample.labels[column]
    return labels.counts(), int((labels.codes < 0).sum())
