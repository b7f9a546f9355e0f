"""What is wrong with one candidate of a ranking: the columns that are furthest off, and copied rows."""

import numpy as np

from mmdcli.results.ranking import Furthest
from mmdcli.stats.effects import column_gaps
from mmdcli.stats.gaps import normal_bound
from mmdcli.stats.near import near_copies
from mmdcli.stats.overlap import measure_overlap
from mmdcli.stats.ranking import LEVEL
from mmdcli.stats.relations import pair_effects, relations, strongest_pairs
from mmdcli.stats.summary import Summary

SHOWN = 3  # columns, and as many pairs
DISTANCES = 1 << 25  # to spend on near copies
NOTABLE = 0.01  # share of rows


def furthest(real: Summary, candidate: Summary) -> tuple[Furthest, ...]:
    """The columns, then the pairs, each worst first."""
    names, gaps = real.schema.names, column_gaps(real, candidate)
    if len(names) == 1:
        return ()
    pairs = strongest_pairs(real.sample)
    z = normal_bound(LEVEL / 2, len(names) + len(pairs))
    before, after = (relations(side.sample, pairs) for side in (real, candidate))
    clear = np.abs(after.value - before.value) > z * np.hypot(before.error, after.error)
    kinds = (
        ([(name,) for name in names], gaps.effect * (gaps.effect > gaps.by_chance(z))),
        (pairs, pair_effects(before.value, after.value) * clear),
    )
    return tuple(
        Furthest(subjects[i], float(effects[i]))
        for subjects, effects in kinds
        for i in np.argsort(-effects, kind="stable")[:SHOWN]
        if effects[i]
    )


def copied_share(real: Summary, candidate: Summary) -> float | None:
    """Without a holdout, the real rows' own copies tell what chance gives. None if it gives as much."""
    found = measure_overlap(real, candidate), near_copies(real, candidate, DISTANCES)
    share = sum(kind.share - kind.by_chance for kind in found if kind and kind.beyond_chance)
    return min(share, 1.0) if share >= NOTABLE else None
