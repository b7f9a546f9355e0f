"""How each column in use is read, and the conversion of a block of cells to a frame."""

from collections.abc import Mapping
from dataclasses import field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mmdcli.columns.inference.rounding import Rounding
from mmdcli.errors import InputError
from mmdcli.records import record
from mmdcli.sources.cells import arrow, dates, spelling, times
from mmdcli.sources.cells.typed import Cells, NumberCells, absent, group_hashes, without_marks
from mmdcli.sources.cells.unix import unix_seconds
from mmdcli.stats.blanks import presence
from mmdcli.stats.frame import Array, Frame, Labels, Schema


class Reading(NamedTuple):
    kind: str  # numeric, categorical or vector
    width: int = 1
    source: str = "numbers"  # of a numeric column: numbers, dates or booleans
    narrowest: str = "float64"  # round to this type, because another input could hold no more
    ties: tuple[float, ...] = ()  # a saved baseline's values, for those that equal them in that type
    keep_na: bool = False  # NA is a label
    truth: tuple[str, str] | None = None  # the labels for false and true, however they are spelled
    rounding: Rounding | None = None


PRESENCE = Reading("categorical", source="presence")
"""For a watched column in a table that has no other: its one label is that the value is there."""


class By(NamedTuple):
    column: str | None  # None: by file
    unit: str | None = None
    lenient: bool = False  # a time that cannot be read is no error: its row has no period


@record
class Plan:
    readings: dict[str, Reading]
    tallied: tuple[str, ...] = ()  # but not converted: their kind is in doubt, or they are left out
    watched: dict[str, str] = field(default_factory=dict)  # sampled, each as this kind of watched column
    marked: frozenset[str] = frozenset()  # read without their marks
    group: str | None = None
    by: By | None = None
    copies: bool = False  # count the repeats of whole rows
    contents: dict[str, str] = field(default_factory=dict)  # hashed as "read", as a "time" or as "written"
    hashes: int = 0  # of those columns together, that are kept
    blanks: tuple[str, ...] = ()  # watched columns whose blank rows the frames keep

    @cached_property
    def schema(self) -> Schema:
        kinds = ("numeric", "categorical", "vector")
        numeric, labels, vector = (tuple(n for n, r in self.readings.items() if r.kind == k) for k in kinds)
        return Schema(numeric, labels, vector, tuple(self.readings[name].width for name in vector))

    @cached_property
    def labelled(self) -> tuple[str, ...]:
        """The columns whose values are wanted as they are written."""
        others = [name for name in (self.group, self.by and self.by.column) if name]
        return (*self.schema.categorical, *others)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """All that has to be read."""
        return tuple(dict.fromkeys([*self.readings, *self.tallied, *self.watched, *self.labelled]))

    def unmarked(self, cells: Mapping[str, Cells]) -> dict[str, Cells]:
        return {
            name: without_marks(column) if name in self.marked else column for name, column in cells.items()
        }

    def frame(self, cells: Mapping[str, Cells], index: Array, keys: Array, file: str) -> Frame:
        schema, name = self.schema, None
        numbers = np.empty((len(schema.numeric), len(index)))
        try:
            for row, name in zip(numbers, schema.numeric, strict=True):
                row[:] = _numbers(cells[name], self.readings[name])
            groups = None if (name := self.group) is None else group_hashes(cells[name], keys)
            name = self.by.column if self.by else None
            periods = None if self.by is None else _periods(cells, self.by, file, len(index))
        except InputError as error:
            raise error.at(f"{file}, column {name}") from error
        labels = tuple(_labels(cells[name], self.readings[name]) for name in schema.categorical)
        vectors = tuple(_vectors(cells[name], self.readings[name]) for name in schema.vector)
        blanks = {name: absent(cells[name]) for name in self.blanks}
        return Frame(schema, numbers, labels, vectors, index, groups, periods, blanks)


def narrowed(numbers: Array, dtype: str) -> Array:
    """Rounded to a type of float, except values beyond its range."""
    if dtype in ("float64", numbers.dtype):
        return numbers
    with np.errstate(over="ignore"):
        narrow = numbers.astype(dtype)
    return np.where(np.isinf(narrow), numbers, narrow)


def _numbers(column: Cells, reading: Reading) -> Array:
    if reading.source == "dates" and not isinstance(column, NumberCells):
        return column.seconds()
    numbers = column.numbers()
    if reading.source == "booleans" and not isinstance(column, NumberCells):
        labels = column.labels()
        truths = np.array([*map(spelling.truth, labels.names), None], float)[labels.codes]
        numbers = np.where(np.isnan(numbers), truths, numbers)
    if reading.rounding:
        return reading.rounding.snapped(_numbers(column, reading._replace(rounding=None)))
    if reading.ties:
        ties = np.array(reading.ties)
        narrow = narrowed(ties, reading.narrowest)
        nearest = np.minimum(np.searchsorted(narrow, numbers), len(ties) - 1)
        return np.where(narrow[nearest] == numbers, ties[nearest], numbers)
    return narrowed(numbers, reading.narrowest)


def _labels(column: Cells, reading: Reading) -> Labels:
    if reading == PRESENCE:
        return presence(absent(column))
    labels = column.labels(reading.keep_na)
    if reading.truth is None:
        return labels
    truths = [{"1": True, "0": False}.get(name, spelling.truth(name)) for name in labels.names]
    names = Labels.of(
        [n if t is None else reading.truth[t] for n, t in zip(labels.names, truths, strict=True)]
    )
    return Labels(np.append(names.codes, np.int32(-1))[labels.codes], names.names)


def _vectors(column: Cells, reading: Reading) -> Array:
    return narrowed(column.vectors(reading.width), reading.narrowest)


def _periods(cells: Mapping[str, Cells], by: By, file: str, rows: int) -> Labels:
    if by.column is None:
        return Labels(np.zeros(rows, np.int32), (file,))
    column = cells[by.column]
    if by.unit is None:
        return column.labels()
    seconds = unix_seconds(column.numbers())
    if (np.isnan(seconds) != column.missing()).any():
        try:
            seconds = column.seconds(wall_clock=True)
        except InputError:
            if not by.lenient:
                raise
            labels = column.labels()
            read = dates.read_dates(arrow.strings(labels.names))
            seconds = np.append(np.where(read.ambiguous, np.nan, read.wall), np.nan)[labels.codes]
    return times.calendar_periods(seconds, by.unit)
