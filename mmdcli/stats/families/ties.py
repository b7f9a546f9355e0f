"""The ties family: the rows on each repeated number, such as a mean that fills gaps or a lost code."""

from functools import cached_property
from typing import Self

import numpy as np

from mmdcli.records import record
from mmdcli.stats.evidence import Feature
from mmdcli.stats.families.base import Pilot
from mmdcli.stats.families.coordinates import Encoded
from mmdcli.stats.families.screen import COUNTED_ROWS, Counts, likeliest
from mmdcli.stats.frame import Array, Schema

MAX_FEATURES, ROWS_A_FEATURE = 768, 4
LEAST_SHARE = 0.0015  # of the pilot. Rounding too fine to matter makes smaller ties
FEWEST_VALUES = 8  # in a column with fewer, each has a rank of its own
STANDING_OUT = 30  # the most by which a prior grows where a value is unlike its neighbours
NEAR, SIX_DIGITS = 1e-3, 5e-6  # of a column's spread, and of a number: how far saving it may move it


@record
class Ties(Counts):
    """A tie takes in the numbers very near it, so that 2/3 is the same in a file of any precision."""

    name, sees = "ties", "one exact number that gains or loses rows"
    costly, weight = True, 0.4
    saved_as = ("prior", "columns", "numbers", "ends", "exact")
    columns: Array  # sorted, and within each the numbers
    numbers: Array
    ends: Array  # (ties, 2), which do not overlap
    exact: Array  # the pilot has no other number between them

    @classmethod
    def fit(cls, pilot: Pilot) -> Self:
        ordered, rows = np.sort(pilot.rows.frame.numbers), len(pilot.rows.frame)
        cells = _cells(np.arange(len(ordered))[:, None], ordered)[np.isfinite(ordered)]
        tied, counts, prior = _repeated(cells, max(COUNTED_ROWS, LEAST_SHARE * rows))
        kept = likeliest(prior, min(MAX_FEATURES, rows // ROWS_A_FEATURE))
        columns, numbers = tied.real[kept].astype(int), tied.imag[kept]

        reach = NEAR * pilot.coordinates.ranks.spread[columns, 0]
        whole = numbers % 1 == 0  # which rounding leaves alone, and the next one is another code
        reach[whole] = np.minimum(reach, np.maximum(SIX_DIGITS * np.abs(numbers), 0.25))[whole]
        with np.errstate(over="ignore"):
            low, high = (
                _cells(columns, numbers - reach),
                _cells(columns, np.nextafter(numbers + reach, np.inf)),
            )
        first = np.flatnonzero(low >= np.r_[-1, high][:-1])  # ties that overlap become one
        low, high = low[first], np.maximum.reduceat(high, first)
        exact = cells.searchsorted(high) - cells.searchsorted(low) == counts[kept][first]
        ends = np.column_stack([low.imag, high.imag])
        return cls(prior[kept][first], columns[first], numbers[first], ends, exact)

    def features(self, schema: Schema) -> list[Feature]:
        return [
            Feature((schema.names[column],), "one value" if exact else "about one value", value=number)
            for column, number, exact in zip(self.columns, self.numbers.tolist(), self.exact, strict=True)
        ]

    def hits(self, rows: Encoded) -> tuple[Array, Array]:
        used = np.unique(self.columns)
        passed = self._ends.searchsorted(_cells(used[:, None], rows.frame.numbers[used]), "right")
        inside = passed % 2 == 1
        return passed[inside] // 2, np.nonzero(inside)[1]

    @cached_property
    def _ends(self) -> Array:
        return _cells(self.columns[:, None], self.ends).ravel()


def _cells(columns: Array, numbers: Array) -> Array:
    """As complex numbers, which NumPy orders by column and then by number, so one search serves all."""
    cells = np.empty(numbers.shape, complex)
    cells.real, cells.imag = columns, numbers
    return cells


def _repeated(cells: Array, least: float) -> tuple[Array, Array, Array]:
    """The sorted cells that occur so often, with their counts and priors."""
    starts = np.flatnonzero(cells != np.r_[-1, cells][:-1])
    counts, columns = np.diff(starts, append=len(cells)), cells.real[starts].astype(int)
    tied = np.flatnonzero((counts >= least) & (np.bincount(columns) >= FEWEST_VALUES)[columns])
    # A value that one table gained or lost is unlike its neighbours in the pooled rows, too.
    own, beside = counts[tied], counts.take([tied - 1, tied + 1], mode="clip").mean(axis=0)
    prior = 1 + np.minimum((own - beside) ** 2 / (own + beside / 2), STANDING_OUT)
    return cells[starts[tied]], own, prior / np.sqrt(np.bincount(columns[tied], prior))[columns[tied]]
