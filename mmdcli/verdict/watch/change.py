"""The clearest change in a measure, among the places where its rule looks."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any, NamedTuple

import numpy as np

from mmdcli.records import record
from mmdcli.stats.frame import Array
from mmdcli.stats.gaps import chance_of_split
from mmdcli.stats.watch import Tally, Watch

FOLD = 3.0  # a rare level that grows or shrinks so many times has changed, however few its rows


class Sides(NamedTuple):
    """What a rule is given."""

    before: Watch
    after: Watch
    measure: str
    independent: float = 1.0  # the share of the rows that are, under --group

    def tallies(self, measure: str | None = None) -> tuple[Tally, Tally] | None:
        """None unless both sides have some rows."""
        old, new = (side.tallies.get(measure or self.measure) for side in (self.before, self.after))
        return (old, new) if old and new and old.rows and new.rows else None


@record
class Change:
    effect: float  # a share of the rows
    chance: float  # of so clear a change, anywhere that the rule looks, between two samples of one source
    figures: Mapping[str, Any] = field(default_factory=dict)
    examples: Mapping[str, Any] = field(default_factory=dict)

    @property
    def is_new(self) -> bool:
        """The rows went where the baseline had none."""
        return bool(np.ravel(self.figures.get("shares", 1.0))[0] == 0)


def chances(before: Array, after: Array, units: tuple[float, float], independent: float) -> Array:
    """Of each pair of shares, allowing for how many pairs there are."""
    n, m = (max(1, round(worth * independent)) for worth in units)
    # Whole rows, rounded toward each other: a fraction of a row is no evidence.
    gained = after > before
    old = np.where(gained, np.ceil(before * n - 1e-6), np.floor(before * n + 1e-6))
    new = np.where(gained, np.floor(after * m + 1e-6), np.ceil(after * m - 1e-6))
    chance = np.where((new / m > old / n) == gained, chance_of_split(old, n, new, m), 1.0)
    return np.minimum(chance * len(before), 1.0)


def usual(effects: Sequence[float]) -> float:
    """Of past periods: nine in ten moved no further, so a few bad ones do not set it."""
    return float(np.quantile(effects, 0.9, method="lower")) if effects else 0.0


def matters(before: Array, after: Array, floor: float, least: float) -> Array:
    """Real exports differ a little. A share must move by `floor`, or manifold and by more than `least`."""
    gap, manifold = np.abs(after - before), np.maximum(before, after) >= FOLD * np.minimum(before, after)
    return np.asarray((gap >= floor) | (manifold & (gap > least)))
