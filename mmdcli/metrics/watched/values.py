"""The sampled values of a watched column, and the tallies that every kind makes of them."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from mmdcli.records import record
from mmdcli.sources.cells import arrow, spelling
from mmdcli.stats.frame import Array, Labels
from mmdcli.stats.watch import MAX_LEVELS, Tally

ORDERED_LEVELS = 256


@record
class Measured:
    """What a kind makes of a column's values."""

    tallies: Mapping[str, Tally]
    traits: frozenset[str] = frozenset()
    times: Array | None = None  # seconds for each different value; NaN where it is no plausible time


@record
class Values:
    """Measures are worked out once for each different value, and counted by its rows."""

    labels: Labels  # in the order of the file, and with no unused name
    different: float = 0.0  # values in the whole table, where they are counted
    clustered: bool = True  # rows that share a value came together; short lists are equal by chance

    @property
    def words(self) -> Sequence[str]:
        return self.labels.names

    @cached_property
    def text(self) -> pa.Array:
        return arrow.strings(self.words)

    @cached_property
    def rows(self) -> Array:
        return self.labels.tally()

    def matching(self, pattern: str) -> Array:
        return arrow.matches(self.text, pattern)

    def tally(self, levels: Iterable[str], among: Array | None = None, by_row: bool = False) -> Tally:
        """One level for each value. `by_row`: the level is not a trait that a value draws at random."""
        return self.tally_each([(level,) for level in levels], among, by_row)

    def tally_each(
        self, levels: Iterable[Collection[str]], among: Array | None = None, by_row: bool = False
    ) -> Tally:
        """Any number of different levels for each value. Only the values that `among` flags count."""
        rows, held = self.rows if among is None else self.rows * among, list(levels)
        known: dict[str, int] = {}
        codes = np.array([known.setdefault(level, len(known)) for own in held for level in own], int)
        sums = np.bincount(codes, np.repeat(rows, np.fromiter(map(len, held), int))).astype(int).tolist()
        counts, total = {level: n for level, n in zip(known, sums, strict=True) if n}, int(rows.sum())
        return Tally(total, total if by_row else self.units(rows), counts).thinned(MAX_LEVELS)

    def tally_flags(self, flags: Mapping[str, Array], by_row: bool = False) -> Tally:
        """For each level, the values that have it."""
        counts = {level: count for level, has in flags.items() if (count := int(self.rows[has].sum()))}
        total = int(self.rows.sum())
        return Tally(total, total if by_row else self.units(self.rows), counts)

    def tally_numbers(self, numbers: Array) -> Tally:
        """One number for each value, or NaN."""
        known = np.isfinite(numbers)
        return ordered(np.repeat(numbers[known], self.rows[known]), self.units(self.rows[known]))

    def units(self, rows: Array) -> float:
        return units(rows) if self.clustered else float(rows.sum())

    def types(self) -> Tally:
        flags = {
            "numbers": self.matching(spelling.NUMBER),
            "lists": self.matching(r"(?s)\[.*\]|\{[^:]*\}"),
            "objects": self.matching(r"""(?s)\{\s*["'].*:.*\}"""),
        }
        flags["lists"] &= ~flags["objects"]
        return self.tally_flags(flags | {"text": ~np.any(list(flags.values()), axis=0)}, by_row=True)


def units(rows: Array) -> float:
    """The independent rows that values with so many rows each are worth (Kish's effective size).

    One very common value would bring that near 1, so every fourth different value counts in any case.
    """
    rows = rows[rows > 0].astype(float)
    return float(max(rows.sum() ** 2 / (rows @ rows), len(rows) / 4)) if len(rows) else 0.0


def ordered(numbers: Array, worth: float) -> Tally:
    """A tally of numbers. Where they have many values, each moves up to the next of some quantiles."""
    numbers = np.sort(numbers)
    levels = np.unique(numbers)
    if len(levels) > ORDERED_LEVELS:
        levels = np.unique(numbers[np.linspace(0, len(numbers) - 1, ORDERED_LEVELS).astype(int)])
    counts = np.diff(np.searchsorted(numbers, levels, "right"), prepend=0)
    names = (f"{level:.12g}" for level in levels.tolist())
    merged: Counter[str] = Counter()
    for name, count in zip(names, counts.tolist(), strict=True):
        merged[name] += count
    return Tally(len(numbers), worth, dict(merged))
