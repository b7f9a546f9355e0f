"""How many rows moved among the combinations of two columns' values, as when a join goes wrong.

A correlation cannot see that, since each city may fix its code as firmly as before.
"""

from collections.abc import Sequence

import numpy as np

from mmdcli.stats.bins import mix
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.gaps import Gaps, cell_gap
from mmdcli.stats.relations import Pair

CELLS = 1 << 16  # into which the combinations are hashed
ROWS_A_VALUE, RANGES = 8, 16  # numbers with fewer rows to a value are cut into so many ranges


def combination_gaps(baseline: Frame, current: Frame, pairs: Sequence[Pair]) -> Gaps:
    """Half of the rows choose the combinations that lost rows, and the other half measure the loss.

    So `raw` has no bias from the number of combinations. `noise` is what that bias would be.
    """
    both = Frame.concat([baseline, current])
    levels = {name: _levels(both, name) for name in {name for pair in pairs for name in pair}}
    half = mix(np.arange(len(both)) if both.groups is None else both.groups, 0) % np.uint64(2) == 0
    part = 2 * (np.arange(len(both)) >= len(baseline)) + half
    rows, found = np.bincount(part, minlength=4).clip(1)[:, None], []
    for a, b in pairs:
        cells = (mix(levels[a] << 32 | levels[b], 0) % np.uint64(CELLS)).astype(np.int64)
        counts = np.bincount(part * CELLS + cells, minlength=4 * CELLS).reshape(4, CELLS)
        counts = counts[:, counts.any(axis=0)]
        lost = (counts / rows)[:2] - (counts / rows)[2:]
        gap = np.sum(np.sign(lost[::-1]) * lost) / 4
        whole = cell_gap(counts[:2].sum(axis=0), counts[2:].sum(axis=0))
        found.append(Gaps(np.array([max(gap, 0.0)]), whole.noise, whole.spread))
    return Gaps.concat(found)


def _levels(frame: Frame, name: str) -> Array:
    place = frame.schema.places[name]
    if frame.schema.kinds[name] == "categorical":
        return frame.labels[place].codes.astype(np.int64) + 1
    _, level, counts = np.unique(frame.numbers[place], return_inverse=True, return_counts=True)
    if len(counts) * ROWS_A_VALUE <= len(frame):
        return level
    return ((np.cumsum(counts) - counts) * RANGES // len(frame))[level]
