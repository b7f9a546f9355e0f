"""Reduce rows to feature sums in random bins of equal size, and permute whole bins.

Sums add, so any block of rows can be summarised anywhere. A row's bin depends only on its position in the
input, so the split into files, blocks and workers changes nothing.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike

from mmdcli.records import record
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.permutation import contrasts, permuted_labels

BinFeatures = Callable[[Frame, Array], Array]
"""From rows sorted by bin and the k + 1 offsets of k non-empty bins, to (k, features) sums. Must pickle."""

SMALL_SIDE_BINS = 128
MAX_BINS = 512  # a side; rows beyond them count in the statistic, under a fixed label
TILE_ROWS = 512


def mix(values: Array, key: int) -> Array:
    """Keyed 64-bit hash (the SplitMix64 finaliser)."""
    mixed = values.astype(np.uint64) + np.uint64(key)
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(multiplier)
    return mixed ^ (mixed >> np.uint64(31))


@record
class Deal:
    """A uniformly random split of one table's rows into `bins` bins of `bin_rows` rows, and the leftover.

    Dealing each block round the bins would not do: on a sorted file it stratifies them, which makes them more
    alike than chance and raises false alarms.
    """

    rows: int
    bins: int
    bin_rows: int
    keys: tuple[int, ...]

    @staticmethod
    def of(rows: int, bin_rows: int, rng: np.random.Generator) -> "Deal":
        keys = tuple(rng.integers(2**63, size=6).tolist())
        return Deal(rows, min(rows // bin_rows, MAX_BINS), bin_rows, keys)

    def __call__(self, frame: Frame) -> Array:
        """Each row's bin; `bins` stands for the leftover."""
        if frame.groups is None:
            slots = self._shuffled(frame.index)
        else:  # whole groups share a slot, so bins are equal only on average
            slots = (mix(frame.groups, self.keys[0]) % np.uint64(self.rows)).astype(np.int64)
        return np.minimum(slots // self.bin_rows, self.bins).astype(np.int16)

    def _shuffled(self, index: Array) -> Array:
        """A keyed permutation of range(rows): a Feistel network, walked back into range."""
        side = int(np.ceil(np.sqrt(self.rows)))
        slots, todo = index.astype(np.int64), np.arange(len(index))
        while len(todo):
            left, right = np.divmod(slots[todo].view(np.uint64), np.uint64(side))
            for key in self.keys:
                left += (mix(np.arange(side), key) % side).take(right.view(np.int64), mode="wrap")
                left, right = right, np.minimum(left, left - side)  # modulo: below 0 wraps to huge
            slots[todo] = left * side + right
            todo = todo[slots[todo] >= self.rows]
        return slots


def bin_rows_for(baseline_rows: int, current_rows: int) -> int:
    """Rows a bin: as many as leave the smaller table enough bins, and the larger one several times more."""
    small, large = sorted((baseline_rows, current_rows))
    return max(1, small // SMALL_SIDE_BINS, min(small // 32, large // MAX_BINS))


@record
class BinSums:
    """One table's bins. The last is the leftover."""

    sums: Array  # (bins + 1, features). One block's are as narrow as the features; merged ones are float64
    counts: Array

    def merge(self, other: "BinSums") -> "BinSums":
        return BinSums(np.add(self.sums, other.sums, dtype=float), self.counts + other.counts)

    def mean(self) -> Array:
        return self.sums.sum(axis=0, dtype=float) / self.counts.sum()


def summarise(features: BinFeatures, deal: Deal, frame: Frame) -> BinSums:
    bins = deal(frame)
    counts = np.bincount(bins, minlength=deal.bins + 1)
    filled = np.flatnonzero(counts)
    values = features(frame.take(np.argsort(bins, kind="stable")), np.r_[0, np.cumsum(counts[filled])])
    if len(filled) == len(counts):
        return BinSums(values, counts)
    sums = np.zeros((len(counts), values.shape[1]), values.dtype)
    sums[filled] = values
    return BinSums(sums, counts)


def tiles(edges: Array, tile_rows: int, dtype: DTypeLike) -> Iterator[tuple[slice, slice, Array]]:
    """Cache-sized runs of rows, the bins that each touches, and the 0/1 matrix that sums it into them."""
    bin_of_row = np.repeat(np.arange(len(edges) - 1, dtype=np.int32), np.diff(edges))
    for start in range(0, len(bin_of_row), tile_rows):
        rows = slice(start, min(start + tile_rows, len(bin_of_row)))
        bins = slice(bin_of_row[start], bin_of_row[rows.stop - 1] + 1)
        yield (
            rows,
            bins,
            (np.arange(bins.start, bins.stop, dtype=np.int32)[:, None] == bin_of_row[rows]).astype(dtype),
        )


def tile_sums(tile_features: Callable[[slice], Array], edges: Array) -> Array:
    """Bin sums of features that are made one tile of rows at a time."""
    first = tile_features(slice(0, 1))
    sums = np.zeros((len(edges) - 1, first.shape[1]))
    for rows, bins, member in tiles(edges, TILE_ROWS, first.dtype):
        sums[bins] += member @ tile_features(rows)
    return sums


def product_sums(left: Array, right: Array, first: Array, second: Array, edges: Array) -> Array:
    """(bins, products): bin sums of left[first] × right[second], where both have one column a row."""
    if edges[-1] == len(edges) - 1:  # a row a bin
        return (left[first] * right[second]).T
    sums, cells = np.empty((len(edges) - 1, len(first)), left.dtype), first * len(right) + second
    for own, (start, stop) in zip(sums, pairwise(edges.tolist()), strict=True):
        (left[:, start:stop] @ right[:, start:stop].T).take(cells, out=own, mode="clip")
    return sums


def bin_contrasts(baseline: BinSums, current: BinSums, permutations: int, rng: np.random.Generator) -> Array:
    """(1 + permutations, bins): times `centred_sums`, baseline mean minus current mean. Observed first."""
    counts = np.concatenate([baseline.counts, current.counts])
    is_current = np.arange(len(counts)) >= len(baseline.counts)
    movable = counts > 0
    movable[[len(baseline.counts) - 1, -1]] = False
    labels = np.tile(is_current, (1 + permutations, 1))
    labels[:, movable] = permuted_labels(is_current[movable], permutations, rng)
    return contrasts(labels, counts)


def centred_sums(
    baseline: BinSums, current: BinSums, order: Array | None = None, dtype: DTypeLike = float
) -> Array:
    """Both tables' bins in this order. They are centred one by one, so that a wide table's are held once."""
    counts, bins = np.r_[baseline.counts, current.counts], [*baseline.sums, *current.sums]
    mean = sum(side.sums.sum(axis=0, dtype=float) for side in (baseline, current)) / counts.sum()
    centred = np.empty((len(bins), len(mean)), dtype)
    for own, i in zip(centred, range(len(bins)) if order is None else order, strict=True):
        own[:] = bins[i] - counts[i] * mean
    return centred
