"""The result's list of segments, gathered from the findings that name one."""

from collections.abc import Sequence

from mmdcli.facts import Draft, draft
from mmdcli.findings import Condition, Finding, Segment
from mmdcli.results.comparison import SegmentPart, SegmentResult


def listed_segments(findings: Sequence[Finding]) -> tuple[Draft[SegmentResult], ...]:
    """In the order of the findings. A range of a number has no label, so only its finding tells of it."""
    found: dict[Segment, list[Finding]] = {}
    for finding in findings:
        conditions = finding.segment if finding.topic in ("segment", finding.family) else ()
        if finding.drift and conditions and all(one.low == one.high for one in conditions):
            found.setdefault(conditions, []).append(finding)
    return tuple(_segment(*entry) for entry in found.items())


def label_of(condition: Condition) -> str | None:
    """A numeric code is spelt as a file would have it: 17, not 17.0."""
    if condition.low is None:
        return condition.label
    return f"{condition.low + 0.0:.17g}" if condition.low.is_integer() else repr(condition.low)


def _segment(conditions: Segment, findings: list[Finding]) -> Draft[SegmentResult]:
    first, *others = conditions
    columns = (name for one in findings for name in one.columns[: 2 if one.topic == "segment" else 1])
    return draft(
        SegmentResult,
        {"label": label_of(first)},
        column=first.column,
        columns=tuple(dict.fromkeys(columns)),
        description=Finding("where.segment", segment=conditions),
        share=findings[0].figures.get("share"),
        within=tuple(draft(SegmentPart, {"label": label_of(one)}, column=one.column) for one in others),
    )
