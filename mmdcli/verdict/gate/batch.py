"""Which periods a batch holds, and what is wrong with its times."""

from collections.abc import Mapping

import numpy as np

from mmdcli.findings import Finding
from mmdcli.records import record
from mmdcli.refset.calendar import span
from mmdcli.refset.history import FULL_PERIOD, History
from mmdcli.stats.summary import Summary

SUBSTANTIAL = 0.1  # of the fullest period's rows: with fewer, a period holds only strays
NEAR = 31  # periods from the fullest one, or from one that is near it
FAR_STRAYS, LATE_ROWS = 0.005, 0.05  # shares of the rows that are let pass, beyond the usual undated ones
FUTURE = 5 * 365 * 86_400  # seconds after the history, or its own length if that is more


@record
class BatchPeriod:
    """One period of a batch."""

    name: str | None  # None: the batch does not say
    summary: Summary
    straddles: bool = False  # it is a period long, but cut at another hour than the history's
    partial: bool = False  # the rest of its period is in another export
    core: Summary | None = None  # without the rows whose times stray


def batch_periods(
    whole: Summary, periods: Mapping[str, Summary], history: History
) -> tuple[list[BatchPeriod], list[Finding]]:
    """`periods` is empty for a batch without times."""
    calendar = history.calendar
    dated = {name: period for name, period in periods.items() if calendar.start(name)}
    if not dated:  # under --by, a batch may have periods that the calendar does not know
        return [BatchPeriod(None, period) for period in periods.values()] or [BatchPeriod(None, whole)], []
    names = _main_periods(dated, history)
    fullest = max(names, key=lambda name: dated[name].rows)
    if not _plausible(fullest, history):
        first, last = next(iter(history.periods)), next(reversed(history.periods))
        return [BatchPeriod(None, whole)], [
            Finding("stale.outside", (), {"dated": fullest, "first": first, "last": last}, drift=True)
        ]
    if (pair := _straddled(dated, names, fullest, history)) or len(names) == 1:
        names = pair or names
        rest = not pair and _completes(fullest, dated[fullest], history)
        found = [BatchPeriod(fullest, whole, bool(pair), rest, core=None if pair else dated[fullest])]
    else:
        ends = names[0], names[-1]
        found = [
            BatchPeriod(n, dated[n], partial=n in ends and _rolling(dated, names, history, n)) for n in names
        ]
    seen = [p.name for p in found if p.name and not p.partial and _held_whole(p.name, p.summary, history)]
    strays = {name: period for name, period in dated.items() if name not in names}
    return found, [stale(seen, history)] * bool(seen) + _strays(whole, strays, dated, names, history)


def stale(periods: list[str], history: History) -> Finding:
    return Finding(
        "stale.seen", (), {"periods": periods, "last": next(reversed(history.periods))}, drift=True
    )


def _start(name: str, history: History) -> float:
    return history.calendar.bounds(name)[0]


def _plausible(name: str, history: History) -> bool:
    first, last = (_start(end(history.periods), history) for end in (min, max))
    return first <= _start(name, history) <= last + max(FUTURE, last - first)


def _main_periods(dated: Mapping[str, Summary], history: History) -> list[str]:
    """The run of periods around the fullest that is plausible, oldest first. The others' rows are strays."""
    calendar, names = history.calendar, sorted(dated)
    fullest = max(names, key=lambda name: (_plausible(name, history), dated[name].rows))
    new = [name for name in names if _plausible(name, history) and name not in history.periods]
    enough = SUBSTANTIAL * dated[fullest].rows
    kept = [
        name for name in names if dated[name].rows >= enough or (len(new) > 2 and new[0] < name < new[-1])
    ]
    runs = np.cumsum([0, *(np.diff([calendar.position(name) for name in kept]) > NEAR)])
    return [name for name, run in zip(kept, runs, strict=True) if run == runs[kept.index(fullest)]]


def _straddled(dated: Mapping[str, Summary], names: list[str], fullest: str, history: History) -> list[str]:
    """The two periods of an export that is one long, as a local day is in a history cut at midnight UTC."""
    start, end = history.calendar.bounds(fullest)
    for other in dated:
        pair = sorted((fullest, other))
        if other != fullest and {*names} <= {*pair} and not _held_whole(other, dated[fullest], history):
            first, last = span(dated[pair[0]], history.by)[0], span(dated[pair[1]], history.by)[1]
            if last - first < end - start:  # with dates alone, two days are a whole day apart
                return pair
    return []


def _rolling(dated: Mapping[str, Summary], names: list[str], history: History, name: str) -> bool:
    """A long export that starts in mid-period was cut by its own clock, so its ends are partial by design."""
    full = FULL_PERIOD * history.usual_rows
    start, end = history.calendar.bounds(names[0])
    usual = np.array([span(p, history.by)[0] - _start(n, history) for n, p in history.periods.items()])
    late = span(dated[names[0]], history.by)[0] - start > np.median(usual) + (end - start) / 12
    return bool(late and (name == names[0] or dated[name].rows < full))


def _completes(name: str, period: Summary, history: History) -> bool:
    """The history has the start of this period, and these are later rows."""
    return (
        name in history.periods and span(period, history.by)[0] > span(history.periods[name], history.by)[1]
    )


def _held_whole(name: str, arrived: Summary, history: History) -> bool:
    """A period that the history has only a part of, or did not learn from, may be sent again."""
    held = history.periods.get(name)
    enough = FULL_PERIOD * min(history.usual_rows, arrived.rows)
    return held is not None and name not in history.ledger.excluded and held.rows >= enough


def _strays(
    whole: Summary,
    strays: Mapping[str, Summary],
    dated: Mapping[str, Summary],
    names: list[str],
    history: History,
) -> list[Finding]:
    calendar = history.calendar
    middle = calendar.position(names[0])
    near = sum(p.rows for name, p in strays.items() if abs(calendar.position(name) - middle) <= NEAR)
    undated = whole.rows - sum(period.rows for period in dated.values())
    outside, usual = sum(period.rows for period in strays.values()), history.ledger.undated
    found = []
    if undated / whole.rows > FAR_STRAYS + 2 * usual + 4 * np.sqrt(usual / whole.rows):
        found.append(
            Finding("times.undated", (), {"share": undated / whole.rows, "usual": usual}, drift=True)
        )
    if outside:
        alerts = (outside - near) / whole.rows > FAR_STRAYS or near / whole.rows > LATE_ROWS
        examples = {"mostly": max(strays, key=lambda name: strays[name].rows)}
        found.append(
            Finding(
                "times.outside", (), {"share": outside / whole.rows, "periods": names}, examples, bool(alerts)
            )
        )
    return found
