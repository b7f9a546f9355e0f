"""Every registered family's features as measures: each is forecast by its mean over a period's rows."""

import numpy as np

from mmdcli.metrics.base import Metric
from mmdcli.metrics.past import Past
from mmdcli.metrics.readings import Measure, Readings
from mmdcli.records import record
from mmdcli.stats.families import FAMILIES
from mmdcli.stats.families.features import Features
from mmdcli.stats.frame import Array, Frame, Schema
from mmdcli.stats.state import State
from mmdcli.stats.summary import Summary

PILOT_ROWS, POINTS = 8_192, 64
MOST_FEATURES = 512  # of one family, which bounds the file; it should name its most telling ones first
SPREAD_ROWS, SPREAD_BINS = 4_096, 64


@record
class FeatureMeans(Metric):
    """Unlike the other metrics it is fitted once and saved, so that periods stay comparable."""

    name, two_sample = "features", False

    features: Features

    @staticmethod
    def on(rows: Frame, rng: np.random.Generator) -> "FeatureMeans | None":
        gated = [family for family in FAMILIES.values() if family.gated]
        pilot = rows.take(slice(PILOT_ROWS))
        return (
            FeatureMeans(rows.schema.names, Features.fit(pilot, gated, POINTS, "float64", rng))
            if gated
            else None
        )

    def serves(self, schema: Schema) -> bool:
        """Whether it has these columns, and every family that is gated today."""
        gated = {name for name, family in FAMILIES.items() if family.gated and family.suits(schema)}
        return self.features.schema == schema and gated <= self.features.families.keys()

    def sums(self, rows: Frame) -> Array:
        edges = np.unique(np.r_[0 : len(rows) : 2_048, len(rows)])
        return np.r_[len(rows), self.features(rows, edges).sum(axis=0)]

    def read(self, table: Summary, past: Past) -> Readings:
        """The spread of a feature comes from its sums over equal bins of the period's sample."""
        sums, sample = self.state(table), table.sample
        rows, size = sums[0], max(1, min(len(sample), SPREAD_ROWS) // SPREAD_BINS)
        bins = min(len(sample) // size, SPREAD_BINS)
        spread = self.features(sample, size * np.arange(bins + 1)).std(axis=0) / np.sqrt(size)
        means, spreads, parts = self.features.split(sums[1:] / rows), self.features.split(spread), []
        for name, family in self.features.families.items():
            named = list(family.features(self.features.schema))
            kept = [i for i, feature in enumerate(named) if family.forecasts(feature)][:MOST_FEATURES]
            measures = {
                Measure(named[i].measure, named[i].columns, named[i].segment or (), name): i for i in kept
            }
            kept = list(measures.values())
            parts.append(Readings.of(measures, means[name][kept], spreads[name][kept], rows))
        return Readings.beside(parts)

    def saved(self) -> State:
        return self.features.state(np.zeros((0, sum(self.features.sizes.values()))))

    @staticmethod
    def restore(state: State, schema: Schema) -> "FeatureMeans | None":
        """None if this release has none of the saved families."""
        known = FAMILIES.keys() & state["families"].keys()
        return FeatureMeans(schema.names, Features.restore(state, schema)[0]) if known else None
