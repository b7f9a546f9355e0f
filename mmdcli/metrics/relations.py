"""How the columns go together: related pairs, and ids beside labels."""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np

from mmdcli.metrics.base import Kind, Metric
from mmdcli.metrics.past import Past
from mmdcli.metrics.readings import Measure, Readings
from mmdcli.records import record
from mmdcli.stats.frame import Frame
from mmdcli.stats.relations import Pair, relations, strongest_pairs
from mmdcli.stats.summary import Summary
from mmdcli.stats.watch import AGREEMENT

MOST_PAIRS, FEWEST_PAIRS = 200, 3
RELATED = 0.25


@record
class Dependence(Metric):
    name, two_sample, costly = "relations", False, True
    kinds: ClassVar = {
        "relation": Kind("relation", 0.15),
        "agreement": Kind("share", 0.3, side=-1),
    }

    pairs: tuple[Pair, ...]

    @classmethod
    def fit(cls, columns: tuple[str, ...], rows: Frame, held: Sequence[Measure], scale: float | None) -> Self:
        pairs = [(m.columns[0], m.columns[1]) for m in held if m.kind == "relation"]
        if scale is not None:  # weak relations are the most numerous and the least telling
            strongest = strongest_pairs(rows)[:MOST_PAIRS]
            related = int(np.sum(np.abs(relations(rows.take(slice(4_096)), strongest).value) >= RELATED))
            pairs += strongest[: max(related, FEWEST_PAIRS)]
        return cls(columns, tuple(dict.fromkeys(pairs))[:MOST_PAIRS])

    def read(self, table: Summary, past: Past) -> Readings:
        sample, measures = table.sample, [Measure("relation", pair) for pair in self.pairs]
        related = relations(sample, self.pairs)
        pairs = Readings.of(measures, related.value, related.error * np.sqrt(len(sample)), len(sample))
        return Readings.beside([pairs, _agreements(table)])


def _agreements(table: Summary) -> Readings:
    """Of ids and texts with the labels beside them, which a broken join takes apart."""
    found = {
        Measure("agreement", (name, partner)): tally
        for name, watch in table.profile.watched.items()
        for partner in table.schema.categorical
        if (tally := watch.tallies.get(AGREEMENT + partner))
    }
    hits = [tally.counts.get("same", 0) for tally in found.values()]
    return Readings.shares(found, hits, [tally.rows for tally in found.values()])
