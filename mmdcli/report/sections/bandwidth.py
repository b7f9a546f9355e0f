"""The result of `bandwidth`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mmdcli.report import text
from mmdcli.report.sections.statistic import sigmas
from mmdcli.report.sections.table import Grid

if TYPE_CHECKING:
    from mmdcli.results.score import BandwidthChoice


def bandwidth_title(result: BandwidthChoice) -> str:
    origin = f"tuned for power; median {text.number(result.median)}"
    return f"σ = {sigmas(result.bandwidth)} ({origin if result.tuned else 'median heuristic'})"


def bandwidth_method(result: BandwidthChoice) -> str:
    return f"{result.kernel} kernel, {result.estimator}, scale {result.scale}"


def sweep(result: BandwidthChoice) -> Grid:
    marks = {text.number(result.median): "median"}
    if result.tuned:
        marks |= {text.number(sigma): "tuned" for sigma in result.bandwidth}
    rows = [
        (
            text.number(point.bandwidth),
            text.number(point.mmd2),
            "" if point.power is None else text.number(point.power, 3),
            marks.get(text.number(point.bandwidth), ""),
        )
        for point in result.sweep
    ]
    has_power = any(point.power is not None for point in result.sweep)
    note = "Power is MMD² over its standard deviation." if has_power else ""
    return Grid("Sweep", ("σ", "MMD²", "power", ""), rows, ">>><", note).filled()
