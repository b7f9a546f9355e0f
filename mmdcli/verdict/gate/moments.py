"""What a forecast knows of a period from its date: its place in each rhythm, and its occasions."""

from calendar import monthrange
from collections.abc import Hashable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from mmdcli.records import record
from mmdcli.refset.calendar import Calendar


@record
class Moment:
    position: float  # in periods
    phases: tuple[Hashable, ...] = ()  # its place in each rhythm, shortest rhythm first
    occasions: tuple[Hashable, ...] = ()  # such as a month's end: one spike on it allows the next
    dates: tuple[Hashable, ...] = ()  # such as the 15th: two like spikes on it promise the next
    holiday: bool = False


def moment_of(
    calendar: Calendar, name: str, index: int = 0, holidays: Mapping[str, str] | None = None
) -> Moment:
    """`index` counts the periods before it, and places one that has no date."""
    start = calendar.start(name)
    if start is None:
        return Moment(index, (index % 7,))  # files and numbered periods are often days
    moment = _ordinary(calendar, start, calendar.position(name))
    weekly = calendar.unit == "week" or (calendar.unit, calendar.stride) == ("day", 7)
    days = 7 if weekly else calendar.unit != "month"  # every month has its holidays
    dates = (f"{start + timedelta(days=day):%Y-%m-%d}" for day in range(days))
    if holidays and (holiday := next(filter(None, map(holidays.get, dates)), None)):
        own = ("holiday", start.hour), (holiday, start.hour, start.weekday() > 4)
        return replace(moment, occasions=own[:1], dates=own[1:], holiday=True)
    return moment


def _ordinary(calendar: Calendar, start: datetime, position: float) -> Moment:
    weekday, left = start.weekday(), monthrange(start.year, start.month)[1] - start.day
    if calendar.stride != 1:
        return Moment(position)
    if calendar.unit == "hour":
        return Moment(position, (start.hour, (start.hour, weekday > 4)))
    if calendar.unit == "week":
        month_end = ("end",) * (left < 7)
        return Moment(position, (min(start.isocalendar().week, 52),), month_end, month_end)
    if calendar.unit == "month":
        return Moment(position, (start.month,))
    last_workday = weekday < 5 and (left == 0 or (weekday == 4 and left < 3))
    first_workday = weekday < 5 and (start.day == 1 or (weekday == 0 and start.day < 4))
    edges = {"end": left == 0, "last workday": last_workday, "start": start.day == 1, "first": first_workday}
    occasions = tuple(edge for edge, is_it in edges.items() if is_it)
    # Christmas keeps its date, and Black Friday its weekday.
    yearly = (start.month, start.day), ("day", position % 364)
    # A peak on the last workday is promised only by days that were just like this: most are the last day too.
    monthly = (start.day, *["end"] * (left == 0), *[occasions] * bool(occasions))
    return Moment(position, (weekday,), occasions, (*monthly, *yearly))


def any_weekday(moment: Moment) -> list[Moment]:
    """The same day, or the same hour, on each kind of day of the week."""
    hour = moment.phases[0]
    days = (
        [(hour, (hour, off)) for off in (False, True)] if moment.phases[1:] else [(day,) for day in range(7)]
    )
    return [replace(moment, phases=phases) for phases in days]


def undated(calendar: Calendar, last: Moment) -> list[Moment]:
    """All that a batch without a time may be: the next period, at any phase of the short rhythms."""
    if calendar.unit is None or (calendar.cyclic and calendar.unit == "day"):
        return any_weekday(Moment(last.position + 1, (0,)))
    if calendar.cyclic:
        return [Moment(last.position + 1, (hour, (hour, off))) for off in (False, True) for hour in range(24)]
    return [Moment(last.position + 1, (None,) * len(last.phases))]
