"""Labels as small integers, of which a column has a bounded number."""

from collections.abc import Sequence

import numpy as np

from mmdcli.records import record
from mmdcli.stats.frame import Array, Labels
from mmdcli.stats.names import checksums, names_at
from mmdcli.stats.state import Saveable

CHECKSUMS = "checksums"  # their key in `Labels.derived`


@record
class LabelLevels(Saveable):
    """Common labels have a level each, commonest first. Then "missing", then the rest, hashed."""

    saved_as = ("named", "hashed")
    named: tuple[str, ...]
    hashed: int

    @staticmethod
    def fit(column: Labels, most: int = 62, crowded: tuple[int, int] = (62, 32)) -> "LabelLevels":
        """A column of more than `most` labels gets the named and the hashed levels that `crowded` counts."""
        counts = column.tally()
        named, hashed = crowded if np.count_nonzero(counts) > most else (most, 1)
        return LabelLevels(tuple(commonest(column.names, counts, named)), hashed)

    @property
    def size(self) -> int:
        return len(self.named) + 1 + self.hashed

    def levels(self, column: Labels) -> Array:
        if (lookup := column.derived.get(self)) is None:
            for fit in [key for key in list(column.derived) if key != CHECKSUMS]:
                column.derived.pop(fit, None)  # a refset's sample meets a new fit in every test
            lookup = column.derived[self] = self._level_of_each(column)
        return lookup[column.codes]

    def _level_of_each(self, column: Labels) -> Array:
        """And last, that of a missing label."""
        missing, known = len(self.named), {name: level for level, name in enumerate(self.named)}
        hashes = label_checksums(column)
        levels = missing + 1 + hashes % max(self.hashed, 1)
        alike = np.flatnonzero(np.isin(hashes & 0xFFFF, checksums(self.named) & 0xFFFF, kind="table"))
        levels[alike] = list(map(known.get, names_at(column.names, alike), levels[alike].tolist()))
        return np.append(levels, missing)


def label_checksums(column: Labels) -> Array:
    """Of each of its names."""
    if (found := column.derived.get(CHECKSUMS)) is None:
        found = column.derived[CHECKSUMS] = checksums(column.names)
    return found


def commonest(names: Sequence[str], counts: Array, most: int) -> dict[str, int]:
    """At most `most` of the names that occur, with their counts: commonest first, and equal ones by name."""
    least = np.partition(counts, -most)[-most] if len(counts) > most else 1
    by_name = np.array(sorted(np.flatnonzero(counts >= max(least, 1)).tolist(), key=names.__getitem__), int)
    kept = by_name[np.argsort(-counts[by_name], kind="stable")[:most]]
    return dict(zip(map(names.__getitem__, kept.tolist()), counts[kept].tolist(), strict=True))
