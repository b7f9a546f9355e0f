"""The result's list of segments, gathered from the findings that name one."""

from collections.abc import Sequence

from mmdcli.facts import Draft, Fact, draft, fact
from mmdcli.findings import Condition
from mmdcli.results.comparison import SegmentPart, SegmentResult
from mmdcli.verdict.signals import condition_fact, conditions_of, is_signal


def listed_segments(findings: Sequence[Fact]) -> tuple[Draft[SegmentResult], ...]:
    """In the order of the findings. A range of a number has no label, so only its finding tells of it."""
    found: dict[tuple[Condition, ...], list[Fact]] = {}
    for finding in findings:
        conditions = _conditions(finding)
        if finding.drift and conditions and all(one.low == one.high for one in conditions):
            found.setdefault(conditions, []).append(finding)
    return tuple(_segment(*entry) for entry in found.items())


def label_of(condition: Condition) -> str | None:
    """A numeric code is spelt as a file would have it: 17, not 17.0."""
    return (
        condition.label
        if condition.low is None
        else f"{condition.low + 0.0:.17g}"
        if condition.low.is_integer()
        else repr(condition.low)
    )


def _conditions(finding: Fact) -> tuple[Condition, ...]:
    if finding.topic == "segment" and "conditions" not in finding.figures and "label" in finding.examples:
        return (Condition(finding.figures["segment"], finding.examples["label"]),)  # against learnt limits
    return conditions_of(finding) if finding.topic == "segment" or is_signal(finding) else ()


def _segment(conditions: tuple[Condition, ...], findings: list[Fact]) -> Draft[SegmentResult]:
    first, *others = conditions
    columns = (name for one in findings for name in one.columns[: 1 if is_signal(one) else 2])
    return draft(
        SegmentResult,
        {"label": label_of(first)},
        column=first.column,
        columns=tuple(dict.fromkeys(columns)),
        description=fact("where.segment", conditions=tuple(map(condition_fact, conditions))),
        share=findings[0].figures.get("share"),
        within=tuple(draft(SegmentPart, {"label": label_of(one)}, column=one.column) for one in others),
    )
