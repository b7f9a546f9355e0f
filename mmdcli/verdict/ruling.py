"""What a set of rules made of a batch, before it is put in order."""

from collections.abc import Sequence

import numpy as np

from mmdcli.facts import Fact
from mmdcli.records import record
from mmdcli.results.comparison import FamilyResult
from mmdcli.stats.frame import Array, Schema
from mmdcli.stats.relations import Pair


@record
class Ruling:
    drift: bool  # by the statistics; checks and findings may add to it
    rule: str
    reason: Fact
    effects: Array  # this and the next three: for each column
    limits: Array  # negative where there is none
    moved: Array  # the column counts as drift
    priority: Array  # orders the columns that moved, and the others, highest first
    alerts: Array  # (checks, columns): the check counts as drift
    pairs: tuple[Pair, ...] = ()
    families: tuple[FamilyResult, ...] = ()
    findings: tuple[Fact, ...] = ()
    warnings: tuple[Fact, ...] = ()

    @property
    def flagged(self) -> Array:
        """The columns that moved or failed a check."""
        return self.moved | self.alerts.any(axis=0)

    def yields_to_check(self, first: str) -> bool:
        """Whether a failed check of the column that is listed first is the better reason."""
        return not self.drift or (bool(self.reason.columns) and first not in self.reason.columns)


def blamed(ruling: Ruling, schema: Schema, certain: Array | bool = False) -> list[int]:
    """The columns that moved or failed a check, worst first; then of changed pairs; then the rest."""
    flagged, blame = ruling.flagged | certain, _pair_blame(ruling.pairs)
    pairs = np.where(flagged, 0, [blame.get(name, 0) for name in schema.names])
    return np.lexsort((-ruling.priority, -pairs, ~(flagged & certain), ~flagged)).tolist()


def leading_pair(pairs: Sequence[Pair]) -> Pair:
    """Of changed pairs, worst first, the worst one of the column that is most to blame."""
    blame = _pair_blame(pairs)
    return max(pairs, key=lambda pair: max(blame[name] for name in pair))


def _pair_blame(pairs: Sequence[Pair]) -> dict[str, float]:
    """A column that comes apart from several others is the likeliest cause."""
    blame: dict[str, float] = {}
    for rank, pair in enumerate(pairs):
        for name in pair:
            blame[name] = blame.get(name, 0) + 1 + 1 / (2 + rank)
    return blame


def worst(flags: Array, size: Array) -> list[int]:
    """Positions of the flagged entries, largest first."""
    return [int(i) for i in np.argsort(-size, kind="stable") if flags[i]]
