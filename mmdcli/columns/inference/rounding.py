"""Find numbers that differ only by rounding, such as 0.3 and 0.1 + 0.2, and make them equal.

Ranks and ties would tell them apart, and a column of few values would then seem to have moved wholesale.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mmdcli.stats.frame import Array
from mmdcli.stats.specs import Rounding
from mmdcli.stats.summary import Summary

if TYPE_CHECKING:  # plain arrays are read without pyarrow
    from mmdcli.sources.cells.seen import Seen

NARROW_FLOATS = ("float16", "float32")
SCREENED_CELLS = 1 << 16
MOST_VARIANTS = 8  # of one number; more values so close together are detail, not rounding
# The relative size of rounding, and how many times further apart a column's real values must lie.
FLOAT64, FLOAT32, PRINTED = (1e-14, 1e4), (1.2e-7, 30), (5e-6, 30)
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


def find_ties(samples: Sequence[Array]) -> dict[int, Rounding]:
    """For the columns that need them. Each sample is (columns, rows), in random order."""
    rows = int(np.clip(SCREENED_CELLS // max(1, len(samples[0])), 128, 1_024))
    heads = [sample[:, :rows] for sample in samples]
    with np.errstate(over="ignore", invalid="ignore"):
        narrow = np.array([((h.astype(np.float32) == h) | np.isnan(h)).all(axis=1) for h in heads])
        within, apart = np.where(np.ptp(narrow.astype(int), axis=0)[:, None], FLOAT32, FLOAT64).T
        printed = np.ptp([_printed(head) for head in heads], axis=0) > 0
        within[printed], apart[printed] = PRINTED
        pooled = np.sort(np.concatenate(heads, axis=1), axis=1)
        gaps, largest = np.diff(pooled, axis=1), np.fmax.reduce(np.abs(pooled), axis=1)
        doubtful = ((gaps > 0) & (gaps <= (within * largest)[:, None])).any(axis=1)
        found = {
            i: _ties(pooled[i], samples[0][i], within[i], apart[i]) for i in np.flatnonzero(doubtful).tolist()
        }
    return {i: ties for i, ties in found.items() if ties}


def _printed(numbers: Array) -> Array:
    """1 for each column whose numbers all have at most six digits or six decimals, as `%g` and `%f` write."""
    sizes = np.abs(np.where(np.isfinite(numbers), numbers, 0))
    digits = sizes / 10.0 ** np.maximum(np.floor(np.log10(sizes.clip(1e-290))) - 5, -300)
    decimals = np.minimum(sizes, 1e6) * 1e6
    ends = [(np.abs(scaled - np.rint(scaled)) < 1e-3).all(axis=1) for scaled in (digits, decimals)]
    return np.asarray(ends[0] | ends[1], int)


def _ties(pooled: Array, first: Array, within: float, apart: float) -> Rounding | None:
    values, own = (np.unique(side[np.isfinite(side)]) for side in (pooled, first))
    if len(values) < 2 or not len(own):
        return None
    size = float(np.median(np.abs(pooled[np.isfinite(pooled) & (pooled != 0)]))) * (within != FLOAT32[0])

    def steps(ordered: Array) -> Array:
        return np.asarray(np.diff(ordered) / (within * np.maximum(np.abs(ordered[1:]), max(size, 1e-290))))

    whole = values == np.rint(values)
    near = (steps(values) <= 1) & ~(whole[1:] & whole[:-1])
    if not near.any() or np.bincount(np.cumsum(~near)[near]).max() >= MOST_VARIANTS:
        return None
    if within == PRINTED[0] and near.mean() < FEW_TWINS:
        return None
    if not near.all() and np.median(steps(values)[~near]) < apart:
        return None
    return Rounding(tuple(own[np.r_[True, steps(own) > 1]].tolist()), within, size)
