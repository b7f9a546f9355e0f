"""The view for a person at a terminal. Warnings are the caller's to show, on stderr."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from rich.text import Text

from mmdcli.report.sections import left_out_briefly
from mmdcli.report.terminal import comparison, heatmap, jobs, summaries
from mmdcli.report.terminal.screen import Screen
from mmdcli.results.base import Result
from mmdcli.results.comparison import Comparison

if TYPE_CHECKING:
    from rich.console import Console

# By name, so that showing one kind of result does not import the others.
_VIEWS: dict[str, Callable[..., list[Text]]] = {
    "Comparison": comparison.lines,
    "Run": jobs.lines,
    "Score": summaries.score,
    "Ranking": summaries.ranking,
    "ScoreMatrix": heatmap.lines,
    "BandwidthChoice": summaries.bandwidth,
    "RefsetDescription": summaries.refset,
}


def show(result: Result, console: "Console") -> None:
    # Text objects, unlike strings, are never searched for markup or emoji codes.
    console.print(Text("\n").join(_lines(result, Screen(console.width, console.encoding))), soft_wrap=True)


def render(result: Result, encoding: str = "utf-8") -> str:
    """The same view at 80 columns, without colour."""
    return "".join(f"{line.plain}\n" for line in _lines(result, Screen(80, encoding)))


def _lines(result: Result, screen: Screen) -> list[Text]:
    lines = _VIEWS[type(result).__name__](result, screen)
    if not isinstance(result, Comparison):  # which finds room for them on its one screen
        lines += (line for told in left_out_briefly(result) for line in screen.wrap(told, "dim"))
    return [screen.crop(line) for line in lines]
