"""The rules for a baseline with a history: drift is movement beyond the usual."""

import numpy as np

from mmdcli.facts import Fact, fact
from mmdcli.refset.movement import COPIED, Movement
from mmdcli.results.comparison import FamilyResult
from mmdcli.stats.frame import Array, Schema
from mmdcli.stats.joint import JOINT
from mmdcli.stats.relations import Pair, pair_effects
from mmdcli.verdict.legacy.limits import Limits, limits_for
from mmdcli.verdict.ruling import Ruling, leading_pair, worst
from mmdcli.verdict.thresholds import Thresholds
from mmdcli.verdict.tolerance import overall_tolerance, pair_tolerances

CHECK_LEVEL = 0.1  # of alpha, for all checks together; their learnt limits guard against chance as well
TINY = 1e-9


def rule_by_limits(
    batch: Movement,
    past: Movement,
    schema: Schema,
    pairs: tuple[Pair, ...],
    tolerances: Array,
    thresholds: Thresholds,
) -> Ruling:
    learnt, effects, joint = limits_for(batch, past, thresholds), batch.columns.effect, batch.joint.effect
    limits = np.maximum(learnt.columns, tolerances)
    moved, ratio = effects > limits, effects / (limits + TINY)
    tolerated = (effects > learnt.columns) & ~moved

    changes = pair_effects(learnt.relations, batch.relations.value)
    pair_limits = np.maximum(learnt.pairs, pair_tolerances(schema, tolerances, pairs))
    pair_ratio = changes / (pair_limits + TINY)
    broken = worst(changes > pair_limits, pair_ratio)

    joint_limits = np.maximum(learnt.joint, overall_tolerance(thresholds))
    reshaped = (joint > joint_limits) & ~tolerated.any()  # a tolerated column moves the joint shape too

    checks = batch.checks
    alerts = checks.share > np.maximum(learnt.checks, tolerances)
    alerts &= checks.chance <= CHECK_LEVEL * thresholds.alpha / (3 * len(effects))

    top, rule = int(ratio.argmax()), "limits"

    def about(kind: str, i: int, more: int = 0) -> Fact:
        return fact(kind, schema.names[i], effect=effects[i], limit=limits[i], more=more)

    if moved.any():
        kind = "moved.tolerance" if limits[top] > learnt.columns[top] else "moved.limit"
        reason = about(kind, top, int(moved.sum()) - 1)
    elif broken:
        i = pairs.index(leading_pair([pairs[i] for i in broken]))
        before, after = learnt.relations[i], batch.relations.value[i]
        reason = fact("moved.pair", *pairs[i], before=before, after=after, more=len(broken) - 1)
    elif reshaped.any():
        i = int(reshaped.argmax())
        reason = fact("moved.joint", effect=joint[i], limit=joint_limits[i])
    elif tolerated.any():
        rule, reason = "tolerance", about("within.tolerance", worst(tolerated, effects)[0])
    else:
        reason = about("within.limits", top)

    families = [
        FamilyResult(name, None, float(joint[i]), float(joint_limits[i]), bool(reshaped[i]))
        for i, name in enumerate(JOINT)
    ]
    families.append(FamilyResult("columns", None, float(effects[top]), float(limits[top]), bool(moved.any())))
    if pairs:
        i = int(pair_ratio.argmax())
        families.append(FamilyResult("pairs", None, float(changes[i]), float(pair_limits[i]), bool(broken)))
    return Ruling(
        any(family.drift for family in families),
        rule,
        reason,
        effects,
        limits,
        moved,
        np.maximum(ratio, (alerts * checks.share / learnt.checks.clip(TINY)).max(axis=0)),
        alerts,
        tuple(pairs[i] for i in broken),
        tuple(families),
        _row_count(batch, past, learnt),
    )


def _row_count(batch: Movement, past: Movement, limits: Limits) -> tuple[Fact, ...]:
    """Too few rows are drift. Too many are only if they are copies: a batch may span several periods."""
    rows, (fewest, usual, most) = int(batch.rows), limits.rows
    if rows < fewest:
        return (fact("rows.few", rows=rows, usual=usual, limit=fewest, drift=True),)
    if rows > most:
        figures = {"rows": rows, "usual": usual, "ratio": rows / usual}
        if batch.copies > COPIED * np.median(past.copies):
            return (Fact("rows.many", (), figures | {"copies": float(batch.copies)}, drift=True),)
        return (Fact("rows.many", (), figures),)
    return ()
