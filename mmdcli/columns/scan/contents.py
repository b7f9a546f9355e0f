"""A hash of what each row holds, apart from its ids, and a bounded pile of those hashes."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from mmdcli.columns.scan import sample
from mmdcli.records import record
from mmdcli.sources.cells import arrow
from mmdcli.sources.cells.hashes import text_hashes
from mmdcli.sources.cells.text import TextCells
from mmdcli.sources.cells.typed import Cells, TimeCells, value_hashes
from mmdcli.stats.bins import mix
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.watch import Contents, Distinct

CACHED_CELLS = 1 << 15
DRAWN_ROWS = 4_096
LOOSE = 4  # times the hashes that are kept may pile up before they are counted


def row_hashes(frame: Frame, read: Iterable[str], others: Mapping[str, Array]) -> Array:
    """Of the frame's columns that are named in `read`, and of `others`, which are hashed already.

    Each column adds a term that depends on its name, so the columns' order does not matter.
    """
    frame, total = frame.select(frame.schema.subset(set(read))), np.zeros(len(frame), np.uint64)
    schema = frame.schema
    total += _number_terms(frame.numbers, _weights(schema.numeric))
    for name, vector in zip(schema.vector, frame.vectors, strict=True):
        total += _number_terms(vector.T, _weights([name], vector.shape[1]))
    for weight, labels in zip(_weights(schema.categorical), frame.labels, strict=True):
        total += (np.append(text_hashes(arrow.strings(labels.names)), np.uint64(0)) * weight)[labels.codes]
    for weight, hashes in zip(_weights(list(others)), others.values(), strict=True):
        total += hashes * weight
    return mix(total, 0)


def time_hashes(column: Cells) -> Array:
    """Equal for equal moments, however they are stored or spelled."""
    if isinstance(column, TextCells):
        seconds = column.moments()
    else:
        seconds = column.seconds() if isinstance(column, TimeCells) else column.numbers()
    hashes = mix((seconds.round(6) + 0.0).view(np.uint64), 0)
    return np.where(np.isnan(seconds), value_hashes(column), hashes) if np.isnan(seconds).any() else hashes


@record
class Pile:
    """Hashes on their way to a `Contents`. Sorting them once for each block would cost more than hashing."""

    most: int
    counted: Distinct
    loose: tuple[Array, ...]
    keys: Array  # of the drawn rows
    drawn: Array

    @staticmethod
    def of(hashes: Array, keys: Array, at_least: int, most: int) -> "Pile":
        rows = sample.candidates(keys, DRAWN_ROWS, at_least)
        return Pile(most, Distinct.of(hashes[:0]), (hashes,), keys[rows], hashes[rows])

    def merge(self, other: "Pile") -> "Pile":
        counted = self._with(other.counted)
        loose = self.loose + tuple(hashes[hashes <= np.uint64(counted.largest)] for hashes in other.loose)
        keys, drawn = np.concatenate([self.keys, other.keys]), np.concatenate([self.drawn, other.drawn])
        rows = sample.smallest(keys, DRAWN_ROWS) if len(keys) > 2 * DRAWN_ROWS else slice(None)
        both = Pile(self.most, counted, loose, keys[rows], drawn[rows])
        return both._settled() if sum(map(len, loose)) > LOOSE * self.most else both

    def contents(self, columns: Iterable[str]) -> Contents:
        drawn = self.drawn[sample.smallest(self.keys, DRAWN_ROWS)]
        return Contents(tuple(sorted(columns)), self._settled().counted, drawn)

    def _settled(self) -> "Pile":
        if not self.loose:
            return self
        return replace(self, counted=self._with(Distinct.of(np.concatenate(self.loose), self.most)), loose=())

    def _with(self, more: Distinct) -> Distinct:
        if len(self.counted.hashes) and len(more.hashes):
            return Distinct.pooled([self.counted, more], self.most)
        return more if len(more.hashes) else self.counted


def _weights(names: Sequence[str], entries: int = 1) -> Array:
    """Odd multipliers, which lose none of a term's bits."""
    seeds = np.array([zlib.crc32(name.encode(errors="replace")) << 32 for name in names], np.uint64)
    return mix((seeds[:, None] + np.arange(entries, dtype=np.uint64)).ravel(), 1) | np.uint64(1)


def _number_terms(numbers: Array, weights: Array) -> Array:
    """Summed over the columns of a (columns, rows) array, a few rows at a time to stay in the cache."""
    total, step = np.zeros(numbers.shape[1], np.uint64), max(64, CACHED_CELLS // max(len(numbers), 1))
    for start in range(0, len(total) if len(numbers) else 0, step):
        values = np.add(numbers[:, start : start + step], 0.0, dtype=float)  # a copy, in which -0 is 0
        if (missing := np.isnan(values)).any():
            values[missing] = np.nan  # which has many spellings
        bits = values.view(np.uint64)
        bits ^= bits >> np.uint64(29)  # a round number has only high bits, which a product would shed
        np.einsum("c,cr->r", weights, bits, out=total[start : start + step])
    return total
