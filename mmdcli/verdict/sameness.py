"""The equivalence test of --same-within: the same, different, or too few rows to tell."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mmdcli.facts import Fact, fact
from mmdcli.records import record
from mmdcli.results.base import Sides
from mmdcli.results.sameness import BoundedEffect, Equivalence
from mmdcli.stats import bounds
from mmdcli.stats.bounds import Bounds, Precision
from mmdcli.stats.frame import Array
from mmdcli.stats.gaps import normal_bound
from mmdcli.stats.joint import CELLS, JOINT
from mmdcli.stats.summary import Summary, sample_rows
from mmdcli.verdict.decide import Verdict
from mmdcli.verdict.thresholds import Thresholds
from mmdcli.verdict.tolerance import overall_tolerance, pair_tolerances

LISTED_PAIRS = 20  # every column and both joint effects are listed
SPARE = 1.5  # times the rows at which the next bound would be expected to touch the margin
ALIKE = 4.0  # over the margin, squared and doubled: the rows at which two samples of one table mostly pass


@record
class Sameness:
    answer: str  # same, different or inconclusive
    reason: Fact
    equivalence: Equivalence


def prove_sameness(
    baseline: Summary,
    current: Summary,
    copies: Mapping[str, float],
    verdict: Verdict,
    faults: Sequence[Fact],
    thresholds: Thresholds,
) -> Sameness:
    """The tolerances are the margins. `faults` are differences that have no bound, such as a lost column.

    "Same" needs every upper bound to pass, so each may use the whole of alpha (the intersection-union
    principle). "Different" needs only one lower bound to, so they share it. The ordinary `verdict` has a
    veto, because its families see changes that have no bound here.
    """
    rows = (
        bounds.independent_rows(baseline, copies.get("baseline", 1), len(baseline.sample)),
        bounds.independent_rows(current, copies.get("current", 1), len(current.sample)),
    )
    limits, margin = {c.name: c.limit for c in verdict.columns}, overall_tolerance(thresholds)
    margins = np.array([limits[name] for name in baseline.schema.names], float)
    effects = bounded_effects(baseline, current, rows, margins, margin, thresholds.alpha)
    over = sorted((e for e in effects if e.answer == "different"), key=lambda e: e.margin - e.lower)
    unsettled = [e for e in effects if e.answer != "same"]
    pairs = [e for e in effects if e.kind == "pair"][LISTED_PAIRS:]
    listed = tuple(e for e in effects if e.kind != "pair" or e not in pairs)
    found = Equivalence(margin, Sides(*map(round, rows)), None, listed)

    if faults:
        return Sameness("different", faults[0], found)
    if over:
        return Sameness("different", _about("different", _plainest(over), more=len(over) - 1), found)
    if not unsettled and verdict.drift:
        return Sameness("different", verdict.reason, found)
    if not unsettled:
        return Sameness("same", _about("same", effects[0], confidence=100 * (1 - thresholds.alpha)), found)

    worth = 2 / (1 / rows[0] + 1 / rows[1])  # the rows of two equal samples that are as precise
    needed = worth * _growth(unsettled, worth)
    per_row = max(len(baseline.sample) / rows[0], len(current.sample) / rows[1])
    most, named = sample_rows(baseline.schema), _plainest([e for e in unsettled if _excess(e)] or unsettled)
    if needed > most:
        return Sameness("inconclusive", _about("unprovable", named, most=most), found)
    needed = _round_up(needed * per_row)
    reason = _about("inconclusive", named, rows=needed)
    return Sameness("inconclusive", reason, replace(found, rows_needed=needed))


def bounded_effects(
    baseline: Summary,
    current: Summary,
    rows: tuple[float, float],
    margins: Array,
    overall: float,
    alpha: float,
) -> list[BoundedEffect]:
    """Those that seem to be beyond their margins come first, then those that may come nearest to them."""
    schema, samples = baseline.schema, (baseline.sample, current.sample)
    pairs = bounds.candidate_pairs(*samples)
    allowed = dict(zip(pairs, pair_tolerances(schema, margins, pairs).tolist(), strict=True))
    # The columns and the joint effects share one half of alpha, and the many pairs the other.
    lower_z, pair_z = (normal_bound(alpha / 2, n) for n in (len(schema.names) + len(JOINT), 2 * len(pairs)))
    precision = Precision((len(samples[0]), len(samples[1])), rows, normal_bound(alpha, 1), lower_z)

    columns, unpooled = bounds.column_bounds(baseline, current, precision)
    effects = [_effect("column", (name,), columns, i, margins[i]) for i, name in enumerate(schema.names)]
    effects = [replace(e, unpooled_upper=unpooled.get(e.columns[0])) for e in effects]
    if pairs:
        pairs, found = bounds.pair_bounds(*samples, allowed, replace(precision, lower_z=pair_z))
        effects += [_effect("pair", pair, found, i, allowed[pair]) for i, pair in enumerate(pairs)]
    # A column with a wider margin of its own may move the joint shape by as much.
    if held := {name for name, own in zip(schema.names, margins, strict=True) if own <= overall}:
        before, after = (sample.select(schema.subset(held)) for sample in samples)
        joint = bounds.joint_bounds(before, after, precision)
        effects += [_effect(name, (), joint, i, overall) for i, name in enumerate(JOINT)]
    return sorted(effects, key=lambda e: (e.margin >= 1, -_excess(e), e.margin - e.upper))


def _effect(kind: str, columns: tuple[str, ...], found: Bounds, i: int, margin: float) -> BoundedEffect:
    effect, lower, upper = (float(values[i]) for values in (found.effect, found.lower, found.upper))
    answer = "same" if upper < margin or margin == 1 else "different" if lower > margin else "inconclusive"
    return BoundedEffect(kind, columns, effect, lower, upper, float(margin), answer)


def _excess(e: BoundedEffect) -> float:
    """By how much an effect that is more than chance exceeds its margin."""
    return max(e.effect - e.margin, 0.0) if e.lower > 0 else 0.0


def _plainest(effects: Sequence[BoundedEffect]) -> BoundedEffect:
    """A column makes a plainer reason than a pair or the joint shape, which it may well have moved."""
    return next((e for e in effects if e.kind == "column"), effects[0])


def _about(kind: str, e: BoundedEffect, **figures: Any) -> Fact:
    return fact(
        f"sameness.{kind}",
        *e.columns,
        effect=e.effect,
        lower=e.lower,
        upper=e.upper,
        margin=e.margin,
        **figures,
    )


def _growth(unsettled: Sequence[BoundedEffect], rows: float) -> float:
    """How many times the rows would probably settle the matter, as bounds close in with their root.

    An effect that chance could give is taken for none. Any other is taken to be as large as it looks.
    """

    def to_reach(bound: float, effect: float, margin: float) -> float:
        return SPARE * ((bound - effect) / max(abs(margin - effect), 1e-9)) ** 2

    if beyond := [e for e in unsettled if _excess(e)]:
        return min(to_reach(e.lower, e.effect, e.margin) for e in beyond)
    alike = 2 * (ALIKE / max(min(e.margin for e in unsettled), 1e-9)) ** 2 / rows
    if rows < 10 * CELLS:  # bounds are cut off at 1, and the joint effect has fewer cells than it will have
        return max(alike, SPARE)
    return max(alike, *(to_reach(e.upper, e.effect * (e.lower > 0), e.margin) for e in unsettled))


def _round_up(rows: float) -> int:
    """To two digits."""
    step = 10 ** max(0, math.floor(math.log10(rows)) - 1)
    return int(math.ceil(rows / step - 1e-9) * step)
