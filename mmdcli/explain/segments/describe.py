"""What happened to a column within some rows, in the column's own units."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mmdcli.explain.numbers import BODY, number_claims
from mmdcli.explain.pool import Pool
from mmdcli.explain.segments.probes import MISFIT, OF_VALUES, Probe, finest, probes_of
from mmdcli.explain.segments.splits import ProbeValues, Split
from mmdcli.explain.views import CLEAR, FAINT, NumberView
from mmdcli.facts import Fact, fact, rounded
from mmdcli.stats.frame import Array

LEAST_FACTOR, LARGE_FACTOR = 1.1, 4.0
FITS = 0.45  # the share of the quantiles' move that a factor or an offset may leave
MEDIAN_ERROR = 1.86  # times the median distance from the median, over √rows
CANDIDATES, CULPRIT = 32, 4.5  # columns that are tried as the cause, and the z that one needs


def change_within(pool: Pool, column: str, probes: Sequence[Probe], rows: Array) -> Fact:
    """The simplest account that has most of the evidence. Its kind is a variant of "segment"."""
    changes, scores = _changes(pool, probes, rows)
    if scores.max() < FAINT**2:  # the test had more rows than the samples do
        return fact("segment.other", column)
    kinds = np.array([probe.kind for probe in probes])
    scores = np.where((kinds == "label") & (changes < 0), scores / 2, scores)  # a gain is the likelier cause
    best, own = probes[int(scores.argmax())], scores[np.isin(kinds, OF_VALUES)].max(initial=0)
    risen = [
        p for p, z2 in zip(probes, scores, strict=True) if p.kind == "value" and z2 >= max(own / 2, CLEAR**2)
    ]
    if best.kind in ("missing", "label"):
        return _flagged(pool, column, best, rows)
    view = NumberView(column, pool.sides(pool.numbers(column), rows), (0, 0))
    if not all(map(len, view.ordered)):
        return fact("segment.other", column)
    if swap := _swap(pool, view, rows):
        return swap
    if risen and _accounts(pool, probes, risen[0], view, rows):
        return _flagged(pool, column, risen[0], rows)
    strong = set(kinds[scores >= min(scores.max() / 2, CULPRIT**2)])
    if own >= CLEAR**2 and (moved := _factor(pool, view, rows) or ("rank" in strong and _offset(view))):
        return moved
    if scores[kinds == "residual"].sum() >= scores.max() / 2 and (
        moved := residual_shift(pool, column, rows, "segment.residual")
    ):
        return moved
    claims = number_claims(view) if own >= CLEAR**2 else []
    if not claims and best.kind == "misfit" and (moved := misfit(pool, column, rows, "segment.misfit")):
        return moved
    claims = claims or number_claims(view, 0)
    return fact("segment.other", column, detail=claims[0]) if claims else fact("segment.other", column)


def likeliest_culprit(pool: Pool, rows: Array) -> str | None:
    """The column whose own values changed most in these rows, if any clearly did."""
    part = Pool(pool.frame.take(np.flatnonzero(rows)), int(rows[: pool.split].sum()), pool.seed)
    schema, everywhere = pool.frame.schema, np.ones(len(part.frame), bool)
    own = {name: probes_of(part, name, False) for name in (schema.categorical + schema.numeric)[:CANDIDATES]}
    scores = {name: _changes(part, probes, everywhere)[1].max() for name, probes in own.items() if probes}
    return max((name for name in scores if scores[name] >= CULPRIT**2), key=scores.__getitem__, default=None)


def residual_shift(pool: Pool, column: str, rows: Array | bool, kind: str) -> Fact | None:
    """How far the column now lies from what the others predict, as a typical row has it."""
    residuals = pool.residuals(column)
    if residuals is None or not all(map(len, sides := pool.sides(residuals, rows))):
        return None
    shift, error = _shift_of_medians(*sides)
    if abs(shift) < max(2 * error, finest(pool.sides(pool.numbers(column))[0]) / 4):
        return None
    return fact(kind, column, shift=_to_error(shift, error))


def misfit(pool: Pool, column: str, rows: Array | bool, kind: str) -> Fact | None:
    """The distance from the prediction beyond which the share of rows changed most clearly."""
    residuals = pool.residuals(column)
    if residuals is None or not all(map(len, sides := pool.sides(np.abs(residuals), rows))):
        return None
    least, view = finest(pool.sides(pool.numbers(column))[0]), NumberView(column, sides, (0, 0))
    limits = [
        float(f"{max(size, least):.2g}") for size in view.quantiles([0.5, 0.85, MISFIT, 0.98, 0.995])[0]
    ]
    limit = max(limits, key=lambda size: abs(view.between(size, math.inf)[2]))
    before, after, score = view.between(limit, math.inf)
    return fact(kind, column, beyond=limit, before=before, after=after) if abs(score) >= 2 else None


def _changes(pool: Pool, probes: Sequence[Probe], rows: Array) -> tuple[Array, Array]:
    """Each probe's change in these rows, and its z²."""
    changes = ProbeValues(probes, pool.current, np.flatnonzero(rows)).changes(Split.whole(pool))
    return changes.change[:, 0], changes.squares[:, 0]


def _flagged(pool: Pool, column: str, probe: Probe, rows: Array) -> Fact:
    before, after = (float(side.mean()) for side in pool.sides(probe.values, rows))
    cells = {} if probe.cell is None else {probe.kind: probe.cell}
    return fact(f"segment.{probe.kind}", column, before=before, after=after, examples=cells)


def _accounts(pool: Pool, probes: Sequence[Probe], risen: Probe, view: NumberView, rows: Array) -> bool:
    """Whether the other values stayed. After a change of unit, too, a new value is the commonest."""
    if risen.cell == 0 or view.ordered[1][0] == view.ordered[1][-1]:
        return risen.cell == 0 or np.ptp(view.ordered[0]) > 0
    others = [probe for probe in probes if probe.kind in OF_VALUES]
    return bool(_changes(pool, others, rows & (risen.values == 0))[1].max() < CLEAR**2)


def _misfits(view: NumberView) -> tuple[float, float, float]:
    """The ratio of sizes, and the shares of the quantiles' move that a factor and an offset leave."""
    before, after = view.quantiles(BODY)
    sizes, moves = (np.abs(before).mean(), np.abs(after).mean()), after - before
    if min(sizes) == 0 or not moves.any():
        return 1.0, 1.0, 1.0
    ratio, moved = float(sizes[1] / sizes[0]), np.abs(moves).mean()
    # Measured in the smaller unit, where a large factor does not make any misfit look small.
    by_factor = np.abs(after / sizes[1] - before / sizes[0]).mean() / (moved / max(sizes))
    return ratio, float(by_factor), float(np.abs(moves - np.median(moves)).mean() / moved)


def _factor(pool: Pool, view: NumberView, rows: Array) -> Fact | None:
    (ratio, by_factor, by_offset), (before, after) = _misfits(view), view.quantiles(BODY)
    factor = max(ratio, 1 / ratio)
    if not LEAST_FACTOR <= factor < 1e30 or (factor < LARGE_FACTOR and before[8] < 0):
        return None
    if by_factor > min(FITS, by_offset + 0.05 * (factor >= 1.5)) or (np.ptp(before) > 0) != (
        np.ptp(after) > 0
    ):
        return None
    sizes = [np.log(np.abs(side[side != 0])) for side in view.ordered]
    error = math.sqrt(sum(side.var() / len(side) for side in sizes))
    ratio, error = _sharpened(pool, view.name, rows, ratio, error)
    if (power := round(math.log10(ratio))) and abs(math.log(ratio / 10.0**power)) <= 3 * error + 0.01:
        return _with_medians(view, "segment.factor", factor=10.0**power, rough=False)
    factor = max(ratio, 1 / ratio)
    factor = (
        rounded(1 + _to_error(factor - 1, factor * error / 2))
        if factor < 10
        else _to_error(factor, factor * error)
    )
    return _with_medians(view, "segment.factor", factor=factor if ratio > 1 else 1 / factor, rough=True)


def _sharpened(pool: Pool, column: str, rows: Array, ratio: float, error: float) -> tuple[float, float]:
    """Values over what the other columns predict scatter less than the values, so tell a factor better."""
    if (residuals := pool.residuals(column)) is None:
        return ratio, error
    values = pool.numbers(column)
    usable = rows & (values * (values - residuals) > 0)
    sides = pool.sides(
        np.log(np.divide(values, values - residuals, where=usable, out=np.ones(len(rows)))), usable
    )
    if min(map(len, sides)) < 10:
        return ratio, error
    logarithm, own = _shift_of_medians(*sides)
    agrees = own < error and abs(logarithm - math.log(ratio)) <= 3 * error
    return (math.exp(logarithm), own) if agrees else (ratio, error)


def _offset(view: NumberView) -> Fact | None:
    before, after = view.quantiles(BODY)
    if _misfits(view)[2] > FITS or (np.ptp(before) > 0) != (np.ptp(after) > 0):
        return None
    shift = _to_error(float(np.median(after - before)), _shift_of_medians(*view.ordered)[1])
    return _with_medians(view, "segment.shift", {"shift": shift})


def _with_medians(view: NumberView, kind: str, values: dict[str, float] | None = None, **more: Any) -> Fact:
    before, after = view.quantiles(0.5).tolist()
    medians = {"before": rounded(before, abs(after - before)), "after": rounded(after, abs(after - before))}
    return view.fact(kind, medians | (values or {}), view.few_rows, **more)


def _swap(pool: Pool, view: NumberView, rows: Array) -> Fact | None:
    """Each of two columns now has the other's values, and their difference has changed its sign."""
    if min(map(len, view.ordered)) < 10:
        return None
    own, values, best = view.quantiles(BODY), pool.numbers(view.name)[rows], (0.5, "")
    current = pool.current[rows]
    for name, others in zip(pool.frame.schema.numeric[:CANDIDATES], pool.frame.numbers, strict=False):
        others = np.where(np.isfinite(others[rows]), others[rows], np.nan)
        above = np.sign(values - others)
        sides = [above[side & ~np.isnan(above)] for side in (~current, current)]
        if name == view.name or min(map(len, sides)) < 10:
            continue
        was, now = (side.mean() for side in sides)
        error = math.sqrt(sum(1 / len(side) for side in sides))
        if was * now < 0 and abs(now - was) >= CLEAR * error >= abs(now + was):
            other = NumberView(name, (others[~current], others[current]), (0, 0)).quantiles(BODY)
            moved = 2 * min(np.abs(own[1] - own[0]).mean(), np.abs(other[1] - other[0]).mean())
            best = min(best, (float(np.abs(own - other[::-1]).mean(axis=1).sum() / (moved or 1e-300)), name))
    return fact("segment.swap", view.name, best[1]) if best[1] else None


def _shift_of_medians(before: Array, after: Array) -> tuple[float, float]:
    """And its standard error."""
    was, now = float(np.median(before)), float(np.median(after))
    errors = (
        np.median(np.abs(v - middle)) / math.sqrt(len(v)) for v, middle in ((before, was), (after, now))
    )
    return now - was, MEDIAN_ERROR * math.hypot(*errors)


def _to_error(value: float, error: float) -> float:
    """To the digits that mean something: one to three."""
    if value == 0 or error == 0:
        return rounded(value)
    digits = math.floor(math.log10(abs(value))) - math.floor(math.log10(error)) + 1
    return float(f"{value:.{min(max(digits, 1), 3)}g}")
