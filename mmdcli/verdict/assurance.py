"""What a verdict is worth to someone who needs the tables to be alike, or to be separate."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from mmdcli.facts import Fact, fact
from mmdcli.findings import Finding
from mmdcli.results.base import Statistic
from mmdcli.stats.bounds import independent_rows
from mmdcli.stats.repeats import repeated_rows
from mmdcli.stats.summary import Summary
from mmdcli.verdict.copies import Copied, judge_copies
from mmdcli.verdict.decide import Verdict
from mmdcli.verdict.detectable import detectable_effect
from mmdcli.verdict.thresholds import Thresholds

if TYPE_CHECKING:
    from mmdcli.verdict.sameness import Sameness

WEAK = 0.25  # a test that may miss so large an effect gets a warning
REPEATED = 0.1  # share of rows, below which repeats cost no precision to speak of


class Assurance(NamedTuple):
    verdict: Verdict
    fields: dict[str, Any]  # of a `Comparison`
    warnings: tuple[Fact, ...]


def assure(
    baseline: Summary,
    current: Summary,
    verdict: Verdict,
    statistic: Statistic,
    thresholds: Thresholds,
    routine: bool,
) -> Assurance:
    """The verdict after --same-within and --max-overlap, with the notes that go under it."""
    copied = judge_copies(baseline, current, thresholds, routine)
    repeating = thresholds.same_within or (max(copied.overlap.repeated) > REPEATED and not verdict.drift)
    copies = repeated_rows(baseline, current) if repeating else {}
    notes, warnings = [*verdict.notes, *copied.notes], []
    fields: dict[str, Any] = {"overlap": copied.overlap.share, "copies": copied.copies}
    passed = not verdict.drift

    if thresholds.same_within:
        from mmdcli.verdict.sameness import prove_sameness

        faults = _faults(verdict, baseline.schema.names, copied, thresholds.same_within)
        found = prove_sameness(baseline, current, copies, verdict, faults, thresholds)
        verdict, passed = _with_sameness(verdict, found), found.answer == "same"
        fields |= {"sameness": found.answer, "equivalence": found.equivalence}
        notes += _pooled_labels(found) if passed else []
    elif not verdict.drift:
        sides = {"baseline": baseline, "current": current}
        n, m = (independent_rows(side, copies.get(name, 1), side.rows) for name, side in sides.items())
        limits = [column.limit or 0.0 for column in verdict.columns]
        fields["detectable_effect"] = effect = detectable_effect(
            baseline.sample, (n, m), limits, statistic.method, statistic.scale, thresholds.alpha
        )
        notes.insert(0, fact("detectable", effect=effect))
        if effect >= WEAK and not any(limits):  # a limit is there to let changes pass
            units = round(min(n, m))
            warnings.append(fact("weak_test", effect=effect, rows=units, method=statistic.method))
    if not verdict.drift:
        warnings += copied.warnings
    if copied.too_many and passed:
        notes += [verdict.reason] if thresholds.same_within else []
        verdict = replace(verdict, rule="overlap", reason=copied.too_many)
    fields["notes"] = tuple(note for note in notes if note != verdict.reason)
    return Assurance(verdict, fields, tuple(warnings))


def _faults(verdict: Verdict, tested: Sequence[str], copied: Copied, margin: float) -> list[Fact]:
    """Differences that more rows would not excuse: of the schema, of a watched column, or in repeats."""
    found: list[Fact] = [
        finding
        for finding in verdict.findings
        if finding.drift and (finding.rule in ("schema", "rule") or not set(finding.columns) <= set(tested))
    ]
    return found + ([copied.repeats] if copied.repeats and copied.overlap.surplus > margin else [])


def _pooled_labels(found: Sameness) -> list[Fact]:
    loose = [e for e in found.equivalence.effects if (e.unpooled_upper or 0) >= e.margin and e.margin < 1]
    return [fact("rare_labels", *e.columns, upper=e.unpooled_upper) for e in loose[:3]]


def _with_sameness(verdict: Verdict, found: Sameness) -> Verdict:
    moved = {e.columns[0] for e in found.equivalence.effects if e.kind == "column" and e.lower > e.margin}
    columns = (replace(column, drift=column.drift or column.name in moved) for column in verdict.columns)
    unseen = found.answer == "different" and not verdict.drift  # by the ordinary test
    return replace(
        verdict,
        findings=(Finding(found.reason.kind, found.reason.columns, found.reason.figures, drift=True),)
        * unseen
        + verdict.findings,
        drift=verdict.drift or found.answer == "different",
        rule="rule" if verdict.rule == "rule" else "sameness",
        reason=found.reason,
        columns=tuple(sorted(columns, key=lambda column: not column.drift)),
    )
