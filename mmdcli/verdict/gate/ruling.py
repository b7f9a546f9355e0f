"""The gate's verdict on a batch."""

from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from typing import Any

import numpy as np

from mmdcli.facts import Draft, Fact, fact
from mmdcli.metrics.export import ROWS
from mmdcli.metrics.instruments import Sums
from mmdcli.metrics.readings import Measure
from mmdcli.records import record
from mmdcli.refset.history import History
from mmdcli.results.comparison import Band, FamilyResult
from mmdcli.stats import checks
from mmdcli.stats.frame import Array, Schema
from mmdcli.stats.joint import JOINT
from mmdcli.stats.summary import Summary
from mmdcli.verdict.findings import check_finding
from mmdcli.verdict.gate.alerts import Held, Reading
from mmdcli.verdict.gate.bands import band_charts, blind_columns
from mmdcli.verdict.gate.batch import portions
from mmdcli.verdict.gate.findings import as_fact, blames, sort_of, telling
from mmdcli.verdict.gate.forecast import Forecast, Judged, forecast
from mmdcli.verdict.gate.kinds import kind_of
from mmdcli.verdict.ruling import Ruling
from mmdcli.verdict.thresholds import Thresholds
from mmdcli.verdict.tolerance import overall_tolerance

MOST_FINDINGS = 200


@record
class Arrival:
    """What the gate needs of a batch beside its summary."""

    periods: Mapping[str, Summary] = field(default_factory=dict)  # empty if it has no times
    sums: Mapping[str, Sums] = field(default_factory=dict)  # of all rows, where a period's sample is not


@record
class PeriodVerdict:
    name: str | None
    rows: int
    alerts: tuple[Reading, ...]  # all that count, worst first
    findings: tuple[Fact, ...]
    effects: Array  # of each column


@record
class Gated:
    ruling: Ruling
    earlier: Summary  # what the batch was held against
    periods: tuple[PeriodVerdict, ...]
    bands: tuple[Draft[Band], ...]


def rule_by_forecast(
    history: History, current: Summary, arrival: Arrival, tolerances: Array, thresholds: Thresholds
) -> Gated:
    schema = current.schema
    parts, timing = portions(current, arrival.periods, history)
    parts = [replace(part, sums=arrival.sums.get(part.name or "")) if parts[1:] else part for part in parts]
    made = forecast(history, schema, parts, thresholds.sensitivity)
    allowed = dict(zip(schema.names, tolerances.tolist(), strict=True))
    verdicts, tolerated = [], []
    for judged in made.periods:
        alerts, excused = counting(judged.held, allowed, overall_tolerance(thresholds))
        stale = any(found.kind == "stale.seen" for found in timing)
        verdicts.append(_period(judged, alerts, made, several=len(parts) > 1, stale=stale))
        tolerated += excused
    alerts = sorted((alert for verdict in verdicts for alert in verdict.alerts), key=lambda a: -a.ratio)
    findings = [*timing, *(found for verdict in verdicts for found in verdict.findings)][:MOST_FINDINGS]

    worst = max(made.periods, key=lambda judged: judged.held.ratio.max()).held
    effects, limits = effects_and_limits(worst, schema)
    limits, blame = np.maximum(limits, tolerances), blames(alerts)
    if not blame and not any(
        len(alert.measure.columns) > 1 for alert in alerts
    ):  # only `unexplained` may be left
        blame = {name: 1.0 for alert in alerts[:1] for name in alert.measure.columns}
    ratios = effects / (limits + 1e-9)
    pairs = dict.fromkeys(
        a.measure.columns
        for a in alerts
        if len(a.measure.columns) == 2 and not a.measure.family and a.measure.kind != "agreement"
    )
    ruling = Ruling(
        any(found.drift for found in findings),
        *_reason(findings, tolerated, schema, effects, limits, ratios),
        effects,
        limits,
        np.array([name in blame for name in schema.names]),
        np.array([blame.get(name, ratio) for name, ratio in zip(schema.names, ratios.tolist(), strict=True)]),
        np.zeros((len(checks.CHECKS), len(effects)), bool),
        tuple((a, b) for a, b in pairs),
        _families(worst, alerts, effects, limits, overall_tolerance(thresholds)),
        tuple(findings),
        (*history.warnings, *(() if alerts else blind_columns(worst, made.course, schema))),
    )
    return Gated(ruling, made.earlier, tuple(verdicts), band_charts(made, [v.alerts for v in verdicts]))


def counting(
    held: Held, tolerances: Mapping[str, float], overall: float
) -> tuple[list[Reading], list[Reading]]:
    """The alerts that are beyond the tolerance, and those within it. The export's own are never tolerated."""

    def beyond(alert: Reading) -> bool:
        measure, sort, moved = alert.measure, sort_of(alert.measure), abs(alert.observed - alert.expected)
        if sort in ("export", "joint"):
            return sort == "export" or alert.observed > overall
        if sort == "pair":
            size = moved if kind_of(measure).scale == "share" else moved / 2
        elif sort in ("check", "share"):
            size = moved
        else:
            effects = (held.of(Measure("effect", (name,))) for name in measure.columns)
            size = max((effect.observed for effect in effects if effect), default=1.0)
        return size > max((tolerances.get(name, overall) for name in measure.columns), default=overall)

    judged = [(alert, beyond(alert)) for alert in held.alerts]
    excused = [alert for alert, counts in judged if not counts]
    loose = {name for alert in excused if sort_of(alert.measure) != "pair" for name in alert.measure.columns}
    # A tolerated column moves the joint shape too.
    return [a for a, counts in judged if counts and not (loose and sort_of(a.measure) == "joint")], excused


def effects_and_limits(held: Held, schema: Schema) -> tuple[Array, Array]:
    readings = [held.of(Measure("effect", (name,))) for name in schema.names]
    effects, limits = np.array([(r.observed, r.high) if r else (0.0, 1.0) for r in readings]).T
    return effects, limits


def _period(
    judged: Judged, alerts: list[Reading], made: Forecast, several: bool, stale: bool
) -> PeriodVerdict:
    portion, findings = judged.portion, []
    when: dict[str, Any] = {"period": portion.name, "several": several} if portion.name else {}
    if judged.twin and not stale:
        findings.append(fact("stale.twin", drift=True, twin=judged.twin, **when))
    for alert in alerts if portion.name is None else ():
        if alert.measure == ROWS and alert.observed > alert.high:  # it may hold several periods
            findings.append(as_fact(alert, when, drift=False))
            alerts = [other for other in alerts if other is not alert]
    for alert in telling(alerts, judged.held.readings.measures):
        findings.append(as_fact(alert, when, **_details(alert, made.earlier, portion.summary)))
    effects = effects_and_limits(judged.held, portion.summary.schema)[0]
    return PeriodVerdict(portion.name, portion.summary.rows, tuple(alerts), tuple(findings), effects)


def _details(alert: Reading, earlier: Summary, current: Summary) -> dict[str, Any]:
    """The far values or the new labels themselves."""
    check = {"far": checks.RANGE, "new": checks.NEW_LABELS}.get(alert.measure.kind)
    if check is None or alert.measure.family:
        return {}
    return {
        "found": check_finding(check, current.schema.names.index(alert.measure.columns[0]), earlier, current)
    }


def _reason(
    findings: Sequence[Fact],
    tolerated: Sequence[Reading],
    schema: Schema,
    effects: Array,
    limits: Array,
    ratios: Array,
) -> tuple[str, Fact]:
    direct = {*checks.CHECKS, "rows", "repeats", "times", "stale"}
    if failed := next((found for found in findings if found.drift), None):
        return "check" if failed.topic in direct else "limits", failed
    named = [name for alert in tolerated for name in alert.measure.columns if name in schema.kinds]
    i = schema.names.index(named[0]) if named else int((ratios * (limits < 1)).argmax())
    kind = "tolerance" if named else "limits"
    return kind, fact(f"within.{kind}", schema.names[i], effect=effects[i], limit=limits[i])


def _families(
    held: Held, alerts: Sequence[Reading], effects: Array, limits: Array, overall: float
) -> tuple[FamilyResult, ...]:
    def alerted(*sorts: str, name: str = "") -> bool:
        return any(
            sort_of(a.measure) in sorts and name in ("", a.measure.family or a.measure.kind) for a in alerts
        )

    found = []
    for name in JOINT:
        joint = held.of(Measure(name))
        figures = (joint.observed, max(joint.high, overall)) if joint else (0.0, 1.0)
        found.append(FamilyResult(name, None, *figures, alerted("joint", name=name)))
    top = int((effects / (limits + 1e-9)).argmax())
    found.append(
        FamilyResult(
            "columns", None, float(effects[top]), float(limits[top]), alerted("value", "share", "segment")
        )
    )
    relations = [i for i, m in enumerate(held.readings.measures) if m.kind == "relation" and held.of(m)]
    if relations:
        pair = held.reading(max(relations, key=lambda i: held.ratio[i]))
        edge = pair.high if pair.observed > pair.expected else pair.low
        halves = abs(pair.observed - pair.expected) / 2, abs(edge - pair.expected) / 2
        found.append(FamilyResult("pairs", None, *halves, alerted("pair")))
    others = dict.fromkeys(alert.measure.family for alert in alerts if alert.measure.family)
    return (*found, *(FamilyResult(name, None, drift=True) for name in others))
