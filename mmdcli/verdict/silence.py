"""Take the alerts that were muted or accepted out of a verdict. They stay in the report."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from mmdcli.facts import Draft, Fact, fact
from mmdcli.metrics.readings import Measure
from mmdcli.records import record
from mmdcli.results.comparison import Period
from mmdcli.verdict.subjects import causes, follows_from, is_joint, measure_of, named

T = TypeVar("T")
RULES = {"schema": "schema", "rule": "rule", "key": "rule"}  # by a finding's topic


@record
class Silence:
    muted: Collection[str] = ()
    accepted: Collection[str] = ()  # in this very batch
    settling: Callable[[Measure], bool] = lambda measure: False  # it cannot be judged yet
    verdict: Collection[str] | None = None  # the subjects that alerted when this batch was first judged


def silenced(result: Draft[T], decisive: Sequence[Fact], silence: Silence) -> tuple[Draft[T], list[Fact]]:
    """The result, and the alerts that stand. Findings that are not `decisive` only describe those."""
    fields = dict(result.fields)
    broken = [finding for finding in fields["findings"] if RULES.get(finding.topic) == "rule"]
    alerts = sorted((f for f in (*broken, *decisive) if f.drift), key=lambda f: f.topic != "schema")
    unsettled = [finding for finding in alerts if silence.settling(measure_of(finding))]
    standing, quiet = [finding for finding in alerts if finding not in unsettled], list[tuple[Fact, str]]()
    for why, subjects in (("muted", silence.muted), ("accepted", silence.accepted)):
        moved = {s for f in standing if not is_joint(f) for s in named(f) if s in subjects}
        quiet += [
            (f, why) for f in standing if follows_from(f, moved) or not {*named(f)}.isdisjoint(subjects)
        ]
        standing = [finding for finding in standing if all(finding is not other for other, _ in quiet)]
    # Recording moves the limits a little, which must not turn the verdict on the same batch.
    if silence.verdict is not None and not broken and bool(silence.verdict) != bool(standing):
        unsettled += standing
        standing = [fact("alerted_before", *silence.verdict, drift=True)] if silence.verdict else []
        fields["findings"] = (*standing, *fields["findings"])
    if standing != alerts:
        fields |= _without(fields, standing, quiet, unsettled)
    fields["columns"] = tuple(_part(c, muted=_field(c, "name") in silence.muted) for c in fields["columns"])
    fields["watched"] = tuple(replace(c, muted=c.name in silence.muted) for c in fields["watched"])
    return replace(result, fields=fields), standing


def _without(
    fields: dict[str, Any], standing: list[Fact], quiet: list[tuple[Fact, str]], dropped: list[Fact]
) -> dict[str, Any]:
    blamed = {name for finding in standing for name in finding.columns}
    reasons = {name: why for finding, why in quiet for name in causes([finding])}

    def shown(finding: Fact) -> Fact:
        why = next((why for other, why in quiet if other is finding), None)
        if why is None and (finding in standing or (finding.columns and blamed >= {*finding.columns})):
            return finding
        why = why or next((reasons[name] for name in finding.columns if name in reasons), None)
        return replace(finding, drift=False, figures={**finding.figures, **({why: True} if why else {})})

    findings = [shown(finding) for finding in fields["findings"] if finding not in dropped]
    changed: dict[str, Any] = {
        "drift": bool(standing),
        "findings": tuple(sorted(findings, key=lambda finding: not finding.drift)),
        "families": tuple(replace(f, drift=f.drift and bool(standing)) for f in fields["families"]),
    }
    for key in ("columns", "watched"):
        parts = [_part(c, drift=_field(c, "drift") and _field(c, "name") in blamed) for c in fields[key]]
        changed[key] = tuple(sorted(parts, key=lambda c: not _field(c, "drift")))
    changed["periods"] = tuple(_period(period, standing) for period in fields["periods"])
    changed["onset"] = fields["onset"] if sum(_field(p, "drift") for p in changed["periods"]) > 1 else None
    if not standing:
        subjects = causes([finding for finding, _ in quiet])
        reason = fact("silenced", *subjects, why=quiet[0][1]) if quiet else fact("gate.within")
        return changed | {"rule": "limits", "reason": reason, "witness": None}
    if fields["reason"] in standing:
        return changed
    rule = RULES.get(standing[0].topic, "limits" if standing[0].topic in ("forecast", "pair") else "check")
    return changed | {"rule": rule, "reason": standing[0]}


def _period(period: Draft[Period], standing: list[Fact]) -> Draft[Period]:
    name, columns = period.fields["name"].figures.get("name"), period.fields["columns"]
    own = [f for f in standing if f.figures.get("period", name) == name and {*f.columns} <= {*columns}]
    if not period.fields["drift"]:
        return period
    blamed = tuple(column for column in columns if any(column in finding.columns for finding in own))
    reason = own[0] if own else fact("silenced", *columns or named(period.fields["reason"]), why="muted")
    return _part(period, drift=bool(own), columns=blamed, reason=reason)


def _field(part: Any, name: str) -> Any:
    return part.fields[name] if isinstance(part, Draft) else getattr(part, name)


def _part(part: Any, **changes: Any) -> Any:
    return (
        replace(part, fields={**part.fields, **changes})
        if isinstance(part, Draft)
        else replace(part, **changes)
    )
