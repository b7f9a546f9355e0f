"""--by: what it names, the order of its periods, and the columns that only tell the period."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePath

import numpy as np

from mmdcli.columns.scan.plan import By
from mmdcli.errors import InputError
from mmdcli.sources import names
from mmdcli.sources.cells import arrow, dates, times
from mmdcli.sources.cells.typed import Cells
from mmdcli.stats import zones
from mmdcli.stats.frame import Frame
from mmdcli.stats.order import in_order_of_time, natural_order
from mmdcli.stats.summary import Span, Summary, spanning

CALENDAR = re.compile(
    r"year|yr|quarter|month|week|weekday|dow|date|day|(day|week)_?of_?(week|month|year)", re.I
)
MIN_ROWS = 5  # in fewer, any column may well be constant


def parse_by(text: str, columns: Sequence[str], place: str) -> By:
    if text == "file":
        return By(None)
    column, colon, unit = text.rpartition(":")
    if not colon or names.exact(text, columns):
        return By(names.find("--by", text, columns, place))
    if unit.lower() not in times.UNITS:
        raise InputError(f"--by: {unit!r} is not a period. Choose one of {', '.join(times.UNITS)}")
    return By(names.find("--by", column, columns, place), unit.lower())


def oldest_first(periods: Iterable[str]) -> list[str]:
    """Also where the names are dates such as Jan-24."""
    ordered = in_order_of_time(sorted(periods, key=natural_order))
    found = dates.read_dates(arrow.strings(ordered))
    if np.isnan(found.wall).any() or (found.ambiguous.any() and not found.order):
        return ordered
    return [ordered[i] for i in np.argsort(found.wall - found.offset, kind="stable")]


def zone_shown(by: By, head: Cells, drawn: Frame, spans: Sequence[Span]) -> tuple[str | None, bool]:
    """The column's own zone or, where it has only UTC or an offset, the one that its days were cut in.

    And whether that is another clock than the times are written on. `drawn` are some rows as text.
    """
    zone = times.zone_of(head.array)
    if zone and "/" in zone and not zone.startswith("Etc/"):
        return zone, False
    written = dict(zip(drawn.schema.names, drawn.labels, strict=True)).get(by.column or "")
    read = dates.read_dates(arrow.strings(written.names if written else ()))
    known = ~np.isnan(read.wall)
    if not (spans and known.any() and (zone or np.isin(read.spelling[known], dates.UNIX).all())):
        return None, False
    instants, offsets = (read.wall - read.offset)[known], read.offset[known]
    if (own := zones.zone_written(instants, offsets)) is None or by.unit == "hour":
        return own, False
    first, last = spanning(spans)
    first, last = first - offsets[instants.argmin()], last - offsets[instants.argmax()]
    return (shown := zones.zone_of_days(instants, first, last, own)), shown != own


def file_periods(files: Sequence[str]) -> list[str]:
    """A file's own name, or its whole path where names are repeated."""
    short = [PurePath(file).name for file in files]
    return short if max(Counter(short).values()) == 1 else list(files)


def period_columns(periods: Sequence[Summary], by: By) -> list[str]:
    """Constant within each period and not across them, or a field of the calendar."""
    if max(period.rows for period in periods) < MIN_ROWS:
        return []
    schema = periods[0].schema
    low, high = (np.array([getattr(p.profile, end) for p in periods]) for end in ("low", "high"))
    complete = np.all([period.profile.missing == 0 for period in periods], axis=0)
    telling = (low == high).all(axis=0) & (low != low[0]).any(axis=0) & complete[: len(schema.numeric)]
    found = []
    for i, name in enumerate(schema.numeric):
        # A local day straddles two days of a UTC timestamp, and the year may be the same throughout.
        if telling[i] or (_is_calendar(name, by, (len(np.unique(p.sample.numbers[i])) for p in periods))):
            found.append(name)
    for i, name in enumerate(schema.categorical):
        labels = [period.profile.labels[i] for period in periods]
        constant = complete[len(schema.numeric) + i] and all(len(counts) == 1 for counts in labels)
        if (constant and len(set().union(*labels)) > 1) or _is_calendar(name, by, map(len, labels)):
            found.append(name)
    return found


def _is_calendar(name: str, by: By, values_a_period: Iterable[int]) -> bool:
    if not CALENDAR.fullmatch(name):
        return False
    spans_days = by.unit in ("week", "month") and not name.lower().startswith("y")
    return max(values_a_period) <= (32 if spans_days else 2)
