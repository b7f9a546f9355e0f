"""Split an input into parts that can be read anywhere, and read a part as blocks or as frames."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from mmdcli.columns.inference import periods
from mmdcli.columns.scan import sample
from mmdcli.columns.scan.plan import Plan
from mmdcli.errors import InputError
from mmdcli.facts import Fact
from mmdcli.records import record
from mmdcli.sources.cells import arrow
from mmdcli.sources.cells.spelling import Spelling
from mmdcli.sources.cells.typed import Cells, cells
from mmdcli.sources.filter.where import Filter
from mmdcli.sources.options import ReadOptions, Sizes
from mmdcli.sources.source import Member, Source
from mmdcli.sources.spool import Place, Spool
from mmdcli.sources.table import HEAD_ROWS, ValueRange
from mmdcli.stats.bins import mix
from mmdcli.stats.frame import Array, Frame, Schema


@record
class Block:
    """Rows that passed the filter, not yet converted."""

    columns: dict[str, pa.Array]
    rows: Array  # in the file
    start: int  # rows of the part that came before
    blank_rows: int
    warnings: tuple[Fact, ...]
    piece: "Piece"

    def __len__(self) -> int:
        return len(self.rows)

    def cells(self) -> dict[str, Cells]:
        return self.piece.cells(self.columns)

    def keys(self) -> Array:
        return mix(self.rows, self.piece.key)

    def index(self) -> Array:
        return np.arange(self.start, self.start + len(self))


@record
class Piece:
    """A run of one file's rows."""

    member: Member
    span: Any
    rows: int | None  # before the filter
    key: int
    period: str  # under --by file
    style: Spelling
    where: Filter | None
    sizes: Sizes

    @property
    def file(self) -> str:
        return self.member.table.name

    def cells(self, columns: Mapping[str, pa.Array]) -> dict[str, Cells]:
        found = {}
        for name, array in columns.items():
            try:
                found[name] = cells(array, self.style)
            except InputError as error:
                raise error.at(f"{self.file}, column {name}") from error
        return found

    def head(self, names: Sequence[str], whole: Sequence[str] = ()) -> dict[str, Cells]:
        """A table may let one value stand for a column of numbers, unless that is among `whole`."""
        stored, table = self._stored(names), self.member.table
        columns = dict(zip(stored, table.head(list(stored.values())), strict=True))
        if brief := [name for name in whole if name in columns and len(columns[name]) == 1]:
            for batch in islice(table.read(self.span, [stored[name] for name in brief], HEAD_ROWS, set()), 1):
                columns |= zip(brief, batch.columns, strict=True)
        return self.cells(columns | _constants(self.member, names, 1))

    def blocks(self, plan: Plan) -> Iterator[Block]:
        tested = list(self.where.columns.values()) if self.where else []
        names = [*plan.columns, *tested]
        stored, start = self._stored(names), 0
        labels = {stored[name] for name in plan.labelled if name in stored}
        size = self.sizes.block_rows(plan.schema.width + len(names) - len(plan.converted))
        for batch in self.member.table.read(self.span, list(stored.values()), size, labels):
            columns = dict(zip(stored, batch.columns, strict=True)) | _constants(
                self.member, names, batch.rows
            )
            rows = np.arange(batch.first, batch.first + batch.rows)
            if self.where:
                kept = self.where.rows(self.cells({name: columns[name] for name in tested}))
                if len(kept) < len(rows):
                    rows, columns = (
                        rows[kept],
                        {name: arrow.take(columns[name], kept) for name in plan.columns},
                    )
            yield Block(
                {name: columns[name] for name in plan.columns},
                rows,
                start,
                batch.blank_rows,
                batch.warnings,
                self,
            )
            start += len(rows)

    def _stored(self, names: Sequence[str]) -> dict[str, int]:
        positions, width = self.member.positions, len(self.member.table.header)
        return {name: positions[name] for name in names if positions[name] < width}


def split(
    source: Source, number: int, where: Filter | None, options: ReadOptions, sizes: Sizes
) -> list[Piece]:
    """Without the files and row groups that the filter rules out."""
    pieces, titles = [], periods.file_periods([member.table.name for member in source.members])
    for i, member in enumerate(source.members):
        style, may_match = Spelling(member.table.decimal, options.na), None
        if where is not None:
            may_match = partial(_may_match, where, member, style)
            if not may_match(lambda position: None):
                continue
        key = sample.file_key(options.seed, number, i)
        pieces += [
            Piece(member, span, rows, key, titles[i], style, where, sizes)
            for span, rows in member.table.spans(may_match)
        ]
    return pieces


def read_again(piece: Piece, plan: Plan, offset: int) -> Iterator[Frame]:
    blocks = (block for block in piece.blocks(plan) if len(block))
    frames = (
        plan.frame(plan.unmarked(b.cells()), b.index() + offset, b.keys(), piece.period) for b in blocks
    )
    return _gathered(frames, piece.sizes.block_rows(plan.schema.width))


def read_spooled(
    spool: Spool, places: Sequence[Sequence[Place]], schema: Schema, offset: int, rows: int
) -> Iterator[Frame]:
    frames = (spool.load(place).select(schema) for place in places)
    return _gathered((replace(frame, index=frame.index + offset) for frame in frames), rows)


def _gathered(frames: Iterable[Frame], rows: int) -> Iterator[Frame]:
    """Join small frames, because a pass pays a fixed price for each."""
    held: list[Frame] = []
    for frame in frames:
        held.append(frame)
        if 3 * sum(map(len, held)) >= 2 * rows:
            frame, held = (frame if len(held) == 1 else Frame.concat(held)), []
            yield frame
    if held:
        yield Frame.concat(held)


def _constants(member: Member, names: Iterable[str], rows: int) -> dict[str, pa.Array]:
    table = member.table
    places = {name: member.positions[name] - len(table.header) for name in names} if table.keys else {}
    return {name: arrow.repeated(table.keys[i][1], rows) for name, i in places.items() if i >= 0}


def _may_match(where: Filter, member: Member, style: Spelling, bounds_at: Any) -> bool:
    def bounds(name: str) -> ValueRange | None:
        stored = member.positions[name] < len(member.table.header)
        known = bounds_at(member.positions[name]) if stored else None
        return known._replace(has_nulls=True) if known and style.na else known

    constants = _constants(member, where.columns.values(), 1)
    return where.may_match({name: cells(array, style) for name, array in constants.items()}, bounds)
