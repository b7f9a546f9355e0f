"""Who is in a panel or a snapshot, who has lost a value, and how many changed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import pairwise
from typing import ClassVar

import numpy as np

from mmdcli.findings import Finding
from mmdcli.metrics.base import Kind, Metric
from mmdcli.metrics.past import Past
from mmdcli.metrics.readings import Measure, Readings
from mmdcli.stats.census import BETWEEN, Census
from mmdcli.stats.frame import Array
from mmdcli.stats.summary import Summary
from mmdcli.stats.watch import EVERY_HASH

RECENT = 7  # periods. An entity is gone if all of them had it, and new if none did
WEEK = 7  # periods between two that are alike
NAMED = 5  # entities in a finding
TURNOVER = 1.5  # times the usual, which each period since the last that taught may have added
SAME = 1e-6  # numbers that differ by less, as a share, may only have been stored differently
WHOLE = 1e12  # the count of a reading of every row, which sampling does not move
ROSTER = Kind("share", 0.004, side=1, topic="roster", tails=16, relative=True, any_hour=True)
LACKING = ("gone", "absent")  # which a part of a period cannot tell

Odd = tuple[Census, int]  # the entities that a measure counts, and how many it looked at


class Roster(Metric):
    """Shares of the entities. A census is no sample, so only their history says how far these may move."""

    name, two_sample = "roster", False
    kinds: ClassVar = {
        "gone": ROSTER,
        # A root would stretch the step from none to one, so that a few stray absences excused many.
        "absent": ROSTER._replace(scale="plain", floor=1e-4, spreads=1.0, tails=40),
        "joined": ROSTER,
        "twice": ROSTER._replace(relative=False),
        "emptied": ROSTER._replace(topic="emptied"),
        "changed": Kind("share", 0.1, topic="changed", relative=True, any_hour=True),
        "updated": Kind("share", 0.03, side=-1, topic="stale", relative=True, any_hour=True),
    }

    def read(self, table: Summary, past: Past) -> Readings:
        if not (now := table.profile.census):
            return Readings.beside([])
        earlier = _earlier(now, past)
        recent = earlier[-RECENT:]
        shares = {kind: len(odd) / max(1, among) for kind, (odd, among) in _roll_call(now, earlier).items()}
        if recent and (gap := now.position - recent[-1].position) > 1.5:
            usual = np.median([_turnover(a, b) for a, b in pairwise(recent)] or [0])
            for kind in shares.keys() - {"twice"}:
                shares[kind] = max(shares[kind] / gap, shares[kind] - (gap - 1) * TURNOVER * usual)
        if len(recent) == 1:  # those that it happened to lack would look new
            del shares["joined"]
        absent = shares.pop("absent", np.nan)
        measures = {Measure(kind, now.entity): share for kind, share in shares.items()}
        for column, (odd, among) in _emptied(now, earlier).items():
            stray = odd.any() and _has_had_gaps(column, now, earlier)  # then one more is no news
            measures[Measure("emptied", (column,))] = (odd.sum() - stray) / among
        parts = [
            Readings.of(measures, np.arcsin(np.sqrt(list(measures.values()))), 0, WHOLE),
            Readings.of([Measure("absent", now.entity)], absent, absent, WHOLE),
        ]
        return Readings.beside([*parts, _changes(now, recent[-1])] if recent and gap <= 1.5 else parts)

    def describe(self, measure: Measure, table: Summary, past: Summary) -> Finding | None:
        if not (now := table.profile.census) or measure.kind in ("changed", "updated"):
            return None
        assert isinstance(past, Past)
        if measure.kind == "emptied":
            rows, among = _emptied(now, _earlier(now, past))[measure.columns[0]]
            odd = now.take(rows)
        else:
            odd, among = _roll_call(now, _earlier(now, past))[measure.kind]
        shown = odd.names[np.argsort(-odd.sizes, kind="stable")[:NAMED]]
        figures = {"count": len(odd), "among": among, "sampled": odd.largest < EVERY_HASH}
        names = [name.split(BETWEEN) for name in shown]
        return Finding("roster", now.entity, figures, {"entities": names})


def _earlier(now: Census, past: Past) -> list[Census]:
    return [own for own in past.censuses if own.position < now.position]


def _roll_call(now: Census, earlier: Sequence[Census]) -> dict[str, Odd]:
    def among(census: Census, looked_at: Array, odd: Array, largest: int) -> Odd:
        looked_at = looked_at & np.r_[True, census.hashes[1:] != census.hashes[:-1]]
        return replace(census.take(looked_at & odd), largest=largest), int(looked_at.sum())

    def watched(census: Census, largest: int) -> Array:
        return (census.hashes <= np.uint64(largest)) | census.among(now.followed)

    repeated = np.r_[now.hashes[1:] == now.hashes[:-1], False]
    found = {"twice": among(now, watched(now, now.largest), repeated, now.largest)}
    if recent := earlier[-RECENT:]:
        last, hashes = recent[-1], [own.hashes for own in recent]
        largest = min(own.largest for own in (now, *recent))
        lacking = last.among(reduce(np.intersect1d, hashes)) & ~last.among(now.hashes)
        found["gone"] = among(last, watched(last, largest), lacking, largest)
        new = ~now.among(np.hstack(hashes))
        found["joined"] = among(now, now.hashes <= np.uint64(largest), new, largest)
    if like := _like(now, earlier):
        left, largest = np.zeros(len(like), bool), min(now.largest, like.largest)
        # One that has missed its own day since then has left, and was counted on that day.
        for since in [own for own in earlier if own.position > like.position][-RECENT:]:
            before = _like(since, earlier) or like
            left = (left | like.among(before.hashes)) & ~like.among(since.hashes)
            largest = min(largest, since.largest, before.largest)
        found["absent"] = among(like, watched(like, largest) & ~left, ~like.among(now.hashes), largest)
    return found


def _like(now: Census, earlier: Sequence[Census]) -> Census | None:
    """The latest that is whole weeks before it."""
    apart = ((round(now.position - own.position), own) for own in reversed(earlier))
    return next((own for periods, own in apart if periods > 0 and periods % WEEK == 0), None)


def _emptied(now: Census, earlier: Sequence[Census]) -> dict[str, tuple[Array, int]]:
    """For each column, the rows that lack a value although their entity always had one, and how many did."""
    found, places = {}, dict[float, tuple[Array, Array]]()
    for column, blank in now.blanks.items():
        had, lacked = np.zeros((2, len(now)), bool)
        for own in [own for own in earlier if column in own.blanks][-RECENT:]:
            if own.position not in places:
                places[own.position] = now.among(own.hashes), own.hashes[:-1].searchsorted(now.hashes)
            there, rows = places[own.position]
            had, lacked = had | there, lacked | (there & own.blanks[column][rows])
        if (always := had & ~lacked).any():
            found[column] = always & blank, int(always.sum())
    return found


def _has_had_gaps(column: str, now: Census, earlier: Sequence[Census]) -> bool:
    """Some entity that has a value in this column once lacked it."""
    lacked = [own.hashes[own.blanks[column]] for own in earlier if column in own.blanks]
    return bool((now.among(np.hstack(lacked)) & ~now.blanks[column]).any())


def _turnover(before: Census, after: Census) -> float:
    ours, theirs = before.sampled_alike(after)
    return max(len(np.setdiff1d(ours, theirs)), len(np.setdiff1d(theirs, ours))) / max(1, len(ours))


def _changes(now: Census, last: Census) -> Readings:
    """The share of entities whose value is not that of the period before: in each column, and in any."""
    both = np.intersect1d(now.once, last.once)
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
