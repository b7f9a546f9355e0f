"""A baseline made of periods."""

from collections.abc import Collection, Mapping
from dataclasses import field, replace
from functools import cached_property

import numpy as np

from mmdcli.errors import InputError
from mmdcli.facts import Fact, fact
from mmdcli.metrics.entities import followed_names
from mmdcli.metrics.panels import hashes_of
from mmdcli.metrics.roster import Roster
from mmdcli.records import record
from mmdcli.refset.calendar import Calendar
from mmdcli.refset.censuses import with_censuses
from mmdcli.refset.ledger import EveryRow, Ledger, measured
from mmdcli.refset.periods import fingerprint, pooled, thinned
from mmdcli.stats.census import Census
from mmdcli.stats.frame import Schema
from mmdcli.stats.seeds import generator
from mmdcli.stats.summary import MAX_PERIODS, Summary
from mmdcli.stats.zones import clocks_change

MIN_PERIODS, FEW_PERIODS = 3, 14


@record
class History:
    by: str
    periods: dict[str, Summary]  # oldest first
    sources: dict[str, tuple[str, ...]]  # for each period, fingerprints of the exports that it was made from
    seed: int
    ledger: Ledger = field(default_factory=Ledger)  # what the gate forecasts from
    zone: str | None = None  # in which the periods are cut. None: on each time's own clock

    @property
    def schema(self) -> Schema:
        return next(iter(self.periods.values())).schema

    @property
    def entity(self) -> tuple[str, ...]:
        """The columns that name its rows, if it is a panel."""
        censuses = (period.profile.census for period in self.periods.values())
        return next((own.entity for own in censuses if own is not None), ())

    @property
    def rests(self) -> bool:
        """It is a snapshot that has had periods in which nothing changed."""
        readings = self.ledger.readings.where(lambda measure: measure.kind == "updated")
        return bool((readings.value[[self.ledger.teaches(name) for name in self.periods]] == 0).any())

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

    def period_seconds(self, otherwise: float) -> float:
        start, end = self.calendar.bounds(next(reversed(self.periods)))
        return (end - start) * self.calendar.stride if self.calendar.unit else otherwise

    def clocks_change(self, name: str) -> bool:
        """This period is an hour that the clocks repeat or skip."""
        start = self.calendar.start(name)
        return bool(start and self.calendar.unit == "hour" and clocks_change(start, self.zone))

    def teaching(self, subjects: Collection[str]) -> list[str]:
        """The periods that the gate learns all of these from."""
        marks = ((name, self.ledger.excluded.get(name, ())) for name in self.periods)
        return [name for name, mark in marks if mark is not None and {*mark}.isdisjoint(subjects)]

    def holding(
        self,
        periods: dict[str, Summary],
        sources: Mapping[str, tuple[str, ...]],
        keep: int | None,
        every_row: EveryRow | None,
    ) -> "History":
        """With the newest of these periods in place of its own. Those that it did not have are measured."""
        periods = _newest(periods, self.by, keep)
        fresh = {name for name, period in periods.items() if period is not self.periods.get(name)}
        ledger = measured(self.ledger, self.by, periods, fresh, self.seed, every_row)
        return replace(
            self, periods=thinned(periods), sources={n: sources[n] for n in periods}, ledger=ledger
        )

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
    ledger: Ledger | None = None,
    zone: str | None = None,
) -> History:
    """Measure each period. With `keep`, only so many of the newest are held. `ledger` has no readings yet."""
    sources = {name: (fingerprint(period),) for name, period in periods.items()}
    return History(by, {}, {}, seed, ledger or Ledger(), zone).holding(periods, sources, keep, every_row)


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
