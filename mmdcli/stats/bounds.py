"""Confidence bounds on the effects of columns, of pairs and of all columns together."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations
from statistics import NormalDist

import numpy as np

from mmdcli.records import record
from mmdcli.stats.effects import column_gaps, standardised
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.gaps import Gaps
from mmdcli.stats.joint import coordinates, joint_gaps
from mmdcli.stats.modes import modes_bound
from mmdcli.stats.rare import one_by_one
from mmdcli.stats.relations import MAX_PAIRS, Pair, relations
from mmdcli.stats.summary import Summary
from mmdcli.stats.watch import Watch

FINE_CUTS = 2_048  # a coarser grid would cut off the edges of a narrow range, and understate the gap
FOLDS = 10  # of the jackknife
T_OVER_Z = 1.1  # allows for the noise in a standard error from so few folds
SCREENED_ROWS = 4_096  # on which every pair of a wide table is measured
ORDERED = ("length", "item_count", "item_values")  # the measures of a watched column whose levels are numbers
BINOMIAL = 0.95  # of a normal variable's mean deviation, that a cell of few rows has at least


@record
class Bounds:
    """Arrays of one shape, on the scale of effects."""

    effect: Array
    lower: Array
    upper: Array


@record
class Confidence:
    """What two samples are worth, and how sure each bound is to be."""

    sampled: tuple[int, int]
    independent: tuple[float, float]  # the rows that would say as much, were none a copy or in a group
    upper_z: float
    lower_z: float

    @property
    def error(self) -> float:
        """The largest standard error that a gap in the share of any one set of rows can have."""
        return math.sqrt(sum(1 / rows for rows in self.independent)) / 2

    @property
    def inflation(self) -> float:
        """Of standard errors that take the rows to be independent."""
        return 2 * self.error / math.sqrt(sum(1 / rows for rows in self.sampled))

    @property
    def reach(self) -> float:
        """How far chance may pull a gap down, with half a row for the steps that counts take."""
        return self.upper_z * self.error + 0.5 / min(self.independent)

    def over_modes(self, points: Array) -> float:
        """Of both samples' rows."""
        return modes_bound(points, self.sampled[0], self.upper_z, self.inflation)


def independent_rows(summary: Summary, copies: float, used: int) -> float:
    """What `used` rows are worth, if a row occurs `copies` times in the table, or moves with its group."""
    sampled, groups = len(summary.sample), summary.sample.groups
    if groups is not None and sampled > 1:
        sizes = np.unique(groups, return_counts=True)[1]
        copies = max(copies, 1 + (summary.rows - 1) * float(sizes @ (sizes - 1)) / (sampled * (sampled - 1)))
    return 1 / (1 / used + (copies - 1) / summary.rows)


def column_bounds(
    baseline: Summary, current: Summary, precision: Confidence
) -> tuple[Bounds, dict[str, float]]:
    """In the order of the schema's names; and each label column's upper bound with no label pooled.

    An effect pools the rare labels, among which a change can hide. So the bound counts them one by one,
    unless they are an open-ended set, and neither they nor the effect show a sign of change. A vector's
    effect looks along one direction, so its bound also counts the rows in small neighbourhoods.
    """
    schema = baseline.schema
    steps = min(FINE_CUTS, max(precision.sampled))
    over_cells = np.array([schema.kinds[name] == "categorical" for name in schema.names])
    dimensions = np.array([0] * (len(schema.names) - len(schema.widths)) + list(schema.widths))
    found = _gap_bounds(column_gaps(baseline, current, steps), over_cells, dimensions, precision)
    unpooled, z = {}, precision.upper_z * precision.inflation
    for i, *sides in zip(
        np.flatnonzero(dimensions), baseline.sample.vectors, current.sample.vectors, strict=True
    ):
        found.upper[i] = max(found.upper[i], precision.over_modes(standardised(np.vstack(sides))))
    for column, i in enumerate(np.flatnonzero(over_cells)):
        moved = bool(found.lower[i] > 0)
        unpooled[schema.names[i]], found.upper[i] = one_by_one(
            baseline, current, column, found.upper[i], z, moved
        )
    return found, unpooled


def joint_bounds(baseline: Frame, current: Frame, precision: Confidence) -> Bounds:
    """In the order of `joint.JOINT`."""
    gaps = joint_gaps(baseline, current, max(precision.sampled), distinct=True)
    found = _gap_bounds(gaps, np.array([False, True]), np.array([baseline.schema.width, 0]), precision)
    found.upper[1] = max(found.upper[1], precision.over_modes(coordinates(baseline, current)))
    return found


def watch_bounds(old: Watch, new: Watch, precision: Confidence) -> Bounds:
    """Of the rows that lack a value, or that have any one level of a measure, or a range of its levels."""
    growing = ("length", "leading_zeros") if "counts up" in old.traits | new.traits else ()
    filled = [1 - watch.missing / watch.rows for watch in (old, new)]
    gap, levels = abs(filled[0] - filled[1]), 1
    for measure in old.tallies.keys() & new.tallies.keys() - set(growing):
        tallies, ordered = (old.tallies[measure], new.tallies[measure]), measure.startswith(ORDERED)
        names = sorted({*tallies[0].counts, *tallies[1].counts}, key=float if ordered else str)
        before, after = (
            np.array([0, *(tally.counts.get(name, 0) for name in names)]) * share / max(tally.rows, 1)
            for tally, share in zip(tallies, filled, strict=True)
        )
        own = np.ptp(np.cumsum(after - before)) if ordered else np.abs(after - before).max()
        gap, levels = max(gap, float(own)), levels + len(names)
    lower = gap - (precision.lower_z + math.sqrt(2 * math.log(levels))) * precision.error
    return Bounds(*np.clip([[gap], [lower], [gap + precision.reach]], 0, 1))


def candidate_pairs(baseline: Frame, current: Frame, among: Collection[str]) -> list[Pair]:
    """The pairs with a column `among` these. Of very many, those that may have moved most."""
    names = baseline.schema.numeric + baseline.schema.categorical
    pairs = [(a, b) for a, b in combinations(names, 2) if a in among or b in among]
    if len(pairs) <= MAX_PAIRS:
        return pairs
    before, after = (relations(side, pairs, SCREENED_ROWS) for side in (baseline, current))
    reach = np.nan_to_num(np.abs(after.value - before.value) + np.hypot(before.error, after.error))
    shared = np.fmax(*(_filled_together(side.take(slice(256)), pairs) for side in (baseline, current)))
    return [pairs[i] for i in np.argsort(-np.minimum(reach / 2, shared + 0.05), kind="stable")[:MAX_PAIRS]]


def pair_bounds(
    baseline: Frame,
    current: Frame,
    margins: Mapping[Pair, float],
    open_ended: set[str],
    precision: Confidence,
) -> tuple[list[Pair], Bounds]:
    """The pairs that could have moved by their margin, and bounds on half the change in their relation."""
    pairs, limits, sides = list(margins), np.array(list(margins.values())), (baseline, current)
    before, after = (relations(side, pairs, len(side)) for side in sides)
    # A label's relation is never negative, so it must be twice the margin on one side to move by the margin.
    signed = np.array([set(pair) <= set(baseline.schema.numeric) for pair in pairs], bool)
    # Its error is mostly that of its square. Open-ended labels are bounded by their forms, and only a clear
    # tie of their own is judged here.
    z = np.where([open_ended.isdisjoint(pair) for pair in pairs], math.sqrt(precision.upper_z), -2)
    strongest = np.fmax(before.value + z * before.error, after.value + z * after.error) / np.where(
        z > 0, 2, 1
    )
    kept = np.isfinite(before.value + after.value) & (signed | (strongest >= limits))
    pairs, limits = [pair for pair, keep in zip(pairs, kept, strict=True) if keep], limits[kept]
    errors = [
        np.fmax(found.error[kept], T_OVER_Z * _jackknife(side, pairs))
        for side, found in zip(sides, (before, after), strict=True)
    ]
    error = np.hypot(*errors) / 2 * precision.inflation
    effect = np.abs(after.value - before.value)[kept] / 2
    lower, upper = effect - precision.lower_z * error, effect + precision.upper_z * error
    # Two sparse columns may meet in a handful of rows, too few to settle and too few to matter.
    shared = np.fmax(*(_filled_together(side, pairs) for side in sides)) + precision.reach
    upper = np.where(lower > limits, upper, np.minimum(upper, shared))
    return pairs, Bounds(np.minimum(effect, upper), np.clip(lower, 0, upper), np.minimum(upper, 1))


def _gap_bounds(gaps: Gaps, over_cells: Array, dimensions: Array, precision: Confidence) -> Bounds:
    """A gap is the largest difference in share over some sets of rows.

    It is no less than the difference over the one set that is truly worst, which is a binomial matter: hence
    the upper bound. It is no more than the true gap plus the largest error over all sets: hence the lower.
    """
    upper = gaps.raw + precision.reach
    for i in np.flatnonzero(over_cells):
        upper[i] = max(_unfolded(upper[i], BINOMIAL * gaps.noise[i]), precision.reach)
    upper = _along_true_direction(upper, dimensions, precision.error)
    lower = gaps.raw - gaps.noise * precision.inflation - precision.lower_z * precision.error
    effect = gaps.effect
    return Bounds(effect, np.clip(lower, 0, effect), np.clip(upper, effect, 1))


def _unfolded(observed: float, noise: float) -> float:
    """The largest total variation whose estimate may average as little as `observed`.

    Each cell adds E|δ + σZ| / 2, which is convex in δ. So the sum is least when each δ is in proportion to
    its σ, and is then the mean of one folded normal variable. Without this, the noise of a thousand labels
    would pass for a gap.
    """
    scale, low, high = max(noise * math.sqrt(math.pi / 2), 1e-12), 0.0, observed
    if observed <= noise:  # closer than independent samples can be, so the noise is not theirs
        return observed
    for _ in range(30):
        gap = (low + high) / 2
        t = gap / scale
        mean = scale * (2 * NormalDist().pdf(t) + t * math.erf(t / math.sqrt(2)))
        low, high = (gap, high) if mean < observed else (low, gap)
    return high


def _along_true_direction(upper: Array, dimensions: Array, error: float) -> Array:
    """A direction that is learnt from half of the rows misses part of a shift, and more in many dimensions.

    A gap of g is a shift of √(2π) g deviations. Against a learning error of variance v in all, the share of
    its square that is seen is 2π g² / (2π g² + v). This solves for g.
    """
    blur = np.maximum(dimensions - 1, 0) * 8 * error**2 / (2 * np.pi)
    return np.sqrt((upper**2 + np.sqrt(upper**4 + 4 * upper**2 * blur)) / 2)


def _jackknife(frame: Frame, pairs: Sequence[Pair]) -> Array:
    """Standard errors that hold for rare flags and heavy ties too, where the textbook's are too small."""
    folds = np.arange(len(frame)) % FOLDS
    values = np.array(
        [relations(frame.take(np.flatnonzero(folds != i)), pairs, len(frame)).value for i in range(FOLDS)]
    )
    return np.sqrt(FOLDS - 1) * np.nan_to_num(values).std(axis=0)


def _filled_together(frame: Frame, pairs: Sequence[Pair]) -> Array:
    """The share of rows that have both values."""
    columns = [*~np.isnan(frame.numbers), *(labels.codes >= 0 for labels in frame.labels)]
    filled = dict(zip(frame.schema.names, columns, strict=False))
    return np.array([np.mean(filled[a] & filled[b]) for a, b in pairs])
