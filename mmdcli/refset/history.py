"""A baseline made of periods, and how new ones join it."""

from dataclasses import field, replace
from functools import cached_property
from itertools import count

import numpy as np

from mmdcli.errors import InputError
from mmdcli.facts import Fact, fact
from mmdcli.metrics.entities import Roster, followed_names
from mmdcli.metrics.panels import hashes_of
from mmdcli.records import record
from mmdcli.refset.calendar import Calendar
from mmdcli.refset.censuses import with_censuses
from mmdcli.refset.ledger import EveryRow, Ledger, measured
from mmdcli.refset.periods import fingerprint, pooled, thinned
from mmdcli.stats.census import Census
from mmdcli.stats.frame import Schema
from mmdcli.stats.order import in_order_of_time
from mmdcli.stats.seeds import generator
from mmdcli.stats.summary import MAX_PERIODS, Summary

MIN_PERIODS, FEW_PERIODS = 3, 14
FULL_PERIOD = 2 / 3  # of the usual row count


@record
class History:
    by: str
    periods: dict[str, Summary]  # oldest first
    sources: dict[str, tuple[str, ...]]  # for each period, fingerprints of the exports that it was made from
    seed: int
    ledger: Ledger = field(default_factory=Ledger)  # what the gate forecasts from

    @property
    def schema(self) -> Schema:
        return next(iter(self.periods.values())).schema

    @property
    def entity(self) -> tuple[str, ...]:
        """The columns that name its rows, if it is a panel."""
        censuses = (period.profile.census for period in self.periods.values())
        return next((own.entity for own in censuses if own is not None), ())

    @property
    def usual_rows(self) -> float:
        return float(np.median([period.rows for period in self.periods.values()]))

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar.of(list(self.periods)) if self.by != "file" else Calendar(None)

    @property
    def warnings(self) -> tuple[Fact, ...]:
        few = fact("refset.few_periods", periods=len(self.periods), enough=FEW_PERIODS)
        return (few,) * (len(self.periods) < FEW_PERIODS)

    def complete(self) -> "History":
        """With the metrics that its file was too old to have, read from the periods as they were saved."""
        if not (lacking := self.ledger.lacking(self.schema)):
            return self
        periods = with_censuses(self.periods) if Roster.name in lacking else self.periods
        return replace(self, periods=periods, ledger=measured(self.ledger, self.by, periods, (), self.seed))

    def summary(self) -> Summary:
        """All periods as one table."""
        return self._summary

    @cached_property
    def _summary(self) -> Summary:
        whole = pooled(
            [own.with_census(None) for own in self.periods.values()], generator(self.seed, "history")
        )
        if not self.entity:
            return whole
        return whole.with_census(
            Census(self.entity, hashes_of(followed_names(self.ledger.readings.measures)))
        )


def learn(
    by: str,
    periods: dict[str, Summary],
    keep: int | None = None,
    seed: int = 0,
    every_row: EveryRow | None = None,
    undated: float = 0.0,
) -> History:
    """Measure each period. With `keep`, only so many of the newest are held."""
    periods = _newest(periods, by, keep)
    sources: dict[str, tuple[str, ...]] = {name: (fingerprint(s),) for name, s in periods.items()}
    ledger = measured(Ledger(undated=undated), by, periods, periods, seed, every_row)
    return History(by, thinned(periods), sources, seed, ledger)


def roll(
    history: History,
    new_periods: dict[str, Summary],
    keep: int | None = None,
    by: str | None = None,
    every_row: EveryRow | None = None,
) -> History:
    """Add periods, and drop the oldest beyond `keep`. Where the history has the period already:

    - rows that were added before change nothing, so a job can be run twice;
    - a full period replaces a full one: it is a corrected export;
    - anything else is merged, since a day's export may straddle midnight UTC;
    - by file, the same name with other rows is a new period.
    """
    periods, sources = dict(history.periods), dict(history.sources)
    full, by_file = FULL_PERIOD * history.usual_rows, (by or history.by) == "file"
    for name, summary in new_periods.items():
        if lacking := set(history.schema.names) - set(summary.schema.names):
            raise InputError(f"the new rows lack {', '.join(sorted(lacking))}; build the baseline afresh")
        summary = summary.select(history.schema)
        source = fingerprint(summary)
        if any(source in seen for held, seen in sources.items() if by_file or held == name):
            continue
        if by_file and name in periods:
            name = next(free for i in count(2) if (free := f"{name} ({i})") not in periods)
        if name in periods and min(periods[name].rows, summary.rows) < full:
            periods[name] = pooled([periods[name], summary], generator(history.seed, "history"))
            sources[name] += (source,)
        else:
            periods[name], sources[name] = summary, (source,)
    if "file" not in (by, history.by):  # a period may arrive late; files keep the order given
        periods = {name: periods[name] for name in in_order_of_time(periods)}
    periods = _newest(periods, history.by, keep)
    fresh = {name for name, period in periods.items() if period is not history.periods.get(name)}
    ledger = measured(history.ledger, history.by, periods, fresh, history.seed, every_row)
    return History(
        history.by, thinned(periods), {name: sources[name] for name in periods}, history.seed, ledger
    )


def _newest(periods: dict[str, Summary], by: str, keep: int | None) -> dict[str, Summary]:
    kept = dict(list(periods.items())[-(keep or len(periods)) :])
    if len(kept) < min(MIN_PERIODS, len(periods)):
        raise InputError(
            f"--keep {keep} is too few periods to learn limits from; hold at least {MIN_PERIODS}"
        )
    if len(kept) < MIN_PERIODS:
        raise InputError(
            f"limits need at least {MIN_PERIODS} periods, and --by {by} gives {len(kept)}; "
            "give a longer history, choose shorter periods or drop --by"
        )
    if len(kept) > MAX_PERIODS:
        raise InputError(
            f"--by {by} gives {len(kept):,} periods, but a baseline holds at most {MAX_PERIODS:,}; "
            "choose longer periods, or hold the newest with --keep"
        )
    return kept
