"""What a verdict is worth to someone who needs the tables to be alike, or to be separate."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from mmdcli.facts import Fact, fact
from mmdcli.findings import Finding
from mmdcli.results.base import Statistic
from mmdcli.stats.bounds import independent_rows
from mmdcli.stats.paired import Matched
from mmdcli.stats.repeats import repeated_rows
from mmdcli.stats.summary import Summary
from mmdcli.verdict.copies import Copied, judge_copies
from mmdcli.verdict.decide import Verdict, with_findings
from mmdcli.verdict.detectable import detectable_effect
from mmdcli.verdict.paired import paired_counts, paired_findings, paired_notes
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
    matched: Matched = Matched(),  # noqa: B008
    copying: Finding | None = None,
) -> Assurance:
    """The verdict after --key, --same-within, --max-overlap and --holdout, with its notes."""
    margin, pairing = thresholds.same_within, matched.pairing
    meant = bool(pairing and margin is not None and thresholds.max_overlap is None)  # that rows are copies
    copied = judge_copies(
        baseline, current, Thresholds() if meant else thresholds, routine, matched.in_groups
    )
    weak = max(copied.overlap.repeated) > REPEATED and not verdict.drift
    copies = repeated_rows(baseline, current) if (weak if margin is None else not pairing) else {}
    notes, warnings = (
        [*verdict.notes, *(() if meant else copied.notes), *paired_notes(matched, margin is not None)],
        [],
    )
    fields: dict[str, Any] = {"overlap": copied.share, "copies": copied.copies}
    fields["paired"] = pairing and paired_counts(pairing)
    passed = not verdict.drift
    of_pairs = paired_findings(pairing) if pairing and (pairing.rows or margin is not None) else []

    if margin is not None:
        from mmdcli.verdict.sameness import sameness_of_pairs, sameness_of_samples

        if pairing:
            found = sameness_of_pairs(pairing, of_pairs, verdict, thresholds)
            of_pairs = _to_blame(of_pairs, found)
        else:
            faults = _faults(verdict, baseline.schema.names, copied, margin)
            found = sameness_of_samples(baseline, current, copies, verdict, faults, thresholds)
            if matched.unpaired and found.answer != "different":  # the values could belong to other keys
                found = _overruled(found, "inconclusive", fact(f"unpaired.{matched.unpaired}"))
        if broken := [one for one in verdict.alerts if one.rule == "rule"]:
            found = _overruled(found, "different", broken[0])
        verdict, passed = _with_sameness(verdict, found, of_pairs), found.answer == "same"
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
    if more := [*filter(None, [copying]), *of_pairs]:
        verdict = replace(verdict, findings=with_findings(verdict, [*more, *verdict.findings]).findings)
    if not verdict.drift and not meant:
        warnings += copied.warnings
    if copied.too_many and passed:
        notes += [verdict.reason] if margin is not None else []
        verdict = replace(verdict, rule="overlap", reason=copied.too_many)
    elif copying and passed:
        verdict = replace(verdict, rule="copying", reason=replace(copying, kind="copying.verdict"))
    elif copying and margin is None:
        verdict = replace(verdict, reason=copying)
    notes = [note for note in notes if not (copying and note.kind == "near_copies")]  # which it tells better
    fields["notes"] = tuple(note for note in notes if note != verdict.reason)
    return Assurance(verdict, fields, tuple(warnings))


def _overruled(found: Sameness, answer: str, reason: Fact) -> Sameness:
    """For a reason that more rows would not mend."""
    equivalence = replace(found.equivalence, rows_needed=None)
    return replace(found, answer=answer, reason=reason, equivalence=equivalence)


def _faults(verdict: Verdict, tested: Sequence[str], copied: Copied, margin: float) -> list[Fact]:
    """Differences that more rows would not excuse: of the schema, of a watched column, or in repeats."""
    found: list[Fact] = [
        finding
        for finding in verdict.findings
        if finding.drift and (finding.rule == "schema" or not set(finding.columns) <= set(tested))
    ]
    return found + ([copied.repeats] if copied.repeats and copied.overlap.surplus > margin else [])


def _pooled_labels(found: Sameness) -> list[Fact]:
    loose = [e for e in found.equivalence.effects if e.margin <= (e.unpooled_upper or -1) and e.margin < 1]
    return [fact("rare_labels", *e.columns, upper=e.unpooled_upper) for e in loose[:3]]


def _to_blame(findings: Sequence[Finding], found: Sameness) -> list[Finding]:
    """Where too many rows differ, each way in which they do counts, unless it has a wider margin."""
    rows, *columns = found.equivalence.effects
    counts = {
        e.columns: e.answer == "different" for e in columns if e.answer != "same" or e.margin > rows.margin
    }
    return [replace(one, drift=counts.get(one.columns, rows.answer == "different")) for one in findings]


def _with_sameness(verdict: Verdict, found: Sameness, of_pairs: Sequence[Finding]) -> Verdict:
    """Only equal rows are `same` in spite of drift, and they leave no column to blame."""
    blamed, stands = [one for one in of_pairs if one.drift], found.answer != "same"
    moved = {e.columns[0] for e in found.equivalence.effects if e.kind == "column" and e.lower > e.margin}
    moved |= {one.columns[0] for one in blamed if one.kind == "paired.changed"}
    columns = (replace(c, drift=stands and (c.drift or c.name in moved)) for c in verdict.columns)
    findings = tuple(one if stands else replace(one, drift=False) for one in verdict.findings)
    if found.answer == "different" and not verdict.drift and not blamed:  # the ordinary test did not see it
        reason = found.reason
        own = Finding(reason.kind, reason.columns, reason.figures, reason.examples, drift=True)
        findings = (replace(own, effect=reason.figures.get("effect")), *findings)
    return replace(
        verdict,
        findings=findings,
        drift=stands and (verdict.drift or found.answer == "different"),
        rule="rule" if verdict.rule == "rule" else "sameness",
        reason=found.reason,
        columns=tuple(sorted(columns, key=lambda column: not column.drift)),
        watched=tuple(replace(w, drift=stands and (w.drift or w.name in moved)) for w in verdict.watched),
    )
