"""Both tables' sampled rows in one frame, and what the other columns predict of a number."""

from dataclasses import field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mmdcli.records import record
from mmdcli.stats.blanks import shared_blanks, widened
from mmdcli.stats.encoding import LARGEST
from mmdcli.stats.families.base import Pilot
from mmdcli.stats.families.coordinates import Coordinates
from mmdcli.stats.families.design import Design
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.partition import column_values
from mmdcli.stats.seeds import generator
from mmdcli.stats.summary import Summary

ROWS, OF_TABLE = 12_288, 16  # of each table: this many, or this fraction, so that the cost follows the test's
FITTED_ROWS, FEWEST_FITTED = 2_048, 60
RIDGE, TRIMMED = 0.1, 0.98
PREDICTABLE = 0.85  # the largest ratio of a residual's size to that of the column itself


class _Terms(NamedTuple):
    values: Array  # (terms, rows)
    owners: Array
    fitted: Array  # (fitted rows, terms), standardised by the next two
    mean: Array
    gain: Array
    gram: Array
    leverage: Array  # of each fitted row: the part that its own value has in its prediction


@record
class Pool:
    frame: Frame
    split: int  # the baseline's rows come first
    seed: int
    _residuals: dict[str, Array | None] = field(default_factory=dict)

    @staticmethod
    def of(baseline: Summary, current: Summary, seed: int) -> "Pool":
        most = max(ROWS, (baseline.rows + current.rows) // OF_TABLE)
        sides = [side.sample.take(slice(most)) for side in (baseline, current)]
        return Pool(widened(Frame.concat(sides), shared_blanks(*sides)), len(sides[0]), seed)

    @cached_property
    def current(self) -> Array:
        return np.arange(len(self.frame)) >= self.split

    def numbers(self, column: str) -> Array:
        """With NaN for infinities too."""
        values = column_values(self.frame, column)
        return np.where(np.isfinite(values), values.clip(-LARGEST, LARGEST), np.nan)

    def sides(self, values: Array, rows: Array | bool = True) -> tuple[Array, Array]:
        """Each table's known values among these rows."""
        known = rows & ~np.isnan(values)
        return values[known & ~self.current], values[known & self.current]

    def residuals(self, column: str) -> Array | None:
        """In the column's own units, by the baseline's relations. None if the others predict little."""
        if column not in self._residuals:
            usable = column in self.frame.schema.numeric and self.split >= FEWEST_FITTED
            self._residuals[column] = self._regress(column) if usable else None
        return self._residuals[column]

    @cached_property
    def _terms(self) -> _Terms:
        rows, rng = self.frame.take(slice(min(self.split, FITTED_ROWS))), generator(self.seed, "prediction")
        coordinates = Coordinates.fit(rows, "float32", rng)
        design = Design.fit(Pilot(coordinates.encode(rows), coordinates, 0, rng))
        values, owners = design.terms(coordinates.encode(self.frame)), design.owners(len(rows.numbers))
        fitted = values[:, : len(rows)].T.astype(float)
        mean, deviation = fitted.mean(axis=0) * (owners >= 0), fitted.std(axis=0) + (owners < 0)
        gain = np.where(deviation > 1e-3, 1 / np.maximum(deviation, 1e-3), 0)
        fitted = (fitted - mean) * gain
        gram = fitted.T @ fitted + RIDGE * np.eye(len(owners))
        leverage = np.einsum("rt,rt->r", fitted @ np.linalg.inv(gram), fitted)
        return _Terms(values, owners, fitted, mean, gain, gram, leverage.clip(0, 0.95))

    def _regress(self, column: str) -> Array | None:
        terms, values = self._terms, self.numbers(column)
        others = terms.owners != self.frame.schema.numeric.index(column)
        rows = np.flatnonzero(~np.isnan(values[: len(terms.fitted)]))
        if len(rows) < max(FEWEST_FITTED, 3 * others.sum()):
            return None
        centre = np.median(values[rows])
        y = values[: len(terms.fitted)] - centre

        def fit(kept: Array) -> Array:
            left_out, slopes = terms.fitted[~kept], np.zeros(len(others))
            gram = (terms.gram - left_out.T @ left_out)[np.ix_(others, others)]
            slopes[others] = np.linalg.solve(gram, (np.where(kept, y, 0) @ terms.fitted)[others])
            return slopes

        kept = np.abs(y) <= np.quantile(np.abs(y[rows]), 0.995)  # one wild value would bend the whole fit
        sizes = np.abs(y - terms.fitted @ fit(kept))
        kept &= sizes <= np.quantile(sizes[rows], TRIMMED)
        slopes = fit(kept) * terms.gain
        unit = np.abs(slopes).max() or 1.0  # float32 then holds any scale
        residuals = values - centre + slopes @ terms.mean
        residuals -= ((slopes / unit).astype(np.float32) @ terms.values).astype(float) * unit
        # As if each fitted row had been left out, or the baseline would seem to fit better than any batch.
        residuals[: len(kept)] /= 1 - terms.leverage * kept
        loose = np.median(np.abs(residuals[rows])) >= PREDICTABLE * np.median(np.abs(y[rows]))
        return None if loose else residuals
