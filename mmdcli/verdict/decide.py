"""The one way to a verdict: judge, excuse, and group by cause. There is drift if any finding stands."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from mmdcli.facts import Fact, fact
from mmdcli.findings import JOINT, OWN_SUBJECTS, Finding
from mmdcli.metrics.table import watched_measures
from mmdcli.records import record
from mmdcli.results.base import Watched
from mmdcli.results.comparison import ColumnResult, FamilyResult
from mmdcli.stats.evidence import Evidence
from mmdcli.stats.summary import Summary
from mmdcli.verdict.causes import OF_TABLE, Cause, by_cause, loosened, subjects_of
from mmdcli.verdict.excuses import Decisions, excused
from mmdcli.verdict.judgement import NOTEWORTHY, Judgement
from mmdcli.verdict.permutation import judge_evidence
from mmdcli.verdict.thresholds import Thresholds
from mmdcli.verdict.tolerance import overall_tolerance, tolerances_by_name
from mmdcli.verdict.two_sample import reading_findings

if TYPE_CHECKING:
    from mmdcli.verdict.gate.forecast import Forecast

OF_TEST = ("p_value", "tolerance")  # the rules of the permutation test's findings


@record
class Verdict:
    drift: bool
    rule: str  # p_value, tolerance, limits, check, schema or rule
    reason: Fact  # under drift, the first finding
    columns: tuple[ColumnResult, ...]  # worst first
    families: tuple[FamilyResult, ...] = ()
    findings: tuple[Finding, ...] = ()  # each cause, worst first, and then its echoes
    watched: tuple[Watched, ...] = ()
    notes: tuple[Fact, ...] = ()

    @property
    def alerts(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.drift]


def decide(
    baseline: Summary,
    current: Summary,
    evidence: Evidence,
    forecast: Forecast | None,
    given: Sequence[Finding],
    thresholds: Thresholds,
    decisions: Decisions = Decisions(),  # noqa: B008
) -> Verdict:
    """A forecast decides where there is one, and otherwise the test. `given` findings need no judge."""
    schema, watched = baseline.schema, baseline.profile.watched
    names = [*schema.names, *watched, *baseline.sample.blanks]
    tolerances = tolerances_by_name(names, thresholds, [name for one in given for name in one.columns])
    tolerances[JOINT] = overall_tolerance(thresholds)
    if forecast:
        from mmdcli.verdict.gate.judgement import judge_batch

        judged = judge_batch(forecast, tolerances)
    else:
        judged = judge_evidence(baseline, current, evidence, tolerances, thresholds.alpha)
        read = reading_findings(baseline, current, thresholds.alpha, thresholds.group is not None)
        judged = replace(judged, findings=(*judged.findings, *read))
    findings = excused([*given, *judged.findings], tolerances, decisions)
    blamed = {one.subjects[0] for one in findings if one.drift}
    shown = [one for one in findings if _worth_telling(one, one.subjects[0] in blamed)]
    unused = {one.family for one in findings if one.excuse} - {one.family for one in findings if one.drift}
    families = tuple(
        replace(
            family,
            p_value=evidence.family_p.get(family.name),
            sees=evidence.sees.get(family.name, ""),
            drift=family.drift and bool(blamed) and family.name not in unused,
        )
        for family in judged.families
    )
    columns = tuple(
        ColumnResult(
            schema.names[i],
            schema.kinds[schema.names[i]],
            float(evidence.column_p[i]),
            float(judged.effects[i]),
            False,
            float(judged.limits[i]) if judged.limits[i] >= 0 else None,
            muted=schema.names[i] in decisions.muted,
        )
        for i in (-judged.priority).argsort(kind="stable").tolist()
    )
    compared = (
        one for one in watched_columns(baseline) if one.name in {c.name for c in watched_columns(current)}
    )
    own = tuple(replace(column, muted=column.name in decisions.muted) for column in compared)
    calm = Verdict(False, *_why_none(judged, findings), columns, families, (), own, judged.notes)
    return with_findings(calm, shown)


def with_findings(verdict: Verdict, findings: Sequence[Finding]) -> Verdict:
    """Grouped by cause, worst first, with the columns that they blame and the reason that they give."""
    causes = by_cause(findings)
    blamed = {name for cause in causes for name in _blamed(cause)} | loosened(findings)
    alerts = [one for one in findings if one.drift and one.topic not in OF_TABLE]
    certain = {one.subjects[0] for one in alerts if math.isinf(one.strength)}
    apart = Counter(name for one in alerts if one.topic == "pair" for name in one.columns)

    def worst(column: ColumnResult) -> tuple[bool, bool, int]:
        own = column.name in blamed
        return not own, not (own and column.name in certain), 0 if own else -apart[column.name]

    columns = tuple(replace(c, drift=c.name in blamed) for c in sorted(verdict.columns, key=worst))
    places = {column.name: i for i, column in enumerate(columns)}

    def order(cause: Cause) -> tuple[bool, int, int]:
        lead = cause.lead
        if lead.topic in OF_TABLE:
            return not lead.drift, 0, OF_TABLE.index(lead.topic)
        if cause.subject in OWN_SUBJECTS:
            return not lead.drift, 3 if cause.subject == JOINT else 1, 0
        return not lead.drift, 2, places.get(cause.subject, -1)

    ordered = [replace(f, echo=i > 0) for c in sorted(causes, key=order) for i, f in enumerate(c.findings)]
    watched = tuple(replace(column, drift=column.name in blamed) for column in verdict.watched)
    verdict = replace(verdict, columns=columns, findings=tuple(ordered), watched=watched)
    if not verdict.alerts:
        return verdict
    first, tested = ordered[0], [one.rule for one in verdict.alerts if one.rule in OF_TEST]
    rule = tested[0] if tested and first.rule == "check" else first.rule
    return replace(verdict, drift=True, rule=rule, reason=first)


def watched_columns(summary: Summary) -> tuple[Watched, ...]:
    """Those that are left out. A tested column may have measures too, such as its marks."""
    return tuple(
        Watched(name, watch.kind, measures)
        for name, watch in summary.profile.watched.items()
        if (measures := watched_measures(watch))
        and (name not in summary.schema.kinds or summary.specs[name].role != "tested")
    )


def _worth_telling(finding: Finding, blamed: bool) -> bool:
    """A faint reading only helps to explain its column's drift. A tolerance is there to spare the reader."""
    if finding.excuse == "tolerated":
        return finding.rule == "check"
    return finding.drift or blamed or finding.strength >= NOTEWORTHY


def _blamed(cause: Cause) -> set[str]:
    """Its subject, unless two columns merely came apart, and any other whose own p-value is small."""
    alerts = (one for one in cause.findings if one.drift and one.topic not in OF_TABLE)
    return {
        one.subjects[0]
        for one in alerts
        if (one.family == "columns" and one.rule in OF_TEST)
        or (one.subjects[0] == cause.subject and (one.topic != "pair" or not one.columns[1:]))
    }


def _why_none(judged: Judgement, findings: Sequence[Finding]) -> tuple[str, Fact]:
    for excuse in ("muted", "accepted"):
        if quiet := [one for one in findings if one.excuse == excuse]:
            return judged.rule, fact("silenced", *subjects_of(quiet), why=excuse)
    tolerated = [
        one
        for one in findings
        if one.excuse and one.columns and (one.rule != "check" or judged.rule != "p_value")
    ]
    if largest := max(tolerated, key=lambda one: one.effect or 0, default=None):
        return "tolerance", fact("within.tolerance", largest.columns[0], effect=largest.effect)
    return judged.rule, judged.reason
