"""A panel's findings: one fault moves many entities and readings, and is told once."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from mmdcli.findings import JOINT, REPEATS, ROWS, STALE, Finding, Segment
from mmdcli.metrics.entities import is_summed, is_total
from mmdcli.metrics.readings import Measure, measure_of
from mmdcli.metrics.roster import LACKING, NAMED
from mmdcli.verdict.gate.alerts import PeriodBands

MOST = 0.5  # of the entities
FEW_CHANGES = 5


def by_entities(findings: Sequence[Finding], stayed: Collection[Measure]) -> list[Finding]:
    """One finding tells all of a column's entities, and what merely follows from a fault rests on it."""
    # Fewer changes than usual are each column's own matter. Only none at all is stale.
    findings = [one for one in findings if one.measure != "updated" or not one.observed]
    roster = {one.measure: one for one in findings if one.topic == "roster" and one.drift}
    if lacking := [roster[kind] for kind in LACKING if kind in roster]:
        fullest = max(lacking, key=lambda one: round(one.observed or 0, 9))
        findings = [one for one in findings if one is fullest or one.measure not in LACKING]
    stayed = stayed if roster else ()
    findings = [one for one in findings if not (one.segment and measure_of(one) in stayed)]
    columns = dict.fromkeys(one.columns[0] for one in findings if one.topic == "entity")
    strayed = {
        name: _to_blame([one for one in findings if one.topic == "entity" and one.columns[0] == name])
        for name in columns
    }
    causes, told = _causes(findings, stayed, strayed), []
    for one in findings:
        if one.topic == "entity":
            if one is not (own := strayed[one.columns[0]])[0]:
                continue
            names = [[condition.label for condition in other.segment] for other in own[:NAMED]]
            figures = {"count": len(own), "keys": [condition.column for condition in one.segment]}
            one = replace(
                one, figures={**one.figures, **figures}, examples={**one.examples, "entities": names}
            )
        rests_on = () if one.topic in ("entity", "roster") else one.rests_on
        cause = () if JOINT in rests_on else causes.get(one.subjects[0], ())
        told.append(replace(one, rests_on=(*cause, *rests_on)))
    return told


def _to_blame(strayed: Sequence[Finding]) -> list[Finding]:
    """Whole values of one key, such as shops, unless single entities account for their totals."""
    single = [one for one in strayed if not is_summed(measure_of(one))]

    def miss(one: Finding) -> float:
        return abs((one.observed or 0) - (one.expected or 0))

    def stands(total: Finding) -> bool:
        within = (miss(one) for one in single if total.segment[0] in one.segment)
        return not total.observed or max(within, default=0) < MOST * miss(total)

    whole = [one for one in strayed if is_summed(measure_of(one)) and stands(one)]
    return [one for one in whole if one.segment[0].column == whole[0].segment[0].column] or single


def _causes(
    findings: Sequence[Finding], stayed: Collection[Measure], strayed: Mapping[str, list[Finding]]
) -> dict[str, tuple[str, ...]]:
    """For each subject whose findings follow from another's, that one."""
    changed = {one.columns[0]: one.observed or 0.0 for one in findings if one.topic == "changed"}
    if any(one.measure == "updated" for one in findings):
        return dict.fromkeys([*changed, *strayed], (STALE,))
    causes: dict[str, tuple[str, ...]] = {}
    if roster := next((one.columns[:1] for one in findings if one.topic == "roster" and one.drift), None):
        totals = (m.columns[0] for m in stayed if is_total(m) and m.columns[0] not in strayed)
        causes = dict.fromkeys([ROWS, REPEATS, *totals], roster)
    # Columns share a cause if the same entities strayed in them or, as when rows slip, most changed in each.
    leads: dict[str, set[Segment]] = {}
    for column in dict.fromkeys([*strayed, *changed]):
        own = {one.segment for one in strayed.get(column, ())}
        for lead, theirs in leads.items():
            if (
                len(own & theirs) > MOST * len(own | theirs)
                or min(changed.get(n, 0) for n in (lead, column)) > MOST
            ):
                causes[column] = (lead,)
                break
        else:
            leads[column] = own
    return causes


def may_repeat(bands: PeriodBands) -> bool:
    """It is a snapshot in which nothing changed, and hardly anything was due to, as on a Sunday."""
    updated = bands.of(Measure("updated"))
    return bool(updated and not updated.observed and updated.expected * updated.rows < FEW_CHANGES)
