"""Near copies: rows that lie far closer to one baseline row than to any other, as a memorised row does."""

import numpy as np

from mmdcli.records import record
from mmdcli.stats.effects import standardised
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.joint import indicators
from mmdcli.stats.overlap import scaled_up, surely_above
from mmdcli.stats.repeats import row_keys
from mmdcli.stats.summary import Summary
from mmdcli.stats.watch import Distinct

RATIO = 1 / 3  # of the distances to the nearest row and to the next, below which a row is a near copy
COORDINATES = 64
BLOCK_CELLS = 1 << 20
FEWEST_LOOKUPS, MOST_ROWS = 64, 2_000  # that are looked up


@record
class NearCopies:
    share: float  # of the current rows; exact copies are not among them
    by_chance: float  # the same for baseline rows, each against the others
    beyond_chance: bool


def near_copies(baseline: Summary, current: Summary, distances: int) -> NearCopies | None:
    """Computes about twice so many `distances`. None if no column has distances to speak of."""
    old, rows = baseline.sample, int(np.clip(distances // len(baseline.sample), FEWEST_LOOKUPS, MOST_ROWS))
    new = current.sample.take(slice(rows))
    old_keys, new_keys = row_keys(old, new)
    # A twin would be as near as the nearest row, and hide it.
    distinct, first, twins = np.unique(old_keys, return_index=True, return_counts=True)
    if len(first) < FEWEST_LOOKUPS or not (old.schema.numeric or old.schema.vector):
        return None
    points = _coordinates(old, new)
    own, lone = np.flatnonzero(first < rows), twins == 1
    searched, looked_up = points[first], points[len(old) :]
    chance = float(np.mean(_is_near(searched[own], searched, skip=1) & lone[own]))
    copied = Distinct(distinct, twins).count(new_keys) > 0
    share = float(np.mean(_is_near(looked_up, searched, skip=0) & ~copied))
    beyond = surely_above(share, len(new), chance, len(own))
    return NearCopies(scaled_up(share, chance, len(old) / baseline.rows) if beyond else share, chance, beyond)


def _coordinates(old: Frame, new: Frame) -> Array:
    def some(count: int) -> slice:
        return slice(None, None, max(1, -(-count // COORDINATES)))

    chosen = some(len(old.numbers))
    parts = [standardised(np.hstack([old.numbers[chosen], new.numbers[chosen]]).T)]
    for a, b in zip(old.vectors, new.vectors, strict=True):
        parts.append(standardised(np.concatenate([a[:, some(a.shape[1])], b[:, some(b.shape[1])]])))
    parts += map(indicators, old.labels[:COORDINATES], new.labels)
    points = np.concatenate(parts, axis=1)
    return points[:, some(points.shape[1] // 2)]


def _is_near(rows: Array, searched: Array, skip: int) -> Array:
    """`skip` is 1 for rows that are among the searched ones, and so find themselves first."""
    halves, step = np.einsum("rd,rd->r", searched, searched) / 2, max(1, BLOCK_CELLS // len(searched))
    near = []
    for block in np.split(rows, range(step, len(rows), step)):
        closeness, nearest = block @ searched.T, []
        closeness -= halves
        for _ in range(skip + 2):
            best = closeness.argmax(axis=1)
            closeness[np.arange(len(block)), best] = -np.inf
            nearest.append(np.linalg.norm(block - searched[best], axis=1))
        near.append(nearest[-2] < RATIO * nearest[-1])
    return np.concatenate(near)
