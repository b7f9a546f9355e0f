"""One chance of a false alert for the whole table, shared out among its measures."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from mmdcli.metrics.readings import Measure
from mmdcli.metrics.table import kind_of
from mmdcli.records import record
from mmdcli.stats.frame import Array
from mmdcli.verdict.gate.noise import Scatter

BUDGET = 0.01  # of the periods, at a sensitivity of 1
ROW_COUNT = 0.2  # of the budget: one measure, but the one that sees the commonest faults
SHARED = {"absent": "gone", "emptied": "missing"}


def false_alerts(sensitivity: float) -> float:
    """The share of ordinary periods that may alert."""
    return min(BUDGET * sensitivity**3, 0.5)


@record
class Budget:
    sensitivity: float  # the others have an entry a measure
    deviations: Array  # a normal variable lies further out as often as this measure may alert
    floor: Array
    spreads: Array
    caution: Array
    tails: Array

    @staticmethod
    def of(measures: Sequence[Measure], sensitivity: float, periods: int = 1) -> "Budget":
        """Each kind gets an equal part, so a thousand segments do not dull the row count."""
        groups = [(m.family or _group(m), not m.segment) for m in measures]
        sizes, kinds = Counter(groups), [kind_of(measure) for measure in measures]
        part = false_alerts(sensitivity) / periods / max(len(sizes), 1)
        chances = {group: (1 - ROW_COUNT) * part / size for group, size in sizes.items()}
        chances["rows", True] = ROW_COUNT * part * len(sizes)
        deviations = {
            group: -NormalDist().inv_cdf(max(chance / 2, 1e-300)) for group, chance in chances.items()
        }
        figures = [
            (deviations[g], k.floor, k.spreads, k.caution, k.tails)
            for g, k in zip(groups, kinds, strict=True)
        ]
        return Budget(sensitivity, *np.array(figures).reshape(-1, 5).T)

    def only(self, kept: Array) -> "Budget":
        return replace(self, **{name: own[kept] for name, own in vars(self).items() if np.ndim(own)})

    def reach(self, scatter: Scatter, errors: Array, spread: Array) -> Array:
        """Half the band, for a usual error that is known from so many `errors`."""
        freedom = np.minimum(errors + 2, self.tails)
        exponent = self.deviations**2 * (freedom - 1.5) / (freedom - 1) ** 2  # Student's t for a normal bound
        student = np.sqrt(freedom * np.expm1(np.minimum(exponent, 50)))
        return np.hypot(
            self.caution * np.hypot(student * scatter.usual, self.deviations * scatter.sampling),
            np.minimum(self.floor + self.spreads * spread, scatter.highest_floor) / self.sensitivity,
        )


def _group(measure: Measure) -> str:
    """The watched columns' many kinds of gap count as one, and so do two ways to see the same loss."""
    kind = measure.kind.partition(":")[0]
    return "gap" if kind_of(measure).scale == "gap" else SHARED.get(kind, kind)
