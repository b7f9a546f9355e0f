"""A batch without rows at a gate. There is nothing to test but whether rows were due."""

import math
import os
import time
from dataclasses import replace
from typing import Any

from mmdcli.api import places
from mmdcli.api.gate import is_next_due
from mmdcli.api.recording import noting
from mmdcli.api.refset import Refset, muted_now
from mmdcli.api.sides import filtered_alike, history_of
from mmdcli.errors import NoRowsError
from mmdcli.facts import Draft, draft, fact
from mmdcli.findings import ROWS, Finding
from mmdcli.metrics import export
from mmdcli.options import Settings, repeatable
from mmdcli.refset.history import History
from mmdcli.refset.log import Receipt
from mmdcli.results.base import Sides
from mmdcli.results.comparison import Comparison
from mmdcli.verdict.gate.batch import BatchPeriod, is_due
from mmdcli.verdict.gate.forecast import forecast


def judge_empty(
    saved: Refset, baseline: Any, error: NoRowsError, settings: Settings
) -> tuple[Refset | None, Draft[Comparison]]:
    """The baseline to write, if any, and the result. The batch stands for the next period."""
    history, last, name = history_of(saved), saved.log.receipt, os.path.basename(error.table)
    retry = last and not last.fingerprint and last.name == name and not is_next_due(last, history)
    period = None
    if history.calendar.unit:
        latest = max(last.periods if last and last.periods else history.periods)
        period = history.calendar.following(latest, 0 if retry else 1)
    due, mutes = not period or is_due(period, history), saved.mutes()
    muted = any(ROWS in mute.subjects for mute in mutes)
    figures = _expected(filtered_alike(saved, settings)[0], period, settings) if due else {}
    figures |= {"period": period, "due": due, "filtered": error.filtered}
    drift, excuse = due and not muted, "muted" if due and muted else None
    finding = Finding("rows.none", figures=figures, drift=drift, measure="rows", observed=0, excuse=excuse)
    receipt = Receipt(name, "", "", (period,) if period else (), time.time(), (), (), (), (), "")
    log = replace(noting(saved.log, period or name, [finding] * drift, settings), receipt=receipt)
    shown = places.shown(baseline) if isinstance(baseline, str | os.PathLike) else "baseline"
    return replace(saved, log=log) if settings.update and not retry else None, draft(
        Comparison,
        **dict.fromkeys(("method", "kernel", "estimator", "scale"), "none"),
        mmd2=0.0,
        bandwidth=(),
        drift=drift,
        rule="check",
        reason=finding,
        p_value=1.0,
        alpha=settings.alpha,
        permutations=0,
        seed=settings.seed,
        inputs=Sides(shown, error.table),
        rows=Sides(saved.summary.rows, 0),
        columns=(),
        findings=(finding,),
        period=period and fact("period_name", name=period),
        muted=muted_now(mutes),
        settings=repeatable("test", settings),
    )


def _expected(history: History, period: str | None, settings: Settings) -> dict[str, Any]:
    """The band of the row count, which is the same whatever the rows."""
    rows = next(reversed(history.periods.values()))
    (judged,) = forecast(history, rows, [BatchPeriod(period, rows)], settings.sensitivity).periods
    reading = judged.bands.of(export.ROWS)
    if reading and reading.band and reading.band[1] < 1e15:
        return {"low": math.ceil(reading.band[0]), "high": math.floor(reading.band[1])}
    return {}
