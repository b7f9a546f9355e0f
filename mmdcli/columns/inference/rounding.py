"""Find numbers that differ only by rounding, such as 0.3 and 0.1 + 0.2, or 1/7 and 0.1428571.

Ranks and ties would tell them apart, and a column of few values would then seem to have moved wholesale.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mmdcli.stats.frame import Array
from mmdcli.stats.specs import Precision, Rounding, last_place
from mmdcli.stats.summary import Summary

if TYPE_CHECKING:  # plain arrays are read without pyarrow
    from mmdcli.sources.cells.seen import Seen

NARROW_FLOATS = ("float16", "float32")
SCREENED_CELLS, PROBED_ROWS = 1 << 16, 16
MOST_VARIANTS = 8  # of one number; more values so close together are detail, not rounding
# The relative size of rounding, and how many times further apart a column's real values must lie.
FLOAT64, FLOAT32, PRINTED_APART = (1e-14, 1e4), (1.2e-7, 30), 30
PLACES = 6, 15  # that a writer of files keeps, as %g and %f do. Fewer are a change to the numbers
COARSEST = 5e-4  # relative. Six decimals leave too little of smaller numbers to call them the same
LONGER = 0.1  # of another input's fractions have more places, if a writer cut this one's short
EXACT_DIGITS = 11  # beyond these, writers differ in how they round the last
FEW_TWINS = 0.1  # of the values. In a continuous column, fewer lie within six digits of another by chance


def narrowest(sides: Sequence["Seen"]) -> str:
    """The narrowest type of float in which any input stores the column."""
    return next((dtype for dtype in NARROW_FLOATS if any(dtype in side.traits for side in sides)), "float64")


def narrowed(numbers: Array, dtype: str) -> Array:
    """Rounded to a type of float, except values beyond its range."""
    if dtype in ("float64", numbers.dtype):
        return numbers
    with np.errstate(over="ignore"):
        narrow = numbers.astype(dtype)
    return np.where(np.isinf(narrow), numbers, narrow)


def to_meet(saved: Summary, name: str, stored_as: str) -> tuple[str, Rounding | None]:
    """How new numbers stay tied to saved ones, whichever side was stored in a narrow float."""
    i = saved.schema.places[name]
    values = saved.sample.numbers[i]
    probe = values[:1_024][np.isfinite(values[:1_024])]
    if (probe % 2.0**-8).any():  # whole numbers and halves fit a narrow float without coming from it
        for dtype in NARROW_FLOATS:
            if (probe == narrowed(probe, dtype)).all() and np.abs(probe).max() <= float(np.finfo(dtype).max):
                return min(dtype, stored_as), None
    if stored_as == "float64":
        return stored_as, None
    distinct, counts = np.unique(values, return_counts=True)
    ties = np.unique(np.r_[distinct[counts > 1], saved.profile.low[i], saved.profile.high[i]])
    finite = tuple(ties[np.isfinite(ties)].tolist())
    return "float64", Rounding(finite, float(np.finfo(stored_as).eps) / 2) if finite else None


class Cut(NamedTuple):
    """One input has a column's numbers to fewer places than another."""

    step: float  # of the last place, relative to a usual value
    within: float  # the relative error that this gives at most
    hashed: Precision | None  # if its numbers use all those places: one at which copies are equal


def find_rounding(samples: Sequence[Array]) -> tuple[dict[int, Rounding], dict[int, Precision]]:
    """By column: the values to tie, and the precision at which to look for copies.

    Each sample is (columns, rows), in random order.
    """
    rows = int(np.clip(SCREENED_CELLS // max(1, len(samples[0])), 128, 1_024))
    heads = [sample[:, :rows] for sample in samples]
    with np.errstate(over="ignore", invalid="ignore"):
        narrow = np.array([((h.astype(np.float32) == h) | np.isnan(h)).all(axis=1) for h in heads])
        within, apart = np.where(np.ptp(narrow.astype(int), axis=0)[:, None], FLOAT32, FLOAT64).T
        cuts = _cuts(heads)
        for i, cut in cuts.items():
            if cut.within > within[i]:
                within[i], apart[i] = cut.within, PRINTED_APART
        pooled = np.sort(np.concatenate(heads, axis=1), axis=1)
        gaps, largest = np.diff(pooled, axis=1), np.fmax.reduce(np.abs(pooled), axis=1)
        doubtful = ((gaps > 0) & (gaps <= (within * largest)[:, None])).any(axis=1)
        ties, precisions = {}, {i: cut.hashed for i, cut in cuts.items() if cut.hashed}
        for i in np.flatnonzero(doubtful).tolist():
            own, counts = np.unique(samples[0][i][np.isfinite(samples[0][i])], return_counts=True)
            # Lone values make no ties, and may lie closer together than the rounding. Hashes see to them.
            if found := _ties(pooled[i], own[counts > (i in precisions)], within[i], apart[i]):
                ties[i] = found
                if (counts > 1).all():
                    precisions.pop(i, None)
    return ties, precisions


def _cuts(heads: Sequence[Array]) -> dict[int, Cut]:
    """The coarsest for each column that has one."""
    found: dict[int, Cut] = {}
    fractional = np.any([np.fmax.reduce(np.abs(head - np.rint(head)), axis=1) > 0 for head in heads], axis=0)
    for significant in (False, True) if len(heads) > 1 else ():
        # A few rows show that most columns have every digit in every input.
        short = np.min([_places(head[:, :PROBED_ROWS], significant) for head in heads], axis=0) <= PLACES[1]
        columns = np.flatnonzero(fractional & short)
        used = np.array([_places(head[columns], significant) for head in heads])
        for i, own in zip(columns.tolist(), used.T.tolist(), strict=True):
            if max(own) > max(min(own), PLACES[0]):
                cut = _cut(_sizes(heads[own.index(max(own))][i]), min(own), significant)
                # The same step is likelier a number of decimals, which come first.
                if cut and (i not in found or cut.step > 2 * found[i].step):
                    found[i] = cut
    return found


def _sizes(numbers: Array) -> Array:
    return np.abs(np.where(np.isfinite(numbers), numbers, 0))


def _places(numbers: Array, significant: bool) -> Array:
    """For each column, the places that hold all its numbers, from one fewer to one more than PLACES."""
    sizes = _sizes(numbers)
    unit = sizes * last_place(sizes, 0, significant)
    low, high = np.full(len(sizes), PLACES[0] - 1), np.full(len(sizes), PLACES[1] + 1)
    while (low < high).any():
        middle = (low + high) // 2
        fits = _is_whole(unit * 10.0 ** middle[:, None]).all(axis=1) | (low == high)
        low, high = np.where(fits, low, middle + 1), np.where(fits, middle, high)
    return low


def _is_whole(scaled: Array) -> Array:
    return np.asarray(np.abs(scaled - np.rint(scaled)) <= 4e-16 * scaled)


def _cut(longer: Array, used: int, significant: bool) -> Cut | None:
    """`longer` are the sizes of the numbers in the input that has the most places."""
    places, fractions = max(used, PLACES[0]), longer[longer != np.rint(longer)]
    if (
        not len(fractions)
        or _is_whole(fractions * last_place(fractions, places, significant)).mean() > 1 - LONGER
    ):
        return None
    size = np.median(longer[longer > 0])
    step = float(1 / (size * last_place(size, places, significant)))
    within = 5.1 * 10.0**-places if significant else 0.51 * step
    # Far enough before the last digit, the two writers agree whichever way they rounded it.
    hashed = Precision(places - 6 * (step < 10.0**-EXACT_DIGITS), significant)
    detailed = used == places and np.ptp(longer) * last_place(size, *hashed) > 1 / COARSEST
    return Cut(step, within, hashed if detailed else None) if within <= COARSEST else None


def _ties(pooled: Array, own: Array, within: float, apart: float) -> Rounding | None:
    """`own` are the first input's values, ascending."""
    values = np.unique(pooled[np.isfinite(pooled)])
    if len(values) < 2 or not len(own):
        return None
    size = float(np.median(np.abs(pooled[np.isfinite(pooled) & (pooled != 0)]))) * (within != FLOAT32[0])

    def steps(ordered: Array) -> Array:
        return np.asarray(np.diff(ordered) / (within * np.maximum(np.abs(ordered[1:]), max(size, 1e-290))))

    whole = values == np.rint(values)
    near = (steps(values) <= 1) & ~(whole[1:] & whole[:-1])
    if not near.any() or np.bincount(np.cumsum(~near)[near]).max() >= MOST_VARIANTS:
        return None
    if within not in (FLOAT64[0], FLOAT32[0]) and near.mean() < FEW_TWINS:
        return None
    if not near.all() and np.median(steps(values)[~near]) < apart:
        return None
    return Rounding(tuple(own[np.r_[True, steps(own) > 1]].tolist()), within, size)
