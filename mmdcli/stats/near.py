"""Near copies: rows that lie far closer to one baseline row than to any other, as a memorised row does.

How often chance does that is told by a holdout, which gives a test, or else by the baseline's own rows.
"""

import numpy as np

from mmdcli.records import record
from mmdcli.stats.distances import Distances
from mmdcli.stats.effects import standardised
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.joint import indicators
from mmdcli.stats.nearest import distances_to, nearest
from mmdcli.stats.overlap import scaled_up, surely_above
from mmdcli.stats.repeats import row_keys
from mmdcli.stats.strips import ONE_THREAD, Tiling
from mmdcli.stats.summary import Summary
from mmdcli.stats.watch import Distinct

RATIO = 1 / 3  # of the distances to the nearest row and to the next, below which a row is a near copy
COORDINATES = 64
FEWEST_LOOKUPS, MOST_ROWS = 64, 2_000  # that are looked up
CROWD = 5  # under a holdout, the nearest row is held against this one, so that a few twins hide no copy
BETS = np.array([0.1, 0.4, 0.8, 0.98])  # shares of copies among the closest matches, that the test tries


@record
class NearCopies:
    share: float  # of the current rows; exact copies are not among them
    by_chance: float  # the same for baseline rows, each against the others
    beyond_chance: bool


@record
class Matches:
    """Generated rows, each with the training row that is nearest to it. The most suspect come first."""

    share: float  # of the generated rows that are copies, beyond chance
    p_value: float
    rows: Array
    sources: Array
    ratios: Array  # of the distance to that row, and to the CROWD-th nearest real row


def held_out_matches(
    generated: Array, real: Distances, trained: Array, tiling: Tiling = ONE_THREAD
) -> Matches:
    """`real` pools the training rows, which `trained` marks, with the holdout's, in random order.

    A generator that copies nothing cannot tell the two apart, however narrow or wrong it is. So the real rows
    that it comes closest to are training rows only as often as rows drawn blindly are.
    """
    sources, squares = nearest(generated, real, CROWD, tiling)
    ratios = np.sqrt(
        np.divide(squares[:, 0], squares[:, -1], np.ones(len(squares)), where=squares[:, -1] > 0)
    )
    order = np.argsort(ratios, kind="stable")
    in_training = trained[sources[order]]
    first = np.sort(np.unique(sources[order], return_index=True)[1])  # a real row is evidence only once
    # Where rows are often equal by chance, those matches would use up the bets. So half sit them out.
    bets = np.vstack([np.outer(BETS, np.ones(len(first))), np.outer(BETS, ratios[order[first]] > 0)])
    evidence = _evidence(in_training[first], int(trained.sum()), len(trained), bets)
    suspects = in_training[: np.append(first, len(order))[evidence.argmax() + 1]]
    by_chance = np.sum(~suspects) * trained.sum() / np.sum(~trained)
    share = max(0.0, float(suspects.sum() - by_chance) / len(order))
    p_value = float(np.exp(-evidence.max().clip(0, 700)))
    rows = order[in_training]
    return Matches(share, p_value, rows, sources[rows], ratios[rows])


def fewest_copies(trained: float, alpha: float) -> float:
    """That can give a p-value of alpha, where this share of the real rows are training rows."""
    return float(np.log(len(BETS) / alpha) / -np.log(trained))


def _evidence(drawn: Array, marked: int, total: int, bets: Array) -> Array:
    """After each draw from an urn, the log of the likelihood ratio for "marked ones are favoured".

    Under blind draws that ratio is a martingale, so it ever reaches 1/p with a chance of at most p (Ville).
    """
    chance = (marked - np.cumsum(drawn) + drawn) / (total - np.arange(len(drawn)))
    ratios = 1 - bets + bets * np.divide(1, chance, np.zeros(len(drawn)), where=drawn)
    return np.logaddexp.reduce(np.log(ratios).cumsum(axis=1), axis=0) - np.log(len(bets))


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
    _, squares = nearest(rows, distances_to(searched), skip + 2)
    return squares[:, -2] < (RATIO**2 - 1e-9) * squares[:, -1]  # rounded values may give that very ratio
