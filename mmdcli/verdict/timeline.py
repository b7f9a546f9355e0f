"""Each period's own verdict, and the period in which a lasting change began."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from mmdcli.facts import Fact, fact
from mmdcli.findings import Finding
from mmdcli.records import record
from mmdcli.stats.evidence import Evidence
from mmdcli.stats.summary import Summary
from mmdcli.verdict.decide import Verdict, decide
from mmdcli.verdict.thresholds import Thresholds

if TYPE_CHECKING:
    from mmdcli.verdict.gate.forecast import Forecast

WHOLE = ""  # stands for a column, where an alert names none
LONG_RUN = 6  # after so many alerts in a row, one quiet period does not yet end the change
CLEAR_RUN = 0.9  # of a run's periods alert: then the change is plain, and a mere hint before it is chance


@record
class PeriodVerdict:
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
    thresholds: Thresholds,
    parts: int,
) -> list[PeriodVerdict]:
    """Each period gets one of so many equal `parts` of alpha."""
    strict, judged = replace(thresholds, alpha=thresholds.alpha / parts), []
    for name, period in periods.items():
        if (evidence := tests.get(name)) is None:
            judged.append(PeriodVerdict(name, period.rows, fact("timeline.too_few")))
            continue
        verdict, p_value = decide(baseline, period, evidence, None, (), strict), parts * evidence.p_value
        columns = _blamed(verdict.findings)
        hints = (
            c.name for c in verdict.columns if c.p_value <= thresholds.alpha and c.effect > (c.limit or 0)
        )
        effects = {column.name: column.effect for column in verdict.columns}
        judged.append(
            PeriodVerdict(
                name, period.rows, verdict.reason, columns, tuple(hints), effects, min(p_value, 1), verdict
            )
        )
    return judged


def by_forecast(made: Forecast, periods: Mapping[str, Summary], verdict: Verdict) -> list[PeriodVerdict]:
    """The gate judged them under one budget."""
    from mmdcli.verdict.gate.judgement import effects_and_limits

    schema, judged = made.earlier.schema, []
    names = [own.period.name or "" for own in made.periods] if made.periods[0].period.name else periods
    for name, own in zip(names, made.periods, strict=False):
        findings = [finding for finding in verdict.findings if finding.period == own.label]
        quiet = [
            finding.subjects[0] for finding in findings if finding.excuse == "muted" and not finding.echo
        ]
        calm = fact("silenced", *quiet, why="muted") if quiet else fact("gate.within")
        reason = next((finding for finding in findings if finding.drift), calm)
        effects = dict(zip(schema.names, effects_and_limits(own.bands, schema)[0].tolist(), strict=True))
        judged.append(
            PeriodVerdict(name, own.period.summary.rows, reason, _blamed(findings), effects=effects)
        )
    return judged


def onset(periods: Sequence[PeriodVerdict]) -> int | None:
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


def _blamed(findings: Sequence[Finding]) -> tuple[str, ...]:
    alerts = (found for found in findings if found.drift and not (found.echo and found.rests_on))
    return tuple(dict.fromkeys(name for found in alerts for name in found.columns or [WHOLE]))
