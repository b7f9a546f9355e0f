"""How a column of numbers changed. Each claim is checked against its own sampling error."""

import math
from typing import Any

import numpy as np

from mmdcli.explain.histograms import few_values
from mmdcli.explain.views import CLEAR, SHIFT, NumberView, quantiles, share_score
from mmdcli.facts import Fact, fact, rounded
from mmdcli.stats.frame import Array

BODY = np.linspace(0.1, 0.9, 33)
CUTS = np.r_[0, 0.002, 0.01, 0.025, np.linspace(0.05, 0.95, 13), 0.975, 0.99, 0.998, 1]
FEW_VALUES = 4  # a column with no more is described by their shares, not by a median
LARGE_FACTOR = 4  # no offset could pass for it
FEWEST_ROUNDED, MOST_DECIMALS = 30, 4  # values that must show a rounding, and the finest that is told
WIDER = 1.15  # smallest ratio of spreads that is worth a finding


def number_claims(view: NumberView, evidence: float = CLEAR) -> list[Fact]:
    """The simplest true account first. `evidence` is the z that a difference of shares needs."""
    a, b = view.ordered
    if not len(a) or not len(b):
        return []
    if b[0] == b[-1] or a[0] == a[-1] == view.quantiles(0.5)[1]:
        return _spike(view, evidence, 0.0) or _stretch(view, evidence)
    largest = _largest_gap(view)
    if unit := _unit(view, evidence):
        return unit
    moved = [] if few_values(view, FEW_VALUES) is not None else _shift(view, largest) + _spread(view, largest)
    if cut := _rounded(view):
        return cut + moved
    return _spike(view, evidence, 0.7 * largest) or moved or _stretch(view, evidence)


def constant_claims(name: str, before: tuple[float, float], after: tuple[float, float]) -> list[Fact]:
    """From the exact range of each side, since a sample can miss the few values that differ."""
    if before == after or not all(map(math.isfinite, before + after)):
        return []
    was, now = before[0] == before[1], after[0] == after[1]
    if was and now:
        return [fact("constant.other", name, examples={"before": before[0], "after": after[0]})]
    if now:
        return [fact("constant.began", name, examples={"usual": before, "after": after[0]})]
    return [fact("constant.ended", name, examples={"before": before[0]})] if was else []


def vector_claims(views: list[NumberView]) -> list[Fact]:
    """Of a vector column, from the numbers that stand for its rows."""
    claims: dict[str, Fact] = {}
    for view in views:
        if view.few_rows:
            continue
        before, after = view.quantiles(0.5).tolist()
        score = _crossing(view, before, after)[1]
        if view.measure == SHIFT:
            # The two halves of a cross-fit share their noise, which doubles its variance.
            if after > before and score >= math.sqrt(2) * CLEAR:
                claims["shift"] = _centre_moved(view, after - before)
        elif score >= CLEAR and abs(after - before) > 0.02 * max(before, after):
            claims.setdefault("spread", _change(view, "spread.vectors", before, after))
    return list(claims.values())


def _centre_moved(view: NumberView, distance: float) -> Fact:
    low, high = view.quantiles([0.16, 0.84])[0].tolist()
    if (high - low) * 1e6 <= distance:
        return fact("shift.vectors", view.name, distance=rounded(distance))
    return fact("shift.vectors", view.name, deviations=float(f"{2 * distance / (high - low):.2g}"))


def _change(view: NumberView, kind: str, before: float, after: float, **figures: Any) -> Fact:
    """Of a quantile, with as many digits as tell its two places apart."""
    gap = abs(after - before)
    values = {"before": rounded(before, gap), "after": rounded(after, gap)}
    return view.fact(kind, values, view.few_rows, **figures)


def _crossing(view: NumberView, before: float, after: float) -> tuple[float, float]:
    """The share of rows that crossed the middle between a quantile's two places, and its z."""
    was, now, score = view.between((before + after) / 2, math.inf)
    direction = (after > before) - (after < before)
    return direction * (now - was), direction * score


def _cuts(view: NumberView) -> Array:
    """Values of both sides, sorted, at which their shares are compared."""
    picks = [side[np.rint(CUTS * (len(side) - 1)).astype(int)] for side in view.ordered]
    return np.array(sorted(set(np.concatenate(picks).tolist())))


def _largest_gap(view: NumberView) -> float:
    """The largest difference in the share of any interval (Kuiper's distance)."""
    (a, b), cuts = view.ordered, _cuts(view)
    gaps = [
        np.searchsorted(a, cuts, s) / len(a) - np.searchsorted(b, cuts, s) / len(b) for s in ("left", "right")
    ]
    return float(np.ptp(gaps))


def _unit(view: NumberView, evidence: float) -> list[Fact]:
    """One factor must carry all quantiles to their new places, and do so far better than one offset."""
    before, after = view.quantiles(BODY)
    sizes = float(np.abs(before).mean()), float(np.abs(after).mean())
    if min(sizes) == 0 or not 1e-30 < sizes[1] / sizes[0] < 1e30:
        return []
    ratio, moves = sizes[1] / sizes[0], after - before
    factor = max(ratio, 1 / ratio)
    # Measured in the smaller unit, where a factor of 1,000 does not make any misfit look small.
    misfit = np.abs(after / sizes[1] - before / sizes[0]).mean()
    by_offset = np.abs(moves - moves.mean()).mean() / max(sizes)
    if factor >= LARGE_FACTOR:
        fits = misfit <= 0.15 and 0.7 * np.ptp(before) <= np.ptp(after) / ratio <= 1.4 * np.ptp(before)
    else:
        centred = before[8] < 0 < before[-9]  # then a change of spread is the likelier story
        fits = factor >= 1.25 and not centred and misfit <= min(0.25 * (1 - 1 / factor), by_offset / 2)
    if not fits:
        return []
    ratio = _common_ratio(before, after) or ratio
    level, percentile = (16, 50) if before[16] and after[16] else (-1, 90)
    if max(_crossing(view, before[i].item(), after[i].item())[1] for i in (0, 16, -1)) < evidence:
        return []
    return [_change(view, "unit", before[level], after[level], percentile=percentile, factor=rounded(ratio))]


def _common_ratio(before: Array, after: Array) -> float | None:
    """The exact factor, where quantiles of a discrete column fell on the same values before and after."""
    pairs = {pair for pair in zip(before.tolist(), after.tolist(), strict=True) if pair[0]}
    ratios = np.array(sorted(new / old for old, new in pairs))
    agreeing = np.searchsorted(ratios, ratios * 1.001, "right") - np.arange(len(ratios))
    return float(ratios[agreeing.argmax()]) if agreeing.max(initial=0) >= max(3, len(ratios) / 8) else None


def _rounded(view: NumberView) -> list[Fact]:
    """Every value now has so few decimals, which most had not."""
    a, b = (side[np.abs(side) < 1e9] for side in view.ordered)
    if min(len(a), len(b)) < FEWEST_ROUNDED or len(np.unique(b)) <= FEW_VALUES:
        return []
    for decimals in range(MOST_DECIMALS + 1):
        before, after = (np.isclose(side, side.round(decimals), 1e-7, 0).mean() for side in (a, b))
        if after == 1:
            return (
                [fact("rounded", view.name, decimals=decimals, share=float(before))] if before < 0.5 else []
            )
    return []


def _shift(view: NumberView, largest: float) -> list[Fact]:
    before, after = view.quantiles(0.5).tolist()
    crossed, score = _crossing(view, before, after)
    positive = bool(min(before, after) > 0 and min(side[0] for side in view.ordered) >= 0)
    return (
        [_change(view, "shift", before, after, positive=positive)]
        if score >= CLEAR and crossed >= largest / 2
        else []
    )


def _spread(view: NumberView, largest: float) -> list[Fact]:
    """Compares the widths of the middle 80%. Those jump on discrete values, so the evidence is that of
    Brown and Forsythe (1974): the mean distance from the median, here capped so that outliers have no say.
    """
    ends = view.quantiles([0.1, 0.9])
    before, after = (ends[:, 1] - ends[:, 0]).tolist()
    if min(before, after) == 0 or not WIDER <= max(after / before, before / after) < 1e30:
        return []
    cap = max(before, after)
    a, b = (np.minimum(np.abs(side - quantiles(side, 0.5)), cap) / cap for side in view.ordered)
    growth = (b.mean() - a.mean()) * (1 if after > before else -1)
    noise = math.sqrt(a.var() / len(a) + b.var() / len(b))
    # A spread that grows by a share s moves about s / 2 of the rows.
    if growth <= max(CLEAR * noise, min(0.75 * largest, 0.2) * a.mean()):
        return []
    was, now = ((rounded(low, high - low), rounded(high, high - low)) for low, high in ends.tolist())
    return [view.fact("spread", {"before": was, "after": now}, view.few_rows, factor=rounded(after / before))]


def _spike(view: NumberView, evidence: float, least: float) -> list[Fact]:
    """One value whose share accounts for most of the change, such as a default that fills a gap."""
    (a, b), values = view.ordered, _cuts(view)
    x, y = (np.searchsorted(side, values, "right") - np.searchsorted(side, values) for side in (a, b))
    gains = y / len(b) - x / len(a)
    clear = (np.abs(share_score(x, len(a), y, len(b))) >= evidence) & (np.abs(gains) >= least) & (x + y > 2)
    if not clear.any():
        return []
    # Of a 0/1 flag, tell how the ones moved.
    i = int(np.argmax(np.where(clear, np.abs(gains), 0) * (1 + 1e-9 * np.arange(len(values)))))
    return [
        fact("spike", view.name, before=x[i] / len(a), after=y[i] / len(b), examples={"value": values[i]})
    ]


def _stretch(view: NumberView, evidence: float) -> list[Fact]:
    """The tail or the interval whose share changed most clearly. It is counted between its rounded ends."""
    (a, b), cuts = view.ordered, _cuts(view)
    width = float(np.ptp(view.quantiles([0.1, 0.9])))
    ends = np.array([-np.inf, *sorted({rounded(cut, width) for cut in cuts.tolist()}), np.inf])
    x, y = (np.searchsorted(side, ends, "right") - np.searchsorted(side, ends)[:, None] for side in (a, b))
    scores = np.triu(np.abs(share_score(x, len(a), y, len(b))), 1)
    scores[1:-1, 1:-1] -= 0.5  # there are more intervals than tails, so more of them stand out by chance
    i, j = np.unravel_index(np.argmax(scores), scores.shape)
    if scores[i, j] < evidence:
        return []
    before, after = x[i, j] / len(a), y[i, j] / len(b)
    if i > 0 and j < len(ends) - 1:
        kind, values = "shape", {"low": ends[i], "high": ends[j]}
    elif before + after > 1:  # the tail is the other part
        kind, values = ("tail.lower", {"below": ends[i]}) if i else ("tail.upper", {"above": ends[j]})
        before, after = 1 - before, 1 - after
    else:
        kind, values = ("tail.upper", {"low": ends[i]}) if i else ("tail.lower", {"high": ends[j]})
    # An end among the outermost rows is as good as one of their values.
    inner = [quantiles(side, np.clip([0, 1], (k := min(0.5, 3 / len(side))), 1 - k)) for side in (a, b)]
    private = view.few_rows or not all(np.min(inner) <= end <= np.max(inner) for end in values.values())
    return [view.fact(kind, values, private, before=before, after=after)]
