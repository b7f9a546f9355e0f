"""What a forecast knows of a period from its date: its place in each rhythm, and its occasions."""

from calendar import monthrange
from collections.abc import Hashable

from mmdcli.records import record
from mmdcli.refset.calendar import Calendar


@record
class Moment:
    position: float  # in periods
    phases: tuple[Hashable, ...] = ()  # its place in each rhythm, shortest rhythm first
    occasions: tuple[Hashable, ...] = ()  # such as a month's end: one like it before excuses a spike
    dates: tuple[Hashable, ...] = ()  # such as the 15th: it takes two like it


def moment_of(calendar: Calendar, name: str, index: int = 0) -> Moment:
    """`index` counts the periods before it, and places one that has no date."""
    start = calendar.start(name)
    if start is None:
        return Moment(index, (index % 7,))  # files and numbered periods are often days
    position, weekday = calendar.position(name), start.weekday()
    left = monthrange(start.year, start.month)[1] - start.day
    if calendar.stride != 1:
        return Moment(position)
    if calendar.unit == "hour":
        return Moment(position, (start.hour, (start.hour, weekday > 4)))
    if calendar.unit == "week":
        return Moment(position, (min(start.isocalendar().week, 52),), ("month's end",) * (left < 7))
    if calendar.unit == "month":
        return Moment(position, (start.month,))
    last_workday = weekday < 5 and (left == 0 or (weekday == 4 and left < 3))
    first_workday = weekday < 5 and (start.day == 1 or (weekday == 0 and start.day < 4))
    edges = {"end": left == 0, "last workday": last_workday, "start": start.day == 1, "first": first_workday}
    # Christmas keeps its date, and Black Friday its weekday.
    yearly = (start.month, start.day), position % 364
    occasions = (*(edge for edge, is_it in edges.items() if is_it), *yearly)
    return Moment(position, (weekday,), occasions, (f"{start.day}.",))


def undated(calendar: Calendar, last: Moment) -> list[Moment]:
    """All that a batch without a time may be: the next period, at any phase of the short rhythms."""
    if calendar.unit is None or (calendar.cyclic and calendar.unit == "day"):
        return [Moment(last.position + 1, (day,)) for day in range(7)]
    if calendar.cyclic:
        return [Moment(last.position + 1, (hour, (hour, off))) for off in (False, True) for hour in range(24)]
    return [Moment(last.position + 1, (None,) * len(last.phases))]
