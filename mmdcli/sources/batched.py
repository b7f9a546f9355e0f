"""Tables that come as Arrow record batches, and a temporary copy of those that are read only once."""

import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa

from mmdcli.errors import InputError
from mmdcli.records import keyword_record
from mmdcli.sources.cells import arrow
from mmdcli.sources.spool import Spool
from mmdcli.sources.table import HEAD_ROWS, Batch, MayMatch, Table
from mmdcli.sources.widening import common_type, widened

BATCH_BYTES = 1 << 20  # in Arrow; as Python objects, some ten times that
FIRST_ROWS = 64
MOST_ROWS = 16_384
SPAN_BYTES = 128 << 20

_open_spool: weakref.WeakValueDictionary[str, Spool] = weakref.WeakValueDictionary()


@keyword_record
class BatchedTable(Table):
    """Cuts and joins batches of any length to the length asked for. A span is a range of rows, or None."""

    def batches(self, span: range | None, positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        raise NotImplementedError

    def head(self, positions: Sequence[int]) -> list[pa.Array]:
        batch = next(self.read(None, positions, HEAD_ROWS, set()), None)
        return batch.columns if batch else [pa.nulls(0)] * len(positions)

    def read(self, span: Any, positions: Sequence[int], rows: int, labels: set[int]) -> Iterator[Batch]:
        first, held, count = span.start if span else 0, [], 0
        for batch in self.batches(span, positions or [0]):
            start = 0
            while start < len(batch):
                held.append(batch.slice(start, rows - count))
                start, count = start + len(held[-1]), count + len(held[-1])
                if count == rows:
                    yield Batch(first, count, _joined(held)[: len(positions)])
                    first, held, count = first + count, [], 0
        if count:
            yield Batch(first, count, _joined(held)[: len(positions)])


class StoredBatch(NamedTuple):
    rows: range
    offset: int
    length: int


@keyword_record
class SpooledTable(BatchedTable):
    """Each batch keeps the types that it came in, and is widened to the table's as it is read back."""

    spool: Spool
    stored: tuple[StoredBatch, ...]
    fields: tuple[str, ...]  # what the batches call the columns of the header
    open_ended: bool = False  # a column that no row mentions is missing in all of them

    def spans(self, may_match: MayMatch | None) -> list[tuple[Any, int | None]]:
        spans: list[range] = []
        size = SPAN_BYTES
        for batch in self.stored:
            if size >= SPAN_BYTES:
                spans.append(batch.rows)
                size = 0
            spans[-1], size = range(spans[-1].start, batch.rows.stop), size + batch.length
        return [(span, len(span)) for span in spans]

    def batches(self, span: range | None, positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        names = [self.fields[i] for i in positions]
        for rows, offset, length in self.stored:
            if span is None or rows.start in span:
                batch = pa.ipc.open_stream(self.spool.read(offset, length)).read_next_batch()
                held = dict(zip(batch.schema.names, batch.columns, strict=True))
                columns = [
                    widened(held[name] if name in held else pa.nulls(len(rows)), self.types[i])
                    for name, i in zip(names, positions, strict=True)
                ]
                yield pa.record_batch(columns, names)


def spooled(name: str, batches: Iterable[pa.RecordBatch]) -> SpooledTable | None:
    """Read the batches once, so that every pass meets the same rows in one order. None if no column."""
    spool = _open_spool.setdefault("", Spool())  # shared, or a large folder would use up the open files
    types: dict[str, pa.DataType] = {}
    stored, rows = [], 0
    for batch in batches:
        if repeated := [field for field, count in Counter(batch.schema.names).items() if count > 1]:
            raise InputError(f"{name}: the column name {repeated[0]!r} is repeated. Rename one with AS")
        for field in batch.schema:
            types[field.name] = common_type(types.get(field.name, pa.null()), field.type)
        if len(batch):
            stored.append(StoredBatch(range(rows, rows + len(batch)), *_store(name, batch, spool)))
            rows += len(batch)
    if not types:
        return None
    return SpooledTable(
        name=name,
        header=tuple(types),
        types=tuple(types.values()),
        portable=False,
        spool=spool,
        stored=tuple(stored),
        fields=tuple(types),
    )


def with_shared_columns(tables: Sequence[Table]) -> list[Table]:
    """The open-ended parts of one input get the columns and types that they would have as one file."""
    parts = {i: t for i, t in enumerate(tables) if isinstance(t, SpooledTable) and t.open_ended}
    types: dict[str, pa.DataType] = {}
    for part in parts.values():
        for name, kind in zip(part.header, part.types, strict=True):
            types[name] = common_type(types.get(name, pa.null()), kind)
    header, kinds = tuple(types), tuple(types.values())
    return [
        replace(parts[i], header=header, types=kinds, fields=header) if i in parts else table
        for i, table in enumerate(tables)
    ]


def row_batches(
    rows: Iterable[Sequence[Any]], convert: Callable[[list[Sequence[Any]]], pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Rows of Python values, converted so many at a time that a batch has about BATCH_BYTES."""
    rows, count = iter(rows), FIRST_ROWS
    while some := list(islice(rows, count)):
        batch = convert(some)
        yield batch
        size = max(batch.nbytes, 8 * len(batch) * batch.num_columns, 1)
        count = max(1, min(4 * count, MOST_ROWS, count * BATCH_BYTES // size))


def _store(name: str, batch: pa.RecordBatch, spool: Spool) -> tuple[int, int]:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    try:
        return spool.append(sink.getvalue())
    except OSError as error:
        raise InputError(
            f"cannot keep a temporary copy of {name}: {error.strerror}. Set TMPDIR to a folder with more room"
        ) from error


def _joined(batches: list[pa.RecordBatch]) -> list[pa.Array]:
    return list(map(arrow.whole, pa.Table.from_batches(batches).columns))
