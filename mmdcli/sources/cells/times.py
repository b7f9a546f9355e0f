"""Dates and times as seconds since 1970, and the calendar periods that they fall in."""

import re
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mmdcli.errors import InputError
from mmdcli.sources.cells import arrow
from mmdcli.sources.cells.dates import DAY, days_in
from mmdcli.sources.cells.unix import TICKS
from mmdcli.stats.frame import Array, Labels

UNITS = ("hour", "day", "week", "month")
EPOCH = datetime(1970, 1, 1)

_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ](\d\d?)(:.*?)(?: ?UTC)?)?")
_FIXED_ZONE = re.compile(r"Z|tzutc\(\)|(?:UTC|GMT)?([+-])(\d\d?):?(\d\d)?")
_ZONED = re.compile(r".*:\d\d(?:[.,]\d+)? ?(?:Z|UTC|GMT|(?:UTC|GMT)?[+-]\d\d(?::?\d\d)?) *")
_ELAPSED = re.compile(r"(?:(-?\d+) days?,? \+?)?(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?")


def in_known_zone(array: pa.Array) -> pa.Array:
    """Java writes zones as Z or GMT+01:00, which Arrow lacks. A name that it cannot place is an error."""
    if (zone := getattr(array.type, "tz", None)) in (None, "UTC"):
        return array
    if fixed := _FIXED_ZONE.fullmatch(zone):
        zone = f"{fixed[1]}{fixed[2]:0>2}:{fixed[3] or '00'}" if fixed[1] else "UTC"
    array = array.view(pa.timestamp(array.type.unit, zone))
    try:
        pc.local_timestamp(array[:1])
    except pa.ArrowInvalid as error:
        raise InputError(
            f"its time zone {zone!r} is unknown here. Install tzdata, or write it in UTC"
        ) from error
    return array


def zone_of(array: pa.Array) -> str | None:
    """The zone of a column's type, or UTC for text that has offsets. None if the times are no instants."""
    if pa.types.is_timestamp(array.type):
        return array.type.tz
    first = array.drop_null()[:100].to_pylist()
    return "UTC" if any(isinstance(text, str) and _ZONED.fullmatch(text) for text in first) else None


def as_durations(intervals: pa.Array) -> pa.Array:
    """Of Arrow's intervals, which hold months and days apart."""
    layout = np.dtype([("months", "i4"), ("days", "i4"), ("nanoseconds", "i8")])
    parts = np.frombuffer(intervals.buffers()[1] or b"", layout, len(intervals), 16 * intervals.offset)
    days = days_in(parts["months"].astype(np.int64)) + parts["days"]
    ticks = arrow.from_numpy(days * DAY * TICKS["us"] + parts["nanoseconds"] // 1_000)
    return pc.if_else(intervals.is_valid(), ticks, pa.nulls(len(ticks), ticks.type)).view(pa.duration("us"))


def as_text(array: pa.Array) -> list[str]:
    """By Arrow where it can, since Python's dates end with the year 9999 in UTC."""
    if not (pa.types.is_timestamp(array.type) or pa.types.is_date(array.type)):
        return list(map(str, array.to_pylist()))
    return [re.sub(r"([+-]\d\d)(\d\d)$", r"\1:\2", text) for text in array.cast(pa.string()).to_pylist()]


def typed_seconds(array: pa.Array, wall_clock: bool) -> Array:
    """Of a temporal array. `wall_clock` gives the time in the column's own zone instead of UTC."""
    kind = array.type
    if pa.types.is_date(kind):
        return arrow.filled(array, np.nan) * (86_400.0 if pa.types.is_date32(kind) else 1e-3)
    if wall_clock and getattr(kind, "tz", None) not in (None, "UTC"):
        array = pc.local_timestamp(array)
    whole, fraction = np.divmod(arrow.values(array), TICKS[kind.unit])
    return np.where(arrow.valid(array), whole + fraction / TICKS[kind.unit], np.nan)


def moment(text: str) -> datetime | None:
    """A date with the year first, which is the one order that cannot be misread."""
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        parts = _YEAR_FIRST.fullmatch(text)
    if parts is None:
        return None
    year, month, day, hour, rest = parts.groups("")
    try:
        return datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}T{hour:0>2}{rest}")
    except ValueError:
        return None


def text_seconds(text: str, wall_clock: bool) -> float | None:
    if when := moment(text):
        return (when.replace(tzinfo=UTC) if wall_clock or when.tzinfo is None else when).timestamp()
    if elapsed := _ELAPSED.fullmatch(text):
        days, hours, minutes, seconds = map(float, elapsed.groups("0"))
        return ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    return None


def calendar_periods(seconds: Array, unit: str) -> Labels:
    """Names such as 2013-04-01T05, 2013-04-01, 2013-W14 and 2013-04, which sort oldest first."""
    first, last = (datetime.min - EPOCH).total_seconds(), (date.max - EPOCH.date()).total_seconds()
    known = (first <= seconds) & (seconds <= last)
    step = 3_600 if unit == "hour" else 86_400
    steps, positions = np.unique(np.floor(seconds[known] / step), return_inverse=True)
    periods = Labels.of([_name(EPOCH + timedelta(seconds=n * step), unit) for n in steps.tolist()])
    codes = np.full(len(seconds), -1, np.int32)
    codes[known] = periods.codes[positions]
    return Labels(codes, periods.names)


def _name(start: datetime, unit: str) -> str:
    if unit == "week":
        return "{:04}-W{:02}".format(*start.isocalendar())
    return start.isoformat()[: {"hour": 13, "day": 10, "month": 7}[unit]]
