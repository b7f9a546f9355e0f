"""The periods of the current table: their verdicts under --by, and their place after a refset's history."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from mmdcli.columns.dataset import Dataset
from mmdcli.errors import InputError
from mmdcli.facts import Fact, draft, fact
from mmdcli.methods.base import MethodOptions, Problem
from mmdcli.options import Settings
from mmdcli.refset.calendar import Calendar
from mmdcli.results.comparison import HeldPeriod, Period
from mmdcli.stats.evidence import Evidence
from mmdcli.stats.summary import Summary
from mmdcli.verdict import timeline
from mmdcli.verdict.decide import Verdict, with_findings
from mmdcli.verdict.thresholds import Thresholds

if TYPE_CHECKING:
    from mmdcli.refset.history import History
    from mmdcli.verdict.gate.forecast import Forecast

RECENT, TRACED_COLUMNS = 14, 20


class Followed(NamedTuple):
    verdict: Verdict
    shown: Summary  # the rows that the verdict's columns and findings are about
    fields: dict[str, Any]  # of a `Comparison`
    course: Fact | None = None  # how the drift is spread over the periods

    def reason(self, why: Fact) -> Fact:
        return replace(self.course, figures={**self.course.figures, "finding": why}) if self.course else why


def period_tests(problem: Problem, history: History | None, settings: Settings) -> dict[str, Evidence]:
    """None are needed without --by, or where a forecast decides."""
    if settings.by is not None and history:
        unit = Calendar.of(list(problem.current.periods)).unit
        if history.calendar.unit and not unit and settings.by != "file":
            raise InputError(
                f"the baseline has learnt what one {history.calendar.unit} is like, and --by {settings.by} "
                f"gives no dates; use --by {history.by}, or --segment to test each label of a column"
            )
        if unit and history.calendar.unit not in (None, unit):
            raise InputError(
                f"the baseline has learnt what one {history.calendar.unit} is like, and cannot judge one "
                f"{unit}; use --by {history.by}"
            )
    elif settings.by is not None:
        from mmdcli.methods.by_period import examine_periods

        return dict(examine_periods(problem, replace(settings.pick(MethodOptions), alpha=settings.alpha / 2)))
    return {}


def sharing_alpha(evidence: Evidence, tests: dict[str, Evidence]) -> Evidence:
    """The test of all rows together has half of alpha, and the periods' tests share the other half."""
    return replace(evidence, p_value=min(2 * evidence.p_value, 1)) if tests else evidence


def follow(
    baseline: Summary,
    current: Dataset,
    verdict: Verdict,
    tests: dict[str, Evidence],
    history: History | None,
    forecast: Forecast | None,
    settings: Settings,
) -> Followed:
    """Where only some periods drift, one of them is explained: all rows together would dilute the change."""
    thresholds, periods, shown = settings.pick(Thresholds), current.periods, current.summary
    judged: list[timeline.PeriodVerdict] = []
    if forecast and periods and (settings.by or forecast.periods[0].period.name):
        judged = timeline.by_forecast(forecast, periods, verdict)
    elif settings.by:
        judged = timeline.by_tests(baseline, periods, tests, thresholds, 2 * len(periods))
    names, start = _names(judged, settings.by), timeline.onset(judged)
    fields = _placed(judged, names, history) | {"onset": None if start is None else names[start]}
    if failed := [i for i, period in enumerate(judged) if period.columns]:
        at = next(i for i in failed if i >= (start or 0))
        if (own := judged[at].verdict) and verdict.rule != "schema":
            verdict = with_findings(
                own, [*(one for one in verdict.findings if one.rule == "rule"), *own.findings]
            )
            shown, fields["explained"] = periods[judged[at].name], names[at]
            fields["p_value"] = judged[at].p_value
        elif forecast and len(judged) > len(failed) == 1 and verdict.rule != "schema":
            shown, fields["explained"] = periods[judged[at].name], names[at]
        if settings.by and len(judged) > 1 and verdict.rule != "schema":
            kind = "timeline.some" if start is None else "timeline.since"
            course = fact(
                kind, failed=len(failed), periods=len(judged), first=names[failed[0]], onset=fields["onset"]
            )
            return Followed(verdict, shown, fields, course)
    return Followed(verdict, shown, fields)


def _names(periods: Sequence[timeline.PeriodVerdict], by: str | None) -> list[Fact]:
    """A period that is named by a column's label shows a cell."""
    if by in (None, "file") or Calendar.of([period.name for period in periods]).unit:
        return [fact("period_name", name=period.name) for period in periods]
    return [fact("period_name", examples={"name": p.name}, number=i + 1) for i, p in enumerate(periods)]


def _placed(
    judged: Sequence[timeline.PeriodVerdict], names: list[Fact], history: History | None
) -> dict[str, Any]:
    alerting = [name for period in judged for name in period.columns]
    largest = {
        n: max((p.effects or {}).get(n, 0) for p in judged) for p in judged[:1] for n in p.effects or ()
    }
    traced = [*dict.fromkeys([*alerting, *sorted(largest, key=largest.__getitem__, reverse=True)])]
    periods = tuple(
        draft(
            Period,
            name=name,
            rows=period.rows,
            drift=bool(period.columns),
            reason=period.reason,
            p_value=period.p_value,
            columns=tuple(filter(None, period.columns)),
            column_effects={
                n: period.effects[n]
                for n in traced[:TRACED_COLUMNS]
                if period.effects and n in period.effects
            },
        )
        for name, period in zip(names, judged, strict=True)
    )
    start = judged and Calendar.of([period.name for period in judged]).start(judged[-1].name)
    held = list(history.periods.items())[-RECENT:] if history else []
    return {
        "periods": periods,
        "period": names[-1] if names else None,
        "date": start.date().isoformat() if start else None,
        "recent": tuple(
            HeldPeriod(n, p.rows, not history or n not in history.ledger.excluded) for n, p in held
        ),
    }
