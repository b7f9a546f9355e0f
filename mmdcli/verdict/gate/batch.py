"""Which periods a batch is judged as, and what is wrong with its times."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mmdcli.findings import Finding
from mmdcli.records import record
from mmdcli.refset.arrivals import Arrival
from mmdcli.refset.calendar import span
from mmdcli.refset.history import History
from mmdcli.refset.log import Log
from mmdcli.refset.periods import pooled
from mmdcli.stats.seeds import generator
from mmdcli.stats.summary import Summary, spanning
from mmdcli.stats.zones import DAY, wall_clock

SUBSTANTIAL = 0.1  # of the fullest period's rows: with fewer, a period holds only strays
NEAR = 31  # periods from the fullest one, or from one that is near it
STRAYS, LATE_ROWS = 0.005, 0.05  # shares of the rows that pass: beyond the usual, and until that is known
ENOUGH_BATCHES = 3  # to know how many rows are usually late
INSTALMENTS = 4  # deliveries for one period; fewer may be a day's two ends and a correction
FUTURE = 5 * 365 * DAY  # after the history, or its own length if that is more
MOSTLY = 2 / 3  # of a period's usual rows, and of the weeks that have a weekday
CYCLES = {"hour": 24, "day": 7}


@record
class BatchPeriod:
    """One period of a batch."""

    name: str | None  # None: the batch does not say
    summary: Summary
    straddles: bool = False  # it is a period long, but cut at another hour than the history's
    partial: bool = False  # the rest of its period is in another export


@record
class Placement:
    """Where a batch belongs in a history."""

    judged: Sequence[BatchPeriod]
    own: Sequence[Arrival] = ()  # those that it is judged for
    others: Sequence[Arrival] = ()  # late rows and overlaps, which are recorded too
    findings: Sequence[Finding] = ()
    late: float = 0.0  # share of its rows


def place(
    whole: Summary, arrived: Sequence[Arrival], history: History, log: Log, recording: bool
) -> Placement:
    calendar = history.calendar
    if not (dated := [one for one in arrived if calendar.start(one.name)]):
        judged = [BatchPeriod(None, one.rows) for one in arrived] or [BatchPeriod(None, whole)]
        return Placement(judged, () if calendar.unit else arrived)
    if not (plausible := [one for one in dated if _is_plausible(one.name, history, recording)]) or (
        max(one.rows.rows for one in plausible) < SUBSTANTIAL * _fullest(dated).rows.rows
    ):
        ends = {"first": next(iter(history.periods)), "last": next(reversed(history.periods))}
        outside = Finding("stale.outside", (), {"dated": _fullest(dated).name, **ends}, drift=True)
        return Placement([BatchPeriod(None, whole)], findings=[outside])

    run = _run_of_periods(plausible, history)
    first, after = calendar.position(run[0].name), calendar.position(run[-1].name) + 1
    near = [one for one in plausible if first - NEAR <= calendar.position(one.name) <= after]
    late = [one for one in near if one.name < run[-1].name and _is_late(one, run)]
    news = [one for one in near if one not in late and one.news != "none"]
    if pair := _straddled([one for one in near if one not in late], run, history):
        parts = [one.rows for one in pair]
        rows = (
            whole
            if sum(p.rows for p in parts) == whole.rows
            else pooled(parts, generator(history.seed, "gate"))
        )
        own, judged = pair, [BatchPeriod(_fullest(pair).name, rows, straddles=True)]
    else:
        own = _run_of_periods(news, history) if news else run
        judged = [_as_judged(one, near, history, log) for one in own]
    share = sum(one.rows.rows for one in late) / whole.rows
    found = _strays(whole, dated, near, judged, history) + _late(late, share, whole.rows, log)
    found += _missed(judged[0].name or "", near, history) if recording or log.receipt else []
    found = [replace(one, period=judged[-1].name) for one in found]
    return Placement(judged, own, [one for one in near if one not in own], found, share)


def stale(periods: Sequence[str], history: History) -> Finding:
    last = next(reversed(history.periods))
    return Finding("stale.seen", (), {"periods": list(periods), "last": last}, drift=True)


def is_due(name: str, history: History) -> bool:
    """The history mostly has rows on this weekday, or at this hour."""
    calendar = history.calendar
    cycle = CYCLES.get(calendar.unit or "", 1) if calendar.stride == 1 else 1
    held = np.rint([calendar.position(period) for period in history.periods])
    alike = np.arange(round(calendar.position(name)), held[0] - 1, -cycle)
    alike = alike[alike <= held[-1]]
    return not history.clocks_change(name) and int(np.isin(alike, held).sum()) >= MOSTLY * len(alike)


def _fullest(arrived: Sequence[Arrival]) -> Arrival:
    return max(arrived, key=lambda one: one.rows.rows)


def _is_plausible(name: str, history: History, recording: bool) -> bool:
    """A baseline may be tested for years, but one that is kept up to date makes no leap, except to today."""
    first, last, start = (
        history.calendar.bounds(n)[0] for n in (min(history.periods), max(history.periods), name)
    )
    reach, age = NEAR * max(history.period_seconds(DAY), DAY), time.time() - start
    if start <= last + reach:
        return first <= start
    return age > -DAY and (age < reach if recording else start <= last + max(FUTURE, last - first))


def _run_of_periods(arrived: Sequence[Arrival], history: History) -> list[Arrival]:
    """Those around the fullest that have more than strays, or lie between new ones. Oldest first."""
    fullest, new = _fullest(arrived), [one.name for one in arrived if one.news == "period"]
    kept = [
        one
        for one in arrived
        if one.rows.rows >= SUBSTANTIAL * fullest.rows.rows
        or (one.name in new[1:-1] and new[0] > max(history.periods))
    ]
    runs = np.cumsum([0, *(np.diff([history.calendar.position(one.name) for one in kept]) > NEAR)])
    return [one for one, run in zip(kept, runs, strict=True) if run == runs[kept.index(fullest)]]


def _is_late(one: Arrival, run: Sequence[Arrival]) -> bool:
    return one.news == "late" or (one.news == "period" and one.name < run[0].name)


def _straddled(arrived: Sequence[Arrival], run: Sequence[Arrival], history: History) -> list[Arrival]:
    """The two periods of an export that is one long, as a local day is in a history cut at midnight UTC."""
    pair = [one for one in arrived if one.name >= history.calendar.following(run[-1].name, -1)]
    first, last = spanning([span(one.rows, history.by) for one in pair])
    share = (last - first) / history.period_seconds(DAY)  # with dates alone, two days are a whole day apart
    if len(pair) != 2 or run[0] not in pair or not share < 1:
        return []
    # A short one is a window or an instalment if it overlaps what is held, or goes on from several others.
    rolls = pair[0].taken is not pair[0].rows or len(history.sources.get(pair[0].name, ())) + 1 >= INSTALMENTS
    return [] if share < 0.5 and rolls else pair


def _as_judged(one: Arrival, near: Sequence[Arrival], history: History, log: Log) -> BatchPeriod:
    """A period is judged as it will be held, but an unfinished one only for the rows that have come."""
    period = one.period(history.seed) if one.news in ("more", "late", "none") else one.rows
    begins, ends = _gaps(one.name, period, history)
    # A long export that begins in mid-period was cut by its own clock, so its ends are partial by design.
    rolls = len(near) > 1 and near[0].news != "late" and _gaps(near[0].name, near[0].rows, history)[0]
    cut_off = (begins and rolls and one is near[0]) or (
        ends and one is near[-1] and (rolls or _is_going_on(one, history, log))
    )
    partial = cut_off or history.clocks_change(one.name)
    return BatchPeriod(one.name, one.rows if partial else period, partial=partial)


def _gaps(name: str, period: Summary, history: History) -> tuple[bool, bool]:
    """Whether it begins later, and whether it ends earlier, than periods usually do."""
    bounds, length = history.calendar.bounds, history.period_seconds(DAY)
    usual = np.array([np.subtract(span(p, history.by), bounds(n)[0]) for n, p in history.periods.items()])
    (first, last), (start, end) = (
        np.subtract(span(period, history.by), bounds(name)[0]),
        np.median(usual, axis=0),
    )
    if not end > start:  # with dates alone, only the rows tell. A panel comes at once
        return False, not history.entity and period.rows < MOSTLY * history.usual_rows
    return bool(first > start + length / 12), bool(last < end - length / 24)


def _is_going_on(one: Arrival, history: History, log: Log) -> bool:
    """The period is not over by the clock, or it comes in instalments, or the one before it did."""
    now = time.time()
    now = (
        wall_clock(np.array([now]), history.zone)[0] if history.zone else now + time.localtime(now).tm_gmtoff
    )
    start, end = history.calendar.bounds(one.name)
    before = history.sources.get(history.calendar.following(one.name, -1), ())
    continued = (
        log.receipt and one.name in log.receipt.periods and (one.news == "more" or not log.receipt.alerted)
    )
    return bool(start <= now < end or continued or len(before) >= INSTALMENTS)


def _exceeds(share: float, usual: float, rows: int) -> bool:
    return bool(share > STRAYS + 2 * usual + 4 * np.sqrt(usual / rows))


def _strays(
    whole: Summary,
    dated: Sequence[Arrival],
    near: Sequence[Arrival],
    judged: Sequence[BatchPeriod],
    history: History,
) -> list[Finding]:
    undated, usual = 1 - sum(one.rows.rows for one in dated) / whole.rows, history.ledger.undated
    found = []
    if _exceeds(undated, usual, whole.rows):
        found.append(Finding("times.undated", (), {"share": undated, "usual": usual}, drift=True))
    if far := [one for one in dated if one not in near]:
        share = sum(one.rows.rows for one in far) / whole.rows
        figures = {"share": share, "periods": [period.name for period in judged]}
        found.append(Finding("times.outside", (), figures, {"mostly": _fullest(far).name}, share > STRAYS))
    return found


def _late(late: Sequence[Arrival], share: float, rows: int, log: Log) -> list[Finding]:
    if not late:
        return []
    known = {"usual": float(np.median(log.late))} if len(log.late) >= ENOUGH_BATCHES else {}
    alerts = _exceeds(share, known["usual"], rows) if known else share > LATE_ROWS
    figures = {"share": share, "mostly": _fullest(late).name, **known}
    return [Finding("times.late", (), figures, drift=alerts)]


def _missed(first: str, near: Sequence[Arrival], history: History) -> list[Finding]:
    name, missed = max([*history.periods, *(one.name for one in near if one.name < first)]), []
    while (name := history.calendar.following(name)) < first:
        missed += [name] * is_due(name, history)
    return [Finding("times.missed", (), {"periods": missed})] if missed else []
