"""A first look at several tables beside one baseline, with one fit and one set of splits for them all.

Its p-values are not exact, since the tables share their null distribution. They may only clear a table.
"""

from collections.abc import Sequence

import numpy as np

from mmdcli.stats.evidence import Evidence
from mmdcli.stats.families.base import Splits
from mmdcli.stats.families.columns import Columns
from mmdcli.stats.families.features import Features
from mmdcli.stats.families.fusion import TIE, rarities
from mmdcli.stats.frame import Array, Frame

SPLITS_A_TABLE = 32  # the tables are standardised among the splits, which must far outnumber them
BINS_A_TABLE = 8


def look_together(
    features: Features, baseline: Frame, tables: Sequence[Frame], rng: np.random.Generator
) -> list[Evidence]:
    """The rows of each are in random order, so that a run of them is a random bin."""
    frames, count = [baseline, *tables], len(tables)
    bin_rows = max(1, min(len(baseline) // 2, int(np.median([len(t) for t in tables]))) // BINS_A_TABLE)
    sizes = [np.diff(np.linspace(0, len(f), max(1, len(f) // bin_rows) + 1).astype(int)) for f in frames]
    counts, owner = np.concatenate(sizes), np.repeat(np.arange(-1, count), list(map(len, sizes)))
    sums = features(Frame.concat(frames), np.r_[0, np.cumsum(counts)])
    means = sums.sum(axis=0, dtype=float) / counts.sum()
    sums -= np.outer(counts, means).astype(sums.dtype)
    sums *= np.abs(sums).sum(axis=0) > 1e-6 * np.abs(means) * counts.sum()  # or rounding would count

    # Each split deals some table's and the baseline's numbers of bins at random.
    sides = (owner == np.arange(count)[:, None]) - (owner < 0).astype(np.int8)
    dealt = np.tile(sides, (max(SPLITS_A_TABLE, 256 // count), 1))
    sides = np.vstack([sides, rng.permuted(dealt, axis=1)])
    m, n = (((sides == side) @ counts)[:, None] for side in (1, -1))
    scale = np.sqrt((1 / m + 1 / n).mean() / (1 / m + 1 / n))  # to one variance, whatever the table's size
    weights = (((sides < 0) / n - (sides > 0) / m) * scale).astype(sums.dtype)
    grain = float(np.mean(1 / (m * n)))
    splits = Splits(weights, features.split(sums), features.split(means), grain, features.schema, None)

    columns = features.families[Columns.name].statistics(splits)
    largest, say = {Columns.name: columns.max(axis=1)}, dict[str, float]()
    for name, family in features.families.items():
        if name != Columns.name:
            first, largest[name] = family.extremes(splits)
            say[name] = family.weight * bool(len(first))
    total = rarities(largest, say)
    p_values = _p_values(total[:count], total[count:])
    column_p = _p_values(columns[:count], largest[Columns.name][count:])
    return list(map(Evidence, p_values.tolist(), column_p, columns[:count].astype(float)))


def _p_values(observed: Array, by_chance: Array) -> Array:
    return 1 - np.searchsorted(np.sort(by_chance), observed - TIE) / (1 + len(by_chance))
