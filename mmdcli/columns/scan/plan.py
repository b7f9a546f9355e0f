"""How each column in use is read, and the conversion of a block of cells to a frame."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mmdcli.columns.inference.rounding import narrowed
from mmdcli.errors import InputError
from mmdcli.records import record
from mmdcli.sources.cells import arrow, dates, spelling, times
from mmdcli.sources.cells.typed import Cells, NumberCells, absent, group_hashes, without_marks
from mmdcli.sources.cells.unix import unix_seconds
from mmdcli.stats.blanks import presence
from mmdcli.stats.census import Census
from mmdcli.stats.frame import Array, Frame, Labels, Schema
from mmdcli.stats.specs import ColumnSpec, Precision, Specs
from mmdcli.stats.summary import Span
from mmdcli.stats.zones import wall_clock


class By(NamedTuple):
    column: str | None  # None: by file
    unit: str | None = None
    lenient: bool = False  # a time that cannot be read is no error: its row has no period
    zone: str | None = None  # in which periods are cut. None: each time's own clock
    without: Sequence[Span] = ()  # rows at these times have no period
    held: Sequence[int] = ()  # nor have those with these hashes


@record
class Plan:
    specs: Specs  # those that frames do not have are only tallied
    others: tuple[str, ...] = ()  # columns that are read, and no more
    watched: dict[str, str] = field(default_factory=dict)  # sampled, each as this kind of watched column
    group: str | None = None
    by: By | None = None
    copies: bool = False  # count the repeats of whole rows
    contents: dict[str, str] = field(default_factory=dict)  # hashed as "read", as a "time" or as "written"
    hashes: int = 0  # of those columns together, that are kept
    blanks: tuple[str, ...] = ()  # watched columns whose blank rows the frames keep
    census: Census | None = None  # to take, of the entities that it asks for

    @cached_property
    def converted(self) -> Specs:
        return {name: spec for name, spec in self.specs.items() if spec.read_as}

    @cached_property
    def precisions(self) -> dict[str, Precision]:
        return {name: spec.precision for name, spec in self.specs.items() if spec.precision}

    @cached_property
    def schema(self) -> Schema:
        kinds = ("numeric", "categorical", "vector")
        numeric, labels, vector = (tuple(n for n, s in self.specs.items() if s.read_as == k) for k in kinds)
        return Schema(numeric, labels, vector, tuple(self.specs[name].width for name in vector))

    @cached_property
    def labelled(self) -> tuple[str, ...]:
        """The columns whose values are wanted as they are written."""
        others = [name for name in (self.group, self.by and self.by.column) if name]
        return (*self.schema.categorical, *others, *(() if self.census is None else self.census.entity))

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """All that has to be read."""
        return tuple(
            dict.fromkeys([*self.converted, *self.specs, *self.others, *self.watched, *self.labelled])
        )

    def unmarked(self, cells: Mapping[str, Cells]) -> dict[str, Cells]:
        marked = {name: without_marks(cells[name]) for name, spec in self.specs.items() if spec.marked}
        return {**cells, **marked}

    def frame(self, cells: Mapping[str, Cells], index: Array, keys: Array, file: str) -> Frame:
        return self.frame_and_times(cells, index, keys, file)[0]

    def frame_and_times(
        self, cells: Mapping[str, Cells], index: Array, keys: Array, file: str
    ) -> tuple[Frame, Array]:
        """The times are those that the periods go by, on their clock, and NaN without any."""
        schema, name = self.schema, None
        numbers = np.empty((len(schema.numeric), len(index)))
        try:
            for row, name in zip(numbers, schema.numeric, strict=True):
                row[:] = _numbers(cells[name], self.specs[name])
            groups = None if (name := self.group) is None else group_hashes(cells[name], keys)
            name = self.by.column if self.by else None
            periods, seconds = _periods(cells, self.by, file, len(index))
        except InputError as error:
            raise error.at(f"{file}, column {name}") from error
        labels = tuple(_labels(cells[name], self.specs[name]) for name in schema.categorical)
        vectors = tuple(_vectors(cells[name], self.specs[name]) for name in schema.vector)
        blanks = {name: absent(cells[name]) for name in self.blanks}
        return Frame(schema, numbers, labels, vectors, index, groups, periods, blanks), seconds


def hashed_contents(
    read: Iterable[str], watched: Mapping[str, str], as_written: Collection[str]
) -> dict[str, str]:
    """A plan's `contents`: all but the ids, so that a copy is known even under a new one."""
    contents = dict.fromkeys(read, "read")
    for name, kind in watched.items():
        if kind in ("time", "text"):
            contents[name] = "written" if kind == "text" or name in as_written else "time"
    return contents or dict.fromkeys(watched, "written")  # ids are all that such a table holds


def _numbers(column: Cells, spec: ColumnSpec) -> Array:
    if spec.source == "dates" and not isinstance(column, NumberCells):
        return column.seconds()
    numbers = column.numbers()
    if spec.source == "booleans" and not isinstance(column, NumberCells):
        labels = column.labels()
        truths = np.array([*map(spelling.truth, labels.names), None], float)[labels.codes]
        numbers = np.where(np.isnan(numbers), truths, numbers)
    numbers = narrowed(numbers, spec.narrowest)
    return spec.rounding.snapped(numbers) if spec.rounding else numbers


def _labels(column: Cells, spec: ColumnSpec) -> Labels:
    if spec.source == "presence":
        return presence(absent(column))
    labels = column.labels(spec.keep_na)
    if spec.truth is None:
        return labels
    truths = [{"1": True, "0": False}.get(name, spelling.truth(name)) for name in labels.names]
    names = Labels.of([n if t is None else spec.truth[t] for n, t in zip(labels.names, truths, strict=True)])
    return Labels(np.append(names.codes, np.int32(-1))[labels.codes], names.names)


def _vectors(column: Cells, spec: ColumnSpec) -> Array:
    return narrowed(column.vectors(spec.width), spec.narrowest)


def _periods(cells: Mapping[str, Cells], by: By | None, file: str, rows: int) -> tuple[Labels | None, Array]:
    unknown = np.broadcast_to(np.nan, rows)
    if by is None or by.column is None:
        return by and Labels(np.zeros(rows, np.int32), (file,)), unknown
    if by.unit is None:
        return cells[by.column].labels(), unknown
    seconds = _wall_clock(cells[by.column], by)
    for first, last in by.without:
        seconds = np.where((first <= seconds) & (seconds <= last), np.nan, seconds)
    return times.calendar_periods(seconds, by.unit), seconds


def _wall_clock(column: Cells, by: By) -> Array:
    """A time without a zone is on the periods' clock already."""
    seconds, zone = unix_seconds(column.numbers()), by.zone
    if (np.isnan(seconds) != column.missing()).any():
        zone = zone if times.zone_of(column.array) else None
        try:
            seconds = column.seconds(wall_clock=not zone)
        except InputError:
            if not by.lenient:
                raise
            labels = column.labels()
            read = dates.read_dates(arrow.strings(labels.names))
            own = read.wall - read.offset if zone else read.wall
            seconds = np.append(np.where(read.ambiguous, np.nan, own), np.nan)[labels.codes]
    return wall_clock(seconds, zone) if zone else seconds
