"""How far labels that are too rare to judge one by one may have moved among themselves."""

import math
from typing import NamedTuple

import numpy as np

from mmdcli.stats.effects import aligned_counts, common_labels, label_counts
from mmdcli.stats.frame import Array
from mmdcli.stats.summary import Summary

SIGN = 2.3  # standard errors, from which the labels show a sign of change
OPEN_ENDED = 0.01  # of the rows, with a label of their own. With more, the labels have no end in sight
TELLING = 1 / 3  # of the labelled rows. Where the common labels have as many, they speak for the rare ones


class OneByOne(NamedTuple):
    upper: float  # on the total variation over every label
    on_trial: float  # the bound that a margin must pass, which is lower where no sample could reach `upper`


def one_by_one(
    baseline: Summary, current: Summary, column: int, pooled: float, z: float, moved: bool = False
) -> OneByOne:
    """`pooled` is the upper bound of the effect, which sees the rare labels only in groups.

    `moved` says that the effect is more than chance.
    """
    (old, old_missing), (new, new_missing) = label_counts(baseline, column), label_counts(current, column)
    _, before, after = aligned_counts(old, new)
    n, m = int(before.sum()) + old_missing, int(after.sum()) + new_missing
    rare = ~common_labels(before + after, n, m)
    whole, score = variation_bound(np.append(before, old_missing), np.append(after, new_missing), n, m, z)
    within, _ = variation_bound(before[rare], after[rare], n, m, z)
    common, common_score = variation_bound(
        before[~rare], after[~rare], n, m, z
    )  # which the rare ones would drown
    upper, rows = min(1.0, max(pooled, min(whole, pooled + within))), before + after
    if _is_closed(rows, n + m) or moved or max(score, common_score) > SIGN:
        return OneByOne(upper, upper)
    share = float(rows[~rare].sum() / rows.sum())
    return OneByOne(upper, min(upper, max(pooled, common / share)) if share >= TELLING else pooled)


def open_ended(baseline: Summary, current: Summary) -> set[str]:
    """The columns in which so many rows have a label of their own that no sample could bound each label."""
    found = set()
    for column, name in enumerate(baseline.schema.categorical):
        (old, old_missing), (new, new_missing) = label_counts(baseline, column), label_counts(current, column)
        rows = np.add(*aligned_counts(old, new)[1:])
        if not _is_closed(rows, int(rows.sum()) + old_missing + new_missing):
            found.add(name)
    return found


def _is_closed(rows: Array, total: int) -> bool:
    return bool(np.count_nonzero(rows == 1) <= OPEN_ENDED * total)


def variation_bound(before: Array, after: Array, n: int, m: int, z: float) -> tuple[float, float]:
    """An upper bound on these labels' part of the total variation, and the z-score of there being any.

    That part is Σ w|t|, with w a label's share of all rows and t its tilt towards one table. By the
    Cauchy-Schwarz inequality it is at most √(Σw Σwt²), and t² has an unbiased estimate from any two rows
    with one label. A label that was seen once may belong to its table alone.
    """
    rows, part = before + after, m / (n + m)
    lone = float(before[rows == 1].sum() / n + after[rows == 1].sum() / m) / 2
    before, after, rows = before[rows > 1], after[rows > 1], rows[rows > 1]
    balance = part * (1 - part)
    products = (after - part * rows) ** 2 - after * (1 - part) ** 2 - before * part**2
    squares = float((products / (rows - 1)).sum()) / (n + m) / (2 * balance) ** 2
    noise = math.sqrt(2 * (rows / (rows - 1)).sum()) / (n + m) / (4 * balance)
    error = math.sqrt(noise**2 + max(squares, 0) * (1 / n + 1 / m))
    bound = math.sqrt(rows.sum() / (n + m) * max(squares + z * error, 0))
    return lone + min(bound, float(before.sum() / n + after.sum() / m) / 2), squares / max(noise, 1e-300)
