"""How rare a row's number is, in a column of favourite values such as pack sizes, prices or tariffs."""

from typing import Self

import numpy as np

from mmdcli.records import record
from mmdcli.stats.families.base import Pilot
from mmdcli.stats.families.coordinates import Encoded
from mmdcli.stats.families.keys import exact_kind, key_counts, keys
from mmdcli.stats.families.pairs import studied_columns
from mmdcli.stats.frame import Array
from mmdcli.stats.state import Saveable

MAX_COLUMNS, FEWEST_VALUES = 24, 8
RARE_ROWS, USUAL_SHARE = 3, 0.002  # of the pilot: a value with fewer is as rare as any other
SPIKY = 1.0  # the mean log of the factor by which a row's value is commoner than the next one up or down


@record
class Rarity(Saveable):
    """A shift or a new unit that hardly moves such a column's ranks still lands between its usual values."""

    saved_as = ("kinds", "usual", "rarities")
    kinds: Array  # of keys
    usual: tuple[Array, ...]  # for each kind, the sorted keys of the values that are not rare
    rarities: tuple[Array, ...]  # theirs, from 0 down

    @classmethod
    def fit(cls, pilot: Pilot) -> Self:
        rows, kinds, usual, rarities = pilot.rows, [], [], []
        least = max(RARE_ROWS, USUAL_SHARE * len(rows.frame))
        for column in studied_columns(pilot, MAX_COLUMNS).tolist():
            if column < len(rows.levels) and _spiky(rows.frame.numbers[column]):
                kinds.append((column, exact_kind(rows, column)))
                found, counts = key_counts(rows, *kinds[-1])
                usual.append(found[counts > least])
                rarities.append((3 * (least / counts[counts > least]) - 3).astype(np.float32))
        return cls(np.array(kinds, int).reshape(-1, 2), tuple(usual), tuple(rarities))

    def values(self, rows: Encoded) -> Array:
        """(kinds, rows), of about unit spread."""
        values = np.zeros((len(self.kinds), len(rows.frame)), np.float32)
        for i, cells in enumerate(keys(rows, self.kinds)):
            if len(usual := self.usual[i]):
                place = np.minimum(usual.searchsorted(cells), len(usual) - 1)
                values[i] = self.rarities[i][place] * (usual[place] == cells)
        return values


def _spiky(numbers: Array) -> bool:
    counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)[1]
    if len(counts) < FEWEST_VALUES:
        return False
    neighbours = np.minimum(np.r_[counts[1], counts[:-1]], np.r_[counts[1:], counts[-2]])
    return bool(np.average(np.log(counts / neighbours).clip(0, 3), weights=counts) > SPIKY)
