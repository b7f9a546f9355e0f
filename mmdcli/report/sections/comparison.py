"""The result of `test`: the verdict, the columns, the findings and the witness."""

from collections.abc import Sequence

from mmdcli.findings import Finding
from mmdcli.report import text
from mmdcli.report.sections.rules import rules_held
from mmdcli.report.sections.statistic import estimate
from mmdcli.report.sections.table import Grid
from mmdcli.results.comparison import ColumnResult, Comparison, Region, Witness

RULES = {
    "p_value": "the p-value",
    "tolerance": "the tolerance",
    "limits": "the learnt limits",
    "check": "a direct check",
    "schema": "the schema",
    "rule": "a rule",
    "sameness": "the equivalence test",
    "overlap": "the overlap",
    "copying": "the copying test",
}
EFFECT = "Effect is the share of rows that moved, from 0 to 1. P-values allow for the number of columns."


def verdict(result: Comparison) -> str:
    if result.rule == "overlap":
        return "Too much overlap"
    if result.rule == "copying":
        return "Copying"
    if result.sameness:
        return result.sameness.capitalize()
    return "Drift" if result.drift else "No drift"


def decided_by(result: Comparison) -> str:
    return f"decided by {RULES.get(result.rule, result.rule)}"


def overruled(result: Comparison) -> str:
    """For the reader who sees a small p-value under a verdict of no drift."""
    if result.drift or any(finding.excuse == "muted" for finding in result.findings):
        return ""
    if result.p_value <= result.alpha and result.sameness == "same":
        return "The tables do differ, but by less than the margin."
    if result.p_value <= result.alpha:
        return (
            "The tables do differ, but within the limits that past periods set."
            if result.rule == "limits"
            else ""
        )
    if result.method != "fused" and any(column.p_value <= result.alpha for column in result.columns):
        return "Some columns differ when tested alone. The default method, fused, counts that."
    return ""


def figures(result: Comparison) -> str:
    if not result.rows.current:
        return "no rows to test"
    level = f" (alpha = {result.alpha:g})" * (result.rule in ("p_value", "tolerance"))
    p = f"p = {text.p_value(result.p_value)}{level}, "
    copying = ", no copying found" if result.copying and not result.copying.found else ""
    statistic = f"{result.quantity} = {estimate(result)}"
    return f"{p}{statistic}, {result.method} method, seed {result.seed}{rules_held(result)}{copying}"


def columns(shown: Sequence[ColumnResult]) -> Grid:
    rows = [
        (
            c.name,
            c.kind,
            text.effect(c.effect),
            text.effect(c.limit),
            text.p_value(c.p_value),
            "muted" if c.muted else _flag(c.drift),
        )
        for c in shown
    ]
    headers = ("column", "kind", "effect", "limit", "p-value", "verdict")
    return Grid("Columns", headers, rows, "<<>>><", EFFECT).filled()


def column_figures(column: ColumnResult) -> str:
    limit = "" if column.limit is None else f" (limit {text.effect(column.limit)})"
    return f"effect {text.effect(column.effect)}{limit}, p-value {text.p_value(column.p_value)}"


def more_columns(hidden: Sequence[ColumnResult]) -> str:
    drifted = sum(column.drift for column in hidden)
    return f"and {text.count(len(hidden), 'more column')}, {drifted or 'none'} with drift" if hidden else ""


def families(result: Comparison) -> Grid:
    rows = [
        (
            f.name,
            f.sees,
            text.effect(f.effect),
            text.effect(f.limit),
            "" if f.p_value is None else text.p_value(f.p_value),
            _flag(f.drift),
        )
        for f in result.families
    ]
    headers = ("family", "sees", "effect", "limit", "p-value", "verdict")
    return Grid("Families of tests", headers, rows, "<<>>><").filled()


def _flag(drift: bool) -> str:
    return "drift" if drift else "ok"


def causes(findings: Sequence[Finding]) -> list[tuple[Finding, list[Finding]]]:
    """Each finding that tells a cause, with its echoes."""
    found: list[tuple[Finding, list[Finding]]] = []
    for finding in findings:
        if finding.echo and found:
            found[-1][1].append(finding)
        else:
            found.append((finding, []))
    return found


def regions(witness: Witness | None) -> list[tuple[str, Region]]:
    """The witness's regions, each under its heading."""
    sides = [("More rows", witness.over), ("Fewer rows", witness.under)] if witness else []
    return [
        (f"{side} ({text.change(region.baseline_share, region.current_share)})", region)
        for side, region in sides
        if region
    ]


def examples(heading: str, region: Region, most_columns: int = 8) -> Grid:
    names = list(dict.fromkeys(name for row in region.examples for name in row.values or {}))[:most_columns]
    rows = [
        (str(row.row), *(text.cell((row.values or {}).get(name)) for name in names))
        for row in region.examples
    ]
    return Grid(
        f"{heading}: {region.description}", (f"{region.source} row", *names), rows, ">" * (len(names) + 1)
    )
