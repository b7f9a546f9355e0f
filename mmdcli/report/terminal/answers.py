"""The answers under --target, and the worst labels under --segment."""

from rich.text import Text

from mmdcli.report import sections
from mmdcli.report.terminal.screen import Screen
from mmdcli.results.comparison import Comparison

FEWEST_LABELS = 5  # they were asked for, so other parts give way first


def lines(result: Comparison, screen: Screen, most: int) -> list[list[Text]]:
    return [_target(result, screen), _labels(result, screen, max(most, FEWEST_LABELS))]


def _target(result: Comparison, screen: Screen) -> list[Text]:
    table = sections.target(result)
    out = screen.wrap(table.title, "dim", most=1)
    for what, p_value, answer in table.rows:
        out += screen.wrap(f"{answer} (p = {p_value})", lead=Text(f"  {what:16}"), most=3)
    return out


def _labels(result: Comparison, screen: Screen, most: int) -> list[Text]:
    if result.labels is None:
        return []
    styles = ["bold" if one.drift else "" for one in result.labels.labels[:most]]
    out = screen.grid(sections.labels(result, most), styles)
    if hidden := sections.more_labels(result, most):
        out += screen.wrap(f"{hidden}: -o report.html lists them", "dim")
    return out
