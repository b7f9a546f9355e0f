"""One fault moves many measures. This groups the findings by their cause, and lets the plainest tell it."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from mmdcli.findings import JOINT, OWN_SUBJECTS, Finding

MOST_ECHOES = 5  # that a result keeps of one cause
PARTED = 0.15  # the effect from which a changed correlation says more than the misfits that it leaves

OF_TABLE = ("schema", "rule", "key", "copying", "alerted_before")  # each is a cause by itself
UNLISTED = "..."  # the place of any other
PLAINEST_FIRST = (
    *(
        "paired",
        "type",
        "validity",
        "format",
        "order",
        "leading_zeros",
        "resolution",
        "item_count",
        "item_values",
    ),
    *("roster", "constant", "entity"),
    *("traded", "segment", "relation", "mix", "null_rate", "infinities", "emptied", "zero_vectors", "unit"),
    *("rounded", "norm", "cluster"),
    *("new_labels", "lost_labels", "range", "ties", "strays", "forms", "spike", "shift", "pile", "digits"),
    *("total", "size", "mean", "zero", "negative", "spread", "share", "shape", "tail", "parted", UNLISTED),
    *("residuals", "combinations", "pair", "changed", "commonest", "rare", "unseen"),
    *("effect", "distribution", "joint"),
)
"""Kinds of finding, and the measures of those of kind forecast, in the order in which they tell a cause."""
_PLACES = {name: i for i, name in enumerate(PLAINEST_FIRST)}


class Cause(NamedTuple):
    subject: str  # a column, or one of the export's own
    findings: list[Finding]  # the first tells it, and the others are its echoes

    @property
    def lead(self) -> Finding:
        return self.findings[0]


def follows_from(finding: Finding, moved: Collection[str]) -> bool:
    """Whether a change in these subjects accounts for it."""
    if JOINT in finding.rests_on:
        return any(subject not in OWN_SUBJECTS for subject in moved)
    return any(subject in moved for subject in finding.rests_on)


def by_cause(findings: Sequence[Finding]) -> list[Cause]:
    """In the order of each cause's first finding. A note, or what is excused, never leads an alert."""
    alerts = [one for one in findings if one.drift or one.excuse]
    plain = [one for one in alerts if not one.rests_on and one.topic not in OF_TABLE]
    # Two columns that changed together in a segment are one cause, unless each has more to show.
    direct = {(one.period, name): one.subjects[0] for one in plain if one.segment for name in one.columns}
    direct |= {(one.period, one.subjects[0]): one.subjects[0] for one in plain}
    votes = Counter(name for one in alerts if one.rests_on and not one.segment for name in one.columns)
    causes: dict[object, Cause] = {}
    for one in sorted(findings, key=lambda one: JOINT in one.rests_on):
        own = one.subjects if one.rests_on and not one.segment else one.subjects[:1]
        moved = (direct[one.period, name] for name in (*own, *one.rests_on) if (one.period, name) in direct)
        subject = next(moved, None) or max(own, key=votes.__getitem__)
        key: object = (one.period, subject)
        if one.topic in OF_TABLE:  # but that a new name accounts for a lost and an added column
            renames = (
                k for k, c in causes.items() if c.lead.kind == "schema.renamed" and subject in c.lead.columns
            )
            key = next(renames if one.topic == "schema" else iter(()), len(causes))
        elif one.topic == "cluster" and key in causes:  # one topic's coming is no echo of another's going
            key = len(causes)
        elif JOINT in one.rests_on and key not in causes:
            columns = (
                k for k, c in causes.items() if _may_move_all(c) and c.findings[0].period == one.period
            )
            key = next(columns, key)
        causes.setdefault(key, Cause(subject, [])).findings.append(one)
    for cause in causes.values():
        cause.findings.sort(key=lambda one: _plainness(one, cause.subject))
    return list(causes.values())


def loosened(findings: Sequence[Finding]) -> set[str]:
    """The columns that came loose from the others: a --target that did, and any that lost several relations.

    Their partners seem to have changed within their labels, but are not to blame for that.
    """
    pairs = (one for one in findings if one.drift and one.measure == "relation" and one.columns[1:])
    lost = (one for one in pairs if abs(one.observed or 0) < abs(one.expected or 0) / 2)
    partners = Counter(name for one in lost for name in one.columns)
    most = [name for name, count in partners.items() if count == max(partners.values()) > 1]
    targets = {one.columns[0] for one in findings if one.drift and one.topic == "relation"}
    return targets or set(most if len(most) == 1 else ())


def subjects_of(alerts: Sequence[Finding]) -> tuple[str, ...]:
    """The fewest subjects that account for these alerts. Of two that came apart, either may have moved."""
    found = list[str]()
    for subject, (lead, *echoes) in by_cause(alerts):
        both = lead.topic in OF_TABLE or (lead.topic == "pair" and not echoes)
        found += lead.subjects if both else [subject]
    return tuple(dict.fromkeys(found))


def abridged(findings: Sequence[Finding]) -> list[Finding]:
    """With the first few echoes of each cause, and no two of one kind on the same subject."""
    kept, told = list[Finding](), set[object]()
    for one in findings:
        told, key = (
            told if one.echo else set(),
            (one.topic, one.columns, () if one.topic == "forecast" else one.segment),
        )
        if key not in told and len(told) <= MOST_ECHOES:
            kept.append(one)
            told.add(key)
    return kept


def _may_move_all(cause: Cause) -> bool:
    standing = any(one.drift or one.excuse for one in cause.findings)
    return standing and cause.subject not in OWN_SUBJECTS[:-1] and cause.findings[0].topic not in OF_TABLE


def _plainness(finding: Finding, subject: str) -> tuple[bool, bool, bool, int]:
    """A forecast names a segment that is no cause as "forecast", and then says least."""
    name = finding.topic if finding.topic != "forecast" else "effect" if finding.segment else finding.measure
    name = "parted" if name == "pair" and (finding.effect or 0) >= PARTED else name
    others = subject not in finding.subjects or JOINT in finding.rests_on
    return not finding.drift, not finding.excuse, others, _PLACES.get(name, _PLACES[UNLISTED])
