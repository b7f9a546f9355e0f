"""The result of `run`: each job's verdict and reason, and the worst findings of those with drift."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from mmdcli.report import sections
from mmdcli.report.terminal.screen import Screen, pad, stack
from mmdcli.report.terminal.summaries import commands

if TYPE_CHECKING:
    from mmdcli.results.run import Run

_STYLES = {
    "error": "bold reverse yellow",
    "drift": "bold reverse red",
    "failed": "bold reverse red",
    "ok": "green",
}
_FINDINGS = 3


def lines(result: Run, screen: Screen) -> list[Text]:
    width = min(max(cell_len(screen.clean(job.name)) for job in result.jobs), screen.width // 2)
    out = []
    for job in sections.worst_first(result):
        state, name = sections.job_state(job), pad(screen.name(job.name, width), width)
        badge = state if state == "ok" else state.upper()
        lead = Text.assemble((badge, _STYLES[state]), " " * (8 - len(badge)), (name, "bold"), "  ")
        out += screen.wrap(sections.job_reason(job), "dim" if state == "ok" else "", lead=lead, most=6)
        for finding in sections.job_findings(job, _FINDINGS):
            out += screen.wrap(finding, lead=Text(" " * 8 + screen.clean("• ")), most=3)
        out += commands(job.result, screen, " " * 8) if job.result else []
    return stack(screen.wrap(sections.jobs_title(result), "bold"), out)
