"""How much of the textbook's sampling noise a history really shows.

A panel has the same entities in every period, and shows less. Rows that come in bursts show more.
"""

from typing import NamedTuple

import numpy as np

from mmdcli.metrics.readings import Measure
from mmdcli.metrics.table import kind_of
from mmdcli.stats.frame import Array

FEWEST_ERRORS = 5
STEADY = 0.5  # of the textbook's noise: a reading whose errors stay under this is no random sample's
FLOOR_ERRORS = 10.0  # a steady reading's floor falls to so many of its usual errors
RESOLUTION = 3.0  # but stays above what so many rows can move it
SMALL_BATCH = 0.35  # the usual error grows with this power of how many times fewer rows a batch has


class Scatter(NamedTuple):
    """How far a batch's readings may stray."""

    usual: Array  # the error that the history shows, beyond `sampling`
    sampling: Array
    highest_floor: Array | float = np.inf


class Noise:
    def __init__(self, measures: tuple[Measure, ...]) -> None:
        kinds = [kind_of(measure) for measure in measures]
        self.spread, self.count = np.zeros((2, len(kinds)))  # the usual ones
        self.textbook = np.zeros(len(kinds))  # the usual variance of a random sample
        self.of_size = np.array([kind.of_size for kind in kinds], bool)
        self.is_share = np.array([kind.scale == "share" for kind in kinds], bool)
        self.of_label = np.array([measure.kind == "share" for measure in measures], bool)
        self.in_segment = np.array([bool(measure.segment) for measure in measures], bool) & ~self.of_label
        plain = np.array([kind.scale in ("share", "log", "units") and not kind.joint for kind in kinds], bool)
        self.may_steady = plain & ~self.in_segment

    def learn(self, gain: Array, spread: Array, count: Array) -> None:
        gain = np.minimum(gain, 1)
        self.spread += gain * (spread - self.spread)
        self.count += gain * (count - self.count)
        self.textbook += gain * (spread**2 / np.maximum(count, 1) - self.textbook)

    def scatter(self, level: Array, square: Array, errors: Array, spread: Array, count: Array) -> Scatter:
        """For a batch of this `spread` and `count`, from the mean `square` of so many past `errors`."""
        smaller = np.where(self.of_size, 1, np.maximum(self.count / count, 1))
        usual = np.sqrt(np.maximum(square - self.textbook * errors / (errors + 4), 0)) * smaller**SMALL_BATCH
        sampling = np.maximum(spread, self.spread) / np.sqrt(count)
        if (labels := self.of_label & (self.textbook > 0)).any():  # bursts show in the labels' shares
            sampling[self.in_segment] *= np.sqrt(max(np.median(square[labels] / self.textbook[labels]), 1))

        shown = np.sqrt((errors * square + self.textbook) / (errors + 1))  # one error is the textbook's
        # A share that is always none, or all, would be so in a random sample too.
        mixed = np.where(self.is_share, np.abs(np.sin(2 * level)), 1)
        steady = self.may_steady & (errors >= FEWEST_ERRORS) & (mixed**2 * self.count >= 2 * RESOLUTION)
        steady &= shown < STEADY * np.sqrt(self.textbook)
        # Of a panel's rows, only those that a batch has more or fewer than usual bring the textbook's noise.
        unmatched = ~self.of_size * np.minimum(np.abs(1 - count / np.maximum(self.count, 1)), 1)
        one_row = 2 * self.spread / np.maximum(count * mixed, 1e-9)
        return Scatter(
            np.where(steady, shown, usual),
            np.where(steady, sampling * np.sqrt(unmatched), sampling),
            np.where(steady, np.maximum(FLOOR_ERRORS * shown, RESOLUTION * one_row), np.inf),
        )
