"""What a saved baseline holds, and its back-test."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mmdcli.report import text
from mmdcli.report.sections.statistic import kernel
from mmdcli.report.sections.table import Grid, more

if TYPE_CHECKING:
    from mmdcli.results.refset import RefsetDescription


def refset_title(result: RefsetDescription) -> str:
    return (
        f"Saved baseline of {text.count(result.rows, 'row')} and {text.count(len(result.columns), 'column')}"
    )


def refset_facts(result: RefsetDescription) -> list[str]:
    points = text.count(result.size, "reference point")
    flatness = "" if result.flatness is None else f", flatness {text.number(result.flatness)}"
    return [
        f"{points} cover {text.percent(result.coverage)} of the rows{flatness}",
        f"{result.select} selection, {result.weights} weights, {kernel(result.kernel, result.bandwidth)}",
        f"scale {result.scale}, seed {result.seed}, file format {result.format_version}",
        *[f"one row a period for each {' and '.join(result.entity)}"] * bool(result.entity),
    ]


def refset_notice(result: RefsetDescription) -> str:
    return f"The file holds {text.count(result.sample_rows, 'real row')}: guard it as you guard the data."


def saved_columns(result: RefsetDescription, most: int) -> Grid:
    rows = [
        (c.name, c.kind, text.percent(c.missing), "blind" if c.blind else text.effect(c.limit), c.values)
        for c in result.columns[:most]
    ]
    note = more(len(result.columns) - most, "column")
    return Grid("Columns", ("column", "kind", "missing", "limit", "values"), rows, "<<>><", note).filled()


def incidents(result: RefsetDescription, most: int) -> Grid:
    rows = [
        (
            found.first if found.periods == 1 else f"{found.first} to {found.last}",
            "new level" if found.lasting else "incident",
            found.reason,
        )
        for found in result.incidents[-most:]
    ]
    earlier = more(len(result.incidents) - most, "earlier one")
    note = " ".join(
        filter(None, ["Incidents are kept out of the limits. A new level is expected from then on.", earlier])
    )
    return Grid("Past incidents and steps", ("periods", "kind", "what happened"), rows, "<<<", note)


def backtest(result: RefsetDescription, most: int) -> Grid:
    """The past periods that would have alerted; the latest, where there are too many."""
    periods = result.backtest or ()
    alerts = [period for period in periods if period.drift]
    title = f"Back-test: {len(alerts) or 'none'} of {text.count(len(periods), 'period')} would have alerted"
    how = "without itself"
    if (budget := result.false_alert_budget) is not None:
        how = f"from the ones before it; the budget for false alerts is {text.percent(budget)}"
    span = f"{result.by}, {periods[0].period} to {periods[-1].period}, each judged {how}" if periods else ""
    if len(alerts) > most:
        span += f"; the latest {most} alerts are shown"
    rows = [(p.period, f"{p.rows:,}", p.reason) for p in alerts[-most:]]
    return Grid(title, ("period", "rows", "why"), rows, "<><", span and f"By {span}.")
