"""One period of a panel or a snapshot: its rows by entity, in bounded space."""

from collections.abc import Collection, Mapping
from dataclasses import field, replace

import numpy as np

from mmdcli.records import record
from mmdcli.stats.frame import Array
from mmdcli.stats.watch import EVERY_HASH

BETWEEN = "\x1f"  # the parts of a name that two columns give
MEMBERS = BETWEEN  # the column of a subtotal that counts its rows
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
    blanks: Mapping[str, Array] = field(default_factory=dict)  # where values are not finite; kept for longer
    subtotals: tuple["Census", ...] = ()  # for each column of a pair: its values, with their rows' sums
    largest: int = EVERY_HASH  # every entity with a hash up to this is here
    position: float = np.nan  # of its period, once that is known

    def __len__(self) -> int:
        return len(self.hashes)

    @property
    def room(self) -> int:
        """How many entities can be followed."""
        return max(1, FOLLOWED_CELLS // max(1, len(self.totals)))

    @property
    def room_by_key(self) -> int:
        """How many values of each column of a pair can be followed."""
        return max(1, self.room // 4)

    @property
    def once(self) -> Array:
        hashes, rows = np.unique(self.hashes, return_counts=True)
        return hashes[rows == 1]

    def among(self, hashes: Array) -> Array:
        return np.isin(self.hashes, hashes)

    def sampled_alike(self, other: "Census") -> tuple[Array, Array]:
        """The hashes of each, as far as both have every entity."""
        largest = np.uint64(min(self.largest, other.largest))
        return self.hashes[self.hashes <= largest], other.hashes[other.hashes <= largest]

    def by(self, keys: tuple[str, ...]) -> "Census | None":
        return next((own for own in (self, *self.subtotals) if own.entity == keys), None)

    @property
    def sizes(self) -> Array:
        numbers = (np.nan_to_num(np.abs(self.values[name]), posinf=0) for name in sorted(self.totals))
        return sum(map(np.arcsinh, numbers), np.zeros(len(self)))

    def take(self, rows: Array) -> "Census":
        values, blanks = ({name: own[rows] for name, own in by.items()} for by in (self.values, self.blanks))
        return replace(self, hashes=self.hashes[rows], names=self.names[rows], values=values, blanks=blanks)

    def summed(self) -> "Census":
        """One row for each name. The smallest hashes are kept, which no split of the rows alters."""
        hashes, first, rows = np.unique(self.hashes, return_index=True, return_inverse=True)
        sums = {
            name: np.bincount(rows, np.where(np.isfinite(self.values[name]), self.values[name], 0))
            for name in self.totals
        }
        sums[MEMBERS] = np.bincount(rows, self.values.get(MEMBERS))
        every = Census(self.entity, hashes=hashes, names=self.names[first], values=sums, totals=self.totals)
        return every.take(np.arange(min(len(hashes), self.room_by_key)))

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
        subtotals = (a._beside(b).summed() for a, b in zip(self.subtotals, other.subtotals, strict=False))
        return replace(self._beside(other), subtotals=tuple(subtotals)).bounded()

    def _beside(self, other: "Census") -> "Census":
        def joined(ours: Mapping[str, Array], theirs: Mapping[str, Array]) -> dict[str, Array]:
            return {name: np.r_[own, theirs[name]] for name, own in ours.items() if name in theirs}

        return Census(
            self.entity,
            np.union1d(self.followed, other.followed),
            np.r_[self.hashes, other.hashes],
            np.r_[self.names, other.names],
            joined(self.values, other.values),
            {name: own + other.totals[name] for name, own in self.totals.items() if name in other.totals},
            joined(self.blanks, other.blanks),
            largest=min(self.largest, other.largest),
        )

    def without(self, columns: Collection[str]) -> "Census":
        return self._with_columns(
            {name: name for name in (*self.values, *self.blanks) if name not in columns}
        )

    def renamed(self, names: Mapping[str, str]) -> "Census":
        every = (*self.entity, *self.values, *self.blanks)
        return self._with_columns({name: names.get(name, name) for name in every})

    def _with_columns(self, names: Mapping[str, str]) -> "Census":
        return replace(
            self,
            entity=tuple(names.get(name, name) for name in self.entity),
            values={names[name]: own for name, own in self.values.items() if name in names},
            totals={names[name]: own for name, own in self.totals.items() if name in names},
            blanks={names[name]: own for name, own in self.blanks.items() if name in names},
            subtotals=tuple(own._with_columns({**names, MEMBERS: MEMBERS}) for own in self.subtotals),
        )

    def values_of(self, column: str, hashes: Array) -> Array:
        """NaN for an entity that is not here exactly once."""
        first, after = self.hashes.searchsorted(hashes), self.hashes.searchsorted(hashes, "right")
        return np.where(after - first == 1, np.append(self.values[column], np.nan)[first], np.nan)
