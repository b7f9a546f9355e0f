"""Read dates and times however they are written, a whole array at a time."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mmdcli.sources.cells import arrow
from mmdcli.stats.frame import Array

DAY = 86_400
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_CLOCK = (
    r"(?P<H>\d\d?):(?P<M>\d\d)(?::(?P<S>\d\d(?:[.,]\d+)?))?(?: ?(?P<half>[AaPp])[Mm])?"
    r"(?: ?(?:Z|UTC|GMT|(?P<zone>[+-]\d\d)(?::?(?P<zoneM>\d\d))?))?"
)
# A time of day, or a duration as Python, pandas, Excel, PostgreSQL or DuckDB writes one.
_ELAPSED = (
    r"(?:(?P<years>[-+]?\d+) years? ?)?(?:(?P<months>[-+]?\d+) mon(?:th)?s? ?)?"
    r"(?:(?P<days>[-+]?\d+) days?,? ?)?"
    + r"(?:(?P<sign>[-+]?){})?".format(_CLOCK.replace(r"<H>\d\d?", r"<H>\d+"))
)
_THEN = rf"(?:(?:T|,? ){_CLOCK})?"
_NAME = rf"(?P<name>(?i:{'|'.join(MONTHS)}))[A-Za-z]*\.?"
_WEEKDAY = r"(?:[A-Z][a-z]+,? )?"
_YEAR = r"(?P<y>\d\d(?:\d\d)?)"

ISO, CLOCK, ISO_DURATION = "2024-01-31", "12:30:00", "P1DT2H30M0S"
SPELLINGS = {
    ISO: rf"(?P<y>\d{{4}})-(?P<m>\d\d?)-(?P<d>\d\d?){_THEN}",
    "2024/01/31": rf"(?P<y>\d{{4}})[/.](?P<m>\d\d?)[/.](?P<d>\d\d?){_THEN}",
    "01/02/2024": rf"(?P<a>\d\d?)/(?P<b>\d\d?)/(?P<y>\d{{4}}){_THEN}",
    "01/02/24": rf"(?P<a>\d\d?)/(?P<b>\d\d?)/(?P<y>\d\d){_THEN}",
    "01.02.2024": rf"(?P<a>\d\d?)\.(?P<b>\d\d?)\.(?P<y>\d{{4}}){_THEN}",
    "01-02-2024": rf"(?P<a>\d\d?)-(?P<b>\d\d?)-(?P<y>\d{{4}}){_THEN}",
    "Jan 31, 2024": rf"{_WEEKDAY}{_NAME} (?P<d>\d\d?),? {_YEAR}{_THEN}",
    "31 Jan 2024": rf"{_WEEKDAY}(?P<d>\d\d?)[- ]{_NAME}[- ]{_YEAR}{_THEN}",
    "Jan-24": rf"{_NAME}-{_YEAR}",
    "Jan 2024": rf"{_NAME} (?P<y>\d{{4}})",
    "2024-01": r"(?P<y>\d{4})-(?P<m>\d\d)",
    "20240131": r"(?P<y>(?:19|20|99)\d\d)(?P<m>[01]\d)(?P<d>[0-3]\d)",
    CLOCK: _ELAPSED,
    ISO_DURATION: r"P(?:(?P<years>\d+)Y)?(?:(?P<months>\d+)M)?(?:(?P<days>-?\d+)D)?"
    r"T(?:(?P<H>\d+)H)?(?:(?P<M>\d+)M)?(?P<S>\d+(?:\.\d+)?)S",
}
"""Each goes by an example of itself."""

COUNTED = {
    "a spreadsheet's day number": (20_000, 80_000, DAY, -25_569 * DAY),
    "Unix seconds": (3e8, 4e9, 1, 0),
    "Unix milliseconds": (3e11, 4e12, 1e-3, 0),
    "Unix microseconds": (3e14, 4e15, 1e-6, 0),
    "Unix nanoseconds": (3e17, 4e18, 1e-9, 0),
}
"""Times that are numbers: the smallest and the largest, the seconds in one step, and the time of 0."""
UNIX = [name for name in COUNTED if name.startswith("Unix")]


class Dates(NamedTuple):
    wall: Array  # seconds since 1970 on the value's own clock; NaN for what is no time, such as 30 February
    offset: Array  # seconds by which that clock is ahead of UTC
    spelling: Array  # a key of SPELLINGS or COUNTED; empty for what is not written as a time
    ambiguous: Array  # day and month are both numbers, ahead of the year
    order: str | None  # of those, "day first" or "month first", if some value tells


def read_dates(text: pa.Array) -> Dates:
    wall, offset = np.full(len(text), np.nan), np.zeros(len(text))
    spelling, ambiguous, order = np.full(len(text), "", object), np.zeros(len(text), bool), None
    left = np.flatnonzero(arrow.filled(pc.binary_length(text), 0))
    for name, pattern in SPELLINGS.items():
        if not len(left):
            break
        found = pc.extract_regex(arrow.take(text, left), f"^{pattern}$")
        fits = arrow.valid(found)
        if not fits.any():
            continue
        found, rows, left = arrow.take(found, np.flatnonzero(fits)), left[fits], left[~fits]
        parts = {part.name: _numbers(part.name, found.field(part.name)) for part in found.type}
        if "a" in parts:
            lead = np.count_nonzero(parts["a"] > 12) - np.count_nonzero(parts["b"] > 12)
            order = "day first" if lead > 0 else "month first" if lead < 0 else order
            day_first = lead > 0 or (lead == 0 and "/" not in name)
            parts["d"], parts["m"] = (parts["a"], parts["b"]) if day_first else (parts["b"], parts["a"])
        wall[rows], offset[rows] = _midnights(parts) + _clock(parts), _offset(parts)
        # A typed duration is exported in either form, so the two count as one.
        spelling[rows], ambiguous[rows] = CLOCK if name == ISO_DURATION else name, "a" in parts
    if not len(left):
        return Dates(wall, offset, spelling, ambiguous, order)
    left = left[arrow.matches(arrow.take(text, left), r"\d{1,19}(?:\.\d+)?(?:e\+?\d\d?)?")]
    numbers = arrow.values(arrow.take(text, left).cast(pa.float64()))
    for name, (low, high, step, start) in COUNTED.items():
        fits = (low <= numbers) & (numbers < high)
        seconds = start + numbers[fits] * step
        wall[left[fits]], spelling[left[fits]] = seconds.round(2 if step == DAY else 5), name
    return Dates(wall, offset, spelling, ambiguous, order)


def days_in(months: Array) -> Array:
    """Of a duration, whose years have 365 days and whose other months have 30."""
    return np.asarray(30 * months + 5 * np.sign(months) * (np.abs(months) // 12))


def _numbers(part: str, text: pa.Array) -> Array:
    """NaN where the part is not written."""
    if words := {"name": MONTHS, "half": ("a", "p"), "sign": ("-",)}.get(part):
        return arrow.filled(pc.index_in(pc.ascii_lower(text), arrow.strings(words)), np.nan).astype(float)
    lengths = arrow.values(pc.binary_length(text))
    written, numbers = np.flatnonzero(lengths), np.full(len(text), np.nan)
    if not len(written):
        return numbers
    plain = pc.replace_substring(arrow.take(text, written), ",", ".")
    numbers[written] = arrow.values(plain.cast(pa.float64()))
    if part == "y":  # two digits are 1969 to 2068, as in strptime
        numbers += np.where(lengths == 2, np.where(numbers < 69, 2000, 1900), 0)
    return numbers


def _midnights(parts: dict[str, Array]) -> Array:
    if "y" not in parts:
        years, months, days = np.nan_to_num([parts["years"], parts["months"], parts["days"]])
        return np.asarray((days_in(12 * years + months) + days) * DAY)
    month, day = parts["name"] + 1 if "name" in parts else parts["m"], parts.get("d", 1)
    months = ((parts["y"] - 1970) * 12 + month - 1).astype(np.int64).astype("datetime64[M]")
    first, following = (m.astype("datetime64[D]").astype(float) for m in (months, months + 1))
    possible = (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
    return np.where(possible, (first + day - 1) * DAY, np.nan)


def _clock(parts: dict[str, Array]) -> Array | float:
    if "H" not in parts:
        return 0.0
    half = parts.get("half", np.nan)
    hours = np.where(np.isnan(half), parts["H"], parts["H"] % 12 + 12 * half)
    hours, minutes, seconds = np.nan_to_num([hours, parts["M"], parts["S"]])
    possible = ((hours <= 24) | ("days" in parts)) & (minutes < 60) & (seconds < 61)
    sign = np.where(np.isnan(parts.get("sign", np.nan)), 1, -1)
    return np.where(possible, sign * ((hours * 60 + minutes) * 60 + seconds), np.nan)


def _offset(parts: dict[str, Array]) -> Array | float:
    if "zone" not in parts:
        return 0.0
    hours, minutes = np.nan_to_num([parts["zone"], parts["zoneM"]])
    return 60 * (60 * hours + np.copysign(minutes, hours))
