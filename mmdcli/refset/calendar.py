"""Where a period falls in the calendar, from its name: 2013-04-01T05, 2013-04-01, 2013-W14 or 2013-04."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from mmdcli.records import record
from mmdcli.stats.summary import Summary

HOUR, DAY, WEEK = timedelta(hours=1), timedelta(days=1), timedelta(weeks=1)
EPOCH = datetime(1970, 1, 1)
NAMES = {
    "hour": r"\d{4}-\d\d-\d\dT\d\d",
    "day": r"\d{4}-\d\d-\d\d(?:[ T]00:00:00)?",
    "week": r"\d{4}-W\d\d",
    "month": r"\d{4}-\d\d",
}
LASTING = {"hour": 24, "day": 7, None: 7}  # periods at one new level that make a step; 5 for longer units
REMEMBERED, TWO_YEARS = 125, 728  # days: older ones hardly weigh in a forecast, until a date has come twice
REMEMBERED_HOURS = 35 * 24


@record
class Calendar:
    unit: str | None  # None: the periods have an order but no dates
    stride: float = 1.0  # units from one period to the next, such as 7 for dates that name weeks

    @staticmethod
    def of(names: Sequence[str]) -> "Calendar":
        for unit in NAMES:
            if all(Calendar(unit).start(name) for name in names):
                positions = [Calendar(unit).position(name) for name in names]
                return Calendar(unit, max(1.0, float(np.median(np.diff(positions)))) if names[1:] else 1.0)
        return Calendar(None)

    @property
    def lasting(self) -> int:
        return LASTING.get(self.unit, 5)

    @property
    def cyclic(self) -> bool:
        """Whether the first rhythm is one that most tables have, so that a phase never seen is an unknown."""
        return self.unit in ("hour", "day") and self.stride == 1

    def remembered(self, names: Sequence[str]) -> int:
        """How many of these periods, the newest, an ordinary one is forecast from."""
        if self.unit == "hour":
            return REMEMBERED_HOURS
        yearly = self.unit and self.position(names[-1]) - self.position(names[0]) >= TWO_YEARS
        return REMEMBERED if self.unit in (None, "day") and not yearly else len(names)

    def start(self, name: str) -> datetime | None:
        """None if this is no name of such a period."""
        if self.unit is None or not re.fullmatch(NAMES[self.unit], name):
            return None
        try:
            return datetime.fromisoformat(name + {"week": "-1", "month": "-01"}.get(self.unit, ""))
        except ValueError:
            return None

    def bounds(self, name: str) -> tuple[float, float]:
        """The period's first second and the next one's, since 1970. NaN without dates."""
        if (start := self.start(name)) is None:
            return np.nan, np.nan
        length = {"hour": HOUR, "day": DAY, "week": WEEK}.get(self.unit or "") or _month_days(start) * DAY
        seconds = (start - EPOCH).total_seconds()
        return seconds, seconds + length.total_seconds()

    def following(self, name: str, steps: int = 1) -> str:
        """The name of the period so many later."""
        start, end = self.bounds(name)
        middle = EPOCH + timedelta(seconds=start + (end - start) * (steps * round(self.stride) + 0.5))
        form = {"hour": "%Y-%m-%dT%H", "week": "%G-W%V", "month": "%Y-%m"}.get(self.unit or "", "%Y-%m-%d")
        return middle.strftime(form)

    def position(self, name: str) -> float:
        """Of a period that has a date, in periods."""
        start = self.start(name)
        assert start is not None
        days = start.toordinal()
        units = {"hour": 24 * days + start.hour, "week": days // 7, "month": 12 * start.year + start.month}
        return units.get(self.unit or "", days) / self.stride


def time_column(by: str) -> str | None:
    """The column that `--by` names."""
    column, _, unit = by.rpartition(":")
    return None if by == "file" else column if column and unit.lower() in NAMES else by


def span(period: Summary, by: str) -> tuple[float, float]:
    """Its first and last time, in seconds. NaN where they are not known. Older files have a sample's."""
    if not np.isnan(period.profile.times[0]):
        return period.profile.times
    wanted = (time_column(by) or "").strip().casefold()
    spans = (w.span for name, w in period.profile.watched.items() if name.strip().casefold() == wanted)
    return next(spans, None) or (np.nan, np.nan)


def covering(period: Summary, times: tuple[float, float], bounds: tuple[float, float]) -> Summary:
    """With the part of its `bounds` that its first and last time cover."""
    first, last = ((time - bounds[0]) / (bounds[1] - bounds[0]) for time in times)
    return replace(period, profile=replace(period.profile, covered=(first, last)))


def _month_days(start: datetime) -> int:
    return 31 if start.month == 12 else (start.replace(month=start.month + 1, day=1) - DAY).day
