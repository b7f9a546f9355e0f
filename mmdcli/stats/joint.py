"""Effect sizes for all columns together, in the same unit as a column's: the share of rows that moved."""

import numpy as np

from mmdcli.stats.effects import direction_gap, standardised
from mmdcli.stats.frame import Array, Frame, Labels
from mmdcli.stats.gaps import Gaps, cell_gap
from mmdcli.stats.names import names_at
from mmdcli.stats.ranks import own_ranks
from mmdcli.stats.relations import rows_to_rank

JOINT = ("wide", "local")
CELLS = 32
COMMON = 0.05  # a label with this share of the rows gets a coordinate


def joint_gaps(baseline: Frame, current: Frame, most: int | None = None, distinct: bool = False) -> Gaps:
    """The gaps named in JOINT, between two samples in random order, on `most` rows of each.

    wide: each row is one vector, so small shifts in many columns add up along one direction.
    local: total variation over the neighbourhoods of a few baseline rows, which sees clusters come and go.
    With `distinct`, no two of those rows are equal, or a kind of row in a coarse table could go without one.
    Saved limits were learnt without that.
    """
    m = min(len(current), most or rows_to_rank(baseline.schema.width))
    n = min(len(baseline), most or min(rows_to_rank(baseline.schema.width), max(256, 2 * m)))
    points = coordinates(baseline.take(slice(n)), current.take(slice(m)))
    cells = max(1, min(CELLS, n // 10, m // 10))
    if distinct:
        head = points[: min(n, 8 * CELLS)]
        repeated = np.ones(len(head), bool)
        repeated[np.unique(head, axis=0, return_index=True)[1]] = False
        head[:] = head[np.argsort(repeated, kind="stable")]
    centres, rest = points[:cells], points[cells:]  # a centre is its own nearest, so it is not counted
    nearest = ((centres**2).sum(axis=1) - 2 * rest @ centres.T).round(9).argmin(axis=1)
    before, after = (np.bincount(side, minlength=cells) for side in np.split(nearest, [n - cells]))
    return Gaps.concat(
        [direction_gap(points, n, np.zeros(n + m, bool)), cell_gap(np.maximum(before, n == cells), after)]
    )


def coordinates(baseline: Frame, current: Frame) -> Array:
    """Both samples' rows as (rows, d), in which every column has about the same weight."""
    parts = [np.nan_to_num(own_ranks(np.hstack([baseline.numbers, current.numbers]))).T * np.sqrt(12)]
    parts += map(indicators, baseline.labels, current.labels)
    for vectors in zip(baseline.vectors, current.vectors, strict=True):
        parts.append(standardised(np.concatenate(vectors)) / np.sqrt(vectors[0].shape[1]))
    return np.concatenate(parts, axis=1)


def indicators(*sides: Labels) -> Array:
    """All sides' rows, with a coordinate for each common label."""
    often = (np.flatnonzero(s.tally() >= max(3, COMMON * len(s.codes))) for s in sides)
    common = {name for s, codes in zip(sides, often, strict=True) for name in names_at(s.names, codes)}
    codes = [[s.names.index(name) if name in s.names else -2 for name in sorted(common)] for s in sides]
    return np.sqrt(2) * np.concatenate(
        [s.codes[:, None] == wanted for s, wanted in zip(sides, codes, strict=True)]
    )
