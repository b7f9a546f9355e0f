"""What the rules found, as facts. One row that breaks a rule counts as drift, whatever the statistics say."""

from collections.abc import Iterator, Sequence

from mmdcli.facts import Fact, fact
from mmdcli.findings import Finding
from mmdcli.results.comparison import RuleResult
from mmdcli.stats.rules import Checked, Offender


def rule_results(checks: Sequence[Checked]) -> tuple[RuleResult, ...]:
    return tuple(RuleResult(c.text, c.kind, c.holds, c.failing, c.missing) for c in checks)


def idle_rules(checks: Sequence[Checked]) -> tuple[Fact, ...]:
    return tuple(
        fact("rule.idle", *c.columns, rule=c.text) for c in checks if c.holds and c.missing == c.rows
    )


def rule_findings(checks: Sequence[Checked]) -> tuple[Finding, ...]:
    return tuple(finding for check in checks for finding in _findings(check))


def _findings(check: Checked) -> Iterator[Finding]:
    def finding(variant: str, count: int, offenders: Sequence[Offender]) -> Finding:
        return Finding(
            f"{check.kind}.{variant}",
            check.columns,
            {
                "rule": check.text,
                "count": count,
                "rows": check.rows,
                "at": [_where(row) for row in offenders],
            },
            {"values": [row.values for row in offenders]},
            drift=True,
            observed=count,
            expected=0,
            rule="rule",
        )

    if check.absent is not None:
        yield Finding(
            f"{check.kind}.unchecked", (check.absent,), {"rule": check.text}, drift=True, rule="rule"
        )
    if check.offending:
        yield finding("broken", check.offending, check.offenders)
    if check.gaps:
        yield finding("missing", check.missing, check.gaps)


def _where(row: Offender) -> dict[str, object]:
    return {"row": row.row, "file": row.file} | ({"repeats": _where(row.repeats)} if row.repeats else {})
