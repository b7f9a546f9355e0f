"""What the `refset` commands return."""

from dataclasses import dataclass
from typing import ClassVar

from mmdcli.records import record
from mmdcli.results.base import Muted, Result, Watched


@record
class LogEntry:
    kind: str  # alert, mute, unmute, accept or rename
    period: str  # of the alert; for the others, the latest at the time
    columns: tuple[str, ...]
    reason: str


@record
class SavedColumn:
    name: str
    kind: str
    missing: float  # share of rows
    values: str  # such as "17 to 4,983" or "3 labels"
    limit: float | None = None
    blind: bool = False  # its limits are too wide to catch a change of values


@record
class Incident:
    """Past periods that were kept out of the limits, or the one in which a new level began."""

    first: str
    last: str
    periods: int
    columns: tuple[str, ...]
    lasting: bool  # a step to a new level, which the gate now expects
    reason: str


@record
class PastPeriod:
    """A period of the history, judged from the ones before it."""

    period: str
    rows: int
    drift: bool
    columns: tuple[str, ...]  # that would have alerted
    reason: str


@dataclass(frozen=True, kw_only=True)
class RefsetDescription(Result):
    command: ClassVar[str] = "refset"
    format_version: int
    size: int  # reference points
    rows: int
    sample_rows: int  # real rows that the file holds
    columns: tuple[SavedColumn, ...]
    weights: str
    select: str
    kernel: str
    bandwidth: tuple[float, ...]
    scale: str
    flatness: float | None
    coverage: float  # share of the rows that lie near a reference point
    seed: int
    by: str | None = None
    entity: tuple[str, ...] = ()  # the columns that name the rows of each period
    backtest: tuple[PastPeriod, ...] | None = None  # oldest first
    rules: tuple[str, ...] = ()  # this and the keys: every test checks them
    keys: tuple[tuple[str, ...], ...] = ()
    suggested_rules: tuple[str, ...] = ()  # flags for the shell; only straight after a build
    incidents: tuple[Incident, ...] = ()  # oldest first
    muted: tuple[Muted, ...] = ()
    log: tuple[LogEntry, ...] = ()  # oldest first
    false_alert_budget: float | None = None  # the share of ordinary periods that may alert
    watched: tuple[Watched, ...] = ()
