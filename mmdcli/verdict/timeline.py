"""Each period's own verdict, and the period in which a lasting change began."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from mmdcli.facts import Fact, fact
from mmdcli.records import record
from mmdcli.stats.evidence import Evidence
from mmdcli.stats.summary import Summary
from mmdcli.verdict.decide import Verdict, decide
from mmdcli.verdict.thresholds import Thresholds
from mmdcli.verdict.watch.columns import judge_watched

if TYPE_CHECKING:
    from mmdcli.refset.history import History
    from mmdcli.verdict.gate.ruling import Gated

WHOLE = ""  # stands for a column, where an alert names none
LONG_RUN = 6  # after so many alerts in a row, one quiet period does not yet end the change
CLEAR_RUN = 0.9  # of a run's periods alert: then the change is plain, and a mere hint before it is chance


@record
class Judged:
    """One period."""

    name: str
    rows: int
    reason: Fact
    columns: tuple[str, ...] = ()  # that alerted, worst first
    hints: tuple[str, ...] = ()  # that would have, had this been the only period
    effects: Mapping[str, float] | None = None  # None: it could not be judged
    p_value: float | None = None  # adjusted for the number of periods
    verdict: Verdict | None = None  # where it had a test of its own


def by_tests(
    baseline: Summary,
    periods: Mapping[str, Summary],
    tests: Mapping[str, Evidence],
    history: History | None,
    thresholds: Thresholds,
    parts: int,
) -> list[Judged]:
    """Each period gets one of so many equal `parts` of alpha."""
    strict, judged = replace(thresholds, alpha=thresholds.alpha / parts), []
    for name, period in periods.items():
        if (evidence := tests.get(name)) is None:
            judged.append(Judged(name, period.rows, fact("timeline.too_few")))
            continue
        verdict, p_value = decide(baseline, period, evidence, history, (), strict), parts * evidence.p_value
        if verdict.reason.figures.keys() >= {"p_value", "alpha"}:
            figures = {**verdict.reason.figures, "p_value": min(p_value, 1), "alpha": thresholds.alpha}
            verdict = replace(verdict, reason=replace(verdict.reason, figures=figures))
        named = [column.name for column in verdict.columns if column.drift]
        named += [*_blamed(verdict.findings), *(name for pair in verdict.pairs for name in pair)]
        columns = tuple(dict.fromkeys(named or [WHOLE])) if verdict.drift else ()
        hints = (
            c.name for c in verdict.columns if c.p_value <= thresholds.alpha and c.effect > (c.limit or 0)
        )
        effects = {column.name: column.effect for column in verdict.columns}
        judged.append(
            Judged(
                name, period.rows, verdict.reason, columns, tuple(hints), effects, min(p_value, 1), verdict
            )
        )
    return judged


def by_forecast(
    gated: Gated, periods: Mapping[str, Summary], history: History, verdict: Verdict, thresholds: Thresholds
) -> list[Judged]:
    """The gate judged them under one budget. A watched column that alerted is traced to its periods."""
    schema, judged = gated.earlier.schema, []
    watched = {column.name for column in verdict.watched if column.drift}
    past = [period.select(schema) for period in history.periods.values()] if watched else []
    known, strict = (
        history.summary().select(schema),
        replace(thresholds, alpha=thresholds.alpha / len(periods)),
    )
    names = [own.name or "" for own in gated.periods] if gated.periods[0].name else periods
    for name, own in zip(names, gated.periods, strict=False):
        findings = list(own.findings)
        if watched and name in periods:
            found = judge_watched(known, periods[name], past, strict, [*schema.names, *known.profile.watched])
            findings += [finding for finding in found.findings if finding.columns[0] in watched]
        reason = next((finding for finding in findings if finding.drift), fact("gate.within"))
        effects = dict(zip(schema.names, own.effects.tolist(), strict=True))
        judged.append(Judged(name, own.rows, reason, _blamed(findings), effects=effects))
    return judged


def onset(periods: Sequence[Judged]) -> int | None:
    """The start of the last stretch, of two periods or more, in which one column alerts more often than not.

    Of all starts it is the one with the most alerts, less quiet periods, from there to the end. So a missed
    period does not break a run, and an incident that is over is no onset.
    """
    places = [i for i, period in enumerate(periods) if period.effects is not None]
    best, start = 1.0, None
    for column in dict.fromkeys(name for period in periods for name in period.columns):
        alerts = np.array([column in periods[i].columns for i in places])
        marks = alerts | [column in periods[i].hints for i in places]
        lead = np.cumsum(np.where(marks, 1, -1)[::-1])[::-1]
        first = len(lead) - 1 - int(lead[::-1].argmax())
        first_alert = first + int(alerts[first:].argmax())
        run, quiet = np.split(marks[first:], [np.flatnonzero(marks)[-1] + 1 - first])
        over = run.all() and len(quiet) > (len(run) >= LONG_RUN)
        if lead[first] > best and alerts[first_alert] and not over:
            best, start = (
                lead[first],
                places[first_alert if alerts[first_alert:].mean() >= CLEAR_RUN else first],
            )
    return start


def _blamed(findings: Sequence[Fact]) -> tuple[str, ...]:
    return tuple(
        dict.fromkeys(name for found in findings if found.drift for name in found.columns or [WHOLE])
    )
