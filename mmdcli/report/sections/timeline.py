"""The periods of a test, and the history that came before them."""

from typing import NamedTuple

from mmdcli.report import text
from mmdcli.report.sections.table import Grid, more
from mmdcli.report.sentences.gate import period_title
from mmdcli.results.comparison import Comparison


class Trace(NamedTuple):
    """One column through the periods."""

    name: str
    effects: list[float]
    alerts: list[bool]


def when(result: Comparison) -> str:
    """Which period the report is about, and how the ones before it went."""
    parts = []
    if len(result.periods) > 1:
        parts.append(f"{len(result.periods):,} periods, {result.periods[0].name} to {result.period}")
        parts += [f"the columns and findings are those of {result.explained}"] * bool(result.explained)
    elif result.period:
        parts.append(f"period {result.period}" + (f" ({title})" if (title := _title(result.period)) else ""))
    if result.recent:
        excluded = sum(not period.learnt for period in result.recent)
        parts.append(
            f"history to {result.recent[-1].name}, with {excluded or 'none'} of its last "
            f"{len(result.recent)} periods set aside"
        )
    return "; ".join(parts)


def traces(result: Comparison, most: int) -> list[Trace]:
    """The columns that alerted most often, then those that moved most. None for a single period."""
    periods = result.periods if len(result.periods) > 1 else ()
    names = dict.fromkeys(name for period in periods for name in (*period.columns, *period.column_effects))
    found = [
        Trace(name, [p.column_effects.get(name, 0.0) for p in periods], [name in p.columns for p in periods])
        for name in names
    ]
    if any(whole := [period.drift and not period.columns for period in periods]):
        found.append(Trace("(whole table)", [0.0] * len(periods), whole))
    return sorted(found, key=lambda trace: (-sum(trace.alerts), -max(trace.effects)))[:most]


def periods(result: Comparison, most: int) -> Grid:
    """Those that drifted."""
    failed = [period for period in result.periods if period.drift] if len(result.periods) > 1 else []
    rows = [(p.name, f"{p.rows:,}", ", ".join(p.columns[:5]), p.reason) for p in failed[:most]]
    note = more(len(failed) - most, "period")
    return Grid("Periods with drift", ("period", "rows", "columns", "why"), rows, "<><<", note)


def recent(result: Comparison) -> Grid:
    rows = [(p.name, text.count(p.rows, "row"), "learnt" if p.learnt else "set aside") for p in result.recent]
    note = "A period that alerted or was muted is set aside: it is kept, but no limit learns from it."
    return Grid("Recent history", ("period", "size", "state"), rows, "<><", note)


def _title(period: str) -> str:
    return "" if (title := period_title(period)) == period else title
