"""Dates and times: whether they are real, how they are written, their resolution, hours and gaps."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from mmdcli.metrics.watched.values import Measured, Values, ordered, units
from mmdcli.sources.cells.dates import CLOCK, DAY, Dates, read_dates
from mmdcli.stats.frame import Array
from mmdcli.stats.watch import Tally

HOUR = 3_600
NEARLY_A_DAY = 22 * HOUR
PAIRED_COLUMNS = 8
SEVERAL_DAYS = 5  # times that a clock without dates must go back, or its rows may be part of one day
STAND_INS = {
    "in January 1970, where Unix time starts": ("1969-12-31", "1970-01-26"),  # milliseconds end up here too
    "on the first day of 1900, where spreadsheets start": ("1899-12-30", "1900-01-02"),
    "before 1800": ("-9999-01-01", "1800-01-01"),
    "after 2098": ("2099-01-01", "99999-01-01"),
}
"""Times that systems write when they have none, or that a wrong unit gives."""


def measure_times(values: Values) -> Measured:
    dates = read_dates(values.text)
    written, clock_only = dates.spelling != "", dates.spelling == CLOCK
    flags = {"not dates or times": ~written, "impossible dates": written & np.isnan(dates.wall)}
    for name, ends in STAND_INS.items():
        low, high = np.array(ends, "datetime64[s]").astype(float)
        flags[name] = (low <= dates.wall) & (dates.wall < high) & ~clock_only
    real = ~np.any(list(flags.values()), axis=0)
    tallies = {
        "validity": values.tally_flags(flags, by_row=True),
        "format": values.tally(dates.spelling, written, by_row=True),
        "resolution": values.tally(_resolutions(dates.wall, real), real),
    }
    if dates.offset.any():  # a copy in UTC has the resolution of that clock
        tallies["resolution UTC"] = values.tally(_resolutions(dates.wall - dates.offset, real), real)
    if dates.order:
        tallies["order"] = values.tally([dates.order] * len(real), dates.ambiguous, by_row=True)
    if (real & clock_only).any():
        seconds = np.where(clock_only, dates.wall, np.nan)
        elapsed = np.nanmedian(seconds) < 3 * HOUR or np.nanmax(seconds) > DAY  # else a time of day
        tallies["duration"] = values.tally_numbers(seconds)
        in_order = np.append(seconds, np.nan)[values.labels.codes]
        if not elapsed and np.count_nonzero(np.diff(in_order) < 0) >= SEVERAL_DAYS:
            hours = values.tally_numbers(seconds // HOUR % 24)
            tallies |= {"time_of_day": hours, "time_of_day UTC": hours}
        return Measured(tallies, frozenset(["elapsed"] if elapsed else []))
    if not real.any():
        return Measured(tallies)
    return Measured(tallies | _hours(values, dates, real), times=np.where(real, dates.wall, np.nan))


def _resolutions(wall: Array, real: Array) -> Array:
    clock = np.nan_to_num(wall) % DAY
    if np.isin(clock[real], [DAY - HOUR, 0, HOUR]).all():  # midnights, which summer time moves by an hour
        clock[:] = 0
    day = np.rint(np.nan_to_num(wall) / DAY).astype(np.int64).astype("datetime64[D]")
    steps = {"days": DAY, "hours": HOUR, "minutes": 60, "seconds": 1}
    exact = {"months": (clock == 0) & (day == day.astype("datetime64[M]")) & (np.abs(wall) > DAY)}
    exact |= {name: clock % step == 0 for name, step in steps.items()}
    names = [f"whole {name}" for name in exact]
    return np.select(list(exact.values()), names, "fractions of a second").astype(object)


def _hours(values: Values, dates: Dates, real: Array) -> dict[str, Tally]:
    """By each value's own clock and by UTC: over all rows, and over whole days if there are some."""
    wall = np.where(real, dates.wall, np.nan)
    if not (wall[real] % DAY).any():
        return {}
    start, span = np.nanmin(wall), np.nanmax(wall) - np.nanmin(wall)
    whole_days = wall < start + (span + DAY - NEARLY_A_DAY) // DAY * DAY
    tallies = {}
    for clock, seconds in (("", wall), (" UTC", wall - dates.offset)):
        hours = seconds % DAY // HOUR
        tallies[f"hours seen{clock}"] = values.tally_numbers(hours)
        if whole_days.any():
            tallies[f"time_of_day{clock}"] = values.tally_numbers(np.where(whole_days, hours, np.nan))
    return tallies


def with_gaps(columns: Mapping[str, Values], measured: Mapping[str, Measured]) -> dict[str, Measured]:
    """Each time column also gets the time from each earlier one in the same row."""
    times = {
        name: np.append(found.times, np.nan)[columns[name].labels.codes]
        for name, found in sorted(measured.items())
        if found.times is not None
    }
    done = dict(measured)
    for name, measure, tally, related in _gaps(dict(list(times.items())[:PAIRED_COLUMNS])):
        traits = done[name].traits | {measure} if related else done[name].traits
        done[name] = replace(done[name], tallies={**done[name].tallies, measure: tally}, traits=traits)
    return done


def _gaps(times: Mapping[str, Array]) -> Iterator[tuple[str, str, Tally, bool]]:
    """A gap should stay only if the two times belong together: that from a birthday grows by itself."""
    for first, second in combinations(times, 2):
        both = ~np.isnan(times[first] + times[second])
        if not both.any():
            continue
        a, b = times[first][both], times[second][both]
        middle = np.median(b - a)
        early, late, gap = (
            np.ptp(np.quantile(x, [0.1, 0.9])) for x in (*(a, b)[:: 1 - 2 * int(middle < 0)], b - a)
        )
        follows = 0 < 2 * early < late and abs(middle) < 60 * DAY
        worth = units(np.unique(a + 1j * b, return_counts=True)[1])
        yield (
            second,
            f"gap:{first}",
            ordered((b - a).round(3), worth),
            gap < 0.7 * max(early, late) or follows,
        )
