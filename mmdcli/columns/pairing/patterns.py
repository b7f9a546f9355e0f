"""How the cells of a column changed, and where the rows lie. Tallies of these add up over groups of rows."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import field
from functools import partial

import numpy as np
import pyarrow.compute as pc

from mmdcli.columns.pairing.values import MICROSECONDS, Comparable
from mmdcli.records import record
from mmdcli.sources.cells import arrow
from mmdcli.stats.bins import mix
from mmdcli.stats.frame import Array
from mmdcli.stats.paired import Pattern, Whereabouts
from mmdcli.stats.watch import Distinct

EXAMPLES = 3
PROBE_ROWS = 64  # on which a pattern must show before it is tried on all
FEWEST, MOSTLY = 3, 0.9  # rows, and the share of them, that make a pattern
CHANCE, NARROW = 1e-5, 0.7  # a place is named if so many rows would hardly all lie in it, and if it is narrow
HOUR = 3_600 * MICROSECONDS
TIME_STEPS = (86_400.0, 3_600.0, 60.0, 1.0, 1e-3, 1e-6)
ORDER = (
    *("emptied", "filled", "later", "cut", "zone", "zeros", "rounded", "floored", "shifted", "scaled"),
    *("spaces", "case", "shortened", "constant", "shuffled"),
)
"""Of the patterns that fit equally many rows, the first is told."""

Test = Callable[[Comparable, Comparable], Array]
Extent = tuple[float, float] | tuple[str | None, str | None]


@record
class ChangedRows:
    """Of the rows that one table lacks, or that differ in one column."""

    rows: int = 0
    examples: tuple[tuple[int, tuple[str | None, ...]], ...] = ()  # by the hash of their key
    extents: Mapping[str, Extent] = field(default_factory=dict)  # by column, where there is one
    fits: Counter[Pattern] = field(default_factory=Counter)
    values: tuple[Distinct, ...] = ()  # old and new

    def merge(self, other: "ChangedRows") -> "ChangedRows":
        if not (self.rows and other.rows):
            return self if self.rows else other
        spans = {name: _spanned(own, other.extents.get(name)) for name, own in self.extents.items()}
        return ChangedRows(
            self.rows + other.rows,
            tuple(sorted(self.examples + other.examples, key=lambda example: example[0])[:EXAMPLES]),
            {name: span for name, span in spans.items() if span},
            self.fits + other.fits,
            tuple(Distinct.pooled(both) for both in zip(self.values, other.values, strict=True)),
        )

    def pattern(self) -> tuple[Pattern | None, int]:
        """With the rows that follow it. Other rows' values are found in a sample of the values."""
        fits = Counter(self.fits)
        if self.values:
            old, new = (side.below(min(own.largest for own in self.values)) for side in self.values)
            fits[Pattern("constant")] = self.rows * (len(self.values[1].hashes) == 1)
            reused = np.minimum(old.count(new.hashes), new.counts).sum() >= MOSTLY * max(new.counts.sum(), 1)
            if reused and max(fits.values()) < MOSTLY * self.rows:
                fits[Pattern("shuffled")] = self.rows
        best = min(fits, key=lambda p: (-fits[p], ORDER.index(p.name)), default=None)
        return (best, fits[best]) if best and fits[best] >= max(FEWEST, MOSTLY * self.rows) else (None, 0)

    def where(self, sample: Mapping[str, Comparable], times: set[str]) -> Whereabouts | None:
        """`sample` is a uniform one of all rows. One value is plainer than a range about as narrow."""
        found = []
        for name, (low, high) in self.extents.items():
            column = sample[name]
            if isinstance(low, float):
                inside = (low <= column.numbers) & (column.numbers <= high)
                ends = Comparable.of_numbers(np.array([low, high]))
                place = Whereabouts(name, *(ends.shown(i, name in times) for i in (0, 1)))
            else:
                inside = column.missing if low is None else arrow.flags(pc.equal(column.strings, low))
                place = Whereabouts(name, low, low)
            share = (inside.sum() + 1) / (len(inside) + 1)
            if share <= NARROW and share ** (self.rows - 2) <= CHANCE:
                found.append((share * (1 if low == high else 1.5), place))
        return min(found, key=lambda item: item[0])[1] if found else None


def extent(column: Comparable) -> Extent | None:
    """A range of numbers, one text, or that all are missing."""
    if not np.isnan(low := float(column.numbers.min())):
        return low, float(column.numbers.max())
    if column.missing.all():
        return None, None
    first = column.text[0].as_py()
    return (first, first) if first and arrow.flags(pc.equal(column.strings, first)).all() else None


def fitting(old: Comparable, new: Comparable, kind: str) -> tuple[Counter[Pattern], tuple[Distinct, ...]]:
    """Of cells that differ: how many follow each pattern, and a sample of each side's values."""
    probe = [side.take(np.arange(min(PROBE_ROWS, len(old.numbers)))) for side in (old, new)]
    with np.errstate(all="ignore"):
        likely = {pattern: test for pattern, test in _tests(kind, *probe) if test(*probe).mean() >= 0.5}
        fits = Counter({pattern: int(test(old, new).sum()) for pattern, test in likely.items()})
    return fits, tuple(Distinct.of(mix(side.hashes(), 1), 1_024) for side in (old, new))


def _tests(kind: str, old: Comparable, new: Comparable) -> Iterator[tuple[Pattern, Test]]:
    """These few cells suggest the amounts."""
    yield Pattern("emptied"), lambda a, b: b.missing
    yield Pattern("filled"), lambda a, b: a.missing
    step, factor = (_middle(change) for change in (new.numbers - old.numbers, new.numbers / old.numbers))
    if kind == "time":
        if step:
            yield Pattern("later", step / MICROSECONDS), lambda a, b: b.numbers - a.numbers == step
        yield (
            Pattern("zone"),
            lambda a, b: np.isin(np.abs(b.numbers - a.numbers) / HOUR, np.arange(1, 29) / 2),
        )
        for seconds in TIME_STEPS:
            yield Pattern("cut", seconds), partial(_on_grid, round(seconds * MICROSECONDS), 1.0)
    elif kind == "number":
        step, factor = float(f"{step:.6g}"), float(f"{factor:.6g}")
        yield Pattern("zeros"), lambda a, b: (a.numbers == b.numbers) & arrow.matches(a.strings, r"0\d+")
        if step:
            yield Pattern("shifted", step), lambda a, b: np.isclose(b.numbers - a.numbers, step, 1e-4, 0)
        if factor not in (0, 1):
            yield Pattern("scaled", factor), lambda a, b: np.isclose(b.numbers / a.numbers, factor, 1e-5, 0)
        for decimals in range(7):
            yield Pattern("rounded", decimals), partial(_on_grid, 10.0**-decimals, 0.500001)
            yield Pattern("floored", decimals), partial(_floored, 10.0**-decimals)
    else:
        yield Pattern("spaces"), partial(_after, pc.utf8_trim_whitespace)
        yield Pattern("case"), partial(_after, pc.utf8_lower)
        if longest := pc.max(pc.utf8_length(new.strings)).as_py():
            cut = partial(pc.utf8_slice_codeunits, start=0, stop=longest)
            yield Pattern("shortened", longest), partial(_after, cut)


def _middle(changes: Array) -> float:
    finite = np.sort(changes[np.isfinite(changes)])
    return float(finite[len(finite) // 2]) if len(finite) else 0.0


def _on_grid(step: float, reach: float, old: Comparable, new: Comparable) -> Array:
    """The new values are multiples of `step`, within `reach` steps of the old ones."""
    steps, gap = new.numbers / step, np.abs(new.numbers - old.numbers)
    return (np.abs(steps - np.rint(steps)) < 1e-6) & (gap < reach * step) & ~new.has_text


def _floored(step: float, old: Comparable, new: Comparable) -> Array:
    return _on_grid(step, 1.0, old, new) & ((new.numbers < old.numbers) | (old.numbers < 0))


def _after(change: Callable, old: Comparable, new: Comparable) -> Array:
    """Equal once both texts are changed so."""
    return arrow.flags(pc.equal(change(old.strings), change(new.strings)))


def _spanned(a: Extent, b: Extent | None) -> Extent | None:
    if b and isinstance(a[0], float) and isinstance(b[0], float):
        return min(a[0], b[0]), max(a[1], b[1])
    return a if a == b else None
