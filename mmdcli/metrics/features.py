"""Every registered family's features as measures: each is forecast by its mean over a period's rows."""

from collections.abc import Collection

import numpy as np

from mmdcli.metrics.readings import Measure, Readings
from mmdcli.records import record
from mmdcli.stats.evidence import Feature
from mmdcli.stats.families import FAMILIES
from mmdcli.stats.families.features import Features
from mmdcli.stats.frame import Array, Frame, Schema
from mmdcli.stats.state import State

PILOT_ROWS, POINTS = 8_192, 64
MOST_FEATURES = 512  # of one family, which bounds the file; it should name its most telling ones first
SPREAD_ROWS, SPREAD_BINS = 4_096, 64


def lacking_families(held: Collection[str], schema: Schema) -> list[str]:
    return [name for name, own in FAMILIES.items() if own.gated and own.suits(schema) and name not in held]


def _measure(family: str, feature: Feature) -> Measure:
    conditions = feature.segment or ()
    columns = " and ".join(condition.column for condition in conditions)
    values = " and ".join(
        c.label
        or ("missing" if c.low is None else f"{c.low:g}" if c.low == c.high else f"{c.low:g} to {c.high:g}")
        for c in conditions
    )
    return Measure(feature.measure, feature.columns, (columns, values) if conditions else None, family)


@record
class Fitted:
    """Fitted once, so that periods stay comparable."""

    features: Features

    @staticmethod
    def on(rows: Frame, rng: np.random.Generator) -> "Fitted | None":
        gated = [family for family in FAMILIES.values() if family.gated]
        pilot = rows.take(slice(PILOT_ROWS))
        return Fitted(Features.fit(pilot, gated, POINTS, "float64", rng)) if gated else None

    def serves(self, schema: Schema) -> bool:
        """Whether it has these columns, and every family that is gated today."""
        return self.features.schema == schema and not lacking_families(self.features.families, schema)

    def sums(self, rows: Frame) -> Array:
        return self.features(rows, np.unique(np.r_[0 : len(rows) : 2_048, len(rows)])).sum(axis=0)

    def readings(self, sums: Array, rows: float, sample: Frame) -> Readings:
        """The spread of a feature comes from its sums over equal bins of the period's sample."""
        size = max(1, min(len(sample), SPREAD_ROWS) // SPREAD_BINS)
        bins = min(len(sample) // size, SPREAD_BINS)
        spread = self.features(sample, size * np.arange(bins + 1)).std(axis=0) / np.sqrt(size)
        means, spreads, parts = self.features.split(sums / rows), self.features.split(spread), []
        for name, family in self.features.families.items():
            named = list(family.features(self.features.schema))
            kept = [i for i, feature in enumerate(named) if family.forecasts(feature)][:MOST_FEATURES]
            measures = {_measure(name, named[i]): i for i in kept}
            kept = list(measures.values())
            parts.append(Readings.of(measures, means[name][kept], spreads[name][kept], rows))
        return Readings.beside(parts)

    def state(self) -> State:
        return self.features.state(np.zeros((0, sum(self.features.sizes.values()))))

    @staticmethod
    def restore(state: State, schema: Schema) -> "Fitted | None":
        """None if this release has none of the saved families."""
        known = FAMILIES.keys() & state["families"].keys()
        return Fitted(Features.restore(state, schema)[0]) if known else None
