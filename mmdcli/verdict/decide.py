"""Drift or not, by which rule, and which columns are to blame."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from mmdcli.facts import Fact
from mmdcli.records import record
from mmdcli.results.base import Watched
from mmdcli.results.comparison import ColumnResult, FamilyResult
from mmdcli.stats.checks import CHECKS, RANGE, Checks, outright, run_checks
from mmdcli.stats.evidence import Evidence
from mmdcli.stats.frame import Array
from mmdcli.stats.summary import Summary
from mmdcli.verdict.by_p_value import rule_by_p_value
from mmdcli.verdict.findings import check_findings, far_rows_told_once
from mmdcli.verdict.ruling import Ruling, blamed
from mmdcli.verdict.thresholds import Thresholds
from mmdcli.verdict.tolerance import column_tolerances, tolerances_by_name
from mmdcli.verdict.watch.columns import judge_watched, shared_blame

if TYPE_CHECKING:
    from mmdcli.refset.history import History
    from mmdcli.verdict.gate.ruling import Arrival, Gated


@record
class Verdict:
    drift: bool
    rule: str  # p_value, tolerance, limits, check or schema
    reason: Fact
    columns: tuple[ColumnResult, ...]  # worst first
    families: tuple[FamilyResult, ...] = ()
    findings: tuple[Fact, ...] = ()
    pairs: tuple[tuple[str, str], ...] = ()  # whose relation changed, worst first
    warnings: tuple[Fact, ...] = ()
    watched: tuple[Watched, ...] = ()
    gated: Gated | None = None  # period by period, where a forecast decided


def decide(
    baseline: Summary,
    current: Summary,
    evidence: Evidence,
    history: History | None,
    mismatches: tuple[Fact, ...],
    thresholds: Thresholds,
    arrival: Arrival | None = None,
) -> Verdict:
    """With a history the learnt limits decide, else the p-value. Schema and direct checks apply to both."""
    schema = baseline.schema
    known = [*schema.names, *baseline.profile.watched, *(name for m in mismatches for name in m.columns)]
    tolerances = column_tolerances(schema, thresholds, known)
    periods = [period.select(schema) for period in history.periods.values()] if history else []
    watch = judge_watched(baseline, current, periods, thresholds, known)
    gated = None
    if history is None:
        checks = run_checks(baseline, current)
        allowed = tolerances_by_name([*schema.names, *baseline.sample.blanks], thresholds, known)
        ruling = rule_by_p_value(baseline, current, evidence, checks, allowed, thresholds)
        ruling, watch = shared_blame(ruling, watch)
        certain = outright(baseline, current) & (tolerances < 1)
        drift = bool(ruling.drift or ruling.alerts.any() or certain.any())
        notes = _worth_noting(checks, ruling, drift, thresholds, current.sample.groups is not None)
    else:
        if history.old_limits:
            from mmdcli.refset.movement import Movement
            from mmdcli.refset.old_limits import with_usual_range
            from mmdcli.verdict.legacy.by_limits import rule_by_limits
            from mmdcli.verdict.legacy.limits import teaching_periods

            baseline, old = with_usual_range(baseline, periods), history.limits_for(schema)
            batch = Movement.of(baseline, current, old.pairs, history.usual_rows)
            past = old.past.take(teaching_periods(old.past.rows))
            ruling = rule_by_limits(batch, past, schema, old.pairs, tolerances, thresholds)
            ruling, checks = replace(ruling, warnings=history.warnings), batch.checks
        else:
            from mmdcli.verdict.gate.ruling import Arrival, rule_by_forecast

            gated = rule_by_forecast(history, current, arrival or Arrival(), tolerances, thresholds)
            ruling, baseline = gated.ruling, gated.earlier
            checks = run_checks(baseline, current)
        certain = outright(baseline, current) & ruling.moved
        notes = checks.plain | ((checks.share > 0) & (np.arange(len(CHECKS)) == RANGE)[:, None])

    told = {(finding.topic, finding.columns) for finding in ruling.findings}
    found = check_findings(baseline, current, checks, ruling.alerts, notes, certain)
    found = [finding for finding in found if (finding.topic, finding.columns) not in told]
    findings = sorted(
        [*(replace(m, drift=True) for m in mismatches), *ruling.findings, *watch.findings, *found],
        key=lambda f: not f.drift,
    )
    alerted = {finding.columns[0] for finding in watch.findings if finding.drift}
    certain = certain | np.array([name in alerted for name in schema.names])
    order = blamed(ruling, schema, certain)
    rule, reason = _reason(ruling, findings, schema.names[order[0]], bool(mismatches))

    flagged = ruling.flagged | certain
    columns = tuple(
        ColumnResult(
            schema.names[i],
            schema.kinds[schema.names[i]],
            float(evidence.column_p[i]),
            float(ruling.effects[i]),
            bool(flagged[i]),
            float(ruling.limits[i]) if ruling.limits[i] >= 0 else None,
        )
        for i in order
    )
    families = tuple(
        replace(family, p_value=evidence.family_p.get(family.name), sees=evidence.sees.get(family.name, ""))
        for family in ruling.families
    )
    drift = bool(ruling.drift or any(finding.drift for finding in findings))
    return Verdict(
        drift,
        rule,
        reason,
        columns,
        families,
        far_rows_told_once(findings),
        ruling.pairs,
        ruling.warnings,
        watch.columns,
        gated,
    )


def _reason(ruling: Ruling, findings: list[Fact], first: str, mismatched: bool) -> tuple[str, Fact]:
    """The rule and its reason, which blames no column ahead of the one that is listed `first`."""
    failed = [finding for finding in findings if finding.drift]
    if mismatched:
        return "schema", failed[0]
    # A short export makes columns look moved, so its row count is the better reason.
    if failed and failed[0].topic in ("rows", "repeats", "times", "stale") and not failed[0].columns:
        return "check", failed[0]
    own = [finding for finding in failed if finding.columns == (first,)]
    if (own and ruling.yields_to_check(first)) or (failed and not ruling.drift):
        return "check", (own or failed)[0]
    return ruling.rule, ruling.reason


def _worth_noting(
    checks: Checks, ruling: Ruling, drift: bool, thresholds: Thresholds, grouped: bool
) -> Array:
    """The checks to mention though they do not alert: few if all is quiet, more to explain drift."""
    level = np.where(ruling.moved, thresholds.alpha, thresholds.alpha / (3 * len(ruling.moved)))
    if grouped:
        level = np.where(ruling.moved, level, -1)
    notes = checks.plain | (checks.chance <= (level if drift else level / 10))
    notes[RANGE] |= drift | (checks.chance[RANGE] <= thresholds.alpha / 10)
    return notes & (checks.share > 0)
