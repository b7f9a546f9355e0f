"""A panel's findings: one fault moves many entities and readings, and is told once."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from mmdcli.findings import JOINT, REPEATS, ROWS, STALE, Finding, Segment
from mmdcli.metrics.entities import NAMED
from mmdcli.metrics.readings import Measure
from mmdcli.verdict.gate.alerts import PeriodBands

MOST = 0.5  # of the entities
FEW_CHANGES = 5


def by_entities(findings: Sequence[Finding], described: Mapping[Measure, Finding | None]) -> list[Finding]:
    """One finding tells all of a column's entities, and what merely follows from a fault rests on it."""
    # Fewer changes than usual are each column's own matter. Only none at all is stale.
    findings = [one for one in findings if one.measure != "updated" or not one.observed]
    strayed: dict[str, list[Finding]] = {}
    for one in findings:
        if one.topic == "entity":
            strayed.setdefault(one.columns[0], []).append(one)
    causes, told = _causes(findings, described, strayed), []
    for one in findings:
        if one.topic == "entity":
            if one is not (own := strayed[one.columns[0]])[0]:
                continue
            names = [[condition.label for condition in other.segment] for other in own[:NAMED]]
            one = replace(
                one, figures={**one.figures, "count": len(own)}, examples={**one.examples, "entities": names}
            )
        rests_on = () if one.topic in ("entity", "roster") else one.rests_on
        cause = () if JOINT in rests_on else causes.get(one.subjects[0], ())
        told.append(replace(one, rests_on=(*cause, *rests_on)))
    return told


def _causes(
    findings: Sequence[Finding],
    described: Mapping[Measure, Finding | None],
    strayed: Mapping[str, list[Finding]],
) -> dict[str, tuple[str, ...]]:
    """For each subject whose findings follow from another's, that one."""
    changed = {one.columns[0]: one.observed or 0.0 for one in findings if one.topic == "changed"}
    if any(one.measure == "updated" for one in findings):
        return dict.fromkeys([*changed, *strayed], (STALE,))
    causes: dict[str, tuple[str, ...]] = {}
    if roster := next((one.columns[:1] for one in findings if one.topic == "roster"), None):
        stayed = [m.columns[0] for m, own in described.items() if own and own.figures.get("stayed")]
        causes = dict.fromkeys([ROWS, REPEATS, *(name for name in stayed if name not in strayed)], roster)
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
