"""A strip for each column, with one mark for each period."""

import math

from rich.cells import cell_len
from rich.text import Text

from mmdcli.report import sections
from mmdcli.report.terminal.screen import GAP, Screen, pad
from mmdcli.results.comparison import Comparison

_NAME = 16


def strips(result: Comparison, screen: Screen, most: int) -> list[Text]:
    """Where periods outnumber the places, a mark stands for several and shows the worst."""
    traces, count = sections.traces(result, most), len(result.periods)
    traces = [trace for trace in traces if any(trace.alerts)] or traces[:1]
    if not traces:
        return []
    width = min(_NAME, max(cell_len(screen.clean(trace.name)) for trace in traces))
    room = max(1, screen.width - width - 2 - GAP)
    step, (quiet, alert) = math.ceil(count / room), "·█" if screen.blocks else ".#"
    repeat = max(1, min(3, room // count))
    first, last = (screen.clean(result.periods[end].name) for end in (0, -1))
    gap = math.ceil(count / step) * repeat - cell_len(first + last)
    ruler = first + " " * gap + last if gap > 0 else f"{first} to {last}"
    out = [Text(" " * (2 + width + GAP) + ruler, "dim")]
    for trace in traces:
        line = Text("  " + pad(screen.name(trace.name, width), width) + " " * GAP)
        for start in range(0, count, step):
            alerted = any(trace.alerts[start : start + step])
            line.append((alert if alerted else quiet) * repeat, "red" if alerted else "dim")
        out.append(line)
    return out
