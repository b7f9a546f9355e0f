"""The short views: a score, a ranking, an error bound, a choice of bandwidth and a saved baseline."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.text import Text

from mmdcli.report import sections, text
from mmdcli.report.terminal.screen import GAP, Screen, pad, stack
from mmdcli.results.base import Statistic
from mmdcli.results.comparison import Comparison

if TYPE_CHECKING:
    from mmdcli.results.ranking import Ranking
    from mmdcli.results.refset import RefsetDescription
    from mmdcli.results.score import BandwidthChoice, Score

_SAVED_COLUMNS = 40
_ALERTS = 10
_RANKED = 50


def score(result: Score, screen: Screen) -> list[Text]:
    head = [
        *screen.wrap(sections.score_title(result), "bold"),
        *screen.wrap(sections.inputs(result, result.names, result.rows)),
        *screen.wrap(sections.method(result), "dim"),
    ]
    if result.mmd2 < 0:
        head += screen.wrap(sections.NEGATIVE, "dim")
    return stack(head, bound(result, screen))


def ranking(result: Ranking, screen: Screen) -> list[Text]:
    head = screen.wrap(sections.ranking_title(result), "bold")
    head += screen.wrap(sections.ranking_method(result), "dim")
    *figures, columns = sections.ranking_tables(result, _RANKED)
    remarks = sections.ranking_remarks(result, _RANKED)
    return stack(
        head,
        *(screen.grid(table) + screen.wrap(table.note, "dim") for table in figures),
        _wrapped(columns, screen),
        [line for remark in remarks for line in screen.wrap(remark)],
    )


def bound(result: Statistic, screen: Screen) -> list[Text]:
    if result.bound is None:
        return []
    table = sections.bound(result, result.bound)
    return [
        *screen.wrap(table.title, "bold"),
        *screen.flow([f"{term} {value}" for term, value, _ in table.rows]),
        *screen.wrap(table.note, lead=Text("  ")),
        *screen.wrap(sections.quantity(result), "dim"),
    ]


def bandwidth(result: BandwidthChoice, screen: Screen) -> list[Text]:
    head = [
        *screen.wrap(sections.bandwidth_title(result), "bold"),
        *screen.wrap(sections.inputs(result, result.names, result.rows)),
        *screen.wrap(sections.bandwidth_method(result), "dim"),
    ]
    return stack(head, _sweep(result, screen), screen.wrap(result.advice or ""))


def _sweep(result: BandwidthChoice, screen: Screen) -> list[Text]:
    """The sweep's table, with a bar after each MMD² and each power."""
    if not result.sweep:
        return []
    table = sections.sweep(result)
    drawn = {
        "MMD²": [point.mmd2 for point in result.sweep],
        "power": [point.power or 0.0 for point in result.sweep],
    }
    headers = [screen.clean(header) for header in table.headers]
    columns = list(zip(headers, *table.rows, strict=True))
    widths = [max(map(len, column)) for column in columns]
    bars = sum(header in drawn for header in table.headers)
    room = min(30, (screen.width - sum(widths) - GAP * len(widths)) // bars - 1)
    out = [Text(style="dim"), *(Text() for _ in table.rows)]
    for header, column, width, side in zip(table.headers, columns, widths, table.align, strict=True):
        for line, value in zip(out, column, strict=True):
            line.append(pad(value, width, side), "" if header else "bold")
        if header in drawn and room > 2:
            for line, bar in zip(out, ["", *_bars(drawn[header], room, screen)], strict=True):
                line.append(" " + pad(bar, room), "blue" if header == "MMD²" else "yellow")
        for line in out:
            line.append(" " * GAP)
    return out + screen.wrap(table.note, "dim")


def _bars(values: Sequence[float], room: int, screen: Screen) -> list[str]:
    top = max(values)
    eighths = [round(value / top * room * 8) if value > 0 else 0 for value in values]
    if screen.blocks:
        return ["█" * (length // 8) + " ▏▎▍▌▋▊▉"[length % 8].strip() for length in eighths]
    return ["#" * round(length / 8) for length in eighths]


def refset(result: RefsetDescription, screen: Screen) -> list[Text]:
    head = screen.wrap(sections.refset_title(result), "bold")
    for fact in sections.refset_facts(result):
        head += screen.wrap(fact, "dim")
    columns = sections.saved_columns(result, _SAVED_COLUMNS)
    return stack(
        head,
        screen.grid(columns) + screen.wrap(columns.note, "dim"),
        _listed(sections.mutes(result), screen),
        _listed(sections.log(result, _ALERTS), screen),
        _incidents(result, screen),
        _backtest(result, screen),
        _wrapped(sections.saved_rules(result), screen),
        _wrapped(sections.suggested_rules(result), screen),
        screen.wrap(sections.refset_notice(result), "yellow"),
    )


def _wrapped(table: sections.Grid, screen: Screen) -> list[Text]:
    listed = [line for row in table.rows for line in screen.wrap(": ".join(row), lead=Text("  "))]
    return screen.wrap(table.title, "bold") + listed + screen.wrap(table.note, "dim") if listed else []


def commands(result: Comparison, screen: Screen, indent: str = "") -> list[Text]:
    """Each stays whole on its line, so that it can be copied."""
    return [
        Text.assemble((f"{indent}{purpose:<11}", "dim"), screen.clean(line), overflow="ignore")
        for purpose, line in sections.commands(result)
    ]


def _heading(table: sections.Grid, screen: Screen) -> list[Text]:
    return screen.wrap(table.title, "bold") + screen.wrap(table.note, "dim")


def _listed(table: sections.Grid, screen: Screen) -> list[Text]:
    out = _heading(table, screen) if table.rows else []
    for *what, reason in table.rows:
        out += screen.wrap(" ".join(what) + (f": {reason}" if reason else ""), lead=Text("- "), most=3)
    return out


def _incidents(result: RefsetDescription, screen: Screen) -> list[Text]:
    if not result.incidents:
        return []
    table = sections.incidents(result, _ALERTS)
    out = _heading(table, screen)
    for periods, kind, reason in table.rows:
        out += screen.wrap(f"{text.shorten(periods, 60)} ({kind}): {reason}", lead=Text("- "), most=3)
    return out


def _backtest(result: RefsetDescription, screen: Screen) -> list[Text]:
    if not result.backtest:
        return []
    table = sections.backtest(result, _ALERTS)
    out = _heading(table, screen)
    for period, rows, reason in table.rows:
        lead = Text.assemble(("! ", "bold red"))
        out += screen.wrap(f"{text.shorten(period, 40)} ({rows} rows): {reason}", lead=lead, most=3)
    return out
