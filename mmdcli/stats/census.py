"""One period of a panel or a snapshot: its rows by entity, in bounded space."""

from collections.abc import Collection, Mapping
from dataclasses import field, replace

import numpy as np

from mmdcli.records import record
from mmdcli.stats.frame import Array
from mmdcli.stats.watch import EVERY_HASH

BETWEEN = "\x1f"  # the parts of a name that two columns give
FOLLOWED_CELLS = 2_048  # entities times numeric columns, whose every value the gate keeps
HASHED_CELLS, HASHED = 65_536, (1_024, 4_096)  # entities times columns; and the fewest and most entities


@record
class Census:
    """The rows of the entities whose hash is small, of the largest, and of those that are followed.

    Two rows of an entity show that it is there twice, so no more are kept. Without rows, it only says
    which columns name the entities and which entities to look out for.
    """

    entity: tuple[str, ...]  # the columns that name a row
    followed: Array = field(default_factory=lambda: np.zeros(0, np.uint64))  # hashes
    hashes: Array = field(default_factory=lambda: np.zeros(0, np.uint64))  # of each row's name, ascending
    names: Array = field(default_factory=lambda: np.zeros(0, object))
    values: Mapping[str, Array] = field(default_factory=dict)  # by column; a label is its checksum
    totals: Mapping[str, float] = field(default_factory=dict)  # of each numeric column, over every row
    largest: int = EVERY_HASH  # every entity with a hash up to this is here
    position: float = np.nan  # of its period, once that is known

    def __len__(self) -> int:
        return len(self.hashes)

    @property
    def room(self) -> int:
        """How many entities can be followed."""
        return max(1, FOLLOWED_CELLS // max(1, len(self.totals)))

    @property
    def sizes(self) -> Array:
        numbers = (np.nan_to_num(np.abs(self.values[name]), posinf=0) for name in sorted(self.totals))
        return sum(map(np.arcsinh, numbers), np.zeros(len(self)))

    def take(self, rows: Array) -> "Census":
        values = {name: column[rows] for name, column in self.values.items()}
        return replace(self, hashes=self.hashes[rows], names=self.names[rows], values=values)

    def bounded(self) -> "Census":
        """The same whatever the order of its rows, and whether or not parts of them were bounded before."""
        sizes = self.sizes
        order = np.lexsort((-sizes, self.hashes))
        order = np.delete(order, 2 + np.flatnonzero(self.hashes[order[2:]] == self.hashes[order[:-2]]))
        hashes, most = self.hashes[order], int(np.clip(HASHED_CELLS // max(1, len(self.values)), *HASHED))
        largest = self.limit(most)
        kept = (hashes <= np.uint64(largest)) | np.isin(hashes, self.followed)
        kept[np.argsort(-sizes[order], kind="stable")[: self.room]] = True
        return replace(self.take(order[kept]), largest=largest)

    def limit(self, most: int) -> int:
        """The largest hash of so many entities."""
        distinct = np.unique(self.hashes)
        return min(self.largest, int(distinct[most - 1])) if len(distinct) > most else self.largest

    def merge(self, other: "Census") -> "Census":
        if not (self and other):
            return self or other
        return Census(
            self.entity,
            np.union1d(self.followed, other.followed),
            np.r_[self.hashes, other.hashes],
            np.r_[self.names, other.names],
            {
                name: np.r_[own, other.values[name]]
                for name, own in self.values.items()
                if name in other.values
            },
            {name: own + other.totals[name] for name, own in self.totals.items() if name in other.totals},
            min(self.largest, other.largest),
        ).bounded()

    def without(self, columns: Collection[str]) -> "Census":
        return replace(
            self,
            values={name: own for name, own in self.values.items() if name not in columns},
            totals={name: own for name, own in self.totals.items() if name not in columns},
        )

    def renamed(self, names: Mapping[str, str]) -> "Census":
        return replace(
            self,
            entity=tuple(names.get(name, name) for name in self.entity),
            values={names.get(name, name): own for name, own in self.values.items()},
            totals={names.get(name, name): own for name, own in self.totals.items()},
        )

    def values_of(self, column: str, hashes: Array) -> Array:
        """NaN for an entity that is not here exactly once."""
        first, after = self.hashes.searchsorted(hashes), self.hashes.searchsorted(hashes, "right")
        return np.where(after - first == 1, np.append(self.values[column], np.nan)[first], np.nan)
