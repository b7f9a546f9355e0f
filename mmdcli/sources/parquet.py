"""Read Parquet a few pages at a time, and only the row groups that a filter may want."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from mmdcli.errors import InputError
from mmdcli.records import keyword_record
from mmdcli.sources.cells import arrow, times
from mmdcli.sources.file import File
from mmdcli.sources.names import check_width
from mmdcli.sources.options import ReadOptions, Sizes
from mmdcli.sources.table import HEAD_ROWS, Batch, MayMatch, Table, ValueRange

OPEN_COLUMNS = 128
PAGE_ROWS = 32_768
BUFFER_BYTES = 32 << 20  # for all columns together
BATCH_BYTES = 64 << 20


@keyword_record
class ParquetTable(Table):
    file: File
    group_rows: tuple[int, ...]
    threads: int
    span_values: int
    encrypted: bool  # some columns are. Asking Arrow about their chunks would abort the process

    def spans(self, may_match: MayMatch | None) -> list[tuple[Any, int | None]]:
        wanted = [group for group, rows in enumerate(self.group_rows) if rows]
        if may_match is not None:
            with _opened(self.file) as stream:
                metadata = pq.read_metadata(stream)
            leaves = self._leaves(metadata)
            wanted = [g for g in wanted if may_match(partial(self._bounds, metadata.row_group(g), leaves))]
        spans: list[tuple[Any, int]] = []
        for group in wanted:
            if spans and spans[-1][0].stop == group and spans[-1][1] * len(self.header) < self.span_values:
                spans[-1] = range(spans[-1][0].start, group + 1), spans[-1][1] + self.group_rows[group]
            else:
                spans.append((range(group, group + 1), self.group_rows[group]))
        return list(spans)

    def head(self, positions: Sequence[int]) -> list[pa.Array]:
        """Plain numbers are known by their type, so a zero stands for them."""
        plain = {i for i in positions if self.types[i].id in arrow.NUMBER_DTYPES}
        columns = {i: pa.Array.from_buffers(self.types[i], 1, [None, pa.py_buffer(bytes(8))]) for i in plain}
        if others := [i for i in positions if i not in plain]:
            batch = next(self.read(range(len(self.group_rows)), others, HEAD_ROWS, set()), None)
            columns.update(zip(others, batch.columns if batch else [pa.nulls(0)] * len(others), strict=True))
        return [columns[i] for i in positions]

    def read(self, span: Any, positions: Sequence[int], rows: int, labels: set[int]) -> Iterator[Batch]:
        names = [self.header[i] for i in positions]
        first = [0, *accumulate(self.group_rows)][span.start]
        with _opened(self.file) as stream:
            metadata = pq.read_metadata(stream)
            leaves, groups = self._leaves(metadata), [metadata.row_group(group) for group in span]
            coded = []
            for name in names:
                if name in leaves and metadata.schema.column(leaves[name]).physical_type == "BYTE_ARRAY":
                    chunks = [group.column(leaves[name]) for group in groups]
                    coded += [name] if _as_dictionary(chunks) else []
                    width = max(
                        (c.total_uncompressed_size // max(c.num_values, 1) for c in chunks), default=0
                    )
                    rows = max(1, min(rows, BATCH_BYTES // max(width, 1)))
            buffer = min(BUFFER_BYTES // max(len(names), 1), 1 << (20 if self.file.filesystem else 16))
            reader = _reader(stream, metadata=metadata, read_dictionary=coded, buffer_size=buffer)
            for batch in self._batches(reader, span, names, rows):
                columns = dict(zip(batch.schema.names, batch.columns, strict=True))
                for column in batch.columns:
                    if arrow.is_text((values := getattr(column, "dictionary", column)).type):
                        values.validate(full=True)  # Arrow takes a writer's word that it is UTF-8
                yield Batch(first, len(batch), [columns[name] for name in names])
                first += len(batch)

    def _leaves(self, metadata: pq.FileMetaData) -> dict[str, int]:
        """The position among the stored columns of each that may be asked about."""
        return (
            {} if self.encrypted else {metadata.schema.column(i).path: i for i in range(metadata.num_columns)}
        )

    def _batches(self, reader: Any, span: range, names: list[str], rows: int) -> Iterator[pa.RecordBatch]:
        threads = self.threads > 1
        if len(names) <= OPEN_COLUMNS or max(self.group_rows[span.start : span.stop]) > PAGE_ROWS:
            yield from reader.iter_batches(rows, span, names, use_threads=threads)
            return
        # An open column holds several copies of its page. Short ones take less room when read whole.
        for group in span:
            columns = []
            arrow.release_unused()  # or the last group's memory stays with the threads that read it
            for i in range(0, len(names), OPEN_COLUMNS):
                some = names[i : i + OPEN_COLUMNS]
                table = reader.read_row_group(group, some, use_threads=threads)
                columns += [table[name] for name in some]
            yield from pa.Table.from_arrays(columns, names).to_batches(rows)

    def _bounds(self, group: pq.RowGroupMetaData, leaves: dict[str, int], position: int) -> ValueRange | None:
        leaf, kind = leaves.get(self.header[position]), self.types[position]
        known = None if leaf is None else group.column(leaf).statistics
        if known is not None and known.has_null_count and known.null_count == group.num_rows:
            return ValueRange("null", None, None)
        if known is None or not known.has_min_max:
            return None
        if pa.types.is_floating(kind) and not pa.types.is_float16(kind):  # the figures leave NaN out
            slack = 1e-6 * max(abs(known.min), abs(known.max)) if pa.types.is_float32(kind) else 0
            return (
                ValueRange("number", known.min - slack, known.max + slack) if slack < float("inf") else None
            )
        has_nulls = not known.has_null_count or known.null_count > 0
        if pa.types.is_integer(kind):
            return ValueRange("number", float(known.min), float(known.max), has_nulls)
        if pa.types.is_date(kind):
            return ValueRange("time", known.min_raw * 86_400, known.max_raw * 86_400, has_nulls)
        if pa.types.is_timestamp(kind) and known.physical_type == "INT64":
            unit = json.loads(known.logical_type.to_json())["timeUnit"]
            ticks = times.TICKS[{"milliseconds": "ms", "microseconds": "us", "nanoseconds": "ns"}[unit]]
            slack = 0 if kind.tz in (None, "UTC") else 86_400  # a filter may mean the local time
            return ValueRange("time", known.min_raw / ticks - slack, known.max_raw / ticks + slack, has_nulls)
        is_text = arrow.is_text(kind.value_type if pa.types.is_dictionary(kind) else kind)
        return ValueRange("text", known.min, known.max) if is_text else None


@contextmanager
def _opened(file: File) -> Iterator[pa.NativeFile]:
    with file.open() as stream:
        try:
            yield stream
        except OSError as error:
            if "decrypt" in str(error):
                raise InputError(
                    f"{file.name} is encrypted, wholly or in some columns, and mmdcli takes no keys. "
                    "Give a decrypted copy, or --exclude those columns"
                ) from error
            raise


def _reader(stream: pa.NativeFile, **options: Any) -> pq.ParquetFile:
    # Spark's and Hive's INT96 times reach the year 9999, where nanoseconds wrap.
    return pq.ParquetFile(
        stream, coerce_int96_timestamp_unit="us", page_checksum_verification=True, pre_buffer=False, **options
    )


def _as_dictionary(chunks: Sequence[pq.ColumnChunkMetaData]) -> bool:
    """Text that is stored as codes stays so, or each row would get its own copy of a long value."""

    def only_codes(chunk: pq.ColumnChunkMetaData) -> bool:
        if not chunk.has_dictionary_page:
            return False
        dictionary_bytes = chunk.data_page_offset - chunk.dictionary_page_offset
        return chunk.total_compressed_size - dictionary_bytes <= 3 * chunk.num_values + 4_096

    if any(encoding.startswith("DELTA") for chunk in chunks for encoding in chunk.encodings):
        return False  # Arrow reads these only as plain text
    return all(map(only_codes, chunks))


def open_parquet(file: File, options: ReadOptions, sizes: Sizes) -> ParquetTable:
    with _opened(file) as stream:
        reader = _reader(stream)
        schema, metadata = reader.schema_arrow, reader.metadata
        footer_bytes = int.from_bytes(stream.read_at(4, (size := stream.size()) - 8), "little")
    check_width(file.name, len(schema), sizes.widest)
    # Floats that hardly compress are stored much as they are held, so a copy would be no quicker to read.
    plain = all(map(pa.types.is_floating, schema.types)) and size >= 7 * metadata.num_rows * len(schema)
    return ParquetTable(
        name=file.name,
        header=tuple(schema.names),
        types=tuple(schema.types),
        keys=file.keys,
        packed=not (plain and file.filesystem is None and len(schema) <= OPEN_COLUMNS),
        portable=file.portable,
        file=file,
        group_rows=tuple(metadata.row_group(i).num_rows for i in range(metadata.num_row_groups)),
        threads=options.threads,
        span_values=sizes.span_values,
        encrypted=footer_bytes > metadata.serialized_size,  # a signature follows the metadata
    )
