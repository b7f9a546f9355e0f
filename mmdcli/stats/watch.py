"""What is kept of a column whose raw values are not compared: tallies that add up over files and periods."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field, replace

import numpy as np

from mmdcli.records import record
from mmdcli.stats.frame import Array

MAX_LEVELS = 4_096  # of a tally, and values of a `Distinct`
AGREEMENT = "agreement:"  # and a column of labels: the name of a tally that only the gate reads
EVERY_HASH = 2**64 - 1


@record
class Tally:
    """Sampled rows by the level of one measure. A row may count for several levels, as it does for words."""

    rows: int
    units: float  # independent rows that they are worth: the copies of a value come and go together
    counts: Mapping[str, int]  # the levels of a measure that has an order are numbers, written out
    unlisted: int = 0  # no level that is left out has more rows

    @staticmethod
    def pooled(tallies: Sequence["Tally"]) -> "Tally":
        counts: Counter[str] = Counter()
        for tally in tallies:
            counts.update(tally.counts)
        rows, unlisted = sum(t.rows for t in tallies), sum(t.unlisted for t in tallies)
        return Tally(rows, sum(t.units for t in tallies), dict(counts), unlisted)

    def thinned(self, most: int) -> "Tally":
        if len(self.counts) <= most:
            return self
        ranked = sorted(self.counts.items(), key=lambda item: (-item[1], item[0]))
        return replace(self, counts=dict(ranked[:most]), unlisted=self.unlisted + ranked[most][1])


@record
class Distinct:
    """How often each value occurs, for the values whose hash is small: a uniform sample of the values.

    A sample of rows would miss the second copy of most ids. This sees every copy, in bounded memory.
    """

    hashes: Array  # uint64, ascending
    counts: Array
    largest: int = EVERY_HASH  # every value with a hash up to this is counted

    @staticmethod
    def of(hashes: Array, most: int = MAX_LEVELS) -> "Distinct":
        if len(hashes) > 2 * most:  # where few repeat, the smallest are enough, and the rest go unsorted
            few = hashes[hashes <= np.uint64(1.2 * most / len(hashes) * float(hashes.max()))]
            if len((found := np.unique(few, return_counts=True))[0]) > most:
                return Distinct(*found).thinned(most)
        return Distinct(*np.unique(hashes, return_counts=True)).thinned(most)

    @staticmethod
    def pooled(parts: Sequence["Distinct"], most: int = MAX_LEVELS) -> "Distinct":
        largest = min(part.largest for part in parts)
        hashes, counts = np.concatenate([p.hashes for p in parts]), np.concatenate([p.counts for p in parts])
        kept = hashes <= np.uint64(largest)
        values, positions = np.unique(hashes[kept], return_inverse=True)
        totals = np.bincount(positions, counts[kept]).astype(np.int64)
        return Distinct(values, totals, largest).thinned(most)

    def thinned(self, most: int) -> "Distinct":
        if len(self.hashes) <= most:
            return self
        return Distinct(self.hashes[:most].copy(), self.counts[:most].copy(), int(self.hashes[most - 1]))

    def below(self, largest: int) -> "Distinct":
        stop = self.hashes.searchsorted(np.uint64(largest), "right")
        return Distinct(self.hashes[:stop], self.counts[:stop], min(largest, self.largest))

    def count(self, hashes: Array) -> Array:
        """How often each of these occurs; 0 for one that is not held."""
        places = self.hashes.searchsorted(hashes)
        return np.append(self.counts, 0)[places] * (np.append(self.hashes, np.uint64(0))[places] == hashes)

    @property
    def repeated(self) -> float:
        """The share of rows whose value an earlier row has."""
        return 1 - len(self.counts) / int(self.counts.sum()) if len(self.counts) else 0.0


@record
class Contents:
    """Hashes of what a table's rows hold apart from their ids, by which copies in another table are found."""

    columns: tuple[str, ...]  # that were hashed; only hashes of the same columns can be compared
    values: Distinct
    drawn: Array  # the hashes of a few uniform rows, which show the commonest rows if `values` lacks them


@record
class Watch:
    """One column of one table or period."""

    kind: str  # a key of `metrics.watched.kinds.KINDS`
    rows: int
    missing: int  # exact, as is `rows`
    tallies: Mapping[str, Tally] = field(default_factory=dict)  # by measure
    traits: frozenset[str] = frozenset()  # what the measures' rules allow for, such as that ids count up
    distinct: Distinct | None = None
    commonest: tuple[float, int] = (0.0, 0)  # the commonest value's rows: in the table, and in the sample
    span: tuple[float, float] | None = None  # of times, in seconds on the wall clock

    @staticmethod
    def pooled(parts: Sequence["Watch"]) -> "Watch":
        """As if the parts were one table, but that the commonest value is that of one part."""
        measures = dict.fromkeys(measure for part in parts for measure in part.tallies)
        distinct = [part.distinct for part in parts if part.distinct]
        ends = [end for part in parts for end in part.span or ()]
        return Watch(
            parts[-1].kind,
            sum(part.rows for part in parts),
            sum(part.missing for part in parts),
            {m: Tally.pooled([part.tallies[m] for part in parts if m in part.tallies]) for m in measures},
            frozenset().union(*(part.traits for part in parts)),
            Distinct.pooled(distinct) if distinct else None,
            max(part.commonest for part in parts),
            (min(ends), max(ends)) if ends else None,
        )

    def thinned(self, most: int) -> "Watch":
        tallies = {measure: tally.thinned(most) for measure, tally in self.tallies.items()}
        return replace(self, tallies=tallies, distinct=self.distinct and self.distinct.thinned(most))


def pooled_watches(tables: Iterable[Mapping[str, Watch]]) -> dict[str, Watch]:
    """Each column over the tables that have it."""
    parts: dict[str, list[Watch]] = {}
    for table in tables:
        for name, watch in table.items():
            parts.setdefault(name, []).append(watch)
    return {name: Watch.pooled(watches) for name, watches in parts.items()}
