"""The measures of a watched column whose levels are labels: formats, patterns, marks, words."""

from dataclasses import replace
from functools import partial
from itertools import product
from typing import ClassVar

import numpy as np

from mmdcli.metrics.tallies import Change, Rule, TallyMetric, WatchedPair, matters
from mmdcli.stats.frame import Array
from mmdcli.stats.gaps import chance_of_shares
from mmdcli.stats.watch import Tally, Watch

NAMED = 3  # levels in a finding, each way
PASSED_OVER = {"$", "€", "£", "%"}  # marks that a clean copy of a file does not have
RARE_WORD = 10  # rows


def shares(sides: WatchedPair, floor: float = 0.05, least: float = 0.0, cells: bool = False) -> Change | None:
    """Some level's share of the rows moved. `cells`: the levels are made of cell values."""
    if not (tallies := sides.tallies()) or not (names := sorted({*tallies[0].counts, *tallies[1].counts})):
        return None
    before, after = _shares(names, *tallies)
    units = tallies[0].units, tallies[1].units
    chance = chance_of_shares(before, units[0], after, units[1]) * len(names)
    moved = np.flatnonzero(matters(before, after, floor, least))
    if not len(moved):
        return None
    best = chance[moved].min()
    clear = moved[chance[moved] <= max(best, 0.01)]
    clear = clear[np.argsort(-np.abs(after - before)[clear], kind="stable")]
    gained = after[clear] > before[clear]
    shown = np.r_[clear[gained][:NAMED], clear[~gained][:NAMED]]
    levels = {"levels": [names[i] for i in shown]}
    figures = {"shares": [(float(before[i]), float(after[i])) for i in shown]}
    told, at = (figures, levels) if cells else (figures | levels, {}), moved[chance[moved].argmin()]
    return Change(before[at], after[at], units, len(names), *told)


def marks(sides: WatchedPair) -> Change | None:
    """`$12` against a plain 12 is one table saved in two ways; against `€12` it is not."""
    kinds = [set(tally.counts) - {""} for tally in sides.tallies() or ()]
    if not all(kinds) and len(used := set().union(*kinds)) == 1 and used <= PASSED_OVER:
        return None
    return shares(sides, floor=0.02, cells=True)


def resolution(sides: WatchedPair) -> Change | None:
    """Only a change by every clock counts: whole hours in UTC are half hours at +05:30."""

    def by_each_clock(side: Watch) -> list[Watch]:
        clocks = (tally for name, tally in side.tallies.items() if name.startswith(sides.measure))
        return [replace(side, tallies={sides.measure: tally}) for tally in clocks]

    pairs = product(by_each_clock(sides.before), by_each_clock(sides.after))
    found = [shares(WatchedPair(*pair, sides.measure), floor=0.3, least=0.02) for pair in pairs]
    return found[0] if found and all(found) else None


def words(sides: WatchedPair) -> Change | None:
    """One word or item moved, or the rare ones, each too rare to tell, are no longer the same ones."""
    found = [c for c in (shares(sides, least=0.02, cells=True), _vocabulary(sides)) if c]
    best = min(found, key=lambda change: change.chance if change.chance > 1e-6 else 0, default=None)
    return best and replace(best, places=2 * best.places)


def _shares(names: list[str], old: Tally, new: Tally) -> tuple[Array, Array]:
    """A level that a tally has no room for gets the share nearest to the other side's that it may have."""
    before, after = (np.array([t.counts.get(name, 0) for name in names]) / t.rows for t in (old, new))
    before = np.clip(after, before, before + old.unlisted / old.rows)
    return before, np.clip(before, after, after + new.unlisted / new.rows)


def _vocabulary(sides: WatchedPair) -> Change | None:
    """Of the words in a few rows, far fewer occur on both sides than if the rows were dealt at random."""
    if not (tallies := sides.tallies()) or any(t.unlisted or t.units < 0.8 * t.rows for t in tallies):
        return None
    old, new = tallies
    names = sorted({*old.counts, *new.counts})
    before, after = (np.array([tally.counts.get(name, 0) for name in names]) for tally in tallies)
    rare = (before + after >= 2) & (before + after <= RARE_WORD)
    if not rare.any():
        return None
    share, rows = old.rows / (old.rows + new.rows), (before + after)[rare]
    expected = float(np.mean(1 - share**rows - (1 - share) ** rows))
    shared = float(np.mean((before * after)[rare] > 0))
    if shared > expected / 2:
        return None
    # Two like texts share many rare words at once, so there are no more trials than pairs of rows.
    trials = max(1, int(min(rare.sum(), min(old.rows, new.rows) / 2)))
    fresh = np.argsort(-np.where(before == 0, after, 0), kind="stable")[:NAMED]
    examples = {"levels": [names[i] for i in fresh if not before[i]]}
    return Change(expected, shared, (100 * trials, trials), 1, {"shared": (expected, shared)}, examples)


class Levels(TallyMetric):
    name = "levels"
    rules: ClassVar = {
        "type": Rule(shares, 0.06),
        "validity": Rule(shares, 0.06),
        "format": Rule(shares, 0.06),
        "order": Rule(shares, 0.06),
        "pattern": Rule(partial(shares, floor=0.3, cells=True)),
        "affix": Rule(partial(shares, floor=0.3, least=0.3, cells=True), 0.35),
        "resolution": Rule(resolution),
        "mark": Rule(marks, 0.06),
        "fields": Rule(partial(shares, cells=True)),
        "words": Rule(words, 0.35),
        "items": Rule(words, 0.35),
        "case": Rule(partial(shares, least=0.01)),
        "characters": Rule(partial(shares, least=0.005)),
    }
