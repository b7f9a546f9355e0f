"""The measures of a watched column whose levels are numbers: lengths, gaps between times, hours."""

from typing import ClassVar

import numpy as np

from mmdcli.metrics.levels import shares
from mmdcli.metrics.tallies import DAY, Change, Rule, TallyMetric, WatchedPair, matters
from mmdcli.stats.frame import Array
from mmdcli.stats.gaps import chance_of_shares
from mmdcli.stats.watch import Tally, Watch

CUTS = 12  # quantiles of each side
COUNTER_DIGITS, LONGEST_COUNTER = 2, 9  # that a counter may gain; and may reach, if it began near 0
HOURS_FLOOR = 0.1


def amounts(sides: WatchedPair, slack: float = 0.0, range_only: bool = False) -> Change | None:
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
    units = tallies[0].units, tallies[1].units
    chance = chance_of_shares(before, units[0], after, units[1])
    best = int(np.lexsort((before - after, np.maximum(chance, 1e-12), ~moved))[0])
    figures = {"above": best < len(cuts), "shares": (float(before[best]), float(after[best]))}
    values = {
        "cut": float(cuts[best % len(cuts)]),
        "medians": (float(old.quantiles([0.5])[0]), float(new.quantiles([0.5])[0])),
    }
    are_cells = sides.measure.startswith(("item_values", "duration"))
    told = (figures, values) if are_cells else (figures | values, {})
    return Change(before[best], after[best], units, len(before), *told)


def lengths(sides: WatchedPair) -> Change | None:
    """An id that counts up grows a digit now and then, also where it is part of a longer text."""
    kind, traits, tallies = sides.before.kind, sides.before.traits, sides.tallies()
    if kind == "code" or not tallies:
        return None
    if "counts up" not in traits:
        return amounts(sides, slack=float(kind == "id" and len(tallies[0].counts) > 1))
    to_come = LONGEST_COUNTER - max(map(float, tallies[0].counts)) if "counts from 0" in traits else 0
    return amounts(sides, slack=max(COUNTER_DIGITS, to_come), range_only=True)


def leading_zeros(sides: WatchedPair) -> Change | None:
    """Padded ids that count up lose their zeros too, but do not get shorter."""
    change, tallies = shares(sides, floor=1.0), sides.tallies("length")
    if not change or not tallies:
        return None
    old, new = (min(map(float, tally.counts)) for tally in tallies)
    return change if (change.after - change.before) * (new - old) > 0 else None


def time_of_day(sides: WatchedPair) -> Change | None:
    """The lesser change by two clocks, as a copy may be in UTC. An hour's shift may be summer time."""
    old, new = (np.ptp(side.span or [0]) for side in (sides.before, sides.after))
    whole_days = sides.tallies("time_of_day") is not None
    if not whole_days and (old < 5 * DAY or new < DAY / 4):
        return None
    found = [_hours(sides, clock, whole_days) for clock in ("", " UTC")]
    return found[0] if all(found) else None


def _hours(sides: WatchedPair, clock: str, whole_days: bool) -> Change | None:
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
    units = tallies[0].units, tallies[1].units
    chance = chance_of_shares(before, units[0], after, units[1])
    best = int(np.lexsort((-gap, np.maximum(chance, 1e-12), ~moved))[0])
    i = best % len(starts)
    figures = {
        "hours": (int(starts[i]), int(starts[i] + widths[i]) % 24),
        "shares": (float(within(old, 0)[i]), float(within(new, 0)[i])),
    }
    return Change(before[best], after[best], units, len(before), figures)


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


class Amounts(TallyMetric):
    name = "amounts"
    rules: ClassVar = {
        "leading_zeros": Rule(leading_zeros, 0.06),
        "time_of_day": Rule(time_of_day),
        "gap": Rule(amounts),
        "duration": Rule(amounts),
        "item_count": Rule(amounts),
        "item_values": Rule(amounts),
        "length": Rule(lengths),
    }

    @classmethod
    def held(cls, watch: Watch) -> list[str]:
        """A gap counts only between times that belong together, and a clock only if it tells a duration."""
        needs = {"duration": "elapsed"} | {name: name for name in watch.tallies if name.startswith("gap:")}
        held = [name for name in watch.tallies if name not in needs or needs[name] in watch.traits]
        return held + ["time_of_day"] * ("hours seen" in held)
