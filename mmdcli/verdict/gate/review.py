"""The gate on its own history: the back-test, past incidents and steps, and each column's limit."""

from collections.abc import Sequence
from dataclasses import replace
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
from mmdcli.verdict.gate.alerts import ForecastJudge, PeriodBands
from mmdcli.verdict.gate.bands import blind
from mmdcli.verdict.gate.budget import Budget, false_alerts
from mmdcli.verdict.gate.findings import band_findings
from mmdcli.verdict.gate.judgement import effects_and_limits
from mmdcli.verdict.gate.moments import undated
from mmdcli.verdict.gate.replay import (
    EARLY,
    LOOKED_AHEAD,
    Replay,
    TrackedHistory,
    early_incidents,
    lately,
    replay,
    tracked_history,
)
from mmdcli.verdict.gate.tracker import Expectation


@record
class Review:
    limits: Array  # on each column's effect, for an ordinary next period
    backtest: tuple[Draft[PastPeriod], ...]
    incidents: tuple[Draft[Incident], ...] = ()
    blind: tuple[str, ...] = ()
    budget: float | None = None  # of false alerts


def review(history: History, sensitivity: float) -> Review:
    schema = history.schema
    tracked = tracked_history(history, schema)
    budget = Budget.of(tracked.readings.measures, sensitivity)
    judge = ForecastJudge(tracked.readings.measures, budget)
    backtest, alerted = [], np.zeros_like(tracked.skipped)

    def back_test(t: int, expectation: Expectation) -> None:
        recent = lately(tracked.take(slice(max(t, 1))))
        bands = judge(tracked.readings.take([t]), tracked.series.value[t], [expectation], recent)
        alerts, alerted[t] = _leads(band_findings(bands.alerts, bands)), bands.ratio > 1
        reason = (
            alerts[0] if alerts else fact("gate.within" if np.isfinite(bands.high).any() else "gate.learning")
        )
        name = tracked.names[t]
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

    past, early = replay(tracked, budget, each=back_test), early_incidents(tracked)
    if early.any() or sensitivity != 1:  # the back-test may use no hindsight, and the incidents do
        past = replay(tracked, tracked.budget, early)
    real = alerted | early | (judge.near_zero == 0)  # only the judge knows that a season may cross zero
    first = slice(tracked.calendar.lasting * tracked.calendar.cyclic)  # and only hindsight the first weekend
    past.incidents[first] &= early[first]
    past = replace(past, incidents=past.incidents & real, steps=past.steps & real)
    usual = _ordinary_next(tracked, past, judge)
    limits = effects_and_limits(usual, schema)[1]
    incidents, unseeing = _incidents(tracked, past, judge), tuple(blind(usual, schema))
    return Review(limits, tuple(backtest), incidents, unseeing, false_alerts(sensitivity))


def _ordinary_next(tracked: TrackedHistory, past: Replay, judge: ForecastJudge) -> PeriodBands:
    noise, moments = past.tracker.noise, undated(tracked.calendar, tracked.moments[-1])
    possible = [past.tracker.expect(moment, noise.spread, noise.count) for moment in moments]
    usual = sorted(possible, key=lambda one: np.count_nonzero(one.scatter.usual))[len(possible) // 2]
    return judge(
        replace(tracked.readings.take([-1]), value=usual.base[None]), usual.base, [usual], usual.base
    )


def _incidents(tracked: TrackedHistory, past: Replay, judge: ForecastJudge) -> tuple[Draft[Incident], ...]:
    """Runs of periods that were kept out of the limits, and the periods in which a new level began."""
    found = []

    def add(run: list[int], flags: Array, lasting: bool) -> None:
        alerts = [alert for t in run for alert in _outliers(tracked, past, judge, t, flags[t])]
        if told := _leads(sorted(alerts, key=lambda alert: -alert.strength)):
            span = {"first": tracked.names[run[0]], "last": tracked.names[run[-1]], "periods": len(run)}
            reason = told[0]
            found.append(
                (run[0], draft(Incident, **span, columns=_columns(told), lasting=lasting, reason=reason))
            )

    incidents, measures = past.incidents.copy(), tracked.readings.measures
    steps = past.steps & ~judge.effect  # an effect fades by itself, as the past takes in the new rows
    for t in np.flatnonzero(steps.any(axis=1)).tolist():
        add([t], steps, lasting=True)
        # While a step is new its values are far out and unseen too, which is no incident of its own.
        stepped = _columns(_outliers(tracked, past, judge, t, steps[t]))
        incidents[t : t + tracked.calendar.lasting, [rests_on(measure, stepped) for measure in measures]] = (
            False
        )
    odd = [
        bool(row.any()) and bool(_outliers(tracked, past, judge, t, row)) for t, row in enumerate(incidents)
    ]
    for is_odd, run in groupby(range(len(odd)), odd.__getitem__):
        if is_odd:
            add(list(run), incidents, lasting=False)
    return tuple(incident for _, incident in sorted(found, key=lambda item: item[0]))


def _outliers(
    tracked: TrackedHistory, past: Replay, judge: ForecastJudge, t: int, flags: Array
) -> list[Finding]:
    series, readings = tracked.series.value[t], tracked.readings.take([t])
    # An early incident was found in hindsight, so it is held against the first band that the past gives.
    low, high = past.low[t].copy(), past.high[t].copy()
    for later in range(t + 1, len(tracked.names)):
        if not (unknown := flags & ~((series < low) | (series > high))).any():
            break
        low[unknown], high[unknown] = past.low[later, unknown], past.high[later, unknown]
    with np.errstate(invalid="ignore"):
        middle = (low + high) / 2
        if t < EARLY:  # the first rain after ten dry days is no incident if rain proves common
            later = min(LOOKED_AHEAD, len(tracked.names) - 1)
            reach = np.nan_to_num((past.high[later] - past.low[later]) / 2, posinf=0)
            low, high = np.minimum(low, middle - reach), np.maximum(high, middle + reach)
        ratio = np.nan_to_num(
            (np.abs(series - middle) / (high - middle + 1e-300)) * (judge.side * (series - middle) >= 0)
        )
        moved = (
            np.abs(readings.value[0] - lately(tracked.take(slice(max(t, 7))))) >= np.abs(series - middle) / 2
        )
    others = np.nan_to_num(readings.value[0] - series)
    ratio = np.where(flags & (moved | ~judge.contrast), ratio, 0)
    bands = PeriodBands(
        readings, middle + others, low + others, high + others, ratio, np.zeros(len(ratio), bool)
    )
    return band_findings(bands.alerts, bands)


def _leads(alerts: Sequence[Finding]) -> list[Finding]:
    """One for each cause, the export's own first."""
    causes = sorted(by_cause(alerts), key=lambda cause: bool(cause.lead.columns) or cause.subject == JOINT)
    return [cause.lead for cause in causes]


def _columns(alerts: Sequence[Finding]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for alert in alerts for name in alert.columns))
