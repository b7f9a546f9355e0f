"""Both tables' shares of one column, over the same few bars."""

import math
from itertools import pairwise

import numpy as np

from mmdcli.explain.views import LabelView, NumberView, View, quantiles
from mmdcli.facts import Draft, Fact, draft, fact, rounded
from mmdcli.results.comparison import Histogram
from mmdcli.stats.frame import Array

BARS = 14  # at most; a column of numbers may get one more at each end, for its outliers
ROUND_STEPS = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10)


def histogram(view: View) -> Draft[Histogram]:
    if isinstance(view, LabelView):
        (labels, counts), measure = _label_bars(view), None
    else:
        (labels, counts), measure = _number_bars(view), view.measure
    totals = counts.sum(axis=1)
    missing = np.where(totals > 0, view.missing, 1.0)
    before, after = (counts * ((1 - missing) / np.maximum(totals, 1))[:, None]).tolist()
    return draft(
        Histogram,
        labels=tuple(labels),
        baseline=tuple(before),
        current=tuple(after),
        baseline_missing=float(missing[0]),
        current_missing=float(missing[1]),
        measure=measure,
    )


def few_values(view: NumberView, most: int) -> Array | None:
    """The distinct finite values of both sides, unless there are more than `most`."""
    found = []
    for side in view.ordered:
        at = 0
        for _ in range(most + 1):
            if at < len(side):
                found.append(side[at])
                at = int(np.searchsorted(side, side[at], "right"))
    values = sorted(set(found))
    return np.array(values, float) if len(values) <= most else None


def _label_bars(view: LabelView) -> tuple[list[Fact], Array]:
    complete = (view.tallies[:, :BARS].sum(axis=1) >= view.present).all()
    labels = [view.fact("label", name) for name in view.names[: BARS if complete else BARS - 1]]
    counts = view.tallies[:, : len(labels)]
    if complete:
        return labels, counts
    rest = fact("label.rest", examples={"taken": True} if "other" in view.names[: len(labels)] else {})
    return [*labels, rest], np.column_stack([counts, view.present - counts.sum(axis=1)])


def _number_bars(view: NumberView) -> tuple[list[Fact], Array]:
    values = few_values(view, BARS)
    if values is not None and (len(values) < 2 or not view.measure):
        gap = np.diff(values).min(initial=np.inf)
        kind = "bar.value" if len(values) > 1 else "bar.only"
        labels = [
            fact(kind, place=i, examples={"value": _tidy(v, gap)}) for i, v in enumerate(values.tolist(), 1)
        ]
        labels = [fact("bar.value", value=-math.inf), *labels, fact("bar.value", value=math.inf)]
        cuts = np.append(values, np.inf)
    else:
        cuts = _edges(view)
        edges, private = cuts.tolist(), view.gives_away(cuts.tolist())
        ranges = [
            {"below": edges[0]},
            *({"low": a, "high": b} for a, b in pairwise(edges)),
            {"low": edges[-1]},
        ]
        labels = [view.fact("bar.range", ends, private, place=i) for i, ends in enumerate(ranges)]
    counts = np.zeros((2, len(labels)))
    for bars, side, ordered in zip(counts, view.sides, view.ordered, strict=True):
        bars += np.diff(np.searchsorted(ordered, cuts), prepend=0, append=len(ordered))
        if len(ordered) < len(side):
            bars[[0, -1]] += np.count_nonzero(side == -np.inf), np.count_nonzero(side == np.inf)
    first, last = int(not counts[:, 0].any()), len(labels) - int(not counts[:, -1].any())
    return labels[first:last], counts[:, first:last]


def _tidy(value: float, gap: float) -> float:
    """A value of a discrete column: as it is, unless it is a long fraction."""
    return value if float(f"{value:.7g}") == value or value.is_integer() else rounded(value, gap)


def _edges(view: NumberView) -> Array:
    """Round, evenly spaced edges over the bulk of both sides. A bar holds its lower edge."""
    sides = [side for side in view.ordered if len(side)]
    low, high = bulk(sides)
    unit = 10.0 ** max(math.floor(math.log10(high - low)) - 1, -300)
    whole = all((side[:: 1 + len(side) // 64] % 1 == 0).all() for side in sides)
    steps = [step * unit * scale for scale in (0.1, 1) for step in ROUND_STEPS]
    if whole:  # or bars would hold unequal numbers of possible values
        steps = [step for step in steps if step >= 1 and step % 1 == 0] or [1]
    step = next((s for s in steps if math.floor(high / s) - math.floor(low / s) < BARS), steps[-1])
    multiples = range(math.floor(low / step), math.floor(high / step) + 2)
    return np.array(sorted({float(f"{k * step:.15g}") for k in multiples[: BARS + 1]}))


def bulk(sides: list[Array]) -> tuple[float, float]:
    """A range, of some width, that holds all but the outliers of each of these sorted arrays."""
    low, high = math.inf, -math.inf
    for side in sides:
        q02, q25, q75, q98 = quantiles(side, [0.02, 0.25, 0.75, 0.98]).tolist()
        if q25 == q75 and side[0] < side[-1]:  # mostly one value: the others give the scale
            others = np.r_[side[: np.searchsorted(side, q25)], side[np.searchsorted(side, q25, "right") :]]
            first, last = quantiles(others, [0.1, 0.9]).tolist()
            q02, q98 = q25, q75 = min(q25, first), max(q75, last)
        reach = 3 * (q75 - q25)  # Tukey's outer fences
        low, high = min(low, max(q02, q25 - reach)), max(high, min(q98, q75 + reach))
    least, most = min(float(side[0]) for side in sides), max(float(side[-1]) for side in sides)
    near = (high - low) / 10  # an end this near is not worth a bar of its own
    low, high = least if low - least <= near else low, most if most - high <= near else high
    return low, max(high, low + max(abs(low) * 1e-12, 1e-299))
