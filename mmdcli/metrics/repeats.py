"""How often the values of a watched column repeat, and whether one of them has taken over."""

from typing import ClassVar

import numpy as np

from mmdcli.metrics.tallies import DAY, Change, Rule, TallyMetric, WatchedPair
from mmdcli.stats.watch import Distinct, Watch

TAKEOVER = 5  # times the rows of the baseline's commonest value
TAKEOVER_ROWS = 10
UNCLUSTERED = 3  # rows of the commonest value, in a sample of values that hardly repeat
MORE_ROWS_A_VALUE = 1.5
YEAR = 366 * DAY


def repeats(sides: WatchedPair) -> Change | None:
    """A larger table of one source may have more repeats (more draws from one pool) or as many (more orders).

    So the smaller table has changed only if it lies outside both: the larger as it is, and thinned to size.
    """
    old, new = sides.before.distinct, sides.after.distinct
    if not (old and new and len(old.counts) and len(new.counts)):
        return None
    n, m = (side.rows - side.missing for side in (sides.before, sides.after))
    counter = "counts up" in sides.before.traits and not old.repeated  # is no pool, however many ids it gives
    old_kept, new_kept = min(1, m / n), 1 if counter else min(1, n / m)
    if (after := _repeated(new, new_kept)) > (before := old.repeated) + 1e-9:
        old_kept = 1
    elif (after := new.repeated) < (before := _repeated(old, old_kept)):
        new_kept = 1
    else:
        return None
    low, high = sorted((before, after))
    if high < 5 * low and (1 - low) < MORE_ROWS_A_VALUE * (1 - high):
        return None
    # Values of very unequal row counts make the share unsteady. The batch's may be the fault itself.
    unevenness = max(1.0, 2 * float(np.mean((old.counts / old.counts.mean() - 1) ** 2)))
    units = old_kept * old.counts.sum() / unevenness, new_kept * new.counts.sum() / unevenness
    return Change(before, after, units, 1, {"shares": (old.repeated, new.repeated)})


def takeover(sides: WatchedPair) -> Change | None:
    """In rows, not in shares: a short batch may well be one order, or one day."""
    old, new = sides.before, sides.after
    (most, sampled), (most_now, sampled_now) = old.commonest, new.commonest
    n, m = old.rows - old.missing, new.rows - new.missing
    if not sampled or sampled_now < TAKEOVER_ROWS or most_now <= TAKEOVER * most * max(1, m / n):
        return None
    if _is_a_later_day(old, new):
        return None
    before, after = most / n, min(1.0, most_now / m)
    if after < (0.9 if old.kind == "time" else 0.5 if sampled > UNCLUSTERED else 0.0):
        return None
    units = sampled / before, sampled_now / after
    return Change(before, after, units, 1 / after, {"shares": (before, after)})


def _is_a_later_day(old: Watch, new: Watch) -> bool:
    """Plain dates that go on from the baseline's. A full day has far more rows than a day of a sample."""
    if not (old.span and new.span) or any(end % DAY for end in (*old.span, *new.span)):
        return False
    return old.span[1] < new.span[0] <= old.span[1] + YEAR


def _repeated(distinct: Distinct, kept: float) -> float:
    """The share of repeats to expect in a random share of the rows."""
    return max(0.0, float(1 - (1 - (1 - kept) ** distinct.counts).sum() / (kept * distinct.counts.sum())))


class Repeats(TallyMetric):
    name = "repeats"
    rules: ClassVar = {"constant": Rule(takeover), "repeats": Rule(repeats)}

    @classmethod
    def held(cls, watch: Watch) -> list[str]:
        return ["constant"] * bool(watch.commonest[1]) + ["repeats"] * bool(watch.distinct)
