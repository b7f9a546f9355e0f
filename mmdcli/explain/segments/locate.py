"""The segment that accounts for a column's change, if there is one."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mmdcli.explain.pool import Pool
from mmdcli.explain.segments.probes import Probe, own_scale
from mmdcli.explain.segments.splits import Changes, ProbeValues, Split
from mmdcli.explain.views import CLEAR, share_score
from mmdcli.findings import Condition
from mmdcli.records import record
from mmdcli.stats.frame import Array

CHANCE = 0.1  # Chernoff's bound on any segment standing out by chance; the true rate is about a fifth of it
RIVALS, MOST_NAMED = 3, 5
NEARLY = 0.8  # of the best z². Of such segments, the smallest is tried first
LARGEST_SHARE = 0.6  # of the rows. A change in more is one of the whole column
CONFIRMS = 2.5  # the z that will do where the test has pointed at the segment
LEAST_MOVE = 0.8  # of an outstanding segment, on `own_scale`; a quarter of it for a share
OUTSTANDING = 3.0  # times any other segment's change, where the rest moved too


class Place(NamedTuple):
    conditions: tuple[Condition, ...]
    rows: Array
    score: float  # the z² of its change
    alone: bool  # the other rows were checked, and have not changed


class _Lead(NamedTuple):
    split: Split
    changes: Changes
    code: int
    pointed_at: bool

    @property
    def score(self) -> float:
        return float(self.changes.squares[:, self.code].max())

    @property
    def probe(self) -> int:
        return int(self.changes.squares[:, self.code].argmax())

    def contrast(self, named: Sequence[int]) -> float:
        """The z by which this segment moved further than those that are not named."""
        changes, at = self.changes, (self.probe, self.code)
        rest, variance = changes.over(np.delete(np.arange(changes.mean.shape[1]), named))
        beyond = (changes.change[at] - rest[self.probe]) * np.sign(changes.change[at])
        return float(beyond / np.sqrt(changes.variance[at] + variance[self.probe]))


@record
class Search:
    pool: Pool
    column: str
    probes: Sequence[Probe]
    splits: Sequence[Split]  # by other columns

    @property
    def bar(self) -> float:
        """The z², beyond a split's doubt, that counts as a change."""
        return 2 * math.log(max(len(self.splits), 1) * len(self.probes) / CHANCE)

    def places(self, hints: Sequence[tuple[Condition, ...]], only_hints: bool) -> list[Place]:
        """Of overlapping segments, the best is the smallest that leaves no change behind."""
        leads = self._leads(hints, only_hints)
        choices = [(lead, [lead.code]) for lead in leads]
        for lead in leads:
            margins = lead.changes.squares[:, :-1].max(axis=0) - lead.split.doubt - self.bar
            several = [code for code in np.argsort(-margins).tolist() if margins[code] > 0]
            if 1 < len(several) <= MOST_NAMED:  # they go before one label only if that has many more rows
                rows = np.isin(lead.split.codes, several).sum()
                wider = (
                    i
                    for i, (one, named) in enumerate(choices)
                    if NEARLY * np.isin(one.split.codes, named).sum() > rows
                )
                choices.insert(next(wider, len(choices)), (lead, several))
        for lead, named in choices:
            if self._accounts(lead, named):
                return [self._narrowed(self._place(lead._replace(code=code), True)) for code in named]
        return [] if only_hints else self._outstanding()

    def changed(self, rows: Array, within: Split) -> bool:
        """Whether these rows changed, as a whole or in any segment, but for the mix of `within`."""
        changes = ProbeValues(self.probes, self.pool.current, rows).changes(within)
        change, variance = changes.over(np.arange(changes.mean.shape[1]))
        if (change**2 / variance).max() >= CLEAR**2:
            return True
        centred = [
            probe._replace(values=probe.values - means[within.codes])
            for probe, means in zip(self.probes, changes.mean, strict=True)
        ]
        readings = ProbeValues(centred, self.pool.current, np.flatnonzero(rows))
        return any(readings.changes(s).squares.max() > self.bar + s.doubt for s in self.splits)

    def opposed(self, split: Split) -> bool:
        """Whether the split's one segment clearly moved one way, and the other rows the other way."""
        changes = ProbeValues(self.probes, self.pool.current).changes(split)
        probe = changes.squares[:, 0].argmax()
        return bool(changes.change[probe].prod() < 0 and changes.squares[probe].min() >= CONFIRMS**2)

    def _leads(self, hints: Sequence[tuple[Condition, ...]], only_hints: bool) -> list[_Lead]:
        readings, leads = ProbeValues(self.probes, self.pool.current), []
        known = {hint for hint in hints for split in self.splits if hint in split.segments}
        for split in [*self.splits, *(Split.around(self.pool, hint) for hint in hints if hint not in known)]:
            changes = readings.changes(split)
            scores = changes.squares[:, :-1].max(axis=0) * self._steady(split)
            pointed = [split.segments.index(hint) for hint in hints if hint in split.segments]
            leads += [_Lead(split, changes, code, True) for code in pointed if scores[code] >= CONFIRMS**2]
            best = int(scores.argmax())
            if not only_hints and best not in pointed and scores[best] > self.bar + split.doubt:
                leads.append(_Lead(split, changes, best, False))
        leads = sorted(leads, key=lambda lead: lead.split.doubt - lead.score)[:RIVALS]
        close = [lead for lead in leads if lead.score >= NEARLY * leads[0].score]
        close.sort(key=lambda lead: np.count_nonzero(lead.split.codes == lead.code))
        return close + [lead for lead in leads if lead.score < NEARLY * leads[0].score]

    def _steady(self, split: Split) -> Array | bool:
        """A segment that gained or lost rows has other labels for that reason, so it explains none."""
        if all(probe.kind != "label" for probe in self.probes):
            return True
        size, sides = len(split.segments) + 1, np.split(split.codes, [self.pool.split])
        before, after = (np.bincount(codes, minlength=size)[:-1] for codes in sides)
        return np.abs(share_score(before, len(sides[0]), after, len(sides[1]))) < CLEAR

    def _accounts(self, lead: _Lead, named: list[int]) -> bool:
        rest = ~np.isin(lead.split.codes, named)
        return (
            1 - rest.mean() <= LARGEST_SHARE
            and lead.contrast(named) >= (CONFIRMS if lead.pointed_at else CLEAR)
            and not self.changed(rest, lead.split)
        )

    def _outstanding(self) -> list[Place]:
        """Where the whole column moved too: a segment that moved far more than any other of its kind."""
        probes = [p for p in self.probes if p.kind in ("missing", "label") or p.cell == 0]
        probes += own_scale(self.pool, self.column)
        if not probes:
            return []
        readings, found = ProbeValues(probes, self.pool.current), []
        least = np.array([LEAST_MOVE if probe.kind == "scale" else LEAST_MOVE / 4 for probe in probes])
        for split in self.splits:
            changes = readings.changes(split)
            sizes = np.abs(changes.change) - 2 * np.sqrt(changes.variance)
            lead = _Lead(split, changes, int((sizes[:, :-1] / least[:, None]).max(axis=0).argmax()), False)
            size, others = abs(changes.change[lead.probe, lead.code]), np.delete(sizes[lead.probe], lead.code)
            if (
                size > max(least[lead.probe], OUTSTANDING * others.max())
                and lead.contrast([lead.code]) > math.sqrt(self.bar + split.doubt)
                and (split.codes == lead.code).mean() <= LARGEST_SHARE / 2
                and np.broadcast_to(self._steady(split), len(split.segments))[lead.code]
            ):
                found.append(self._place(lead, False))
        # A segment that stayed while all the others moved also stands out, and is not to blame.
        found = [place for place in found if self.changed(place.rows, Split.whole(self.pool))]
        return [self._narrowed(max(found, key=lambda place: place.score))] if found else []

    def _place(self, lead: _Lead, alone: bool) -> Place:
        return Place(lead.split.segments[lead.code], lead.split.codes == lead.code, lead.score, alone)

    def _narrowed(self, place: Place) -> Place:
        """To the rows that have a second label too, where the others in the segment are unchanged."""
        if len(place.conditions) > 1:
            return place
        readings, best = ProbeValues(self.probes, self.pool.current, np.flatnonzero(place.rows)), place
        for split in self.splits:
            changes = readings.changes(split)
            lead = _Lead(split, changes, int(changes.squares[:, :-1].max(axis=0).argmax()), False)
            inside = split.codes == lead.code
            if (
                lead.score - split.doubt > best.score
                and lead.contrast([lead.code]) > CLEAR
                and not self.changed(place.rows & ~inside, split)
            ):
                implied = place.rows[inside].all()  # as a store implies its region
                conditions = (() if implied else place.conditions) + split.segments[lead.code]
                best = Place(conditions, place.rows & inside, lead.score - split.doubt, place.alone)
        return best
