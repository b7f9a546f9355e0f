"""The rules for a baseline without a history: the p-value, and a tolerance if one is given."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from mmdcli.facts import Fact, fact
from mmdcli.results.comparison import FamilyResult
from mmdcli.stats.checks import Checks
from mmdcli.stats.effects import column_gaps
from mmdcli.stats.evidence import Evidence, Signal
from mmdcli.stats.frame import Array, Schema
from mmdcli.stats.gaps import Gaps, normal_bound
from mmdcli.stats.joint import JOINT, joint_gaps
from mmdcli.stats.relations import Pair, pair_effects, relations
from mmdcli.stats.summary import Summary
from mmdcli.verdict.ruling import Ruling, leading_pair, worst
from mmdcli.verdict.signals import signal_findings, strengths
from mmdcli.verdict.thresholds import Thresholds
from mmdcli.verdict.tolerance import overall_tolerance

CHECK_LEVEL = 0.001  # of alpha, for all checks together, so that they add next to no false alarms
LARGE_SAMPLE, TINY_EFFECT = 1_000, 0.05
MOST_ROWS = 0.5


def rule_by_p_value(
    baseline: Summary,
    current: Summary,
    evidence: Evidence,
    checks: Checks,
    allowed: Mapping[str, float],
    thresholds: Thresholds,
) -> Ruling:
    """`allowed` has the tolerance of each column that a signal may name."""
    schema, alpha, p = baseline.schema, thresholds.alpha, evidence.p_value
    tolerances = np.array([allowed[name] for name in schema.names])
    gaps, rejected = column_gaps(baseline, current), p <= alpha
    effects, significant = gaps.effect, (evidence.column_p <= alpha) & rejected
    changes = _changed_pairs(baseline, current, evidence, alpha) if rejected else {}
    pairs = tuple(pair for pair, effect in changes.items() if effect > max(allowed[name] for name in pair))
    moved = significant & (effects > tolerances)
    alerts = (checks.chance <= CHECK_LEVEL * alpha / (3 * len(effects))) & (checks.share > tolerances)
    # Their chances take the rows to be independent.
    alerts &= [thresholds.group is None and not current.specs[name].clustered for name in schema.names]
    signals = [_capped(one, changes) for one in evidence.signals if rejected and one.p_value <= alpha]
    found = tuple(signal_findings(signals, allowed, overall_tolerance(thresholds)))
    priority = _by_own_evidence(gaps, significant, evidence)

    reason = fact("p_value.low" if rejected else "p_value.high", p_value=p, alpha=alpha)
    ruling = Ruling(
        rejected, "p_value", reason, effects, tolerances, moved, priority, alerts, pairs, findings=found
    )
    tolerated = {}
    if rejected and thresholds.tolerance:
        located = bool(significant.any() or changes or signals)
        ruling = _held_to_tolerance(ruling, baseline, current, significant, located, thresholds)
        tolerated = {"columns": not moved.any(), "pairs": not pairs}
        tolerated |= {s.family: all(finding.kind != s.family for finding in found) for s in signals}
    elif rejected and not alerts.any() and not signals:  # a fault in few rows is not a tiny change
        largest = max([effects.max(), *changes.values()])
        ruling = replace(ruling, warnings=_tiny_change(baseline, current, largest, ~moved, alpha))
    families = tuple(
        FamilyResult(name, family_p, drift=ruling.drift and family_p <= alpha and not tolerated.get(name))
        for name, family_p in evidence.family_p.items()
    )
    return _blaming_signals(replace(ruling, families=families), schema, evidence.column_p)


def _by_own_evidence(gaps: Gaps, significant: Array, evidence: Evidence) -> Array:
    """The columns' priorities.

    Adjusted p-values tie at their floor and scores saturate, so significant columns go by how far their
    effect lies beyond chance. The others go by their score, which sees more than an effect does.
    """
    beyond = gaps.raw - gaps.noise - 2 * gaps.spread
    return np.argsort(np.lexsort((np.where(significant, beyond, evidence.column_score), -evidence.column_p)))


def _blaming_signals(ruling: Ruling, schema: Schema, column_p: Array) -> Ruling:
    """The smaller p-value leads. On a tie, a column that moved by itself leads one that a signal blames."""
    found, moved = ruling.findings, ruling.moved
    strength, surest = strengths(found, schema), np.where(moved, column_p, np.inf)
    for finding in found:
        blamed = [name in finding.columns[:1] for name in schema.names]
        surest[blamed] = np.minimum(surest[blamed], finding.figures["p_value"])
    priority = np.argsort(np.lexsort((ruling.priority, np.where(moved, len(found) + 1, strength), -surest)))
    return replace(ruling, moved=moved | (strength > 0), priority=priority)


def _capped(signal: Signal, changes: dict[Pair, float]) -> Signal:
    """A count of stray rows saturates once most rows stray, so from there on the pair's own effect counts."""
    columns, segment = signal.feature.columns, signal.feature.segment
    own = [effect for pair, effect in changes.items() if not segment and set(pair) == set(columns)]
    return signal._replace(effect=min(signal.effect, max(MOST_ROWS, *own))) if own else signal


def _held_to_tolerance(
    ruling: Ruling,
    baseline: Summary,
    current: Summary,
    significant: Array,
    located: bool,
    thresholds: Thresholds,
) -> Ruling:
    """A rejection stands if a column, a signal, a pair or the joint shape moved by more than its tolerance.

    Once the test has `located` a change in a column or a pair, the others need evidence of their own.
    """
    names, effects, tolerances = baseline.schema.names, ruling.effects, ruling.limits

    def ruled(drift: bool, kind: str, *columns: str, **figures: Any) -> Ruling:
        reason = fact(kind, *columns, **ruling.reason.figures, **figures)
        return replace(ruling, drift=drift, rule="tolerance", reason=reason)

    if over := worst(ruling.moved if located else effects > tolerances, ruling.priority):
        i = over[0]
        kind = "tolerance.column" if tolerances[i] >= 0 else "tolerance.none"
        return ruled(True, kind, names[i], effect=effects[i], limit=tolerances[i], more=len(over) - 1)
    if ruling.findings:
        first = ruling.findings[0]
        return ruled(
            True,
            "tolerance.signal",
            *first.columns,
            measure=first.figures["measure"],
            effect=first.figures["effect"],
        )
    if ruling.pairs:
        return ruled(True, "tolerance.pair", *leading_pair(ruling.pairs))
    overall = overall_tolerance(thresholds)
    unexplained = ~significant & (tolerances <= overall)
    if (joint := _joint_effect(baseline, current, unexplained, located, thresholds.alpha)) > max(overall, 0):
        return ruled(True, "tolerance.joint", effect=joint)
    top = worst(significant | ~significant.any(), effects)[0]
    return ruled(False, "tolerance.within", names[top], effect=effects[top])


def _tiny_change(
    baseline: Summary, current: Summary, largest: float, unmoved: Array, alpha: float
) -> tuple[Fact, ...]:
    if largest >= TINY_EFFECT or min(baseline.rows, current.rows) < LARGE_SAMPLE:
        return ()
    if _joint_effect(baseline, current, unmoved, True, alpha) >= TINY_EFFECT:
        return ()
    return (fact("tiny_change", effect=largest, tolerance=TINY_EFFECT),)


def _changed_pairs(
    baseline: Summary, current: Summary, evidence: Evidence, alpha: float
) -> dict[Pair, float]:
    """Effects of the significant pairs, largest first.

    The test's statistic for a pair also responds when one of its columns moves, so the relation itself must
    have changed too.
    """
    pairs = [(a, b) for (a, b), p in evidence.pair_p.items() if p <= alpha and a != b]
    before, after = relations(baseline.sample, pairs), relations(current.sample, pairs)
    effects = pair_effects(before.value, after.value)
    return {
        pairs[i]: float(effects[i]) for i in worst(effects > np.hypot(before.error, after.error), effects)
    }


def _joint_effect(baseline: Summary, current: Summary, columns: Array, strict: bool, alpha: float) -> float:
    """Of these columns together. If `strict`, one that chance could give counts as 0."""
    if not columns.any():
        return 0.0
    schema = baseline.schema
    subset = schema.subset({name for name, flag in zip(schema.names, columns, strict=True) if flag})
    gaps = joint_gaps(baseline.sample.select(subset), current.sample.select(subset))
    least = gaps.by_chance(normal_bound(alpha, len(JOINT))) if strict else 0
    return float(np.where(gaps.effect > least, gaps.effect, 0).max())
