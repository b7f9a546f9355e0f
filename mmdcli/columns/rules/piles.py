"""Bring together the rows that share a hash, among any number of rows, in bounded memory.

Rows are gathered until they fill the budget, and are then dealt by their hash into piles on disk. A pile that
is too large in its turn is dealt again.
"""

import threading
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

from mmdcli.sources.cells import arrow
from mmdcli.sources.spool import Spool
from mmdcli.stats.bins import mix
from mmdcli.stats.frame import Array

PILES = 128
DEEPEST = 3  # levels of piles: tens of terabytes
HANDFUL = 4  # once rows go to disk, they do so in this many parts of the budget


class Piles:
    """Of tables with a column `hash`. `condensed` may merge the rows that a table repeats."""

    def __init__(
        self, budget: int, condensed: Callable[[pa.Table], pa.Table] = lambda rows: rows, level: int = 0
    ) -> None:
        self.budget, self.condensed, self.level = budget, condensed, level
        self.held: list[pa.Table] = []
        self.size, self.lock = 0, threading.Lock()
        self.spool: Spool | None = None
        self.piles: list[list[tuple[int, int]]] = [[] for _ in range(PILES)]

    def add(self, rows: pa.Table) -> None:
        """From any thread."""
        with self.lock:
            self.held.append(rows)
            self.size += rows.get_total_buffer_size()
            if self.size * (HANDFUL if self.spool else 1) <= self.budget or self.level == DEEPEST:
                return
            spool = self.spool = self.spool or Spool()
            full, self.held, self.size = self.held, [], 0
        self._deal(full, spool)

    def groups(self) -> Iterator[pa.Table]:
        """All the rows with one hash come in the same table."""
        held, self.held = self.held, []
        if self.spool is None:
            yield from [self._joined(held)] if held else []
            return
        self._deal(held, self.spool)
        for places in self.piles:
            pile = Piles(self.budget, self.condensed, self.level + 1)
            for place in places:
                pile.add(pa.ipc.open_stream(self.spool.read(*place)).read_all())
            yield from pile.groups()

    def _joined(self, tables: list[pa.Table]) -> pa.Table:
        joined = pa.concat_tables(tables, promote_options="default")
        tables.clear()
        return self.condensed(joined.combine_chunks())

    def _deal(self, tables: list[pa.Table], spool: Spool) -> None:
        if not tables:
            return
        rows = self._joined(tables)
        piles = (mix(numbers_in(rows, "hash"), self.level) % np.uint64(PILES)).astype(np.uint8)
        rows, counts = rows.take(arrow.from_numpy(np.argsort(piles, kind="stable"))), np.bincount(piles)
        for pile, count, end in zip(self.piles, counts, counts.cumsum(), strict=False):
            if count:
                with pa.ipc.new_stream(stream := pa.BufferOutputStream(), rows.schema) as writer:
                    writer.write_table(rows.slice(end - count, count))
                pile.append(spool.append(stream.getvalue()))


def numbers_in(rows: pa.Table, column: str) -> Array:
    return arrow.values(arrow.whole(rows[column]))
