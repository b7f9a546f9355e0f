"""The digits family: the share of a column's numbers that are round, which a cast or an estimate changes."""

from typing import Self

import numpy as np

from mmdcli.records import record
from mmdcli.stats.evidence import Feature
from mmdcli.stats.families.base import Gap, Pilot
from mmdcli.stats.families.coordinates import Encoded
from mmdcli.stats.families.screen import COUNTED_ROWS, PairScreen, likeliest
from mmdcli.stats.frame import Array, Schema

MAX_STEPS, PILOT_ROWS = 256, 4_096
SLACK = 2e-7  # relative, so that a round number is still round after a trip through float32
FURTHEST = 1e4  # steps from 0, beyond which a file of six digits would make a number round
FLAT = 3.7  # a normal column's spreads, over which its rows would lie if all were as dense as the middle


@record
class Digits(PairScreen):
    """For each column and step, its sums count the multiples of the step, of a tenth of it, and all numbers.

    The steps are the two powers of ten between a hundredth of the column's spread and the spread. Zero is a
    multiple of everything, and is not counted. Nor is a number that is very many steps from it.
    """

    name, sees = "digits", "numbers that were rounded, or no longer are"
    gated, costly, weight = False, True, 0.3  # the gate reads the share of whole numbers instead
    saved_as = ("prior", "columns", "steps", "spreads")
    columns: Array
    steps: Array
    spreads: Array

    @classmethod
    def fit(cls, pilot: Pilot) -> Self:
        ranks, numbers = pilot.coordinates.ranks, pilot.rows.frame.numbers[:, :PILOT_ROWS]
        spreads = ranks.spread[:, 0]
        steps = 10.0 ** (np.floor(np.log10(spreads) + SLACK) + np.arange(-1, 2)[:, None])
        rounds = [_multiples(numbers, step) for step in steps]
        ending = [rounds[i] & ~rounds[i + 1] & _counted(numbers, steps[i]) for i in (0, 1)]  # in that digit
        prior = 1.0 * (np.sum(ending, axis=2) >= COUNTED_ROWS)
        if pilot.fewest_rows is None:  # fitted on a baseline alone, and any later batch may be rounded
            prior[0] += ~prior.any(axis=0)
        prior *= np.abs(ranks.centre[:, 0]) / FURTHEST < steps[:2]
        kept = likeliest(prior.ravel(), MAX_STEPS)
        columns = kept % max(len(numbers), 1)
        return cls(prior.ravel()[kept], columns, steps.ravel()[kept], spreads[columns])

    def features(self, schema: Schema) -> list[Feature]:
        names = [(schema.names[column],) for column in self.columns]
        steps = zip(names * 2, np.r_[self.steps, self.steps / 10].tolist(), strict=True)
        return [
            *(Feature(name, "whole" if step == 1 else "multiples", value=step) for name, step in steps),
            *(Feature(name, "non-zero") for name in names),
        ]

    def values(self, rows: Encoded) -> Array:
        numbers = rows.frame.numbers[self.columns]
        counted = _counted(numbers, self.steps)
        round_, finer = (_multiples(numbers, steps) & counted for steps in (self.steps, self.steps / 10))
        return np.vstack([round_, finer, counted])

    def tested_sums(self, sums: Array, means: Array) -> Array:
        """Finer rounding, as in a CSV file of six digits, makes some numbers round. That is taken out."""
        (round_, finer, counted), pooled = np.split(sums, 3, axis=1), np.split(means, 3)
        centres = (pooled[0] - pooled[1] / 10) / np.maximum(pooled[2], 1e-30)
        return round_ - finer / 10 - counted * centres.astype(sums.dtype)

    def describe(self, feature: int, means: Array, gap: Gap) -> tuple[float, float, float]:
        """Rounding moves a row by part of a step, so it counts for the share of rows that a step holds."""
        round_, _, counted = means.reshape(2, 3, -1)[:, :, feature].T
        before, after = (round_ / np.maximum(counted, 1e-30)).tolist()
        return before, after, gap.size * float(self.steps[feature] / self.spreads[feature]) / FLAT


def _counted(numbers: Array, steps: Array) -> Array:
    return (numbers != 0) & (np.abs(numbers) < FURTHEST * steps[:, None])


def _multiples(numbers: Array, steps: Array) -> Array:
    """(columns, rows): whether each number is a multiple of its column's step."""
    with np.errstate(over="ignore", invalid="ignore"):
        counts = np.abs(numbers * (1 / steps[:, None]))
        return np.abs(counts - np.rint(counts)) < SLACK * counts
