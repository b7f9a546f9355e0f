"""The metrics of a panel or a snapshot: who is there, what changed, and each entity's own numbers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, reduce
from itertools import chain, pairwise
from typing import ClassVar

import numpy as np

from mmdcli.findings import Condition, Finding, Segment
from mmdcli.metrics.base import Kind, Metric
from mmdcli.metrics.panels import hashes_of
from mmdcli.metrics.past import Past
from mmdcli.metrics.readings import Measure, Readings
from mmdcli.records import record
from mmdcli.stats.census import BETWEEN, Census
from mmdcli.stats.frame import Array
from mmdcli.stats.summary import Summary
from mmdcli.stats.watch import EVERY_HASH

RECENT = 7  # periods. An entity is gone if all of them had it, and new if none did
LONG_HISTORY = 400  # periods, beyond which fewer entities are followed
NAMED = 5  # entities in a finding
TURNOVER = 1.5  # times the usual, which each period since the last that taught may have added
SAME = 1e-6  # numbers that differ by less, as a share, may only have been stored differently
WHOLE = 1e12  # the count of a reading of every row, which sampling does not move
ROSTER = Kind("share", 0.004, side=1, topic="roster", tails=16, relative=True, any_hour=True)


class Roster(Metric):
    """Shares of the entities. A census is no sample, so only their history says how far these may move."""

    name, two_sample = "roster", False
    kinds: ClassVar = {
        "gone": ROSTER,
        "joined": ROSTER,
        "twice": ROSTER._replace(relative=False),
        "changed": Kind("share", 0.1, topic="changed", relative=True, any_hour=True),
        "updated": Kind("share", 0.03, side=-1, topic="stale", relative=True, any_hour=True),
    }

    def read(self, table: Summary, past: Past) -> Readings:
        if not (now := table.profile.census):
            return Readings.beside([])
        recent = _recent(now, past)
        shares = {kind: len(odd) / max(1, among) for kind, (odd, among) in _roll_call(now, recent).items()}
        if recent and (gap := now.position - recent[-1].position) > 1.5:
            usual = np.median([_turnover(a, b) for a, b in pairwise(recent)] or [0])
            for kind in ("gone", "joined"):
                shares[kind] = max(shares[kind] / gap, shares[kind] - (gap - 1) * TURNOVER * usual)
        if len(recent) == 1:  # those that it happened to lack would look new
            del shares["joined"]
        measures = [Measure(kind, now.entity) for kind in shares]
        roster = Readings.of(measures, np.arcsin(np.sqrt(list(shares.values()))), 0, WHOLE)
        return Readings.beside([roster, _changes(now, recent[-1])]) if recent and gap <= 1.5 else roster

    def describe(self, measure: Measure, table: Summary, past: Summary) -> Finding | None:
        if not (now := table.profile.census) or measure.kind in ("changed", "updated"):
            return None
        assert isinstance(past, Past)
        odd, among = _roll_call(now, _recent(now, past))[measure.kind]
        shown = odd.names[np.argsort(-odd.sizes, kind="stable")[:NAMED]]
        figures = {"count": len(odd), "among": among, "sampled": odd.largest < EVERY_HASH}
        return Finding("roster", now.entity, figures, {"entities": [name.split(BETWEEN) for name in shown]})


def _recent(now: Census, past: Past) -> list[Census]:
    return [own for own in past.censuses if own.position < now.position][-RECENT:]


def _roll_call(now: Census, recent: Sequence[Census]) -> dict[str, tuple[Census, int]]:
    """For each measure of the roster, its entities and how many were looked at."""
    largest = min(own.largest for own in (now, *recent))

    def among(census: Census, looked_at: Array, odd: Array) -> tuple[Census, int]:
        looked_at = looked_at & np.r_[True, census.hashes[1:] != census.hashes[:-1]]
        found = census.take(looked_at & odd)
        return replace(found, largest=largest), int(looked_at.sum())

    def watched(census: Census, largest: int) -> Array:
        return (census.hashes <= np.uint64(largest)) | np.isin(census.hashes, now.followed)

    found = {"twice": among(now, watched(now, now.largest), np.r_[now.hashes[1:] == now.hashes[:-1], False])}
    if recent:
        last, hashes = recent[-1], [own.hashes for own in recent]
        regular = np.isin(last.hashes, reduce(np.intersect1d, hashes))
        found["gone"] = among(last, watched(last, largest), regular & ~np.isin(last.hashes, now.hashes))
        found["joined"] = among(
            now, now.hashes <= np.uint64(largest), ~np.isin(now.hashes, np.hstack(hashes))
        )
    return found


def _turnover(before: Census, after: Census) -> float:
    ours, theirs = (
        own.hashes[own.hashes <= np.uint64(min(before.largest, after.largest))] for own in (before, after)
    )
    return max(len(np.setdiff1d(ours, theirs)), len(np.setdiff1d(theirs, ours))) / max(1, len(ours))


def _changes(now: Census, last: Census) -> Readings:
    """The share of entities whose value is not that of the period before: in each column, and in any."""
    both = np.intersect1d(now.hashes, last.hashes)
    both = both[both <= np.uint64(min(now.largest, last.largest))]
    differ = {
        Measure("changed", (name,)): ~np.isclose(
            now.values_of(name, both), last.values_of(name, both), SAME, 0, equal_nan=True
        )
        for name in now.values
        if name in last.values
    }
    if differ and len(differ) == len(now.values):
        differ[Measure("updated")] = np.any(list(differ.values()), axis=0)
    return Readings.shares(differ, [flags.sum() for flags in differ.values()], len(both))


@record
class EntityValues(Metric):
    """Each number's total, and its value for each entity that is followed."""

    name, two_sample = "entities", False
    kinds: ClassVar = {
        "total": Kind("asinh", 0.08, topic="total", tails=16),
        "own": Kind("asinh", 0.02, 1.0, topic="entity", tails=40),
    }

    measures: tuple[Measure, ...] = ()

    @staticmethod
    def following(held: Sequence[Measure], periods: Sequence[Summary]) -> "EntityValues":
        """Those that are `held` stay while they come. The largest and a sample fill the room."""
        held = [measure for measure in held if is_own(measure) or is_total(measure)]
        recent = [own for period in periods if (own := period.profile.census)][-RECENT:]
        if not (taken := [own for own in recent if own.totals]):
            return EntityValues((), tuple(held))
        latest, before = max(reversed(taken), key=lambda own: len(own.totals)), followed_names(held)
        room = max(1, int(latest.room * min(1, LONG_HISTORY / len(periods))))
        largest = latest.names[np.argsort(-latest.sizes, kind="stable")[: room // 2]]
        coming = {name for own in recent for name in own.names}
        names = chain(filter(coming.__contains__, before), largest, latest.names, before)
        segments = [_segment(latest.entity, name) for name in list(dict.fromkeys(names))[:room]]
        kinds = {(measure.columns[0], is_own(measure)): measure.kind for measure in held}
        measures = []
        for column in latest.totals:
            unit = _unit(np.hstack([own.values[column] for own in taken if column in own.totals]))
            total = kinds.get((column, False), f"total:{_rounded(unit * periods[-1].rows):g}")
            each = kinds.get((column, True), f"own:{unit:g}")
            measures += [Measure(total, (column,)), *(Measure(each, (column,), one) for one in segments)]
        return EntityValues((), tuple(measures))

    @cached_property
    def _columns(self) -> dict[str, tuple[list[Measure], Array, Array]]:
        """Each column's measures, its total first; their units; and the hashes of their entities."""
        groups: dict[str, list[Measure]] = {}
        for measure in sorted(self.measures, key=is_own):
            groups.setdefault(measure.columns[0], []).append(measure)
        return {
            column: (own, np.array([unit_of(m.kind) for m in own]), hashes_of([_name(m) for m in own]))
            for column, own in groups.items()
        }

    def read(self, table: Summary, past: Past) -> Readings:
        parts, now = [], table.profile.census
        for column, (measures, units, hashes) in self._columns.items():
            if now and column in now.totals:
                values = np.where(
                    list(map(is_own, measures)), now.values_of(column, hashes), now.totals[column]
                )
                parts.append(Readings.of(measures, np.arcsinh(values / units), 0, WHOLE))
        return Readings.beside(parts)

    def describe(self, measure: Measure, table: Summary, past: Summary) -> Finding | None:
        """A total rests on the roster if the entities that are there on both sides hardly moved it."""
        assert isinstance(past, Past)
        now, column = table.profile.census, measure.columns[0]
        recent = [own for own in _recent(now, past) if column in own.totals] if now else []
        if not (now and recent and is_total(measure)):
            return None
        last = recent[-1]
        within = np.nansum(now.values_of(column, now.hashes) - last.values_of(column, now.hashes))
        stayed = abs(within) < abs(np.nansum(now.values[column]) - np.nansum(last.values[column])) / 2
        return Finding("total", measure.columns, {"stayed": bool(stayed)})


def is_own(measure: Measure) -> bool:
    return measure.kind.startswith("own:") and not measure.family


def is_total(measure: Measure) -> bool:
    return measure.kind.startswith("total:") and not measure.family


def unit_of(kind: str) -> float:
    """Well above it a number is judged by its ratio to the forecast, and below by the difference."""
    return float(kind.partition(":")[2] or 1)


def followed_names(measures: Sequence[Measure]) -> list[str]:
    return list(dict.fromkeys(_name(measure) for measure in measures if is_own(measure)))


def worth_keeping(readings: Readings, periods: Sequence[Summary]) -> Readings:
    """Without the entities that have made room, and the readings that take entities for random labels.

    Those give way once the roster has a history.
    """
    taken = [own for period in periods if (own := period.profile.census)]
    if not taken or len(taken) < min(len(periods), RECENT):
        return readings
    entity, every = {*taken[-1].entity}, taken[-1].largest == EVERY_HASH and len(taken[-1]) <= taken[-1].room

    followed = {measure.segment for measure in EntityValues.following(readings.measures, periods).measures}

    def stays(measure: Measure) -> bool:
        if is_own(measure):
            return measure.segment in followed
        if entity.isdisjoint(measure.involved) or measure.kind in Roster.kinds:
            return True
        if not every and len(entity) > 1:  # a store is a segment where its products are not all followed
            return True
        watched = ".watched" in measure.kind and "repeats" not in measure.kind
        return not entity.isdisjoint(measure.columns) and (measure.kind == "missing" or watched)

    return readings.where(stays)


def _unit(values: Array) -> float:
    """Far below the usual size. Where numbers have both signs, ratios mean nothing, so it is far above."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    if not len(sizes):
        return 1.0
    if (values < 0).any() and (values > 0).any():
        return _rounded(3 * np.quantile(sizes, 0.75))
    return max(_rounded(np.quantile(sizes, 0.1) / 10), 3.0 * bool((sizes == np.floor(sizes)).all()))


def _rounded(unit: float) -> float:
    return float(10 ** np.clip(np.round(np.log10(unit)), -100, 100))


def _segment(entity: tuple[str, ...], name: str) -> Segment:
    return tuple(map(Condition, entity, name.split(BETWEEN, len(entity) - 1)))


def _name(measure: Measure) -> str:
    return BETWEEN.join(str(condition.label) for condition in measure.segment)
