"""A neighbourhood of rows as a box: a few ranges and labels whose rows one table has more of."""

import math
from collections.abc import Sequence

import numpy as np

from mmdcli.explain.views import LabelView, NumberView, View, quantiles, share_score
from mmdcli.facts import Fact, fact
from mmdcli.records import record
from mmdcli.stats.frame import Array, Labels

MOST_CONDITIONS = 4
PRICE = 0.9  # a condition stays only if the box's z falls below this share of itself without it


@record
class Range:
    """Numbers from `low` to `high`, both included. NaN ends stand for the missing values."""

    view: NumberView
    low: float
    high: float

    def holds(self, side: int, rows: int) -> Array:
        values = self.view.sides[side][:rows]
        return np.isnan(values) if math.isnan(self.low) else (values >= self.low) & (values <= self.high)

    def fact(self) -> Fact:
        if math.isnan(self.low):
            return self.view.fact("where.missing", {})
        if self.low == self.high:
            return self.view.fact("where.value", {"value": self.low}, private=True)
        ends = {"low": self.low, "high": self.high}
        return self.view.fact("where.range", {name: end for name, end in ends.items() if math.isfinite(end)})


@record
class Category:
    view: LabelView
    name: str | None  # None stands for the missing values

    def holds(self, side: int, rows: int) -> Array:
        column = self.view.sides[side]
        if self.name is not None and self.name not in column.names:
            return np.zeros(len(column.codes[:rows]), bool)
        return column.codes[:rows] == (-1 if self.name is None else column.names.index(self.name))

    def fact(self) -> Fact:
        return (
            fact("where.missing", self.view.name)
            if self.name is None
            else self.view.fact("where.label", self.name)
        )


Condition = Range | Category


def inside(box: Sequence[Condition], side: int, rows: int) -> Array:
    """Which of the first rows of one side's sample meet every condition."""
    return np.logical_and.reduce([condition.holds(side, rows) for condition in box])


def best_box(views: Sequence[View], side: int, near: Array, rows: tuple[int, int]) -> list[Condition]:
    """Conditions around the rows `near` (the peak first) that `side` meets most clearly more than the other.

    The search starts with a condition on every column and changes one at a time. Starting with none would
    not do: where only a relation changed, no single condition tells the tables apart.
    """
    choices = [_conditions(view, side, near) for view in views]
    everything = np.ones(sum(rows), bool)
    masks = [  # for each column: no condition, then each choice
        np.array([everything, *(np.r_[c.holds(0, rows[0]), c.holds(1, rows[1])] for c in some)])
        for some in choices
    ]

    def scores(column: int) -> Array:
        others = [masks[i][pick] for i, pick in enumerate(picks) if pick and i != column]
        members = np.flatnonzero(np.logical_and.reduce([everything, *others]))
        held, split = masks[column][:, members], np.searchsorted(members, rows[0])
        hits = np.count_nonzero(held[:, :split], axis=1), np.count_nonzero(held[:, split:], axis=1)
        return share_score(hits[0], rows[0], hits[1], rows[1]) * (1 if side else -1)

    picks = [1] * len(views)
    for _ in range(3):
        for column in reversed(range(len(views))):  # the worst column comes last, so it is dropped last
            found = scores(column)
            picks[column] = 0 if found[0] >= PRICE * found.max() else int(found.argmax())
    while len(used := np.flatnonzero(picks).tolist()) > MOST_CONDITIONS:
        picks[max(used, key=lambda column: scores(column)[0])] = 0
    return [some[pick - 1] for some, pick in zip(choices, picks, strict=True) if pick]


def _conditions(view: View, side: int, near: Array) -> list[Condition]:
    """What could be said of this column near the peak, the likeliest first."""
    if isinstance(view, LabelView):
        column: Labels = view.sides[side]
        code = column.codes[near[0]]
        return [Category(view, None if code < 0 else column.names[code])]
    values = view.sides[side][near]
    peak = float(values[0])
    if not math.isfinite(peak):
        return [Range(view, peak, peak)]
    ordered = np.sort(np.clip(values[np.isfinite(values)], -1e300, 1e300))
    ends = quantiles(ordered, [0.02, 0.15, 0.35, 0.65, 0.85, 0.98]).tolist()
    if ends[0] == ends[-1]:
        return [Range(view, ends[0], ends[0])]
    step = 10.0 ** max(math.floor(math.log10(ends[-1] - ends[0]) - 0.5), -300)
    lows = [*(float(f"{math.floor(end / step) * step:.15g}") for end in ends[:3]), -math.inf]
    highs = [*(float(f"{math.ceil(end / step) * step:.15g}") for end in ends[:2:-1]), math.inf]
    ranges = [(low, high) for low in dict.fromkeys(lows) for high in dict.fromkeys(highs)]
    return [Range(view, low, high) for low, high in ranges[:-1]]
