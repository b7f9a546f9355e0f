"""Join the rows of both tables that may differ, one group of keys at a time, and tally how they do."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from mmdcli.columns.pairing import patterns
from mmdcli.columns.pairing.equality import Equality
from mmdcli.columns.pairing.patterns import ChangedRows
from mmdcli.columns.pairing.values import Comparable
from mmdcli.columns.rules.piles import numbers_in
from mmdcli.records import record
from mmdcli.sources.cells import arrow
from mmdcli.stats.frame import Array
from mmdcli.stats.paired import Affected

WIDESPREAD, MANY_ROWS = 0.8, 1_000  # a change in such a share of so many rows has no place to look for


@record
class Joined:
    changed: int
    lacking: tuple[ChangedRows, ...]  # the rows that only the baseline has, and those of the current table
    columns: dict[str, ChangedRows]
    forgiven: Counter[str]
    sample: tuple[pa.Table, ...]

    def merge(self, other: "Joined") -> "Joined":
        return Joined(
            self.changed + other.changed,
            tuple(map(ChangedRows.merge, self.lacking, other.lacking)),
            {name: own.merge(other.columns[name]) for name, own in self.columns.items()},
            self.forgiven + other.forgiven,
            self.sample + other.sample,
        )


@record
class Join:
    """Rows wait in tables that hold both sides: a number and a text for each column, and four marks."""

    columns: Mapping[str, Equality]  # all that wait
    key: Sequence[str]
    compared: Sequence[str]
    places: Sequence[str]  # the columns that may tell where the rows lie
    share: float  # of all rows, that are joined

    def table(self, cells: Mapping[str, Comparable], **marks: Array) -> pa.Table:
        """The marks are `hash` of the key, `digest` of the cells, `current`, and `drawn` for a sample."""
        arrays = {name: arrow.from_numpy(mark) for name, mark in marks.items()}
        for name, (numbers, text) in cells.items():
            arrays[f"#{name}"] = pa.nulls(len(text)) if np.isnan(numbers).all() else arrow.from_numpy(numbers)
            arrays[f"'{name}"] = pa.nulls(len(text)) if cells[name].is_textless else cells[name].strings
        return pa.Table.from_arrays(list(arrays.values()), list(arrays))

    def tally(self, table: pa.Table) -> Joined:
        cells, hashes, digests = self._cells(table), numbers_in(table, "hash"), numbers_in(table, "digest")
        old, new = self._partners(table, cells)
        pairs, keys = np.flatnonzero((old >= 0) & (new >= 0) & (digests[old] != digests[new])), len(old)

        def changes(rows: Array, *values: Comparable, of: str | None = None) -> ChangedRows:
            if not len(rows):
                return ChangedRows()
            examples = []
            for i in np.argpartition(hashes[rows], min(patterns.EXAMPLES, len(rows) - 1))[
                : patterns.EXAMPLES
            ]:
                key = (cells[name].shown(rows[i], name in self.times) for name in self.key)
                shown = (side.shown(i, of in self.times) for side in values)
                examples.append((int(hashes[rows[i]]), (*key, *shown)))
            anywhere = len(rows) > MANY_ROWS and len(rows) * self.share > WIDESPREAD * keys
            places = () if anywhere else dict.fromkeys([*self.places, *filter(None, [of])])
            extents = {name: span for name in places if (span := patterns.extent(cells[name].take(rows)))}
            return ChangedRows(len(rows), tuple(sorted(examples, key=lambda example: example[0])), extents)

        columns, forgiven = dict.fromkeys(self.compared, ChangedRows()), Counter[str]()
        changed = np.zeros(len(pairs), bool)
        lacking = changes(old[new < 0]), changes(new[old < 0])
        old, new = old[pairs], new[pairs]
        for name in self.compared if len(pairs) else ():
            before, after = cells[name].take(old), cells[name].take(new)
            differs, lenient = self.columns[name].compare(before, after)
            changed, forgiven[name], rows = changed | differs, int(lenient.sum()), np.flatnonzero(differs)
            before, after = before.take(rows), after.take(rows)
            columns[name] = changes(old[rows], before, after, of=name)
            if len(rows):
                fits, values = patterns.fitting(before, after, self.columns[name].kind)
                columns[name] = replace(columns[name], fits=fits, values=values)
        sample = table.take(arrow.from_numpy(np.flatnonzero(numbers_in(table, "drawn"))))
        return Joined(int(changed.sum()), lacking, columns, forgiven, (sample,))

    def affected(self, found: Joined) -> tuple[list[Affected], dict[str, Affected]]:
        """The rows of each side alone, and the changes in each column."""
        drawn = pa.concat_tables(found.sample, promote_options="default")
        sides = [
            self._cells(drawn.filter(arrow.from_flags(numbers_in(drawn, "current") == side)))
            for side in (0, 1)
        ]

        def told(changes: ChangedRows, sample: Mapping[str, Comparable]) -> Affected:
            examples = tuple(cells for _, cells in changes.examples)
            return Affected(changes.rows, examples, changes.where(sample, self.times), *changes.pattern())

        columns = {name: told(changes, sides[0]) for name, changes in found.columns.items()}
        return list(map(told, found.lacking, sides)), columns

    @property
    def times(self) -> set[str]:
        return {name for name, equality in self.columns.items() if equality.kind == "time"}

    def _cells(self, table: pa.Table) -> dict[str, Comparable]:
        return {
            name: Comparable(
                arrow.filled(arrow.whole(table[f"#{name}"]).cast(pa.float64()), np.nan),
                arrow.whole(table[f"'{name}"]),
            )
            for name in self.columns
        }

    def _partners(self, table: pa.Table, cells: Mapping[str, Comparable]) -> tuple[Array, Array]:
        """Each pair's two rows, with -1 where there is none. Arrow matches no null, so none is left."""
        hashes, current = numbers_in(table, "hash"), numbers_in(table, "current") == 1
        parts = [arrow.from_numpy(hashes)]
        for numbers, text in (cells[name] for name in self.key):
            parts += [arrow.from_numpy(numbers.view(np.uint64))]
            parts += [text.fill_null("")] if pa.types.is_string(text.type) else []
        names, sides = [*map(str, range(len(parts))), "turn"], []
        for side, rows in (("old", np.flatnonzero(~current)), ("new", np.flatnonzero(current))):
            turns = _turns(hashes[rows], numbers_in(table, "digest")[rows])
            arrays = [*(arrow.take(part, rows) for part in parts), *map(arrow.from_numpy, (turns, rows))]
            sides.append(pa.Table.from_arrays(arrays, [*names, side]))
        joined = sides[0].join(sides[1], names, join_type="full outer", coalesce_keys=True, use_threads=False)
        return arrow.filled(arrow.whole(joined["old"]), -1), arrow.filled(arrow.whole(joined["new"]), -1)


def _turns(hashes: Array, digests: Array) -> Array:
    """Counts off the rows that share a key, in an order that their cells decide, so that each pairs once."""
    turns = np.zeros(len(hashes), np.int32)
    if not np.diff(np.sort(hashes)).all():
        order = np.lexsort((digests, hashes))
        turns[order] = np.arange(len(order)) - np.searchsorted(hashes[order], hashes[order])
    return turns
