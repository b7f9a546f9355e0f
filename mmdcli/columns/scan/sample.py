"""A uniform sample in one pass: give each row a random key, and keep the rows with the smallest.

A key depends only on the seed, the input, the file and the row, so neither the format nor the split into
blocks, threads and workers changes the sample.
"""

import math
from dataclasses import replace

import numpy as np

from mmdcli.records import record
from mmdcli.stats.frame import Array, Frame, Labels, rows_by_label
from mmdcli.stats.seeds import stream

MIN_PERIOD_ROWS = 256


def file_key(seed: int, source: int, file: int) -> int:
    """`mix` of a row's number under this key is the row's key."""
    return int(np.random.SeedSequence(stream(seed, "sample", source, file)).generate_state(1, np.uint64)[0])


def period_rows(size: int, periods: int) -> int:
    """Rows in each period's sample, where the whole table's has `size`."""
    return max(MIN_PERIOD_ROWS, min(size, 2 * size // max(periods, 1)))


def candidates(keys: Array, size: int, at_least: int) -> Array:
    """Rows that may be among the `size` smallest of `at_least` rows or more: eight deviations to spare."""
    share = (size + 8 * math.sqrt(size) + 32) / max(at_least, 1)
    return np.arange(len(keys)) if share >= 1 else np.flatnonzero(keys < np.uint64(share * 2.0**64))


def smallest(keys: Array, size: int) -> Array:
    """Positions of the smallest keys, in the keys' order."""
    if len(keys) <= size:
        return np.argsort(keys)
    chosen = np.argpartition(keys, size)[:size]
    return chosen[np.argsort(keys[chosen])]


@record
class Sample:
    """Rows that may end up in the sample. They pile up and are thinned now and then, which saves copying."""

    size: int
    frames: tuple[Frame, ...]
    keys: tuple[Array, ...]
    thin_at: int = 0

    def merge(self, other: "Sample") -> "Sample":
        both = Sample(self.size, self.frames + other.frames, self.keys + other.keys, self.thin_at)
        return both.thinned() if sum(map(len, both.keys)) > max(self.thin_at, 2 * self.size) else both

    def shifted(self, rows: int) -> "Sample":
        return replace(self, frames=tuple(replace(frame, index=frame.index + rows) for frame in self.frames))

    def thinned(self) -> "Sample":
        """Only the rows that the table's sample or a period's needs, in the order of their keys."""
        keys = np.concatenate(self.keys)
        kept = np.zeros(len(keys), bool)
        kept[smallest(keys, self.size)] = True
        if labels := [frame.periods for frame in self.frames if frame.periods is not None]:
            periods = rows_by_label(Labels.concat(labels))
            for rows in periods.values():
                kept[rows[smallest(keys[rows], period_rows(self.size, len(periods)))]] = True
        order = np.flatnonzero(kept)[np.argsort(keys[kept])]
        return Sample(self.size, (Frame.concat(self.frames).take(order),), (keys[order],), 2 * len(order))
