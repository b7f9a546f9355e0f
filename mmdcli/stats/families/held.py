"""A large baseline's bins, saved so that a large batch is tested against more than the row sample."""

from dataclasses import replace

import numpy as np

from mmdcli.records import record
from mmdcli.stats.bins import BinSums, Deal
from mmdcli.stats.blanks import widened_schema
from mmdcli.stats.families.features import Features
from mmdcli.stats.frame import Array, Frame, Schema
from mmdcli.stats.state import State

HELD_BINS = 256


@record
class HeldBins:
    features: Features
    sums: BinSums
    bin_rows: int

    def state(self) -> State:
        own = {"counts": self.sums.counts, "bin_rows": self.bin_rows, "blanks": self.features.schema.blanks}
        return self.features.state(self.sums.sums) | own

    @staticmethod
    def restore(state: State, schema: Schema) -> "HeldBins":
        features, sums = Features.restore(state, widened_schema(schema, tuple(state.get("blanks", ()))))
        return HeldBins(features, BinSums(sums, state["counts"]), state["bin_rows"])


@record
class DealAroundPilot(Deal):
    """Sends the pilot's rows to the leftover, whose label is never permuted. `rows` counts the others.

    The features were fitted on those rows and on none of a later batch's. In the bins, they would make the
    baseline's look closer to the reference points than any batch's, and raise false alarms.
    """

    pilot: Array  # sorted positions

    def __call__(self, frame: Frame) -> Array:
        among_others = np.minimum(frame.index - np.searchsorted(self.pilot, frame.index), self.rows - 1)
        bins = super().__call__(replace(frame, index=among_others))
        return np.where(np.isin(frame.index, self.pilot), self.bins, bins)
