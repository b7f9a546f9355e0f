"""Cut bins into slabs of one length, so that one stacked product sums many bins with no loop in Python."""

import numpy as np

from mmdcli.records import record
from mmdcli.stats.frame import Array

LENGTHS = (1, 4, 8, 16, 32, 64, 128)
LONGEST = 512  # rows, which are summed in the features' own precision


@record
class Slabs:
    length: int
    starts: Array  # each bin's first slab
    rows: Array  # for each place in the slabs. A bin's last slab is padded with other rows
    real: Array  # whether a place's row belongs to its bin

    @staticmethod
    def of(edges: Array, overhead: float) -> "Slabs":
        """One more slab costs as much as `overhead` more rows."""
        counts = np.diff(edges)
        lengths = np.array([*LENGTHS, min(counts.max(), LONGEST)])
        needed = np.maximum(-(-counts // lengths[:, None]), 1)  # an empty bin gets a slab of padding
        best = np.argmin(needed.sum(axis=1) * (lengths + overhead))
        length, places = int(lengths[best]), needed[best] * lengths[best]
        firsts = np.cumsum(places) - places
        rows = np.arange(places.sum()) + np.repeat(edges[:-1] - firsts, places)
        real = rows < np.repeat(edges[1:], places)
        return Slabs(length, firsts // length, np.minimum(rows, edges[-1] - 1), real)

    def __len__(self) -> int:
        return len(self.rows) // self.length

    def sum(self, weights: Array, values: Array, out: Array) -> None:
        """Each slab's weighted sum of (places, features) values."""
        stacked = values.reshape(len(out), self.length, -1)
        np.matmul(weights.reshape(len(out), 1, self.length), stacked, out=out[:, None])

    def bin_sums(self, slab_sums: Array) -> Array:
        """From (slabs, features) to (bins, features), in float64."""
        return np.add.reduceat(slab_sums.astype(float), self.starts)
