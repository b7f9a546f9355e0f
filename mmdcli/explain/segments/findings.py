"""Findings that say where: each suspect column is searched, and a segment takes the place of its signals."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mmdcli.explain.columns import retold
from mmdcli.explain.pool import Pool
from mmdcli.explain.segments.describe import change_within, likeliest_culprit, misfit, residual_shift
from mmdcli.explain.segments.locate import LARGEST_SHARE, Place, Search
from mmdcli.explain.segments.mix import changed_mix
from mmdcli.explain.segments.probes import probes_of
from mmdcli.explain.segments.splits import FEW_CODES, Split, likely_splits
from mmdcli.explain.views import CLEAR, share_score
from mmdcli.facts import Fact, fact
from mmdcli.findings import Finding, Segment
from mmdcli.stats.answers import ASKED, WITHIN
from mmdcli.stats.frame import Array
from mmdcli.stats.partition import meets
from mmdcli.verdict.causes import loosened
from mmdcli.verdict.decide import Verdict

SUSPECTS, PAIRS = 6, 2
OF_RELATIONS = ("segment.residual", "segment.misfit")
OF_OWN_VALUES = ("rank", "spread", "mix of labels", "label test")
ECHO = 0.8  # two segments are one if this share of the smaller one's rows are in the other


class _Found(NamedTuple):
    finding: Finding
    place: Place


class Locator:
    """Under --group, rows are not independent, so only segments that the test pointed at are named."""

    def __init__(self, pool: Pool, verdict: Verdict, grouped: bool) -> None:
        self.pool, self.verdict, self.grouped = pool, verdict, grouped
        self.signals = [finding for finding in verdict.findings if self._searchable(finding)]
        tied = [one for one in self.signals if len(one.columns) > 1 and one.kind != WITHIN]
        self.related = [name for signal in tied for name in signal.columns]
        self.related += [name for one in self.signals if one.kind in ASKED for name in one.columns[:1]]
        pairs = [one for one in verdict.alerts if one.measure == "relation" and one.columns[1:]]
        self.related += [
            name
            for pair in sorted(pairs, key=lambda one: -(one.effect or 0))[:PAIRS]
            for name in pair.columns
        ]
        self.loose = loosened(verdict.findings)
        self.effects = {column.name: column.effect for column in verdict.columns if column.drift}
        self._searches: dict[str, Search] = {}

    def findings(self) -> list[Finding]:
        """The verdict's, with each signal placed or put in its column's units."""
        blanks = self.pool.frame.schema.blanks
        watched = [column.name for column in self.verdict.watched if column.drift and column.name in blanks]
        named = dict.fromkeys([*self.effects, *self.related, *watched])
        muted = {column.name for column in self.verdict.columns if column.muted}
        suspects = [name for name in named if self._plain(name) and name not in muted][:SUSPECTS]
        mixes = {name: mix for name in suspects if (mix := self._mix(name))}
        found = [one for name in suspects if name not in mixes for one in self._placed(name)]
        if found and all(one.finding.kind in OF_RELATIONS for one in found):
            place = max((one.place for one in found), key=lambda place: place.score)
            if (culprit := likeliest_culprit(self.pool, place.rows)) and culprit not in (*suspects, *muted):
                found += self._placed(culprit, place.conditions)
        found = _without_echoes(found)
        findings = [one.finding for one in found]
        causes = {name: one.columns[:1] for one in findings for name in one.columns[1:]}
        causes |= {name: mix.rests_on for name, mix in mixes.items()}
        for finding in self.verdict.findings:
            if finding.family == "columns" and finding.columns[0] in causes:
                findings.append(replace(finding, rests_on=causes[finding.columns[0]]))
            elif not self._searchable(finding):
                findings.append(finding)
            elif self._is_news(finding, found):
                findings.append(self._signal(finding))
        return [*findings, *mixes.values()]

    @cached_property
    def splits(self) -> list[Split]:
        return likely_splits(self.pool)

    def search(self, column: str) -> Search:
        if column not in self._searches:
            others = [split for split in self.splits if split.columns.isdisjoint({column, *self.loose})]
            own = probes_of(self.pool, column, column in self.related)
            self._searches[column] = Search(self.pool, column, own, others)
        return self._searches[column]

    def _plain(self, column: str) -> bool:
        return self.pool.frame.schema.kinds.get(column) in ("numeric", "categorical")

    def _searchable(self, finding: Finding) -> bool:
        """A signal that speaks of numbers and labels only."""
        if finding.kind != finding.family or not (finding.drift and finding.columns):
            return False
        return all(map(self._plain, [finding.columns[0], *(one.column for one in finding.segment)]))

    def _placed(self, column: str, *more: Segment) -> list[_Found]:
        hints = [signal.segment for signal in self.signals if column in signal.columns]
        hints = [hint for hint in (*hints, *more) if hint and all(one.column != column for one in hint)]
        if not (hints or any(column not in s.columns for s in self.splits)) or not self.search(column).probes:
            return []
        search = self.search(column)
        places = [place for place in search.places(hints, self.grouped) if not self._recoded(place)]
        for cause in self._causes(column)[:2]:  # its mix changes within other columns' segments too
            places = [place for place in places if search.changed(place.rows, cause)]
        return [_Found(self._within(column, place, places), place) for place in places]

    def _recoded(self, place: Place) -> bool:
        """A measurement's value gained rows, as 0 does when it becomes a default. They are other rows."""
        before, after = np.split(place.rows, [self.pool.split])
        if abs(share_score(before.sum(), len(before), after.sum(), len(after))) < CLEAR:
            return False
        numbers = [
            one.column for one in place.conditions if one.low is not None and one.column in self.effects
        ]
        return any(len(np.unique(self.pool.numbers(name))) > FEW_CODES for name in numbers)

    def _within(self, column: str, place: Place, places: Sequence[Place] = ()) -> Finding:
        own = self.search(column).probes
        change = change_within(self.pool, column, own, place.rows) if own else fact("segment.other", column)
        figures = {
            "share": float(place.rows[self.pool.split :].mean()),
            "elsewhere": "unchecked" if not places else "unchanged" if place.alone else "changed",
            "others": max(len(places) - 1, 0),
        }
        return self._told(replace(change, figures={**change.figures, **figures}), segment=place.conditions)

    def _told(self, account: Fact, segment: Segment = (), rests_on: tuple[str, ...] = ()) -> Finding:
        """On the evidence of the alert that put its column under suspicion."""
        alerts = [one for one in self.verdict.alerts if one.columns]
        alert = next((one for one in alerts if account.columns[0] in one.columns), alerts[0])
        return replace(retold(alert, account), segment=segment, rests_on=rests_on, family="")

    def _is_news(self, signal: Finding, found: Sequence[_Found]) -> bool:
        """Whether the segments that were found leave something of this signal untold."""
        own = [one.place for one in found if not {*one.finding.columns}.isdisjoint(signal.columns)]
        if signal.kind in ASKED:
            return all(place.conditions != signal.segment for place in own)
        if not own:  # a residual is upset by whatever happened in its segment
            echo = any(one.place.conditions == signal.segment for one in found)
            return not (echo and len(signal.columns) > 1)
        if any(place.alone for place in own) or not (conditions := signal.segment):
            return False
        rows = meets(self.pool.frame, conditions)
        return not any((place.rows & rows).sum() > rows.sum() / 4 for place in own)

    def _signal(self, signal: Finding) -> Finding:
        """Its segment stays only if the other rows show no change, for it may be just the clearest case."""
        conditions = signal.segment
        column, rows = signal.columns[0], meets(self.pool.frame, conditions)
        if conditions and signal.kind != WITHIN and self._changed_outside(column, conditions):
            return _measured(
                replace(signal, segment=(), examples={}, observed=None, expected=None), self.pool, True
            )
        if conditions and signal.measure in OF_OWN_VALUES:
            return self._within(column, Place(conditions, rows, 0.0, False))
        return _measured(signal, self.pool, rows)

    def _changed_outside(self, column: str, conditions: Segment) -> bool:
        split, search = Split.around(self.pool, conditions), self.search(column)
        if self._recoded(Place(conditions, split.codes == 0, 0.0, False)):
            return True
        if search.probes and search.opposed(split):
            return False  # said of all rows, it would be untrue
        if conditions[0].low == conditions[0].high and np.mean(split.codes == 0) > LARGEST_SHARE:
            return True  # too few rows are left to tell, and so common a label says little
        return bool(search.probes) and replace(search, splits=()).changed(split.codes == 1, split)

    def _causes(self, column: str) -> list[Split]:
        """Splits by the columns that moved more than this one, as one must whose mix accounts for it.

        The effect of many labels reads low, since more is taken off it for chance.
        """
        own, labels = self.effects.get(column, 0), self.pool.frame.schema.categorical
        least = {name: own / 2 if name in labels and column not in labels else own for name in self.effects}
        moved = [name for name, effect in self.effects.items() if name != column and effect > least[name]]
        return [split for name in moved for split in self.splits if split.columns == {name}]

    def _mix(self, column: str) -> Finding | None:
        causes = self._causes(column) if column in self.effects and not self.grouped else []
        cause = changed_mix(self.search(column), causes) if causes and self.search(column).probes else None
        return self._told(fact("mix", column, segment=cause), rests_on=(cause,)) if cause else None


def _measured(signal: Finding, pool: Pool, rows: Array | bool) -> Finding:
    """In its column's own units. The test works on ranks and scores, which say little.

    It gains a `shift` from what the other columns predict, or the shares of rows `beyond` a distance from it.
    """
    measure, column = signal.measure, signal.columns[0]
    if measure == "residual":
        found = residual_shift(pool, column, rows, "") or misfit(pool, column, rows, "")
    elif measure.startswith(("misfit", "product")):
        found = misfit(pool, column, rows, "")
        shifted = found and measure.startswith("misfit") and residual_shift(pool, column, rows, "")
        if found and shifted and abs(shifted.figures["shift"]) >= found.figures["beyond"] / 3:
            found = shifted
    else:  # missing values and odd pairs are counted in rows already
        return signal
    figures = {**signal.figures, **(found.figures if found else {})}
    return replace(retold(signal, Fact(signal.kind, signal.columns, figures)), measure=measure)


def _without_echoes(found: Sequence[_Found]) -> list[_Found]:
    """A faulty column upsets its partners' residuals, and makes segments of its own new values."""
    kept: list[_Found] = []
    for one in sorted(found, key=lambda one: (one.finding.kind in OF_RELATIONS, -one.place.score)):
        at = next((i for i, earlier in enumerate(kept) if _echoes(one, earlier)), None)
        if at is None:
            kept.append(one)
        elif _rivals(one, kept[at]):
            columns = (*kept[at].finding.columns, *one.finding.columns)
            kept[at] = kept[at]._replace(finding=replace(kept[at].finding, columns=columns))
    return sorted(kept, key=lambda one: -one.place.score)


def _rivals(new: _Found, old: _Found) -> bool:
    """Two columns no longer fit each other in a segment, and nothing tells which of them moved."""
    alike = new.place.conditions == old.place.conditions and new.place.score >= old.place.score / 2
    return alike and old.finding.kind in OF_RELATIONS and len(old.finding.columns) == 1


def _echoes(new: _Found, old: _Found) -> bool:
    if any(condition.column in old.finding.columns for condition in new.place.conditions):
        return True
    rows, others = new.place.rows, old.place.rows
    same = (rows & others).sum() >= ECHO * min(rows.sum(), others.sum())
    if new.finding.kind in OF_RELATIONS:  # it shows most where the faulty column matters most
        return bool(same or (old.finding.kind not in OF_RELATIONS and (rows & others).any()))
    return bool(same) and new.finding.columns[0] in old.finding.columns
