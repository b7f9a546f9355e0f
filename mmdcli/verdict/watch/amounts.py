"""Rules for measures whose levels are numbers: lengths, gaps between times, hours of the day."""

import numpy as np

from mmdcli.stats.frame import Array
from mmdcli.stats.watch import Tally
from mmdcli.verdict.watch.change import Change, Sides, chances, matters
from mmdcli.verdict.watch.levels import shares

CUTS = 12  # quantiles of each side
COUNTER_DIGITS, LONGEST_COUNTER = 2, 9  # that a counter may gain; and may reach, if it began near 0
HOURS_FLOOR = 0.1
DAY = 86_400


def amounts(sides: Sides, slack: float = 0.0, range_only: bool = False) -> Change | None:
    """The share of rows above or below some value moved, even if the values may be off by `slack`."""
    if not (tallies := sides.tallies()):
        return None
    old, new = map(_Ordered, tallies)
    spots = [0.0, 1.0] if range_only else np.linspace(0, 1, CUTS)
    cuts = np.unique(np.r_[old.quantiles(spots), [] if range_only else new.quantiles(spots)])
    slack += 1e-6 * np.ptp(cuts) + 2e-7 * np.abs(cuts).max()  # for a float32 copy
    before = np.r_[old.above(cuts), old.below(cuts)]
    after = np.r_[new.above(cuts + slack), new.below(cuts - slack)]
    moved = (after > before) & matters(before, after, 0.05, 0.01) & ~(range_only & (before > 0))
    if not moved.any():
        return None
    chance = chances(before, after, (tallies[0].units, tallies[1].units), sides.independent)
    best = int(np.lexsort((before - after, np.maximum(chance, 1e-12), ~moved))[0])
    figures = {"above": best < len(cuts), "shares": (float(before[best]), float(after[best]))}
    values = {
        "cut": float(cuts[best % len(cuts)]),
        "medians": (float(old.quantiles([0.5])[0]), float(new.quantiles([0.5])[0])),
    }
    effect, are_cells = (
        float(after[best] - before[best]),
        sides.measure.startswith(("item_values", "duration")),
    )
    return Change(
        effect, float(chance[best]), figures if are_cells else figures | values, values if are_cells else {}
    )


def lengths(sides: Sides) -> Change | None:
    """An id that counts up grows a digit now and then, also where it is part of a longer text."""
    kind, traits, tallies = sides.before.kind, sides.before.traits, sides.tallies()
    if kind == "code" or not tallies:
        return None
    if "counts up" not in traits:
        return amounts(sides, slack=float(kind == "id" and len(tallies[0].counts) > 1))
    to_come = LONGEST_COUNTER - max(map(float, tallies[0].counts)) if "counts from 0" in traits else 0
    return amounts(sides, slack=max(COUNTER_DIGITS, to_come), range_only=True)


def leading_zeros(sides: Sides) -> Change | None:
    """Padded ids that count up lose their zeros too, but do not get shorter."""
    change, tallies = shares(sides, floor=1.0), sides.tallies("length")
    if not change or not tallies:
        return None
    (before, after), (old, new) = change.figures["shares"][0], (min(map(float, t.counts)) for t in tallies)
    return change if (after - before) * (new - old) > 0 else None


def time_of_day(sides: Sides) -> Change | None:
    """The lesser change by two clocks, as a copy may be in UTC. An hour's shift may be summer time."""
    old, new = (np.ptp(side.span or [0]) for side in (sides.before, sides.after))
    whole_days = sides.tallies("time_of_day") is not None
    if not whole_days and (old < 5 * DAY or new < DAY / 4):
        return None
    found = [_hours(sides, clock, whole_days) for clock in ("", " UTC")]
    return found[0] if all(found) else None


def _hours(sides: Sides, clock: str, whole_days: bool) -> Change | None:
    """Part of a day lacks many hours. It tells only by rows at hours that the baseline never has."""
    if not (tallies := sides.tallies(("time_of_day" if whole_days else "hours seen") + clock)):
        return None
    old, new = (np.array([t.counts.get(str(hour), 0) for hour in range(24)]) / t.rows for t in tallies)
    starts, widths = np.tile(np.arange(24), 3), np.repeat([1, 4, 10], 24)

    def within(hours: Array, margin: int) -> Array:
        return ((np.arange(24) - starts[:, None] + margin) % 24 < widths[:, None] + 2 * margin) @ hours

    before, after = np.r_[within(old, 1), within(old, 0)], np.r_[within(new, 0), within(new, 1)]
    gap = (after - before) * np.repeat([1, -1], len(starts))
    moved = (gap >= HOURS_FLOOR) & (whole_days | ((before == 0) & (tallies[0].units >= 50)))
    if not moved.any():
        return None
    chance = chances(before, after, (tallies[0].units, tallies[1].units), sides.independent)
    best = int(np.lexsort((-gap, np.maximum(chance, 1e-12), ~moved))[0])
    i = best % len(starts)
    figures = {
        "hours": (int(starts[i]), int(starts[i] + widths[i]) % 24),
        "shares": (float(within(old, 0)[i]), float(within(new, 0)[i])),
    }
    return Change(float(gap[best]), float(chance[best]), figures)


class _Ordered:
    def __init__(self, tally: Tally) -> None:
        self.values, counts = np.array(sorted((float(k), n) for k, n in tally.counts.items())).T
        self.through = np.r_[0, np.cumsum(counts)] / counts.sum()

    def above(self, cuts: Array) -> Array:
        return np.asarray(1 - self.through[np.searchsorted(self.values, cuts, "right")])

    def below(self, cuts: Array) -> Array:
        return np.asarray(self.through[np.searchsorted(self.values, cuts)])

    def quantiles(self, spots: Array | list[float]) -> Array:
        return np.asarray(
            self.values[np.searchsorted(self.through[1:], spots).clip(max=len(self.values) - 1)]
        )
