"""Time zones: the wall clock of an instant, and the zone in which a history's days were cut."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np

from mmdcli.errors import InputError
from mmdcli.stats.frame import Array

HOUR, DAY = 3_600, 86_400
STEP = 900  # clocks change only on a quarter of an hour
YEARS = -6e10, 2.5e11  # seconds that Python's dates reach, with room for an offset
OFFSET = re.compile(r"([+-])([01]\d):([0-5]\d)")
OFFSETS = (*(f"{hours:+03}:00" for hours in range(-11, 13)), "+05:30")
WITH_SUMMER_TIME = (
    *("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles"),
    *("Europe/London", "Europe/Berlin", "Europe/Athens", "Australia/Sydney", "Pacific/Auckland"),
)
QUIET = 0.02  # share of the rows that may lie at the hours between a history's end and its start


def zone_named(name: str) -> tzinfo:
    if fixed := OFFSET.fullmatch(name):
        return timezone(int(f"{fixed[1]}1") * timedelta(hours=int(fixed[2]), minutes=int(fixed[3])))
    try:
        return UTC if name.upper() == "UTC" else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(
            f"--timezone: {name!r} is unknown here. Give a name such as Europe/Paris, or an offset such as "
            "+05:30; names need the tzdata package where the system has none"
        ) from None


def wall_clock(instants: Array, zone: str) -> Array:
    """Both are in seconds since 1970."""
    steps, places = np.unique(np.nan_to_num(instants).clip(*YEARS) // STEP, return_inverse=True)
    clock = zone_named(zone)
    offsets = (datetime.fromtimestamp(STEP * step, clock).utcoffset() for step in steps.tolist())
    return instants + np.array([offset.total_seconds() if offset else 0 for offset in offsets])[places]


def clocks_change(hour: datetime, zone: str | None) -> bool:
    """This hour of the wall clock comes twice or never. Without a zone, it does so in a common one."""
    clocks = map(zone_named, [zone] if zone else WITH_SUMMER_TIME)
    return any(clock.utcoffset(hour) != clock.utcoffset(hour.replace(fold=1)) for clock in clocks)


def zone_written(instants: Array, offsets: Array) -> str | None:
    """One that gives these instants these offsets."""
    minutes = round(offsets[0] / 60)
    fixed = "{}{:02}:{:02}".format("-" if minutes < 0 else "+", *divmod(abs(minutes), 60))
    zones = ("UTC", *WITH_SUMMER_TIME, fixed)
    return next((zone for zone in zones if (wall_clock(instants, zone) == instants + offsets).all()), None)


def zone_of_days(instants: Array, first: float, last: float, written: str) -> str:
    """A history is whole exports, so midnight falls between the hour of its last row and that of its first.

    `instants` are a sample of its times. The zone that they are `written` in stays unless it splits a day.
    """

    def days_and_margins(zone: str) -> tuple[float, float, float]:
        start, end = wall_clock(np.array([first, last]), zone)
        return end // DAY - start // DAY, start % DAY, DAY - end % DAY

    def rank(zone: str) -> tuple[float, bool, float, bool]:
        days, before, after = days_and_margins(zone)
        # In the middle of a quiet night any offset serves all year. A busy one has to follow the clocks.
        follows = (zone in WITH_SUMMER_TIME) == (before + after < 2 * HOUR)
        return days, zone != written, abs(before - after) // HOUR, not follows

    best = min((written, *WITH_SUMMER_TIME, *OFFSETS), key=rank)
    _, before, after = days_and_margins(best)
    clock = wall_clock(instants, best) % DAY
    return best if np.mean((clock < before) | (clock > DAY - after)) <= QUIET else written
