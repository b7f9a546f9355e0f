"""The terms from which each numeric column is predicted: a few curves of every other column, and labels."""

from typing import Self

import numpy as np

from mmdcli.records import record
from mmdcli.stats.families.base import Pilot
from mmdcli.stats.families.coordinates import Encoded
from mmdcli.stats.families.pairs import studied_columns
from mmdcli.stats.frame import Array
from mmdcli.stats.ranks import LEVELS, quantiles
from mmdcli.stats.state import Saveable

MAX_TERMS, ROWS_A_TERM = 256, 6
MAX_COLUMNS = 64
REACH = 20  # standard deviations at which a value is clipped
KNOTS = (0.0, -0.9, 0.9)  # normal scores at which a curve may bend
VALUE, SCORE, LOG, SQUARE, CURVES = 0, 1, 2, 3, 4 + len(KNOTS)
TERM_ROWS = 8  # of a label that gets a term


@record
class Design(Saveable):
    """Its terms are each curve of all the numbers in turn, then missing flags, labels and a constant."""

    saved_as = ("numeric", "centre", "gain", "log_gain", "curves", "gappy", "labels", "levels")
    numeric: Array  # the columns in use
    centre: Array  # (numeric, 1), as are the next two
    gain: Array
    log_gain: Array
    curves: int
    gappy: Array  # positions in `numeric`
    labels: Array  # for each label's term: its column among the categorical ones, and its level
    levels: Array

    @classmethod
    def fit(cls, pilot: Pilot) -> Self:
        rows, coordinates = pilot.rows, pilot.coordinates
        budget, count = min(MAX_TERMS, len(rows.frame) // ROWS_A_TERM), len(rows.levels)
        studied = studied_columns(pilot, min(MAX_COLUMNS, budget // 2))
        numeric = studied[studied < count]
        numeric = numeric[coordinates.gain[numeric, 0] > 0]
        numbers = rows.frame.numbers[numeric]
        sizes = np.sort(np.where(np.isfinite(numbers) & (numbers != 0), np.abs(numbers), np.nan), axis=1)
        small = np.nan_to_num(quantiles(sizes, [0.02]), nan=1).clip(1e-300)
        positive = ~(numbers <= 0).any(axis=1, keepdims=True)  # then the curve is all but a true logarithm

        tallies = [
            (size, column, level)
            for column in (studied[studied >= count] - count).tolist()
            for level, size in enumerate(np.bincount(rows.label_levels[column]).tolist())
            if size >= TERM_ROWS and level <= len(coordinates.labels[column].named)
        ]
        common = sorted(tallies, reverse=True)[: max(budget - CURVES * len(numeric), budget // 2)]
        _, labels, levels = np.array(sorted(common, key=lambda tally: tally[1]), int).reshape(-1, 3).T
        return cls(
            numeric,
            coordinates.ranks.centre[numeric],
            coordinates.gain[numeric] / coordinates.ranks.spread[numeric],
            np.where(positive, 100, 1) / small,
            int(np.clip((budget - len(labels)) // max(len(numeric), 1), 1, CURVES)),
            np.flatnonzero(np.isin(numeric, coordinates.gappy)),
            labels,
            levels,
        )

    def owners(self, numeric_columns: int) -> Array:
        """The column that each term comes from; −1 for the constant."""
        curves = np.tile(self.numeric, self.curves)
        return np.r_[curves, self.numeric[self.gappy], numeric_columns + self.labels, -1]

    def terms(self, rows: Encoded) -> Array:
        """(terms, rows). A missing number stands at its column's median."""
        count, numbers = len(self.numeric), rows.frame.numbers[self.numeric]
        missing = rows.levels[self.numeric] == LEVELS
        if missing.any():
            np.copyto(numbers, self.centre, where=missing)
        flags = self.curves * count + len(self.gappy)
        terms = np.empty((flags + len(self.labels) + 1, len(rows.frame)), np.float32)
        curves = terms[: self.curves * count].reshape(self.curves, count, len(rows.frame))
        with np.errstate(over="ignore"):
            if self.curves > LOG:
                scaled = np.multiply(numbers, self.log_gain, out=curves[VALUE])
                np.copysign(np.log(np.abs(scaled).clip(max=1e30) + 1), scaled, out=curves[LOG])
            numbers -= self.centre
            np.multiply(numbers, self.gain, out=curves[VALUE]).clip(-REACH, REACH, out=curves[VALUE])
        if self.curves > SCORE:
            curves[SCORE] = rows.scores[self.numeric]
        if self.curves > SQUARE:
            np.minimum(curves[VALUE] ** 2, REACH, out=curves[SQUARE])
        for curve, knot in zip(curves[SQUARE + 1 :], KNOTS, strict=False):
            np.maximum(curves[SCORE], knot, out=curve)
        terms[self.curves * count : flags] = missing[self.gappy]
        for column in np.unique(self.labels).tolist():
            own = np.flatnonzero(self.labels == column)
            wanted = self.levels[own, None].astype(np.uint8)
            terms[flags + own[0] : flags + own[-1] + 1] = rows.label_levels[column].astype(np.uint8) == wanted
        terms[-1] = 1
        return terms
