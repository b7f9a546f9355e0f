"""The combinations family: pairs of values that seldom share a row, such as a product and another's price."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple, Self, TypeVar

import numpy as np

from mmdcli.records import record
from mmdcli.stats.evidence import Feature
from mmdcli.stats.families.base import Gap, Pilot
from mmdcli.stats.families.coordinates import Encoded
from mmdcli.stats.families.keys import BINNED, exact_kind, key_counts, keys
from mmdcli.stats.families.pairs import studied_columns
from mmdcli.stats.families.screen import PairScreen
from mmdcli.stats.frame import Array, Schema

MAX_COLUMNS, MAX_PAIRS, CANDIDATES = 24, 14, 20
SCREENED_CELLS, JUDGED_ROWS = 1 << 17, 3_000  # the first: rows × pairs of keys
SLOT_BITS = 20  # counts are looked up by a hash's leading bits, and few cells share a slot
FEW_VALUES = 32  # a number with more is also cut into ranges
DOUBTS = (0.4, 2.0, 12.0)  # rows' worth of weight that a key gives to its target's overall shares
ODDS = 10  # against a stray row: a pair must be this much rarer than chance to count as half odd
ROWS_TO_COMBINE, LEAST_GAIN, LEAST_MERIT = 100, 0.05, 0.4

T = TypeVar("T")


@record
class Combinations(PairScreen):
    """For pairs of a target and a key that tells much about it: how odd the row's target is for its key."""

    name, sees = "combinations", "values that do not belong together"
    gated, costly = False, True  # it learns the pilot by heart, so every later period would look odd
    saved_as = ("prior", "kinds", "pairs", "doubts", "contrasts", "rows", "slots", "counts")
    kinds: Array  # of keys
    pairs: Array  # (pairs, 2): the target's and the key's position in `kinds`
    doubts: Array  # (pairs, 1)
    contrasts: Array  # by how much a stray row is odder than another
    rows: int  # of the pilot
    slots: Array  # of the values and pairs of values that the pilot has more than once
    counts: Array  # their rows, less one: a row of the pilot must not vouch for itself

    @classmethod
    def fit(cls, pilot: Pilot) -> Self:
        rows = len(pilot.rows.frame)
        # A row that both tables have would vouch for itself, and make all others look odd.
        kinds = _kinds(pilot) if rows >= ROWS_TO_COMBINE and not pilot.twins else np.zeros((0, 2), int)
        hashes, tally = keys(pilot.rows, kinds), _Tally()
        alone = [tally(one) - 1 for one in hashes]
        found = (_judged(a, b, hashes, alone, tally) for a, b in _candidates(hashes, kinds[:, 0]))
        ranked = sorted((pair for pair in found if pair.merit >= LEAST_MERIT), reverse=True)
        best = _spread_over_columns(ranked, [kinds[list(p.kinds), 0].tolist() for p in ranked], MAX_PAIRS)
        used, pairs = np.unique(np.array([pair.kinds for pair in best], int), return_inverse=True)
        hashes, pairs = hashes[used], pairs.reshape(-1, 2)
        cells = np.sort(_slots(np.vstack([hashes, hashes[pairs].sum(axis=1, dtype=np.uint32)])), axis=1)
        slots, counts = np.unique(cells[:, 1:][cells[:, 1:] == cells[:, :-1]], return_counts=True)
        doubts = np.array([pair.doubt for pair in best], np.float32)[:, None]
        prior = np.array([min(pair.merit, 2.0) for pair in best])
        contrasts = np.array([pair.contrast for pair in best])
        return cls(prior, kinds[used], pairs, doubts, contrasts, rows, slots, counts.astype(np.uint16))

    @property
    def columns(self) -> Array:
        """(pairs, 2): the target, and the key."""
        return self.kinds[self.pairs, 0]

    def features(self, schema: Schema) -> list[Feature]:
        return [Feature((schema.names[a], schema.names[b]), "odd pairs") for a, b in self.columns]

    def values(self, rows: Encoded) -> Array:
        return rows.once("oddness", self._oddness, rows)

    def describe(self, feature: int, means: Array, gap: Gap) -> tuple[float, float, float]:
        before, after = means[:, feature].tolist()
        return before, after, min(gap.size / float(self.contrasts[feature]), 1.0)

    def _oddness(self, rows: Encoded) -> Array:
        hashes, (target, key) = keys(rows, self.kinds), self.pairs.T
        alone, together = (
            self._table.take(_slots(cells)).astype(np.float32)
            for cells in (hashes, hashes[target] + hashes[key])
        )
        return _oddness(_lift(together, alone[key], (alone[target] + 0.5) / self.rows, self.doubts))

    @cached_property
    def _table(self) -> Array:
        table = np.zeros(1 << SLOT_BITS if len(self.pairs) else 1, np.uint16)
        table[self.slots] = self.counts
        return table


def _slots(hashes: Array) -> Array:
    return hashes >> (32 - SLOT_BITS)


def _lift(together: Array, key: Array, share: Array, doubt: Array | float) -> Array:
    """How much likelier the key makes the target: from other rows with both, other rows with the key."""
    return (together / share + doubt) / (key + doubt)


def _oddness(lift: Array) -> Array:
    """The chance that a row is a stray one, whose target was drawn without regard to its key."""
    return 1 / (1 + ODDS * lift)


class _Tally:
    """Counts of hashes, in one table that is wiped after each use."""

    def __init__(self) -> None:
        self.table = np.zeros(1 << SLOT_BITS, np.uint16)

    def __call__(self, cells: Array, asked: Array | None = None) -> Array:
        """How many of `cells` equal each of those `asked` for, which by default are the cells themselves."""
        slots = _slots(cells).astype(np.intp)
        np.add.at(self.table, slots, np.uint16(1))
        counts = self.table.take(slots if asked is None else _slots(asked))
        self.table[slots] = 0
        return counts.astype(np.float32)


class _Pair(NamedTuple):
    merit: float  # how far stray rows would stand out from the pilot's, in standard deviations
    kinds: tuple[int, int]
    doubt: float
    contrast: float = 1.0  # the mean oddness of stray rows, less that of the others


def _kinds(pilot: Pilot) -> Array:
    """Labels and numbers that repeat go by their values. Numbers with many values go by their ranges too."""
    rows, kinds = pilot.rows, []
    for column in studied_columns(pilot, MAX_COLUMNS).tolist():
        numeric, how = column < len(rows.levels), exact_kind(rows, column)
        counts = key_counts(rows, column, how)[1]
        if len(counts) > 1 and np.sum(counts == 1) < 0.7 * (len(rows.frame) - counts.max()):
            kinds.append((column, how))
        if numeric and len(counts) > FEW_VALUES:
            kinds.append((column, BINNED))
    return np.array(kinds, int).reshape(-1, 2)


def _candidates(hashes: Array, columns: Array) -> list[tuple[int, int]]:
    """The pairs of keys whose combinations repeat far more often than they do with one of them shuffled."""
    hashes, found = hashes[:, : max(768, 2 * SCREENED_CELLS // max(len(hashes), 1) ** 2)], []
    shuffled, chance = np.roll(hashes, 1, axis=1), 2 / np.sqrt(hashes.shape[1])
    for a in range(len(hashes)):
        others = np.flatnonzero(columns > columns[a])
        gains = _crowding(hashes[a] + hashes[others]) - _crowding(hashes[a] + shuffled[others])
        found += [
            (gain, a, b) for gain, b in zip(gains.tolist(), others.tolist(), strict=True) if gain > chance
        ]
    pairs = [(a, b) for _, a, b in sorted(found, reverse=True)]
    return _spread_over_columns(pairs, [[columns[a], columns[b]] for a, b in pairs], CANDIDATES)


def _crowding(cells: Array) -> Array:
    """Grows as the mean log of the rows in a row's cell does, and needs only a sort."""
    cells.sort(axis=1)
    same = (np.packbits(cells[:, lag:] == cells[:, :-lag], axis=1) for lag in (1, 4, 16, 64, 256))
    return np.bitwise_count(np.hstack(list(same))).sum(axis=1, dtype=np.int32) / cells.shape[1]


def _spread_over_columns(ranked: list[T], columns: list[list[int]], most: int) -> list[T]:
    """Every column's best pair comes before any column's second best, and two columns make one pair."""
    seen, times, turns = set(), Counter[int](), []
    for place, both in enumerate(columns):
        if frozenset(both) not in seen:
            seen.add(frozenset(both))
            turns.append((min(times[column] for column in both), place))
            times.update(both)
    return [ranked[place] for _, place in sorted(turns)[:most]]


def _judged(a: int, b: int, hashes: Array, alone: list[Array], tally: _Tally) -> _Pair:
    """The pair in its better direction, under the doubt that best predicts each row from the others."""
    cells, some = hashes[a] + hashes[b], slice(JUDGED_ROWS)
    others = {kind: alone[kind][some] for kind in (a, b)}
    together, strayed = np.split(
        tally(cells, np.r_[cells[some], hashes[a, some] + np.roll(hashes[b, some], 1)]), 2
    )
    together -= 1
    rolled, best = {a: others[a], b: np.roll(others[b], 1)}, _Pair(0.0, (a, b), 0.0)
    doubts = np.array(DOUBTS, np.float32)[:, None]
    for target, key in ((a, b), (b, a)):
        lifts = _lift(together, others[key], (others[target] + 0.5) / len(cells), doubts)
        gains = np.log(lifts).mean(axis=1)
        if gains[chosen := int(gains.argmax())] >= LEAST_GAIN:
            real, doubt = _oddness(lifts[chosen]), DOUBTS[chosen]
            stray = _oddness(_lift(strayed, rolled[key], (rolled[target] + 0.5) / len(cells), doubt))
            contrast = float(stray.mean() - real.mean())
            best = max(
                best, _Pair(contrast / float(np.sqrt(real.var() + 0.002)), (target, key), doubt, contrast)
            )
    return best
