"""--target: whether the target depends on the inputs as it did, and how it differs if not."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mmdcli.facts import Fact, fact
from mmdcli.methods.base import MethodOptions, Problem
from mmdcli.stats.answers import Relation
from mmdcli.stats.conditional import Adjusted
from mmdcli.stats.encoding import LARGEST
from mmdcli.stats.families.base import Pilot, share_moved
from mmdcli.stats.families.coordinates import Coordinates
from mmdcli.stats.families.design import Design
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.partition import Partition, column_values, without
from mmdcli.stats.ranks import own_ranks
from mmdcli.stats.seeds import generator

ROWS, SHARED_ROWS = 8_192, 30  # of each table: at most, and at least among those whose inputs both have
ROWS_A_TERM, MAX_TERMS = 8, 640
MAX_LABELS, MAX_INPUTS, CROSSED = 8, 48, 12
STEPS = np.array([-1.28, -0.67, -0.25, 0.0, 0.25, 0.67, 1.28], np.float32)  # normal scores
CROWDED = 62  # a column with more labels than this has no term for each


class _Outcome(NamedTuple):
    kind: str  # number, label or missing
    tested: Array
    shown: Array  # the same in the target's own units
    label: str | None = None


class _Way(NamedTuple):
    """One way in which the relation can change."""

    kind: str  # level, slope, spread, input or ends
    outcome: _Outcome
    residuals: Array
    weights: Array  # a function of the inputs
    rivals: int  # how many ways share its part of the level
    input: str = ""


def examine_relation(problem: Problem, target: str, options: MethodOptions) -> Relation:
    rng = generator(options.seed, "relation")
    sides = [data.summary.sample.take(slice(ROWS)) for data in (problem.baseline, problem.current)]
    order = rng.permutation(len(sides[0]) + len(sides[1]))
    frame, current = Frame.concat(sides).take(order), order >= len(sides[0])
    inputs, outcomes = frame.select(without(frame.schema, target)), _outcomes(frame, target)
    if min(map(len, sides)) < SHARED_ROWS:
        return Relation(1.0, 0.0, 0.0, None)
    coordinates = Coordinates.fit(inputs.take(slice(ROWS)), "float32", rng)
    pilot = Pilot(coordinates.encode(inputs), coordinates, 0, rng)
    scores = _standardised(pilot.rows.scores)
    relevance = np.abs(_standardised(np.array([*(o.tested for o in outcomes), current])) @ scores.T).max(
        axis=0
    )
    chosen = np.argsort(-relevance, kind="stable")[:MAX_INPUTS]
    adjusted = Adjusted.fit(_terms(pilot, scores[chosen], min(map(len, sides))), current)
    shared = len(adjusted.rows) / len(frame)
    if np.bincount(current[adjusted.rows], minlength=2).min() < SHARED_ROWS:
        return Relation(1.0, 0.0, shared, None)
    if not outcomes:
        return Relation(1.0, 0.0, shared, fact("relation.constant", target))

    def residuals(values: Array) -> Array:
        return _within_rare_labels(adjusted.residuals(values[None])[0], inputs, adjusted.rows)

    names = [inputs.schema.names[owner] for owner in coordinates.score_owners()[chosen]]
    by_input = list(zip(names, scores[chosen][:, adjusted.rows].clip(-1.5, 1.5), strict=True))
    ways = [way for outcome in outcomes for way in _ways(outcome, adjusted.rows, residuals, by_input)]
    features = np.array([way.residuals * way.weights for way in ways], np.float32)
    handicaps = np.array([2 * np.log(way.rivals) for way in ways])
    p_value, ranked = adjusted.test(features, handicaps, frame.groups, options.permutations, rng)
    best = int(ranked.argmax())
    effect = share_moved(abs(adjusted.gap(features[best])) / (float(features[best].std()) or 1.0))
    left = residuals(ways[best].outcome.shown[adjusted.rows])
    return Relation(p_value, effect, shared, _described(target, ways[best], left, adjusted, current))


def _ways(
    outcome: _Outcome, rows: Array, residuals: Callable[[Array], Array], inputs: list[tuple[str, Array]]
) -> Iterator[_Way]:
    values = outcome.tested[rows]
    left, everywhere = residuals(values), np.ones(len(rows))
    yield _Way("level", outcome, left, everywhere, 1)
    yield _Way("slope", outcome, left, _standardised(own_ranks((values - left)[None]))[0], 2)
    if outcome.kind == "number":
        yield _Way("spread", outcome, residuals(np.abs(left)), everywhere, 2)
    for name, scores in inputs:
        yield _Way("input", outcome, left, scores, len(inputs), name)
        if len(np.unique(scores)) > 2:
            yield _Way("ends", outcome, left, _standardised(np.abs(scores)[None])[0], 4 * len(inputs), name)


def _described(target: str, way: _Way, left: Array, adjusted: Adjusted, current: Array) -> Fact:
    """`left` are the residuals in the target's own units."""
    figures: dict[str, Any] = {"outcome": way.outcome.kind}
    if way.kind == "level":
        figures["shift"] = _two_digits(adjusted.gap(left))
    elif way.kind == "spread":
        sizes = np.abs(left)
        usual = float(sizes[~current[adjusted.rows]].mean())
        gap = adjusted.gap(adjusted.residuals(sizes[None])[0])
        figures |= {"before": _two_digits(usual), "after": _two_digits(max(usual + gap, 0))}
    else:
        high = way.weights > way.weights.mean()
        figures |= {
            "high": _two_digits(adjusted.gap(left, high)),
            "low": _two_digits(adjusted.gap(left, ~high)),
        }
    if way.input:
        figures["input"] = way.input
    label = {} if way.outcome.label is None else {"label": way.outcome.label}
    return fact(f"relation.{way.kind}", target, examples=label, **figures)


def _two_digits(value: float) -> float:
    return float(f"{value:.2g}")


def _outcomes(frame: Frame, target: str) -> list[_Outcome]:
    """What is predicted. Any function of the target will do, so a missing number stands at the median."""
    if target in frame.schema.categorical:
        labels = Partition.of(frame, target)
        counts = np.bincount(labels.codes, minlength=len(labels.values))
        common = np.argsort(-counts, kind="stable")[: min(MAX_LABELS, np.count_nonzero(counts))].tolist()
        flags = [(labels.values[code], 1.0 * (labels.codes == code)) for code in common[len(common) <= 2 :]]
        return [_Outcome("missing", f, f) if v is None else _Outcome("label", f, f, str(v)) for v, f in flags]
    values = column_values(frame, target).clip(-LARGEST, LARGEST)
    missing, outcomes = np.isnan(values), []
    if 0 < missing.mean() < 1:
        outcomes.append(_Outcome("missing", 1.0 * missing, 1.0 * missing))
    if not missing.all():
        low, middle, high = np.quantile(values[~missing], [0.002, 0.5, 0.998], method="nearest")
        shown = np.where(missing, 0, values.clip(low, high) - middle)
        ranks = np.nan_to_num(own_ranks(values[None])[0])
        # Ranks bear heavy tails, and the values themselves keep an exact linear relation exact.
        forms = [ranks, shown / (high - low)] if high > low else [ranks] * bool(np.ptp(ranks))
        outcomes += [_Outcome("number", form, shown) for form in forms]
    return outcomes


def _terms(pilot: Pilot, scores: Array, fewest_rows: int) -> Array:
    """(rows, terms): each input's curves and labels, then products, steps and bumps as far as the rows allow.

    `scores` come with the most relevant first.
    """
    rows = scores.shape[1]
    budget = min(MAX_TERMS, rows // ROWS_A_TERM, max(fewest_rows // 3, 8))
    design = Design.fit(
        replace(pilot, rows=pilot.coordinates.encode(pilot.rows.frame.take(slice(4 * budget))))
    )
    crossed, (second, first) = scores[:CROSSED], np.tril_indices(min(len(scores), CROSSED), -1)
    steps = (crossed[:, None] > STEPS[:, None]).reshape(-1, rows)
    blocks = [design.terms(pilot.rows)[:-1], scores[: budget // 4]]
    for block in (crossed[first] * crossed[second], steps):
        blocks.append(block[: (budget - sum(map(len, blocks))) // 2])
    blocks.append(_bumps(scores[: CROSSED // 2], min(budget - sum(map(len, blocks)), budget // 2)))
    terms = _standardised(np.vstack(blocks, dtype=np.float32))
    return np.vstack([terms[terms.any(axis=1)], np.ones(rows, np.float32)]).T.copy()


def _bumps(scores: Array, count: int) -> Array:
    """Gaussian kernels around the first rows, which are a random choice."""
    lengths = np.einsum("sr,sr->r", scores, scores)
    distances = lengths[: max(count, 0), None] + lengths - 2 * scores[:, : max(count, 0)].T @ scores
    return np.exp(-distances / (0.4 * max(len(scores), 1)))


def _within_rare_labels(residuals: Array, inputs: Frame, rows: Array) -> Array:
    """Centred within each label of the columns that have too many for a term each."""
    for labels in inputs.labels:
        if len(labels.names) > CROWDED:
            codes = labels.codes[rows] + 1
            residuals = residuals - (np.bincount(codes, residuals) / np.bincount(codes).clip(1))[codes]
    return residuals


def _standardised(values: Array) -> Array:
    centred = values - values.mean(axis=1, keepdims=True)
    deviation = centred.std(axis=1, keepdims=True)
    return np.where(deviation > 1e-5, centred / np.maximum(deviation, 1e-5), 0).astype(np.float32)
