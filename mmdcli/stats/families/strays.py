"""The strays family: a few numbers far outside their column, or negative in a column that seldom is."""

from typing import Self

import numpy as np

from mmdcli.records import record
from mmdcli.stats.evidence import Feature
from mmdcli.stats.families.base import Pilot
from mmdcli.stats.families.coordinates import Encoded
from mmdcli.stats.families.screen import COUNTED_ROWS, Counts, likeliest
from mmdcli.stats.frame import Array, Schema
from mmdcli.stats.ranks import far_reach, quantiles

MAX_FENCES = 256
OUTER = 0.01  # of the pilot. More strays than this move a tail, which the columns family sees
UNSEEN = 0.1  # the prior of a fence that few of the pilot's rows pass, where there are other rows


@record
class Strays(Counts):
    name, sees = "strays", "a few numbers that are far out, or negative"
    weight = 0.5
    saved_as = ("prior", "columns", "signs", "fences")
    columns: Array
    signs: Array  # −1 for the rows below a fence, 1 for those above
    fences: Array

    @classmethod
    def fit(cls, pilot: Pilot) -> Self:
        numbers, ranks = _finite(pilot.rows.frame.numbers), pilot.coordinates.ranks
        ends = quantiles(np.sort(numbers), [OUTER, 1 - OUTER])
        with np.errstate(over="ignore", invalid="ignore"):
            reach = far_reach(ends, ranks.centre, ranks.spread)
            step = 10.0 ** (np.floor(np.log10(reach)) - 1)  # round, so that a finding can name them
            fences = np.rint((ends + reach * [-1, 1]) / step) * step
        fences[(ends[:, 0] >= 0) & (fences[:, 0] < 0), 0] = 0
        beyond = np.sum([numbers < fences[:, :1], numbers > fences[:, 1:]], axis=2).T
        more_rows = pilot.fewest_rows is None or 2 * pilot.fewest_rows > numbers.shape[1]
        prior = (np.where(beyond >= COUNTED_ROWS, 1, UNSEEN * more_rows) * np.isfinite(fences)).ravel()
        kept = likeliest(prior, MAX_FENCES)
        return cls(prior[kept], kept // 2, kept % 2 * 2 - 1, fences.ravel()[kept])

    def features(self, schema: Schema) -> list[Feature]:
        return [
            Feature((schema.names[column],), "above" if sign > 0 else "below", value=fence)
            for column, sign, fence in zip(self.columns, self.signs, self.fences.tolist(), strict=True)
        ]

    def hits(self, rows: Encoded) -> tuple[Array, Array]:
        numbers, signed = rows.frame.numbers, (self.fences * self.signs)[:, None]
        extremes = np.array([np.fmin.reduce(numbers, axis=1), np.fmax.reduce(numbers, axis=1)])
        passed = np.flatnonzero(extremes[(self.signs + 1) // 2, self.columns] * self.signs > signed[:, 0])
        own = _finite(numbers[self.columns[passed]])
        which, at = np.nonzero(own * self.signs[passed, None] > signed[passed])
        return passed[which], at


def _finite(numbers: Array) -> Array:
    """An infinity is no stray, since a direct check names it for what it is."""
    return np.where(np.isfinite(numbers), numbers, np.nan)
