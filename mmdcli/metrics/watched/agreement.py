"""Whether rows that share a watched value also share a label, as a product's name and its code do."""

import numpy as np

from mmdcli.stats.frame import Frame, Labels
from mmdcli.stats.watch import AGREEMENT, Tally

MOST_PARTNERS = 8


def agreements(values: Labels, drawn: Frame, sample: Frame) -> dict[str, Tally]:
    """For each column of labels, over the rows whose value an earlier row has. `values` are `drawn`'s."""
    _, own, sampled = np.intersect1d(drawn.index, sample.index, return_indices=True)
    order = np.argsort(values.codes[own], kind="stable")
    codes, rows = values.codes[own][order], sampled[order]
    again = (codes[1:] == codes[:-1]) & (codes[1:] >= 0)
    if not (count := int(again.sum())):
        return {}
    partners = zip(sample.schema.categorical[:MOST_PARTNERS], sample.labels, strict=False)
    return {
        AGREEMENT + name: Tally(count, count, {"same": int((np.diff(labels.codes[rows]) == 0)[again].sum())})
        for name, labels in partners
    }
