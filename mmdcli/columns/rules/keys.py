"""Count the repeats among any number of keys, exactly. Hashes only deal: the keys' own text decides."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mmdcli.columns.rules.piles import Piles, numbers_in
from mmdcli.sources.cells import arrow
from mmdcli.sources.cells.hashes import text_hashes
from mmdcli.sources.cells.text import TextCells
from mmdcli.sources.cells.typed import Cells, NumberCells
from mmdcli.stats.frame import Array

NOWHERE = np.iinfo(np.int64).max
MARK = "\x1f"  # followed by 0 between a key's columns, and by 1 where a cell has it
_AS_WRITTEN = r"[0-9A-Za-z_-]*"  # such text has one spelling, unless it is a truth value


class Keys(NamedTuple):
    text: pa.Array
    hash: Array
    rows: Array  # that have it
    first: Array  # this and the next: the places of the earliest two
    second: Array

    @staticmethod
    def of(columns: Sequence[Cells], rows: Array, places: Array) -> "Keys":
        """The keys in these rows of a block."""
        texts = [arrow.take(key_text(column), rows) for column in columns]
        if len(texts) > 1:
            escaped = [pc.replace_substring(text, MARK, f"{MARK}1") for text in texts]
            texts = [pc.binary_join_element_wise(*escaped, arrow.strings([f"{MARK}0"])[0])]
        once = np.ones(len(rows), np.int64)
        return Keys(texts[0], text_hashes(texts[0]), once, places[rows], once * NOWHERE)

    @staticmethod
    def held_in(table: pa.Table) -> "Keys":
        return Keys(arrow.whole(table["text"]), *(numbers_in(table, name) for name in Keys._fields[1:]))

    def table(self) -> pa.Table:
        return pa.Table.from_arrays([self.text, *map(arrow.from_numpy, self[1:])], self._fields)

    def cells(self, i: int, columns: int) -> list[str]:
        text = self.text[i].as_py()
        return [text] if columns == 1 else [c.replace(f"{MARK}1", MARK) for c in text.split(f"{MARK}0")]


class KeyCounter:
    def __init__(self, budget: int) -> None:
        self.piles = Piles(budget, _merged)

    def add(self, keys: Keys) -> None:
        if len(keys.rows):
            self.piles.add(keys.table())

    def repeated(self) -> Iterator[Keys]:
        """Each key that occurs more than once comes in exactly one of these."""
        for table in self.piles.groups():
            if (again := numbers_in(table, "rows") > 1).any():
                yield Keys.held_in(table.filter(arrow.from_flags(again)))


def _merged(table: pa.Table) -> pa.Table:
    """Each key once."""
    keys = Keys.held_in(table)
    if np.diff(np.sort(keys.hash)).all():
        return table
    encoded = keys.text.dictionary_encode()
    codes, count = arrow.values(encoded.indices), len(encoded.dictionary)
    rows, first, second = np.zeros(count, np.int64), np.full(count, NOWHERE), np.full(count, NOWHERE)
    np.add.at(rows, codes, keys.rows)
    np.minimum.at(first, codes, keys.first)
    np.minimum.at(second, codes, np.where(keys.first == first[codes], keys.second, keys.first))
    return Keys(encoded.dictionary, text_hashes(encoded.dictionary), rows, first, second).table()


def key_text(column: Cells) -> pa.Array:
    """Its labels, so that 7 and 7.0 are one key. Integers and plain codes skip the work for each value."""
    array = column.array
    if isinstance(column, NumberCells) and pa.types.is_integer(array.type):
        return array.cast(pa.string())
    if isinstance(column, TextCells) and pa.types.is_string(array.type):
        plain = arrow.matches(array, _AS_WRITTEN) & ~arrow.matches(array, "True|TRUE|False|FALSE")
        if (plain | ~arrow.valid(array)).all():
            return array
    labels = column.labels()
    return arrow.take(arrow.strings([*labels.names, ""]), labels.codes % (len(labels.names) + 1))
