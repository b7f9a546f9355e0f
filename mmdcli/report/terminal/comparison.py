"""The result of `test` on one screen: the verdict, the columns, the findings, and where the rows moved."""

import math
import os
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple, TypeVar

from rich.cells import cell_len
from rich.text import Text

from mmdcli.report import sections, text
from mmdcli.report.terminal import answers, summaries
from mmdcli.report.terminal.screen import GAP, Screen, pad, stack
from mmdcli.report.terminal.timeline import strips
from mmdcli.results.comparison import ColumnResult, Comparison, ExampleRow, Histogram

HEIGHT = 23  # leaves the last of 24 lines to the prompt
_NAME = 16  # the width that names keep before the histograms give way

# How many columns, findings and example rows to show: the first plan that fits is taken.
_DRIFT_PLANS = [(8, 6, 2), (6, 5, 2), (5, 4, 2), (5, 4, 1), (5, 3, 1), (4, 3, 1), (4, 2, 1), (3, 2, 1)]
_CALM_PLANS = [(3, 3, 1)]
_TIGHT_PLANS = [(3, 2, 1), (2, 2, 1), (2, 1, 1), (2, 1, 0), (1, 1, 0)]  # with no blank lines

_Item = TypeVar("_Item")


class _Field(NamedTuple):
    header: str
    cells: Sequence[str]
    side: str
    style: str = ""

    @property
    def width(self) -> int:
        return max(map(len, (self.header, *self.cells)))


def lines(result: Comparison, screen: Screen) -> list[Text]:
    head, bound = _verdict(result, screen), summaries.bound(result, screen)
    plans = _DRIFT_PLANS if result.drift else _CALM_PLANS
    for spaced, (columns, findings, examples) in [*product([True], plans), *product([False], _TIGHT_PLANS)]:
        parts = [
            head,
            strips(result, screen, (columns + 1) // 2),
            _bounds(result, screen, columns) if result.sameness else _columns(result, screen, columns),
            _findings(result, screen, findings),
            *answers.lines(result, screen, columns),
            _regions(result, screen, examples)
            if result.drift and not (result.labels or result.target)
            else [],
            bound,
            summaries.commands(result, screen),
        ]
        view = stack(*parts) if spaced else [line for part in parts for line in part]
        if len(view) <= HEIGHT:
            break
    return view


def _verdict(result: Comparison, screen: Screen) -> list[Text]:
    style = "bold green" if result.passed else "bold reverse red"
    badge = Text.assemble((sections.verdict(result).upper(), style), "  ")
    return [
        *screen.wrap(result.reason, "bold", lead=badge, most=max(3, 240 // screen.width)),
        *screen.wrap(f"{sections.figures(result)}; {sections.decided_by(result)}", "dim", most=3),
        *screen.wrap(sections.overruled(result)),
        *screen.wrap(_inputs(result, screen), "dim", most=3),
        *screen.wrap(sections.when(result), "dim", most=2),
        *(line for told in sections.left_out_briefly(result) for line in screen.wrap(told, "dim", most=1)),
        *(line for note in result.notes for line in screen.wrap(note.message, most=3)),
    ]


def _inputs(result: Comparison, screen: Screen) -> str:
    """Without their folders, if those would take a second line and are not needed to tell the files apart."""
    names, rows = [result.inputs.baseline, result.inputs.current], (result.rows.baseline, result.rows.current)
    files = [os.path.basename(name) for name in names]
    if (
        len(sections.inputs(result, names, rows)) > screen.width
        and all(files)
        and len(set(files)) == len(set(names))
    ):
        names = files
    return sections.inputs(result, [screen.name(name, max(16, screen.width - 32)) for name in names], rows)


def _columns(result: Comparison, screen: Screen, most: int) -> list[Text]:
    shown = _first(result.columns, most)
    if not shown:
        return []
    longest = max(cell_len(screen.clean(name)) for name in ("column", *(column.name for column in shown)))
    for fields in _layouts(shown, screen, draw=result.drift):
        room = screen.width - 2 - sum(field.width + GAP for field in fields)
        if room >= min(longest, _NAME):
            break
    width = min(longest, max(room, 6))
    out = [Text("  " + pad("column", width), "dim")]
    for column in shown:
        name = pad(screen.name(column.name, width), width)
        out.append(Text.assemble(_mark(column.drift, " "), (name, "bold" if column.drift else "")))
    for field in fields:
        for line, value in zip(out, (field.header, *field.cells), strict=True):
            line.append(" " * GAP + pad(value, field.width, field.side), field.style)
    if hidden := result.columns[len(shown) :]:
        out += screen.wrap(sections.more_columns(hidden), "dim", lead=Text("  "))
    return out


def _bounds(result: Comparison, screen: Screen, most: int) -> list[Text]:
    table = sections.equivalence(result, max(most, 3 if result.drift else 5))
    width = max(6, min(max(cell_len(screen.clean(row[0])) for row in table.rows), screen.width - 31))
    out: list[Text] = []
    for name, *figures, _, answer in (table.headers, *table.rows):
        cells = pad(screen.name(name, width), width) + "".join(pad(cell, 9, ">") for cell in figures)
        mark = _mark(answer == "different", "?" if answer == "inconclusive" else " ")
        out.append(Text.assemble(mark, (cells, "" if out else "dim")))
    return out + screen.wrap(table.note, "dim", lead=Text("  ")) if table.note else out


def _first(items: Sequence[_Item], most: int) -> Sequence[_Item]:
    """One more item takes no more room than the line that would count it."""
    return items if len(items) == most + 1 else items[:most]


def _layouts(shown: Sequence[ColumnResult], screen: Screen, *, draw: bool) -> Iterator[list[_Field]]:
    """What to show beside each name, from the widest choice to the narrowest."""
    figures = [_Field("effect", [text.effect(column.effect) for column in shown], ">")]
    if any(column.limit is not None for column in shown):
        figures.append(_Field("limit", [_limit(column) for column in shown], ">"))
    figures.append(_Field("p-value", [text.p_value(column.p_value) for column in shown], ">"))
    for bars in (16, 8) if draw and any(column.histogram for column in shown) else ():
        before, after = zip(*(_sparks(column.histogram, bars, screen) for column in shown), strict=True)
        sparks = [_Field("baseline", before, "<", "blue"), _Field("current", after, "<", "yellow")]
        if any(missing := [screen.clean(_missing(column.histogram)) for column in shown]):
            yield [*figures, *sparks, _Field("missing", missing, "<")]
        yield figures + sparks
    yield figures


def _mark(drift: bool, otherwise: str) -> Text:
    return Text.assemble(("! ", "bold red") if drift else f"{otherwise} ")


def _limit(column: ColumnResult) -> str:
    if column.limit is None:
        return ""
    return f"{'>' if column.effect > column.limit else ' '} {text.effect(column.limit)}"


def _sparks(histogram: Histogram | None, bars: int, screen: Screen) -> tuple[str, str]:
    """Both sides on one scale. A bar with any rows in it is never blank."""
    if histogram is None:
        return "", ""
    ramp = " ▁▂▃▄▅▆▇█" if screen.blocks else " _.:-=+*#"
    sides = _merged(histogram.baseline, bars), _merged(histogram.current, bars)
    top = max((*sides[0], *sides[1]), default=0) or 1
    repeat = min(3, bars // max(1, len(sides[0])))
    before, after = ("".join(ramp[math.ceil(share / top * 8)] * repeat for share in side) for side in sides)
    return before, after


def _merged(shares: Sequence[float], bars: int) -> list[float]:
    step = max(1, math.ceil(len(shares) / bars))
    return [sum(shares[start : start + step]) for start in range(0, len(shares), step)]


def _missing(histogram: Histogram | None) -> str:
    if histogram is None or abs(histogram.baseline_missing - histogram.current_missing) < 0.01:
        return ""
    return text.change(histogram.baseline_missing, histogram.current_missing)


def _findings(result: Comparison, screen: Screen, most: int) -> list[Text]:
    """`most` counts lines of findings. Causes come first, and their echoes get the room that is left."""
    causes, tall = sections.causes(result.findings), max(2, 160 // screen.width)
    shown, out = _first(causes, most), []
    room = max(most - len(shown), most > 3)
    for finding, echoes in shown:
        out += screen.wrap(finding.message, lead=_mark(finding.drift, screen.clean("•")), most=tall)
        for echo in echoes[: min(room, 2)]:
            out += screen.wrap(echo.message, "dim", lead=Text("    "), most=tall)
            room -= 1
    if hidden := sections.more(len(causes) - len(shown), "finding"):
        out += screen.wrap(f"{hidden}: -o report.html has more room", "dim", lead=Text("  "))
    return out


def _regions(result: Comparison, screen: Screen, most: int) -> list[Text]:
    out = []
    for heading, region in sections.regions(result.witness):
        lead = Text.assemble((screen.clean(f"{heading}: "), "bold"))
        out += screen.wrap(region.description, lead=lead, most=2 if most else 1)
        if most and region.examples and not region.examples[0].values:
            numbers = ", ".join(str(row.row) for row in region.examples)
            out += screen.wrap(f"  such as {region.source} rows {numbers}", "dim", most=1)
            continue
        out += [_example(region.source, row, screen) for row in region.examples[:most]]
    return out


def _example(source: str, row: ExampleRow, screen: Screen) -> Text:
    """As many whole values as fit."""
    start = f"  {source} row {row.row}: "
    values = [
        f"{screen.name(name, 24)} {screen.name(text.cell(value), 24)}"
        for name, value in (row.values or {}).items()
    ]
    while len(values) > 1 and cell_len(start + ", ".join(values)) > screen.width:
        values.pop()
    return Text(screen.cut(start + ", ".join(values), screen.width), "dim")
