"""Why a finding may not count: a tolerance, a mute or an acceptance. They apply before the decision."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from mmdcli.findings import JOINT, Finding
from mmdcli.records import record
from mmdcli.verdict.causes import follows_from


@record
class Decisions:
    """What the keepers of a gate have decided, as far as it bears on one batch."""

    muted: Collection[str] = ()
    accepted: Collection[str] = ()  # in this very batch
    settling: Callable[[Finding], bool] = lambda finding: False  # its measure cannot be judged yet
    alerted: Collection[str] | None = None  # the subjects that alerted when this batch was first judged


def is_tolerated(finding: Finding, tolerances: Mapping[str, float]) -> bool:
    """It is held to the largest tolerance of its columns. That of JOINT is the overall one."""
    allowed = max(tolerances.get(subject, tolerances[JOINT]) for subject in finding.subjects)
    return finding.effect is not None and finding.effect <= allowed


def excused(
    findings: Sequence[Finding], tolerances: Mapping[str, float], decisions: Decisions
) -> list[Finding]:
    found = [one for one in findings if not decisions.settling(one)]
    found = _excusing(
        found, "tolerated", lambda one: is_tolerated(one, tolerances), lambda one: not one.columns
    )
    found = _excusing(found, "muted", lambda one: not {*one.subjects}.isdisjoint(decisions.muted))
    found = _excusing(found, "accepted", lambda one: not {*one.subjects}.isdisjoint(decisions.accepted))
    # Recording moves the limits a little, which must not turn the verdict on the same batch.
    standing = [one for one in found if one.drift]
    if decisions.alerted is None or any(one.rule == "rule" for one in standing):
        return found
    if decisions.alerted and not standing:
        return [Finding("alerted_before", tuple(decisions.alerted), drift=True), *found]
    return found if decisions.alerted else [one for one in found if not one.drift]


def _excusing(
    findings: Sequence[Finding],
    excuse: str,
    applies: Callable[[Finding], bool],
    may_follow: Callable[[Finding], bool] = lambda finding: True,
) -> list[Finding]:
    """The alerts that it applies to, and those that follow from them."""
    moved = {one.subjects[0] for one in findings if one.drift and not one.rests_on and applies(one)}
    return [
        replace(one, drift=False, excuse=excuse)
        if one.drift and (applies(one) or (may_follow(one) and follows_from(one, moved)))
        else one
        for one in findings
    ]
