"""How a batch's rows join a history, so that each is held once however the deliveries overlap.

A period keeps only a summary, from which no row can be taken out. So new rows either replace it whole or
are added to it. Their times, their hashes and their number tell which.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Literal

import numpy as np

from mmdcli.findings import OWN_SUBJECTS
from mmdcli.refset.acceptance import ripened
from mmdcli.refset.calendar import span
from mmdcli.refset.editing import without_periods
from mmdcli.refset.history import MIN_PERIODS, History
from mmdcli.refset.ledger import EveryRow, Marks
from mmdcli.refset.periods import fingerprint, pooled
from mmdcli.refset.stand_ins import with_stand_ins
from mmdcli.stats.frame import Array
from mmdcli.stats.order import in_order_of_time
from mmdcli.stats.seeds import generator
from mmdcli.stats.summary import DIGEST, MAX_PERIODS, Span, Summary, pooled_sample, spanning
from mmdcli.stats.watch import EVERY_HASH

Beyond = Callable[[Sequence[Span], Sequence[int]], Mapping[str, Summary]]
"""The batch's periods, without the rows at these times or with these hashes."""

SLACK = 1 / 24  # of a period's span, by which two exports of all of it may differ at an end
FEW, STRAY = 1 / 3, 0.1  # of a period's rows
NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False)  # they are looked up in lists, and hold arrays
class Arrival:
    """A batch's rows in one period. `news` says what the history lacks of them:

    - period: all of the period;
    - more: rows that go on from those that it holds;
    - late: rows in between those;
    - cells: mostly the same rows, with corrections;
    - other: other rows for the same time;
    - none: nothing.
    """

    name: str
    rows: Summary
    news: Literal["period", "more", "late", "cells", "other", "none"]
    taken: Summary | None = None  # those of the rows that the period gets
    kept: Summary | None = None  # what stays of the period
    renamed: str | None = None  # from this, which the history had

    def period(self, seed: int) -> Summary:
        """As it will be held."""
        parts = [part.select(self.rows.schema) for part in (self.kept, self.taken) if part]
        return pooled(parts, generator(seed, "history")) if parts[1:] else parts[0]


def arrivals(
    history: History, periods: Mapping[str, Summary], beyond: Beyond, alerted: Mapping[str, Collection[str]]
) -> list[Arrival]:
    """`alerted` has the subjects of each period that has an alert."""
    return [_arrival(history, name, rows, beyond, alerted.get(name, ())) for name, rows in periods.items()]


def files_arriving(
    history: History, files: Mapping[str, Summary], troubled: Collection[str]
) -> list[Arrival]:
    """A name that recurs does not tell the period, so other rows under it are a new one."""
    held = {source: name for name, sources in history.sources.items() for source in sources}
    found = []
    for name, rows in files.items():
        same = None if history.rests and name not in history.periods else held.get(fingerprint(rows))
        if same and not (same in troubled and _shared(rows, history.periods[same]) < 1):
            found.append(Arrival(same, rows, "none", kept=history.periods[same]))
        elif name in troubled and f"{name} (2)" not in history.periods:
            found.append(Arrival(name, rows, "other", rows))
        else:
            names = (f"{name} ({i})" if i > 1 else name for i in count(1))
            free = next(one for one in names if one not in history.periods)
            found.append(Arrival(free, rows, "period", rows, renamed=name))
    return found


def with_arrivals(
    history: History,
    arrived: Sequence[Arrival],
    marks: Marks,
    keep: int | None = None,
    every_row: EveryRow | None = None,
    in_order: bool = True,
) -> History:
    """`marks` replace those of their periods, and must name the columns that the rows lack.

    Not `in_order` of time, new periods come last.
    """
    periods, sources = dict(history.periods), dict(history.sources)
    for one in arrived:
        if one.taken:
            whole = _with_all_columns(one.taken, history)
            period = replace(one, rows=whole, taken=whole).period(history.seed)
            if one.kept:
                added = [span(one.rows, history.by)] * (one.news == "more")
                stretches = _joined([*_stretches(one.kept, history), *added])
                period = replace(period, profile=replace(period.profile, stretches=stretches))
            periods[one.name] = period
            earlier = sources.get(one.name, ()) if one.kept or one.news == "more" else ()
            sources[one.name] = (*earlier, fingerprint(one.rows))
    if in_order:
        periods = {name: periods[name] for name in in_order_of_time(periods)}
    excluded = {name: mark for name, mark in {**history.ledger.excluded, **marks}.items() if mark != ()}
    room = MAX_PERIODS if excluded and keep and keep >= MIN_PERIODS else keep  # then `_newest` chooses
    marked = replace(history, ledger=replace(history.ledger, excluded=excluded))
    return ripened(history, _newest(marked.holding(periods, sources, room, every_row), keep))


def _arrival(history: History, name: str, rows: Summary, beyond: Beyond, alerted: Collection[str]) -> Arrival:
    held, spilt = history.periods.get(name), _spilt(history, name)
    if spilt and span(rows, history.by)[0] <= spilt[1]:
        outside = beyond([spilt, *(_stretches(held, history) if held else ())], ()).get(name)
        return (
            Arrival(name, rows, "more", outside, held) if outside else Arrival(name, rows, "none", kept=rows)
        )
    if held is None:
        return Arrival(name, rows, "period", rows)
    (first, last), (start, end) = span(rows, history.by), span(held, history.by)
    shared, troubled = _shared(rows, held), name in history.ledger.excluded
    own, other = (period.profile.sums.get(DIGEST) for period in (rows, held))
    if own and other and rows.rows >= held.rows:
        same = bool(own.values == other.values)
    else:  # it is a part of the period, or the file is from before digests
        same = fingerprint(rows) in history.sources[name] and (rows.rows < held.rows or not shared < 1)
    if same:
        return Arrival(name, rows, "none", kept=held)
    stretches, few = _stretches(held, history), rows.rows < FEW * min(held.rows, _usual_rows(history, name))
    known = _shared_entities(rows, held)
    if known > 0 and few:  # corrections, which cannot be put in without the other rows
        return Arrival(name, rows, "cells", kept=held)
    if not (shared > 0 or known > 0):
        apart = (first, last) != (start, end)  # as dates alone never are
        if history.clocks_change(name) or (apart and all(first >= b or last <= a for a, b in stretches)):
            return Arrival(name, rows, "more", rows, held)
        if (known == 0 or not few) and _completes(history, name, rows, alerted):
            return Arrival(name, rows, "more", rows, held)
    # Rows among those that are held are late ones. Where some of them came before, their hashes tell which.
    among = min(last, end) - max(first, start) >= (last - first) / 2 and not known > 0
    if among and (few or held.rows < STRAY * rows.rows) and not shared > 0:
        return Arrival(name, rows, "late", rows, held)
    hashed = held.profile.copies
    strewn = rows.rows < STRAY * held.rows and rows.rows * (end - start) <= FEW * held.rows * (last - first)
    if among and strewn and shared < 1 and hashed and hashed.largest == EVERY_HASH:
        return Arrival(name, rows, "late", beyond((), hashed.hashes.tolist()).get(name), held)

    alike = shared > 0.5
    slack = 0 if alike else SLACK * (end - start)
    spans_it = not (first > start + slack or last < end - slack)  # as is assumed without times
    if spans_it and (troubled or not alike or rows.rows >= NEARLY_ALL * held.rows):
        grown = last > end + slack or first < start - slack or (alike and start == end and troubled)
        return Arrival(name, rows, "more" if grown else "cells" if alike else "other", rows)
    if all(first < a or last > b for a, b in stretches) and (outside := beyond(stretches, ()).get(name)):
        return Arrival(name, rows, "more", outside, held)
    return Arrival(name, rows, "none" if shared == 1 else "cells" if alike else "other", kept=held)


def _spilt(history: History, name: str) -> Span | None:
    """Release 0.2.0 put a whole local day in one period, though it ran on into this one."""
    calendar = history.calendar
    before = history.periods.get(calendar.following(name, -1)) if calendar.start(name) else None
    times = before and span(before, history.by)
    return times if times and times[1] >= calendar.bounds(name)[0] else None


def _stretches(period: Summary, history: History) -> tuple[Span, ...]:
    return period.profile.stretches or (span(period, history.by),)


def _joined(stretches: Sequence[Span]) -> tuple[Span, ...]:
    """Those that overlap become one."""
    joined: list[Span] = []
    for first, last in sorted(own for own in stretches if not np.isnan(own[0])):
        overlaps = joined and first <= joined[-1][1]
        joined.append(spanning([joined.pop(), (first, last)]) if overlaps else (first, last))
    return tuple(joined)


def _shared(a: Summary, b: Summary) -> float:
    """The share of the smaller one's rows that the other has. NaN where their hashes cannot tell."""
    if not (a.profile.copies and b.profile.copies):
        return np.nan
    largest = min(a.profile.copies.largest, b.profile.copies.largest)
    return _held_share(a.profile.copies.below(largest).hashes, b.profile.copies.below(largest).hashes)


def _shared_entities(a: Summary, b: Summary) -> float:
    """The share of the smaller one's entities that the other has. NaN where there is no census."""
    if not (a.profile.census and b.profile.census):
        return np.nan
    return _held_share(*a.profile.census.sampled_alike(b.profile.census))


def _held_share(a: Array, b: Array) -> float:
    fewer, more = sorted((a, b), key=len)
    return float(np.isin(fewer, more).mean()) if len(fewer) else np.nan


def _usual_rows(history: History, name: str) -> float:
    names = list(history.periods)
    week_before = names.index(name) - 7
    return history.periods[names[week_before]].rows if week_before >= 0 else history.usual_rows


def _completes(history: History, name: str, rows: Summary, alerted: Collection[str]) -> bool:
    """Other rows of the same hours, such as another shop's, are a further piece and no new version."""
    held = history.periods[name]
    (first, last), (start, end) = span(rows, history.by), span(held, history.by)
    if abs(first - start) + abs(last - end) > SLACK * (end - start):
        return False
    if not alerted and history.ledger.excluded.get(name, ()) is None:  # it was left unfinished
        return True
    mended = rows.rows == held.rows and not history.entity and {*alerted} - {*OWN_SUBJECTS}
    return not mended and (held.rows + rows.rows) * rows.rows < _usual_rows(history, name) ** 2


def _with_all_columns(rows: Summary, history: History) -> Summary:
    if not (lacking := [name for name in history.schema.names if name not in rows.schema.kinds]):
        return rows.select(history.schema)
    rng = generator(history.seed, "stand-ins")
    periods = [history.periods[name] for name in history.teaching(lacking) or history.periods]
    return with_stand_ins(
        rows, history.schema, Summary.of(pooled_sample(periods, 8_192, rng), rng), lacking, rng
    )


def _newest(history: History, keep: int | None) -> History:
    """Long trouble would push out all that is known of a column, so the last periods that taught it stay."""
    if keep is None:
        return history
    kept = set(list(history.periods)[-keep:])
    marks = [mark or () for name, mark in history.ledger.excluded.items() if name in kept]
    for subjects in {(), *((subject,) for mark in marks for subject in mark)}:
        kept.update(history.teaching(subjects)[-(keep - keep // 3) :])
    return without_periods(history, history.periods.keys() - kept)
