"""The gate on its own history: the back-test, past incidents and steps, and each column's limit."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from mmdcli.facts import Draft, draft, fact
from mmdcli.findings import JOINT, Finding
from mmdcli.metrics.table import rests_on
from mmdcli.records import record
from mmdcli.refset.history import History
from mmdcli.results.refset import Incident, PastPeriod
from mmdcli.stats.frame import Array
from mmdcli.verdict.causes import by_cause
from mmdcli.verdict.gate.alerts import ForecastJudge, Held
from mmdcli.verdict.gate.bands import blind
from mmdcli.verdict.gate.budget import Budget, false_alerts
from mmdcli.verdict.gate.findings import band_findings
from mmdcli.verdict.gate.judgement import effects_and_limits
from mmdcli.verdict.gate.moments import undated
from mmdcli.verdict.gate.replay import Course, Replay, course_of, lately, replay, with_hindsight
from mmdcli.verdict.gate.tracker import Outlook


@record
class Review:
    limits: Array  # on each column's effect, for an ordinary next period
    backtest: tuple[Draft[PastPeriod], ...]
    incidents: tuple[Draft[Incident], ...] = ()
    blind: tuple[str, ...] = ()
    budget: float | None = None  # of false alerts


def review(history: History, sensitivity: float) -> Review:
    schema = history.schema
    course = course_of(history, schema)
    budget = Budget.of(course.readings.measures, sensitivity)
    judge = ForecastJudge(course.readings.measures, budget)
    backtest = []

    def back_test(t: int, outlook: Outlook) -> None:
        recent = lately(course.take(slice(max(t, 1))))
        held = judge(course.readings.take([t]), course.series.value[t], [outlook], recent)
        alerts = _leads(band_findings(held.alerts, held))
        reason = (
            alerts[0] if alerts else fact("gate.within" if np.isfinite(held.high).any() else "gate.learning")
        )
        name = course.names[t]
        backtest.append(
            draft(
                PastPeriod,
                period=name,
                rows=history.periods[name].rows,
                drift=bool(alerts),
                columns=_columns(alerts),
                reason=reason,
            )
        )

    replay(course, budget, each=back_test)
    past = with_hindsight(course, course.budget)
    usual = _ordinary_next(course, past, judge)
    limits = effects_and_limits(usual, schema)[1]
    incidents, unseeing = _incidents(course, past, judge), tuple(blind(usual, course, schema))
    return Review(limits, tuple(backtest), incidents, unseeing, false_alerts(sensitivity))


def _ordinary_next(course: Course, past: Replay, judge: ForecastJudge) -> Held:
    tracker = past.tracker
    outlooks = [
        tracker.expect(m, tracker.spread, tracker.count) for m in undated(course.calendar, course.moments[-1])
    ]
    outlook = sorted(outlooks, key=lambda o: float(np.nansum(o.usual > 0)))[len(outlooks) // 2]
    readings = course.readings.take([-1])
    ordinary = type(readings)(readings.measures, outlook.base[None], readings.spread, readings.count)
    return judge(ordinary, outlook.base, [outlook], outlook.base)


def _incidents(course: Course, past: Replay, judge: ForecastJudge) -> tuple[Draft[Incident], ...]:
    """Runs of periods that were kept out of the limits, and the periods in which a new level began."""
    found = []

    def add(run: list[int], flags: Array, lasting: bool) -> None:
        alerts = [alert for t in run for alert in _outliers(course, past, judge, t, flags[t])]
        if told := _leads(sorted(alerts, key=lambda alert: -alert.strength)):
            span = {"first": course.names[run[0]], "last": course.names[run[-1]], "periods": len(run)}
            reason = told[0]
            found.append(
                (run[0], draft(Incident, **span, columns=_columns(told), lasting=lasting, reason=reason))
            )

    incidents, measures = past.incidents.copy(), course.readings.measures
    for t in np.flatnonzero(past.steps.any(axis=1)).tolist():
        add([t], past.steps, lasting=True)
        # While a step is new its values are far out and unseen too, which is no incident of its own.
        stepped = _columns(_outliers(course, past, judge, t, past.steps[t]))
        incidents[t : t + course.calendar.lasting, [rests_on(measure, stepped) for measure in measures]] = (
            False
        )
    odd = [
        bool(row.any()) and bool(_outliers(course, past, judge, t, row)) for t, row in enumerate(incidents)
    ]
    for is_odd, run in groupby(range(len(odd)), odd.__getitem__):
        if is_odd:
            add(list(run), incidents, lasting=False)
    return tuple(incident for _, incident in sorted(found, key=lambda item: item[0]))


def _outliers(course: Course, past: Replay, judge: ForecastJudge, t: int, flags: Array) -> list[Finding]:
    series, readings = course.series.value[t], course.readings.take([t])
    # An early incident was found in hindsight, so it is held against the first band that the past gives.
    low, high = past.low[t].copy(), past.high[t].copy()
    for later in range(t + 1, len(course.names)):
        if not (unknown := flags & ~((series < low) | (series > high))).any():
            break
        low[unknown], high[unknown] = past.low[later, unknown], past.high[later, unknown]
    with np.errstate(invalid="ignore"):
        middle = (low + high) / 2
        ratio = np.nan_to_num(
            (np.abs(series - middle) / (high - middle + 1e-300)) * (judge.side * (series - middle) >= 0)
        )
        moved = (
            np.abs(readings.value[0] - lately(course.take(slice(max(t, 7))))) >= np.abs(series - middle) / 2
        )
    others = np.nan_to_num(readings.value[0] - series)
    ratio = np.where(flags & (moved | ~judge.contrast), ratio, 0)
    held = Held(readings, middle + others, low + others, high + others, ratio, np.zeros(len(ratio), bool))
    return band_findings(held.alerts, held)


def _leads(alerts: Sequence[Finding]) -> list[Finding]:
    """One for each cause, the export's own first."""
    causes = sorted(by_cause(alerts), key=lambda cause: bool(cause.lead.columns) or cause.subject == JOINT)
    return [cause.lead for cause in causes]


def _columns(alerts: Sequence[Finding]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for alert in alerts for name in alert.columns))
