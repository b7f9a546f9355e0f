"""Count the repeats among any number of keys, exactly and in bounded memory.

Keys are gathered until they fill the budget, and are then dealt by their hash into piles on disk. Equal keys
share a pile, so each pile is counted alone, in the same way. Hashes only deal: the keys' own text decides.
"""

import pickle
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mmdcli.sources.cells import arrow
from mmdcli.sources.cells.hashes import text_hashes
from mmdcli.sources.cells.text import TextCells
from mmdcli.sources.cells.typed import Cells, NumberCells
from mmdcli.sources.spool import Spool
from mmdcli.stats.bins import mix
from mmdcli.stats.frame import Array

PILES = 64
DEEPEST = 4  # levels of piles: a petabyte of keys
NOWHERE = np.iinfo(np.int64).max
MARK = "\x1f"  # followed by 0 between a key's columns, and by 1 where a cell has it
_AS_WRITTEN = r"[0-9A-Za-z_-]*"  # such text has one spelling, unless it is a truth value


class Keys(NamedTuple):
    text: pa.Array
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
        return Keys(texts[0], np.ones(len(rows), np.int64), places[rows], np.full(len(rows), NOWHERE))

    @property
    def size(self) -> int:
        return self.text.nbytes + 24 * len(self.rows)

    def take(self, which: Array) -> "Keys":
        return Keys(arrow.take(self.text, which), *(figures[which] for figures in self[1:]))

    def cells(self, i: int, columns: int) -> list[str]:
        text = self.text[i].as_py()
        return [text] if columns == 1 else [c.replace(f"{MARK}1", MARK) for c in text.split(f"{MARK}0")]


class KeyCounter:
    def __init__(self, budget: int, level: int = 0) -> None:
        self.budget, self.level = budget, level
        self.held: list[Keys] = []
        self.size = 0
        self.spool: Spool | None = None
        self.piles: list[list[tuple[int, int]]] = [[] for _ in range(PILES)]

    def add(self, keys: Keys) -> None:
        self.held.append(keys)
        self.size += keys.size
        if self.size > self.budget and self.level < DEEPEST:
            keys = _merged(self.held)
            self.held, self.size = [keys], keys.size
            if 2 * self.size > self.budget and len(keys.rows) > 1:
                self._deal()

    def repeated(self) -> Iterator[Keys]:
        """Each key that occurs more than once comes in exactly one of these."""
        if self.spool is None:
            if self.held:
                keys = _merged(self.held)
                yield keys.take(np.flatnonzero(keys.rows > 1))
            return
        self._deal()
        for pile in self.piles:
            counter = KeyCounter(self.budget, self.level + 1)
            for place in pile:
                counter.add(pickle.loads(self.spool.read(*place)))
            yield from counter.repeated()

    def _deal(self) -> None:
        self.spool = self.spool or Spool()
        if self.held:
            keys = _joined(self.held)
            piles = (mix(text_hashes(keys.text), self.level) % np.uint64(PILES)).astype(np.uint8)
            order, ends = np.argsort(piles, kind="stable"), np.bincount(piles, minlength=PILES).cumsum()
            for pile, rows in zip(self.piles, np.split(order, ends[:-1]), strict=True):
                if len(rows):
                    pile.append(self.spool.append(pickle.dumps(keys.take(rows))))
        self.held, self.size = [], 0


def _joined(parts: list[Keys]) -> Keys:
    texts, *figures = zip(*parts, strict=True)
    return parts[0] if len(parts) == 1 else Keys(pa.concat_arrays(texts), *map(np.concatenate, figures))


def _merged(parts: list[Keys]) -> Keys:
    """Each key once."""
    keys = _joined(parts)
    encoded = keys.text.dictionary_encode()
    codes, count = arrow.values(encoded.indices), len(encoded.dictionary)
    if count == len(codes):
        return keys
    rows, first, second = np.zeros(count, np.int64), np.full(count, NOWHERE), np.full(count, NOWHERE)
    np.add.at(rows, codes, keys.rows)
    np.minimum.at(first, codes, keys.first)
    np.minimum.at(second, codes, np.where(keys.first == first[codes], keys.second, keys.first))
    return Keys(encoded.dictionary, rows, first, second)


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
