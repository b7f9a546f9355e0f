"""The rules that a test checked, and those that a saved baseline holds or could hold."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mmdcli.report import text
from mmdcli.report.sections.table import Grid
from mmdcli.results.comparison import Comparison

if TYPE_CHECKING:
    from mmdcli.results.refset import RefsetDescription


def rules(result: Comparison) -> Grid:
    rows = [
        (r.rule, r.kind, f"{r.failing:,}", f"{r.missing:,}", "holds" if r.holds else "fails")
        for r in result.rules
    ]
    note = "A row with a missing value passes a rule that the value leaves undecided, and fails a key."
    return Grid("Rules", ("rule", "kind", "failing rows", "missing", "verdict"), rows, "<<>><", note)


def rules_held(result: Comparison) -> str:
    """The end of a line, so that a reader sees that they were checked."""
    held = sum(rule.holds for rule in result.rules)
    return f"; {held} of {text.count(len(result.rules), 'rule')} held" if result.rules else ""


def saved_rules(result: RefsetDescription) -> Grid:
    rows = [*(("rule", rule) for rule in result.rules), *(("key", ", ".join(key)) for key in result.keys)]
    return Grid("Rules that every test checks", ("kind", "rule"), rows, "<<")


def suggested_rules(result: RefsetDescription) -> Grid:
    note = "Give those that must always hold to this command, to save them."
    return Grid("Rules that held in every row", ("flag",), [(f,) for f in result.suggested_rules], "<", note)
