"""The fused test: score the same splits under every family, and make one exact p-value of them."""

import numpy as np

from mmdcli.stats.evidence import Evidence
from mmdcli.stats.families.columns import Columns
from mmdcli.stats.families.fusion import fuse, outdone, step_down
from mmdcli.stats.families.pairs import Pairs
from mmdcli.stats.families.signals import CHANGED, leads, unexplained
from mmdcli.stats.families.units import Units
from mmdcli.stats.frame import Array


def fused_evidence(units: Units, permutations: int) -> Evidence:
    """Each batch of splits is standardised by itself, and only its maxima are kept, which bounds memory.

    The batches are of one size, so the observed split is still exchangeable with all the others.
    """
    families, observed = units.features.families, dict[str, Array]()
    maxima, beaten = dict[str, list[Array]](), np.zeros(len(units.features.schema.names))
    for splits in units.splits(permutations):
        for name, family in families.items():
            if name == Columns.name:  # which gives every column a p-value of its own
                statistics = family.statistics(splits)
                first, most = statistics[0].copy(), statistics.max(axis=1)
                beaten += outdone(observed.get(name, first), statistics)
            else:
                first, most = family.extremes(splits)
            observed.setdefault(name, first)
            maxima.setdefault(name, []).append(most)
    largest = {name: np.concatenate(parts) for name, parts in maxima.items()}
    weights = {name: family.weight * bool(len(observed[name])) for name, family in families.items()}
    p_value, family_p = fuse(largest, weights)
    columns = observed[Columns.name]
    column_p = step_down(columns, beaten / (1 + permutations))
    found = {n: list(leads(units, n, observed[n], largest[n])) for n, f in families.items() if f.signals}
    blanks, paired = set(units.features.schema.blanks), found.pop(Pairs.name, [])
    pairs = [lead.signal for lead in paired if blanks.isdisjoint(lead.signal.feature.columns)]
    signals = unexplained([lead for own in found.values() for lead in own], units, column_p, family_p)
    if all(signal.p_value > CHANGED for signal in signals):  # a watched column has no pairs to list
        unlisted = [lead for lead in paired if lead.signal not in pairs]
        signals += unexplained(unlisted, units, column_p, family_p)
    return Evidence(
        p_value,
        column_p,
        columns.astype(float),
        family_p,
        {(pair.feature.columns[0], pair.feature.columns[1]): pair.p_value for pair in pairs},
        tuple(signals),
        {name: family.sees for name, family in families.items()},
    )
