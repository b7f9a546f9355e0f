"""From a forecast's readings to the findings on a batch."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from mmdcli.facts import fact
from mmdcli.findings import JOINT, ROWS, TIMES, Finding
from mmdcli.metrics.readings import Measure
from mmdcli.metrics.table import kind_of
from mmdcli.results.comparison import FamilyResult
from mmdcli.stats import joint
from mmdcli.stats.frame import Array, Schema
from mmdcli.verdict.gate.alerts import PeriodBands
from mmdcli.verdict.gate.bands import blind
from mmdcli.verdict.gate.entities import may_repeat
from mmdcli.verdict.gate.findings import band_findings
from mmdcli.verdict.gate.forecast import Forecast, JudgedPeriod
from mmdcli.verdict.judgement import MOST_DESCRIBED, NOTEWORTHY, Judgement


def judge_batch(made: Forecast, tolerances: Mapping[str, float]) -> Judgement:
    schema, findings = made.earlier.schema, list(made.timing)
    for judged in made.periods:
        findings += (replace(one, period=judged.label) for one in _findings(judged, made))
    worst = max(made.periods, key=lambda judged: judged.bands.ratio.max()).bands
    effects, limits = effects_and_limits(worst, schema)
    limits = np.maximum(limits, [tolerances[name] for name in schema.names])
    ratios, alerts = effects / (limits + 1e-9), [one for one in findings if one.drift]
    nearest, blame = int((ratios * (limits < 1)).argmax()), _blame(alerts)
    unseen = [] if alerts else blind(worst, schema)
    return Judgement(
        tuple(findings),
        "limits",
        fact("within.limits", schema.names[nearest], effect=effects[nearest], limit=limits[nearest]),
        effects,
        limits,
        np.array([blame.get(name, ratio) for name, ratio in zip(schema.names, ratios.tolist(), strict=True)]),
        _families(worst, {one.family for one in alerts}, effects, limits, tolerances[JOINT]),
        notes=(fact("gate.blind", *unseen),) if unseen else (),
    )


def effects_and_limits(bands: PeriodBands, schema: Schema) -> tuple[Array, Array]:
    readings = [bands.of(Measure("effect", (name,))) for name in schema.names]
    effects, limits = np.array([(r.observed, r.band[1]) if r and r.band else (0.0, 1.0) for r in readings]).T
    return effects, limits


def _findings(judged: JudgedPeriod, made: Forecast) -> list[Finding]:
    period, bands = judged.period, judged.bands
    readings = [*bands.alerts, *(replace(one, strength=NOTEWORTHY) for one in bands.firsts)]
    rows = bands.of(Measure("rows"))
    if rows and rows.strength > 1 and rows.observed < rows.expected:  # a note then says who is missing
        absent = (measure for measure in bands.readings.measures if measure.kind == "absent")
        quiet = (one for one in map(bands.of, absent) if one and one.observed and one.strength <= 1)
        readings += (replace(one, strength=NOTEWORTHY) for one in quiet)
    described = {
        one.measure: made.meter.describe(one.measure, period.summary, made.earlier)
        for one in [one for one in readings if kind_of(one.measure).topic][:MOST_DESCRIBED]
    }
    findings = band_findings(readings, bands, described, len(made.periods) > 1, judged.stayed)
    if period.name is None:  # a batch that does not say may hold several periods
        many = [
            one for one in findings if one.subjects == (ROWS,) and (one.observed or 0) > (one.expected or 0)
        ]
        findings = [replace(one, drift=False) if one in many else one for one in findings]
    if any(one.drift and one.kind in ("times.outside", "times.undated") for one in made.timing):
        findings = [replace(one, rests_on=(TIMES,)) if not one.columns else one for one in findings]
    if judged.twin and not may_repeat(bands) and all(one.kind != "stale.seen" for one in made.timing):
        findings.insert(0, Finding("stale.twin", figures={"twin": judged.twin}, drift=True))
    return findings


def _blame(alerts: Sequence[Finding]) -> dict[str, float]:
    """A lost label outranks any other alert of a whole column, and that one in a segment or a feature."""
    blame = Counter[str]()
    for alert in alerts:
        tier = 0 if alert.rests_on else 2 if alert.topic == "lost_labels" else 1
        for name in alert.columns[:1]:
            blame[name] = max(blame[name], tier + 1 - 1 / (1 + np.log1p(alert.strength)))
    return dict(blame)


def _families(
    bands: PeriodBands, alerted: set[str], effects: Array, limits: Array, overall: float
) -> tuple[FamilyResult, ...]:
    figures = {}
    for name in joint.JOINT:
        own = bands.of(Measure(name))
        figures[name] = (own.observed, max(own.band[1], overall)) if own and own.band else (0.0, 1.0)
    top = int((effects / (limits + 1e-9)).argmax())
    figures["columns"] = float(effects[top]), float(limits[top])
    relations = [own for m in bands.readings.measures if m.kind == "relation" and (own := bands.of(m))]
    if (pair := max(relations, key=lambda own: own.strength, default=None)) and pair.band:
        edge = pair.band[pair.observed > pair.expected]
        figures["pairs"] = abs(pair.observed - pair.expected) / 2, abs(edge - pair.expected) / 2
    others = dict.fromkeys(sorted(alerted - {"", *figures}), (None, None))
    return tuple(
        FamilyResult(name, None, effect, limit, name in alerted)
        for name, (effect, limit) in (figures | others).items()
    )
