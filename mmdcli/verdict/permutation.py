"""What the permutation test found, as findings: columns, pairs, the families' signals, or only the whole."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from mmdcli.facts import Fact, fact
from mmdcli.findings import JOINT, Finding
from mmdcli.results.comparison import FamilyResult
from mmdcli.stats import joint
from mmdcli.stats.effects import column_gaps, worth_ordering
from mmdcli.stats.evidence import Evidence, Signal
from mmdcli.stats.frame import Array
from mmdcli.stats.gaps import Gaps, normal_bound
from mmdcli.stats.relations import pair_effects, relations
from mmdcli.stats.summary import Summary
from mmdcli.verdict.causes import loosened
from mmdcli.verdict.excuses import is_tolerated
from mmdcli.verdict.judgement import Judgement

LARGE_SAMPLE, SMALL_EFFECT = 1_000, 0.05
MOST_ROWS = 0.5


def judge_evidence(
    baseline: Summary, current: Summary, evidence: Evidence, tolerances: Mapping[str, float], alpha: float
) -> Judgement:
    """Whenever the test rejects there is a finding, and otherwise there is none."""
    names, rejected = baseline.schema.names, evidence.p_value <= alpha
    gaps = column_gaps(baseline, current, ordered=worth_ordering(baseline, current))
    limits, significant = (
        np.array([tolerances[name] for name in names]),
        (evidence.column_p <= alpha) & rejected,
    )
    rule = "tolerance" if rejected and max(tolerances.values()) >= 0 else "p_value"
    findings, notes = list[Finding](), tuple[Fact, ...]()
    if rejected:
        pairs = list(_pairs(baseline, current, evidence, alpha))
        signals = [_signal(one, pairs, alpha) for one in evidence.signals if one.p_value <= alpha]
        columns = [
            Finding(
                "distribution",
                (name,),
                drift=True,
                effect=effect,
                strength=_strength(p, alpha),
                family="columns",
            )
            for name, effect, p in zip(names, gaps.effect.tolist(), evidence.column_p, strict=True)
            if p <= alpha
        ]
        loose = loosened([*signals, *pairs])
        findings = [*columns, *(one for one in signals if not _blames_a_partner(one, loose)), *pairs]
        if all(is_tolerated(finding, tolerances) for finding in findings):
            rest = ~significant & (limits <= tolerances[JOINT])
            if rule == "p_value" or (not findings and (gaps.effect > limits).any()):
                findings.append(Finding("joint", drift=True, rests_on=(JOINT,)))
            elif effect := _joint_effect(baseline, current, rest, bool(findings), alpha):
                findings.append(Finding("joint", drift=True, effect=effect))
        if rule == "p_value" and not signals:  # a fault in few rows is no small change
            largest = max([gaps.effect.max(), *(pair.effect or 0 for pair in pairs)])
            notes = _small_change(baseline, current, largest, ~significant, alpha)
    overall = _strength(evidence.p_value, alpha)
    return Judgement(
        tuple(replace(one, rule=rule, strength=one.strength if one.columns else overall) for one in findings),
        rule,
        fact("within.tolerances" if rejected else "within.chance", columns=len(names)),
        gaps.effect,
        limits,
        _priority(names, gaps, significant & (gaps.effect > limits), evidence, alpha),
        tuple(FamilyResult(name, p, drift=rejected and p <= alpha) for name, p in evidence.family_p.items()),
        notes,
    )


def _strength(p_value: float, alpha: float) -> float:
    return math.log(max(p_value, 1e-300)) / math.log(alpha)


def _pairs(baseline: Summary, current: Summary, evidence: Evidence, alpha: float) -> Iterator[Finding]:
    """Largest first. The statistic also responds when a column moves, so the relation must have too."""
    pairs = [(a, b) for (a, b), p in evidence.pair_p.items() if p <= alpha and a != b]
    old, new = relations(baseline.sample, pairs), relations(current.sample, pairs)
    effects = pair_effects(old.value, new.value)
    for i in np.argsort(-effects, kind="stable"):
        if effects[i] > np.hypot(old.error[i], new.error[i]):
            before, after = (float(np.nan_to_num(side.value[i])) for side in (old, new))
            yield Finding(
                "pair",
                pairs[i],
                {"before": before, "after": after},
                drift=True,
                measure="relation",
                observed=after,
                expected=before,
                effect=float(effects[i]),
                strength=_strength(evidence.pair_p[pairs[i]], alpha),
                family="pairs",
                rests_on=pairs[i],
            )


def _signal(signal: Signal, pairs: Sequence[Finding], alpha: float) -> Finding:
    """A count of stray rows saturates once most rows stray, so from there on the pair's own effect counts."""
    family, (columns, measure, segment, value), p_value, effect, before, after = signal
    own = [pair.effect or 0 for pair in pairs if not segment and {*pair.columns} == {*columns}]
    return Finding(
        family,
        columns,
        {"p_value": p_value, "rose": after > before},
        {"before": before, "after": after} | ({} if value is None else {"value": value}),
        drift=True,
        measure=measure,
        segment=segment or (),
        observed=after,
        expected=before,
        in_cells=True,  # a mean can be one cell's value
        effect=min(effect, max(MOST_ROWS, *own)) if own else effect,
        strength=_strength(p_value, alpha),
        family=family,
    )


def _blames_a_partner(signal: Finding, loose: set[str]) -> bool:
    involved = {*signal.columns, *(condition.column for condition in signal.segment)}
    return not loose.isdisjoint(involved) and loose.isdisjoint(signal.columns[:1])


def _priority(names: Sequence[str], gaps: Gaps, moved: Array, evidence: Evidence, alpha: float) -> Array:
    """The smaller p-value leads. On a tie, a column that moved by itself leads one that a signal blames.

    Adjusted p-values tie at their floor and scores saturate, so columns that moved then go by how far their
    effect lies beyond chance. The others go by their score, which sees more than an effect does.
    """
    place = {name: i for i, name in enumerate(names)}
    surest, order = np.where(moved, evidence.column_p, np.inf), np.where(moved, np.inf, 0)
    for turn, signal in enumerate(reversed(evidence.signals), 1):
        if signal.p_value <= alpha and (i := place.get((*signal.feature.columns, "")[0])) is not None:
            surest[i], order[i] = min(surest[i], signal.p_value), max(order[i], turn)
    own = np.where(moved, gaps.raw - gaps.noise - 2 * gaps.spread, evidence.column_score)
    return np.argsort(np.lexsort((own, -evidence.column_p, order, -surest)))


def _small_change(
    baseline: Summary, current: Summary, largest: float, unmoved: Array, alpha: float
) -> tuple[Fact, ...]:
    if largest >= SMALL_EFFECT or min(baseline.rows, current.rows) < LARGE_SAMPLE:
        return ()
    if _joint_effect(baseline, current, unmoved, True, alpha) >= SMALL_EFFECT:
        return ()
    return (fact("small_change", effect=largest, tolerance=SMALL_EFFECT),)


def _joint_effect(baseline: Summary, current: Summary, columns: Array, strict: bool, alpha: float) -> float:
    """Of these columns together. If `strict`, one that chance could give counts as 0."""
    if not columns.any():
        return 0.0
    schema = baseline.schema
    subset = schema.subset({name for name, flag in zip(schema.names, columns, strict=True) if flag})
    gaps = joint.joint_gaps(baseline.sample.select(subset), current.sample.select(subset))
    least = gaps.by_chance(normal_bound(alpha, len(joint.JOINT))) if strict else 0
    return float(np.where(gaps.effect > least, gaps.effect, 0).max())
