"""A column that moved only because some segments gained rows and others lost them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mmdcli.explain.segments.locate import Search
from mmdcli.explain.segments.probes import OF_RESIDUALS
from mmdcli.explain.segments.splits import ProbeValues, Split
from mmdcli.explain.views import CLEAR

LEFT, COVERED = 0.25, 0.9  # the most of the change that may remain, and the least of the rows to check
TRIED = 2


def changed_mix(search: Search, causes: Sequence[Split]) -> str | None:
    """`causes` are splits by columns that moved more than this one, as a cause must."""
    pool, probes = search.pool, [probe for probe in search.probes if probe.kind not in OF_RESIDUALS]
    search, readings = replace(search, probes=probes), ProbeValues(probes, pool.current)
    whole = readings.changes(Split.whole(pool))
    probe = int(whole.squares[:, 0].argmax())
    if whole.squares[probe, 0] < CLEAR**2:
        return None
    for split in causes[:TRIED]:
        changes = readings.changes(split)
        checked = (changes.weight[probe] > 0)[split.codes[pool.split :]].mean()
        left, variance = (values[probe] for values in changes.over(np.arange(len(split.segments) + 1)))
        moved = abs(whole.change[probe, 0])
        accounts = abs(left) <= LEFT * moved + np.sqrt(variance) and moved - abs(left) >= 2 * np.sqrt(
            variance
        )
        if checked >= COVERED and accounts and not search.changed(np.ones(len(pool.frame), bool), split):
            return split.segments[0][0].column
    return None
