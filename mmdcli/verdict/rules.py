"""What the rules found, as facts. One row that breaks a rule counts as drift, whatever the statistics say."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from mmdcli.facts import Draft, Fact, fact
from mmdcli.results.comparison import RuleResult
from mmdcli.stats.rules import Checked, Offender

T = TypeVar("T")


def with_rules(result: Draft[T], checks: Sequence[Checked]) -> Draft[T]:
    """A broken rule becomes the reason, unless the schema changed, which may be why it broke."""
    fields, broken = dict(result.fields), rule_findings(checks)
    fields["rules"] = tuple(RuleResult(c.text, c.kind, c.holds, c.failing, c.missing) for c in checks)
    fields["findings"] = (*broken, *fields["findings"])
    fields["warnings"] += tuple(
        fact("rule.idle", *c.columns, rule=c.text) for c in checks if c.holds and c.missing == c.rows
    )
    if broken:
        fields["drift"] = True
        if fields.get("sameness"):  # more rows would not mend a broken rule
            fields |= {
                "sameness": "different",
                "equivalence": replace(fields["equivalence"], rows_needed=None),
            }
        if fields["rule"] != "schema":
            failed = [check for check in checks if not check.holds]
            fields |= {
                "rule": "rule",
                "reason": fact("rule.verdict", of=failed[0].kind, rule=failed[0].text, broken=len(failed)),
            }
    return replace(result, fields=fields)


def rule_findings(checks: Sequence[Checked]) -> tuple[Fact, ...]:
    return tuple(finding for check in checks for finding in _findings(check))


def _findings(check: Checked) -> Iterator[Fact]:
    def finding(variant: str, count: int, offenders: Sequence[Offender]) -> Fact:
        return fact(
            f"{check.kind}.{variant}",
            *check.columns,
            examples={"values": [row.values for row in offenders]},
            drift=True,
            rule=check.text,
            count=count,
            rows=check.rows,
            at=[_where(row) for row in offenders],
        )

    if check.absent is not None:
        yield fact(f"{check.kind}.unchecked", check.absent, drift=True, rule=check.text)
    if check.offending:
        yield finding("broken", check.offending, check.offenders)
    if check.gaps:
        yield finding("missing", check.missing, check.gaps)


def _where(row: Offender) -> dict[str, object]:
    return {"row": row.row, "file": row.file} | ({"repeats": _where(row.repeats)} if row.repeats else {})
