"""Readings that lie outside their band, as findings."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from mmdcli.findings import ROWS, Finding
from mmdcli.metrics.readings import Measure
from mmdcli.metrics.table import kind_of
from mmdcli.verdict.gate.alerts import PeriodBands
from mmdcli.verdict.gate.entities import by_entities
from mmdcli.verdict.judgement import Reading, finding_of

FORECAST = ("pair", "joint", "entity", "total", "changed")  # topics that are no direct check


def band_findings(
    readings: Sequence[Reading],
    bands: PeriodBands,
    described: Mapping[Measure, Finding | None] | None = None,
    several: bool = False,
    stayed: Collection[Measure] = (),
) -> list[Finding]:
    """Those that rest on more rows come first. `several`: the batch has other periods too."""
    measures = [one.measure for one in readings]
    alerted, followed = (
        Counter(map(_across_labels, measures)),
        Counter(map(_across_labels, bands.readings.measures)),
    )
    moved = {m.columns for m in measures if not (m.segment or m.family or m.kind == "missing")}
    blanks = {
        one.measure.columns: one for one in readings if one.measure == Measure("missing", one.measure.columns)
    }
    # A column that has come apart from another seems to have moved within its labels. The pair tells that.
    loosened = (
        one
        for one in readings
        if one.measure.kind == "relation" and abs(one.observed) < abs(one.expected) / 2
    )
    parted = {frozenset(one.measure.columns) for one in loosened}
    readings = [
        one for one in readings if not (one.measure.segment and frozenset(one.measure.involved) in parted)
    ]

    def located(reading: Reading) -> bool:
        """Where the whole column moved, most segments do, and a mean's contrast is in the new unit too."""
        measure, group = reading.measure, _across_labels(reading.measure)
        if measure.kind == "missing":
            whole = blanks.get(measure.columns)
            return not whole or abs(reading.observed - reading.expected) > 2 * abs(
                whole.observed - whole.expected
            )
        everywhere = measure.kind == "mean" or alerted[group] > max(1, followed[group] / 2)
        return not (everywhere and measure.columns in moved)

    findings = [
        _finding(one, bands, located(one), (described or {}).get(one.measure), several)
        for one in sorted(readings, key=lambda one: -one.strength * np.sqrt(one.rows))
    ]
    capped = {one.columns for one in findings if one.measure == "pile:end"}
    findings = [one for one in findings if not (one.measure == "pile" and one.columns in capped)]
    return by_entities(findings, stayed)


def _finding(
    reading: Reading, bands: PeriodBands, located: bool, described: Finding | None, several: bool
) -> Finding:
    measure, kind = reading.measure, kind_of(reading.measure)
    if kind.scale == "gap" and described:  # the place where it was found says more than its band
        return finding_of(reading, described)
    found, (low, high) = finding_of(reading), reading.band or (np.nan, np.nan)
    topic, family = _topic(reading, located)
    figures: dict[str, object] = {
        "rhythmic": reading.rhythmic,
        "side": kind.side,
        "above": reading.observed > high,
        "several": several,
        "holiday": bands.holiday,
    }
    figures["share"] = kind.scale in ("share", "effect", "plain")
    figures |= {"segment": measure.segment[0].column} if measure.segment else {}
    band = {"low": low, "high": high}
    return replace(
        found,
        kind=f"{topic}.band",
        figures=figures | ({"found": described} if described else {}) | ({} if found.in_cells else band),
        examples={**found.examples, **(band if found.in_cells else {})},
        effect=_effect(reading, bands, found),
        rule="check" if topic in (kind.topic, "lost_labels") and topic not in FORECAST else "limits",
        family=family,
        rests_on=(ROWS,) if measure.kind == "ends" else found.rests_on,
    )


def _topic(reading: Reading, located: bool) -> tuple[str, str]:
    """And the family under which results list it."""
    measure, topic = reading.measure, kind_of(reading.measure).topic
    if measure.family:
        return measure.family, measure.family
    if topic in ("roster", "emptied", "entity", "total", "changed"):
        return topic, "columns"
    if measure.columns[1:]:
        return "pair", "pairs"
    if measure.kind == "share":
        return "forecast" if reading.observed else "lost_labels", "columns"
    if measure.segment:
        return "segment" if located else "forecast", "columns"
    return (topic, measure.kind * (topic == "joint")) if topic else ("forecast", "columns")


def _effect(reading: Reading, bands: PeriodBands, found: Finding) -> float | None:
    """What a tolerance is held against. The export's own measures have none."""
    measure, scale = reading.measure, kind_of(reading.measure).scale
    if scale == "effect" or not measure.columns:
        return reading.observed if scale == "effect" else None
    if measure.kind == "absent":
        return abs(reading.observed - reading.expected)
    if scale in ("relation", "plain"):
        return abs(reading.observed - reading.expected) / 2
    if scale == "share" and (measure.kind == "share" or measure.columns[1:] or not found.segment):
        return found.effect
    effects = (bands.of(Measure("effect", (name,))) for name in measure.columns)
    return max((effect.observed for effect in effects if effect), default=1.0)


def _across_labels(measure: Measure) -> tuple[object, ...]:
    return measure.kind, measure.columns, measure.segment and measure.segment[0].column
