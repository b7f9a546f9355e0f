"""A matrix of scores as a heat map. The shades carry it, so it reads without colour too."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from mmdcli.report import sections, text
from mmdcli.report.heat import Matrix, blocks, ceiling, depth
from mmdcli.report.terminal.screen import Screen, pad, stack

if TYPE_CHECKING:
    from mmdcli.results.score import ScoreMatrix

_STYLES = ("dim", "blue", "cyan", "yellow", "red")
_NAME = 10  # the width that names keep before the cells shrink
_FIGURE = 5  # the width of a cell that holds a shade and four digits


def lines(result: ScoreMatrix, screen: Screen) -> list[Text]:
    head = screen.wrap(sections.matrix_title(result), "bold") + screen.wrap(sections.method(result), "dim")
    extremes = [line for sentence in sections.extremes(result) for line in screen.wrap(sentence, most=3)]
    return stack(head + screen.wrap(sections.quantity(result), "dim"), _map(result, screen), extremes)


def _map(result: ScoreMatrix, screen: Screen) -> list[Text]:
    shades = "·░▒▓█" if screen.blocks else ".:+#@"
    digits = len(str(len(result.names)))
    longest = max(cell_len(screen.clean(name)) for name in result.names)
    room = max(2, screen.width - digits - 2 - min(longest, _NAME))
    step, matrix = blocks(result.matrix, room)
    cell = min(room // len(matrix), _FIGURE + 1)
    name_width = max(1, min(longest, screen.width - digits - 2 - cell * len(matrix)))
    top = ceiling(matrix)
    unit = _unit(matrix, top)

    numbers = range(1, len(result.names) + 1, step)
    out = [Text(" " * (digits + name_width + 2) + _ruler(numbers, cell), "dim")]
    for i, (number, row) in enumerate(zip(numbers, matrix, strict=True)):
        name = pad(screen.name(result.names[number - 1], name_width), name_width)
        line = Text.assemble((f"{number:>{digits}} ", "dim"), name, " ")
        for j, value in enumerate(row):
            level = min(len(shades) - 1, int(depth(value, top) * len(shades)))
            if i == j and step == 1:
                line.append(" " * cell)
            elif cell >= _FIGURE:
                line.append(f"{round(value / unit):>{cell - 1}}").append(shades[level], _STYLES[level])
            else:
                line.append(shades[level] * cell, _STYLES[level])
        out.append(line)

    edges = [text.number(top * (level / len(shades)) ** 2, 2) for level in range(1, len(shades))]
    key = [*(f"{shade} <{edge}" for shade, edge in zip(shades, edges, strict=False)), f"{shades[-1]} more"]
    out += [Text(), *screen.flow(key, indent="")] if top else []
    if cell >= _FIGURE and unit != 1:
        out += screen.wrap(f"Figures are in units of {unit:g}.", "dim")
    if step > 1:
        out += screen.wrap(sections.blocks(step), "dim")
    return out


def _unit(matrix: Matrix, top: float) -> float:
    """The power of ten that gives `top` three digits, and no score more than four characters."""
    widest = 1.001 * max(
        top, *(max(value / 10, -value) for row in matrix for value in row)
    )  # 999.6 rounds up
    return 10.0 ** max(-300, math.floor(math.log10(widest)) - 2) if widest else 1.0


def _ruler(numbers: Sequence[int], cell: int) -> str:
    """Column numbers: all of them if they fit, else every fifth or tenth."""
    digits = len(str(numbers[-1]))
    if cell > digits:
        return "".join(f"{number:>{cell - 1}} " for number in numbers)
    every = 5 if 5 * cell > digits else 10
    return "".join(str(number).ljust(every * cell) for number in numbers[::every])
