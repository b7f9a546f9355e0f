"""A panel's numbers: their totals, and their values for each entity and each value of a pair's keys."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import ClassVar

import numpy as np

from mmdcli.findings import Condition, Segment
from mmdcli.metrics.base import Kind, Metric
from mmdcli.metrics.panels import hashes_of
from mmdcli.metrics.past import Past
from mmdcli.metrics.readings import Measure, Readings
from mmdcli.metrics.roster import RECENT, WHOLE, Roster
from mmdcli.records import record
from mmdcli.stats.census import BETWEEN, MEMBERS
from mmdcli.stats.frame import Array
from mmdcli.stats.summary import Summary
from mmdcli.stats.watch import EVERY_HASH

LONG_HISTORY = 400  # periods, beyond which fewer entities are followed
FEWEST_MEMBERS = 5  # of a subtotal. A smaller one jumps when an entity is away, which the roster judges
OWN = Kind("asinh", 0.02, 1.0, topic="entity", tails=40)


@record
class EntityValues(Metric):
    """The name of a measure's kind ends in its unit, which `scales.py` chooses."""

    name, two_sample = "entities", False
    kinds: ClassVar = {
        "total": Kind("asinh", 0.08, topic="total", tails=16),
        "own": OWN,
        "subtotal": OWN._replace(floor=0.08),
    }

    measures: tuple[Measure, ...] = ()

    @staticmethod
    def following(held: Sequence[Measure], periods: Sequence[Summary]) -> "EntityValues":
        """Those that are `held` stay while they come. The largest and a sample fill the room."""
        held = [measure for measure in held if is_followed(measure) or is_total(measure)]
        recent = [own for period in periods if (own := period.profile.census)][-RECENT:]
        if not (taken := [own for own in recent if own.totals]):
            return EntityValues((), tuple(held))
        latest, part = max(reversed(taken), key=lambda own: len(own.totals)), LONG_HISTORY / len(periods)
        kinds = {(m.columns[0], _keys(m)): m.kind for m in held}
        measures = [Measure(kinds.get((column, ()), "total:1"), (column,)) for column in latest.totals]
        subtotals = (own.take(own.values[MEMBERS] >= FEWEST_MEMBERS) for own in latest.subtotals)
        for census in (latest, *subtotals):
            keys, room = census.entity, census.room if census is latest else latest.room_by_key
            room, before = max(1, int(room * min(1, part))), [_name(m) for m in held if _keys(m) == keys]
            largest = census.names[np.argsort(-census.sizes, kind="stable")[: room // 2]]
            coming = {name for own in recent if (same := own.by(keys)) for name in same.names}
            names = chain(filter(coming.__contains__, before), largest, census.names, before)
            segments = [_segment(keys, name) for name in list(dict.fromkeys(names))[:room]]
            for column in latest.totals:
                kind = kinds.get((column, keys), "own:1" if census is latest else "subtotal:1")
                measures += (Measure(kind, (column,), one) for one in segments)
        return EntityValues((), tuple(measures))

    @cached_property
    def _groups(self) -> list[tuple[list[Measure], Array, Array]]:
        """The measures of one column and keys, their units, and the hashes of their entities."""
        groups = [[measure] for measure in self.measures if is_total(measure)]
        groups += ([self.measures[i] for i in own] for own in peers_of(self.measures).values())
        return [
            (own, np.array([unit_of(m.kind) for m in own]), hashes_of([_name(m) for m in own]))
            for own in groups
        ]

    def read(self, table: Summary, past: Past) -> Readings:
        parts, now = [], table.profile.census
        for measures, units, hashes in self._groups:
            (column,), keys = measures[0].columns, _keys(measures[0])
            if now and (census := now.by(keys or now.entity)) and column in census.totals:
                values = census.values_of(column, hashes) if keys else now.totals[column]
                parts.append(Readings.of(measures, np.arcsinh(values / units), 0, WHOLE))
        return Readings.beside(parts)


def peers_of(measures: Sequence[Measure]) -> dict[tuple[str, ...], list[int]]:
    """The places of those that follow one column by the same keys."""
    groups: dict[tuple[str, ...], list[int]] = {}
    for i, measure in enumerate(measures):
        if is_followed(measure):
            groups.setdefault(measure.involved, []).append(i)
    return groups


def is_followed(measure: Measure) -> bool:
    return measure.kind.startswith(("own:", "subtotal:")) and not measure.family


def is_of_census(measure: Measure) -> bool:
    return not measure.family and measure.kind.partition(":")[0] in (*Roster.kinds, *EntityValues.kinds)


def is_own(measure: Measure) -> bool:
    return measure.kind.startswith("own:") and not measure.family


def is_total(measure: Measure) -> bool:
    return measure.kind.startswith("total:") and not measure.family


def is_summed(measure: Measure) -> bool:
    return measure.kind.startswith(("total:", "subtotal:")) and not measure.family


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
        if is_followed(measure):
            return measure.segment in followed
        if entity.isdisjoint(measure.involved) or measure.kind in Roster.kinds:
            return True
        if not every and len(entity) > 1:  # a store is a segment where its products are not all followed
            return True
        watched = ".watched" in measure.kind and "repeats" not in measure.kind
        return not entity.isdisjoint(measure.columns) and (measure.kind == "missing" or watched)

    return readings.where(stays)


def _keys(measure: Measure) -> tuple[str, ...]:
    return measure.involved[1:]


def _segment(entity: tuple[str, ...], name: str) -> Segment:
    return tuple(map(Condition, entity, name.split(BETWEEN, len(entity) - 1)))


def _name(measure: Measure) -> str:
    return BETWEEN.join(str(condition.label) for condition in measure.segment)
