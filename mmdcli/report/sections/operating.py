"""A gate's log, its mutes, and the commands that answer an alert."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mmdcli.report import text
from mmdcli.report.sections.table import Grid, more
from mmdcli.results.comparison import Comparison

if TYPE_CHECKING:
    from mmdcli.results.refset import RefsetDescription

HAPPENINGS = {"accept": "accepted", "mute": "muted", "unmute": "unmuted", "rename": "renamed"}


def commands(result: Comparison) -> list[tuple[str, str]]:
    """Each command line, after what it is for."""
    return [(f"To {command.action}:", text.printable(command.line)) for command in result.commands]


def mutes(result: RefsetDescription) -> Grid:
    rows = [
        (", ".join(mute.columns), f"for {text.count(mute.periods, 'more period')}", mute.reason)
        for mute in result.muted
    ]
    return Grid("Muted", ("columns", "how long", "reason"), rows, "<<<")


def log(result: RefsetDescription, most: int) -> Grid:
    rows = [
        (
            e.period,
            HAPPENINGS.get(e.kind, e.kind),
            (" to " if e.kind == "rename" else ", ").join(e.columns),
            e.reason,
        )
        for e in result.log[-most:]
    ]
    note = more(len(result.log) - most, "earlier one")
    return Grid("Alerts and decisions", ("period", "what", "columns", "reason"), rows, "<<<<", note)
